package setup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/hook"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/stopgate"
)

// Options says what Init sets up.
type Options struct {
	Root    string
	Action  string // OWNER/REPOSITORY@REF; "" leaves Placeholder in the workflow
	Claude  bool
	Agents  []string // the clients that get the stop gate
	Environ []string
}

// Outcome is what Init saw and did, and what it leaves to a person.
type Outcome struct {
	Found []string
	Files []FileChange
	Steps []string
}

// FileChange is what became of one file.
type FileChange struct {
	Verb string // wrote, updated or kept
	Name string

	content []byte
	mode    fs.FileMode
}

// The verbs of a FileChange.
const (
	wrote   = "wrote"
	updated = "updated"
	kept    = "kept"
)

// installer works out every change before it makes one, so that a fault leaves nothing half done.
type installer struct {
	*project
	Outcome
	files  *snapshot.Snapshot
	checks *plan.Plan
	// resultsFile is where the workflow writes, which is not the usual place if that is taken.
	resultsFile string
}

// Init adds what a project lacks. It overwrites no file, and a second call changes nothing.
func Init(ctx context.Context, opts Options) (*Outcome, error) {
	var clients []*stopgate.Client
	for _, name := range slices.Compact(slices.Sorted(slices.Values(opts.Agents))) {
		client, err := stopgate.Named(strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		clients = append(clients, client)
	}
	p, err := openProject(ctx, opts.Root, opts.Environ)
	if err != nil {
		return nil, err
	}
	working, checks, err := p.plan(ctx)
	if err != nil {
		return nil, err
	}
	in := &installer{project: p, files: working.HeadFiles, checks: checks, resultsFile: results.DefaultFile}
	if (results.File{Root: p.root, Name: in.resultsFile}).CheckReplaceable() != nil {
		in.resultsFile = "earnedpass-results.json"
	}
	in.listChecks()
	in.addConfig()
	workflow, err := in.addWorkflow(opts.Action)
	if err != nil {
		return nil, err
	}
	if err := in.addIgnoreLine(); err != nil {
		return nil, err
	}
	in.askForOwners(workflow, opts.Claude)
	if opts.Claude {
		if err := in.addClaude(); err != nil {
			return nil, err
		}
	}
	if err := in.addGates(clients); err != nil {
		return nil, err
	}
	in.warnOfDisabledHooks(clients, opts.Claude)
	return &in.Outcome, in.apply()
}

// listChecks says what there is to verify, and what keeps the first run from passing.
func (in *installer) listChecks() {
	for _, a := range in.checks.Artifacts {
		in.Found = append(in.Found, fmt.Sprintf("artifact %s, with %s", a.Name, count(len(a.Jobs), "case")))
		if len(a.Jobs)+len(a.CoveredBy) == 0 {
			in.step("Give the artifact %s a case, such as a `console` example in its spec. "+
				"Until then, a change to it is UNVERIFIED.", a.Name)
		}
	}
	for _, s := range in.checks.Suites {
		in.Found = append(in.Found, "suite "+s.Name)
	}
	if len(in.Found) == 0 {
		in.step("Add a SPEC.md with a `console` example, or list a suite in %s/config.yml. "+
			"Until then nothing can be executed, and a change to code is UNVERIFIED.", config.Dir)
	}
}

func (in *installer) addConfig() {
	name := config.Dir + "/config.yml"
	existing := in.filesIn(config.Dir)
	if at := slices.IndexFunc(existing, config.IsFile); at >= 0 {
		name = existing[at]
	}
	in.create(name, templateText("config.yml"), snapshot.Regular)
}

func (in *installer) addIgnoreLine() error {
	const name = ".gitignore"
	old, err := in.read(name)
	if err != nil {
		return err
	}
	for line := range strings.Lines(strings.TrimPrefix(string(old), "\uFEFF")) {
		// A line that starts with ! is the user's decision too.
		start, named := strings.CutSuffix(strings.TrimPrefix(strings.TrimSpace(line), "!"), in.resultsFile)
		if named && slices.Contains([]string{"", "/", "*", "**/"}, start) {
			in.keep(name)
			return nil
		}
	}
	if bytes.ContainsRune(old, 0) {
		return &input.Error{File: name, Problem: "this is UTF-16, which git does not read", Fix: "save it as UTF-8"}
	}
	ending, content := lineEnding(old), string(old)
	if content != "" && !strings.HasSuffix(content, "\n") {
		content += ending
	}
	return in.update(name, content+"/"+in.resultsFile+ending)
}

func lineEnding(content []byte) string {
	if bytes.Contains(content, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

func (in *installer) askForOwners(workflow string, claude bool) {
	owners := in.readOwners()
	if owners.cover(in.checkFiles()...) && owners.cover(in.fromTop(workflow)) {
		return
	}
	patterns := []string{"/" + in.fromTop(config.Dir) + "/", "/.github/"}
	if claude {
		patterns = append(patterns, "/"+in.fromTop(".claude")+"/")
	}
	var lines strings.Builder
	for _, pattern := range patterns {
		fmt.Fprintf(&lines, "\n  %s @OWNER", strings.ReplaceAll(pattern, " ", `\ `))
	}
	in.step(
		"Add these lines to %s, and require review from code owners. Otherwise a change can rewrite its own checks.%s",
		owners.file, &lines)
}

func (in *installer) addClaude() error {
	agent := agentsDir + "/" + hook.Agent + ".md"
	in.create(agent, templateText("verifier.md"), snapshot.Regular)
	if in.exists(agent) && !strings.Contains(in.text(agent), "earnedpass case") {
		in.step("Have your own %s run its cases with `earnedpass case`, since the hook refuses commands "+
			"that were only typed into results.json. Or delete it, and run init --claude again.", agent)
	}
	// Someone else's script of that name would block events that it was never meant for.
	script, spare := hooksDir+"/require-results.sh", hooksDir+"/earnedpass.sh"
	if !in.exists(script) && callsHook(in.text(spare)) {
		script = spare // an earlier run had to use it
	} else if in.exists(script) && !callsHook(in.text(script)) {
		in.keep(script)
		in.step("Remove the hook that runs your own %s, if it only guards the verifier: ours does that now.", script)
		script = spare
	}
	in.create(script, templateText("require-results.sh"), snapshot.Executable)
	edit := func(s settings) error { return s.addVerifier(script) }
	if err := in.editSettings(settingsFile, input.ParseJSON, edit); err != nil {
		return err
	}
	if in.resultsFile != results.DefaultFile {
		in.step("Move your own %s. The verifier needs that name, and never replaces your file.", results.DefaultFile)
	}
	if in.findProgram("earnedpass") == "" {
		in.step("Put earnedpass on PATH. Until then the hook refuses to start the verifier.")
	}
	if !in.trusted() {
		in.step("Start claude here once, and trust the workspace. "+
			"Until then it drops the rule %s, which lets agents run any command as a case without asking.", allowRule)
	}
	return nil
}

func (in *installer) step(format string, args ...any) {
	in.Steps = append(in.Steps, fmt.Sprintf(format, args...))
}

func (in *installer) keep(name string) {
	in.Files = append(in.Files, FileChange{Verb: kept, Name: name})
}

// create adds a file, unless the name is taken.
func (in *installer) create(name, content string, mode fs.FileMode) {
	if in.exists(name) {
		in.keep(name)
		return
	}
	in.Files = append(in.Files, FileChange{Verb: wrote, Name: name, content: []byte(content), mode: mode})
}

// update replaces a file's content. The caller keeps the old content in the new.
func (in *installer) update(name, content string) error {
	info, err := os.Lstat(in.path(name))
	switch {
	case err != nil:
		in.create(name, content, snapshot.Regular)
	case !info.Mode().IsRegular():
		return &input.Error{
			File:    name,
			Problem: "this is a link, which is never followed or replaced",
			Fix:     "put the file itself there",
		}
	default:
		in.Files = append(in.Files, FileChange{
			Verb:    updated,
			Name:    name,
			content: []byte(content),
			mode:    info.Mode().Perm(),
		})
	}
	return nil
}

// fromTop turns a path from the root into one from the top of the repository.
func (p *project) fromTop(name string) string { return path.Join(p.prefix, name) }

func (in *installer) apply() error {
	top, err := os.OpenRoot(in.path(in.top))
	if err != nil {
		return fmt.Errorf("opening the repository: %w", err)
	}
	defer top.Close()
	for _, file := range in.Files {
		_, err := top.Lstat(filepath.FromSlash(in.fromTop(file.Name)))
		unreachable := err != nil && !errors.Is(err, fs.ErrNotExist)
		if file.Verb != kept && unreachable {
			return &input.Error{
				File:    file.Name,
				Problem: "this cannot be written: " + errors.Unwrap(err).Error(),
				Fix:     "make each folder on its way a real one, inside the repository",
			}
		}
	}
	for _, file := range in.Files {
		name := filepath.FromSlash(in.fromTop(file.Name))
		switch file.Verb {
		case kept:
			continue
		case wrote:
			err = input.Create(top, name, file.content)
		case updated:
			err = input.Replace(top, name, file.content)
		}
		if err != nil {
			return err
		}
		if err := top.Chmod(name, file.mode); err != nil {
			return fmt.Errorf("writing %s: %w", file.Name, err)
		}
	}
	return nil
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
