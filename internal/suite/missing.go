package suite

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/suite/testreport"
)

const commandNotFound = 127

var (
	missingProgram = regexp.MustCompile(`\S+: (command )?not found|No module named '?pytest\b|\S+ requires go >= .*|toolchain not available`)
	missingForGo   = regexp.MustCompile(`.*(dial tcp|module lookup disabled|C compiler ".*" not found).*`)
	missingImport  = regexp.MustCompile(`No module named '(\w+)'|(?:Cannot find (?:module|package)|Failed to (?:resolve import|load url)) ['"]?((?:@[\w.-]+/)?\w[\w.-]*)`)
)

// missingTool returns a finding where a run failed only for want of something that is not installed.
func (b *bench) missingTool(r *run) []results.Finding {
	what := r.lackedDependency()
	if what == "" && len(r.tests) == 0 && len(r.faults) == 0 {
		what = missingProgram.FindString(r.output)
		if r.outcome.Exit == commandNotFound {
			what = cmp.Or(what, testreport.FirstLine(r.output), "exit 127")
		}
	}
	if what == "" {
		return nil
	}
	f := b.finding(rules.ToolMissing, "", fmt.Sprintf("The suite %s needs something that is not installed: %s", b.suite.Name, testreport.FirstLine(what)))
	f.Fix = "Install the runner and the project's dependencies before this step. In a workflow, action/host runs with the job's own toolchains."
	f.Detail = r.output
	return []results.Finding{f}
}

// lackedDependency returns the runner's words if no test failed, and all that did not load
// lacked a dependency that the project declares.
func (r *run) lackedDependency() (what string) {
	if slices.ContainsFunc(r.failed(), func(t *test) bool { return !t.StandIn }) {
		return ""
	}
	for _, cause := range r.unloaded {
		if what = missingForGo.FindString(cause.Detail); what != "" && strings.HasPrefix(cause.Message, "does not build") {
			continue
		}
		match := missingImport.FindStringSubmatch(cause.Detail)
		if match == nil || !r.declares(match[1]+match[2]) {
			return ""
		}
		what = match[1] + match[2]
	}
	return what
}

// declares reports whether a manifest lists a dependency of this name.
func (s *source) declares(name string) bool {
	word := strings.ReplaceAll(regexp.QuoteMeta(name), "_", "[_-]")
	listed := regexp.MustCompile(`(?i)(^\s*|["'])(py|python-)?` + word + `(["']|\s*($|[<>=~\[;]))`)
	for _, manifest := range []string{"package.json", "pyproject.toml", "setup.cfg", "requirements.txt", "requirements-dev.txt"} {
		file := s.resolve(manifest)
		if file == "" {
			continue
		}
		lines := s.linesOf(file)
		isOwnName := func(line string) bool {
			return strings.HasPrefix(strings.TrimLeft(line, " \t\""), "name") && listed.MatchString(line)
		}
		if !slices.ContainsFunc(lines, isOwnName) && !s.files.Has(path.Join(path.Dir(file), name+".py")) && slices.ContainsFunc(lines, listed.MatchString) {
			return true
		}
	}
	return false
}
