package testrunner

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
)

// dropsStatus matches the usual ways to end a failed command with 0.
var dropsStatus = regexp.MustCompile(`(\|\||;)\s*(true|:|exit 0)\s*$`)

// Project is a folder with a command that runs its tests.
type Project struct {
	Dir string // "." is the root
	Run string // as a person would type it there
	// Steps are the calls that Run comes down to, with scripts and recipes followed. With none, Run is the only one.
	Steps []string
	// Name is that of its suite. Detect sets it to the runner's, unless it is set.
	Name     string
	Language lang.Language
	Uses     []string // folders of other projects in the repository that it imports
	Harness  []string // files from the root that make up its command, beside its runners' usual settings
	Notes    []string // what was left out of the project's own command

	bareScripts []string // started alone and with no argument; where no runner starts, they are the tests
	members     []string // the packages of its workspace whose tests it runs
}

func (p *Project) calls() []Call { return callsOf(p.Run, p.Steps) }

// followCommand finds the steps of the project's command, and the files that make it up.
func (p *Project) followCommand(files *Files) {
	p.follow(files, p.Dir, p.Run, make(map[string]bool))
	if firstRunner(p.calls()) == nil {
		p.Harness = append(p.Harness, p.bareScripts...)
	}
}

// follow adds a script's calls to the steps, and those of the project's scripts that it starts.
func (p *Project) follow(files *Files, dir, script string, seen map[string]bool) {
	if ending := dropsStatus.FindString(script); ending != "" && firstRunner(callsIn(script)) != nil {
		p.Notes = append(p.Notes, "`"+strings.TrimSpace(ending)+"` was disarmed: a test that fails still counts.")
	}
	for _, call := range callsIn(script) {
		if p.followPackageScripts(files, dir, call, seen) || p.followComposer(files, dir, call, seen) {
			continue
		}
		p.Steps = append(p.Steps, call.String())
		if call.program() == "make" {
			p.followMake(files, dir, call, seen)
		}
		file := startedScript(files, dir, call)
		if file == "" || seen[file] {
			continue
		}
		seen[file] = true
		if lang.OfText(file, files.text(file)) == lang.Shell {
			p.follow(files, dir, files.text(file), seen)
		}
		// A command may also start the program that it tests. A script among the tests is a test.
		isBare := len(callsIn(script)) == 1 && strings.HasSuffix(call.String(), path.Base(file))
		switch own := below(dir, file); {
		case lang.IsTest(own):
		case looksLikeLauncher(own):
			p.Harness = append(p.Harness, file)
		case isBare && !strings.Contains(own, "build"):
			p.bareScripts = append(p.bareScripts, file)
		}
	}
}

// startedScript returns the project's file that a call starts, or "".
func startedScript(files *Files, dir string, call Call) string {
	words := call.Words[:1]
	if isLauncher(call.program()) || slices.Contains([]string{"bash", "sh", "ruby", "perl", "tsx"}, call.program()) {
		words = call.Words[1:]
	}
	for _, word := range words {
		if file := path.Join(dir, strings.Trim(word, `"'`)); files.Has(file) {
			return file
		}
	}
	return ""
}

func looksLikeLauncher(name string) bool {
	return containsAny(strings.ToLower(name), "test", "check", "run", "ci/", "ci.", "makefile", "justfile")
}

// nameAfterRunner gives the project the name and language of the first runner that it starts, if it starts one.
func (p *Project) nameAfterRunner() {
	if runner := firstRunner(p.calls()); runner != nil {
		p.Name, p.Language = runner.Traits().Name, runner.Traits().Language
	}
}

// startsRunnerOf reports whether the project's command starts a runner of another's language.
func (p *Project) startsRunnerOf(other *Project) bool {
	return slices.ContainsFunc(p.calls(), func(call Call) bool {
		runner, _ := call.runner()
		return runner != nil && runner.Traits().Language == other.Language
	})
}
