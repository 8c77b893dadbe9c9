package action

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

const (
	modeVerify = "verify"
	modeGate   = "gate"
	modeReport = "report"

	commentSummary = "summary"
	commentInline  = "inline"
	commentOff     = "off"

	maxNameBytes = 100
)

// inputs are the step's `with:` values.
type inputs struct {
	token         string
	model         modelInputs
	mode, comment string
	name          string
	results, dir  string
	gateResults   string
	testCommand   string
	advisory      bool
	annotations   bool
	shard         *results.Shard
}

// read returns the first fault. It reads every input all the same, so that the fault can be posted.
func (in *inputs) read(r *runner) (fault error) {
	fail := func(name, problem, fix string) {
		fault = cmp.Or(fault, badInput(name, problem, fix))
	}
	choice := func(name string, choices ...string) string {
		typed := cmp.Or(r.GetInput(name), choices[0])
		if word := strings.ToLower(typed); slices.Contains(choices, word) {
			return word
		}
		fail(name, fmt.Sprintf("cannot be %q", typed), input.Suggest(typed, choices))
		return ""
	}
	line := func(name, usual string) string {
		text := cmp.Or(r.GetInput(name), usual)
		if strings.ContainsFunc(text, unicode.IsControl) {
			fail(name, "has more than one line", "give one value")
			return usual
		}
		return text
	}
	in.token = line("github_token", "")
	in.model = modelInputs{
		anthropicKey: line("anthropic_api_key", ""), claudeToken: line("claude_code_oauth_token", ""),
		openAIKey: line("openai_api_key", ""), openAIAddress: line("openai_base_url", ""), name: line("model", ""),
	}
	in.advisory = choice("advisory", "false", "true") == "true"
	in.annotations = choice("annotations", "true", "false") != "false"
	in.comment = choice("comment", commentSummary, commentInline, commentOff)
	in.name, in.dir = line("name", "earnedpass"), line("working_directory", ".")
	if len(in.name) > maxNameBytes {
		fail("name", fmt.Sprintf("is longer than %d bytes", maxNameBytes), "shorten it")
		in.name = strings.ToValidUTF8(in.name[:maxNameBytes], "")
	}
	in.mode, in.results = choice("mode", modeVerify, modeGate, modeReport), line("results", results.DefaultFile)
	in.gateResults = line("gate_results", "")
	if in.gateResults != "" && in.mode != modeGate {
		fail("gate_results", "has no meaning with `mode: "+in.mode+"`", "name the file in `results`")
	}
	in.testCommand = r.GetInput("test_command")
	if in.testCommand != "" && in.mode == modeReport {
		fail("test_command", "has no meaning with `mode: report`", "give it to the step that verifies")
	}
	switch shard, err := results.ParseShard(r.GetInput("shard")); {
	case err != nil:
		fail("shard", "is wrong", err.Error())
	case shard != nil && in.mode == modeGate && in.gateResults == "":
		fail("shard", "needs `gate_results` with `mode: gate`", "name a file for the job that merges the shards")
	case shard != nil && in.mode == modeReport:
		fail("shard", "has no meaning with `mode: "+in.mode+"`", "remove one of the two")
	default:
		in.shard = shard
	}
	return fault
}

// ownResults names the file that holds this step's verdict, or is "". What a gate reads holds only claims.
func (in *inputs) ownResults() string {
	if in.mode == modeGate {
		return in.gateResults
	}
	return in.results
}

func badInput(name, problem, fix string) error {
	return &input.Error{Problem: "the input `" + name + "` " + problem, Fix: fix}
}

// root returns the project's folder, or "" with a fault.
func (in *inputs) root(checkout string) (string, error) {
	const name = "working_directory"
	dir := in.fromWorkspace(checkout, ".")
	if !filepath.IsLocal(dir) {
		return "", badInput(name, "leaves the workspace", "name a folder of the checkout")
	}
	top, err := workspace.ResolveRoot(checkout)
	if err != nil {
		return "", err
	}
	root, err := workspace.ResolveRoot(filepath.Join(top, dir))
	if err != nil {
		return "", err
	}
	// Otherwise a change could swap its project for a link to one that it leaves alone.
	if root != filepath.Join(top, dir) {
		return "", badInput(name, "leads through a link", "name the folder itself")
	}
	return root, nil
}

// fromWorkspace turns a path from the working directory into one from the
// workspace, which means the same inside a container and in the job's later steps.
func (in *inputs) fromWorkspace(workspace, name string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(in.dir, name)
	}
	if below, err := filepath.Rel(workspace, name); err == nil && filepath.IsLocal(below) {
		return below
	}
	return name
}
