package testrunner

import (
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

// jestHook drops the flags that would keep jest waiting, or stop it at a first failure.
const jestHook = `[[ ${program[*]} == *react-scripts* || ${program[*]} == *craco* ]] && ! has test && return
has --version --help --listTests --showConfig --clearCache && return
begin jest
disarm -u --updateSnapshot --update-snapshot
` + dropBail + `
drop --watch --watchAll --json --outputFile= --passWithNoTests
args+=(--json --outputFile="$run/report" --testLocationInResults=true --passWithNoTests=true --bail=0)
` + jestSelectAndRun

// dropBail removes --bail, whose number is optional.
const dropBail = `if [[ " ${args[*]} " =~ \ (--bail|-b)\ [0-9]+\  ]]; then drop --bail= -b=; else drop --bail -b; fi`

// jestSelectAndRun leaves the command's own choice of tests alone, since ours would replace it.
const jestSelectAndRun = `has -t --testNamePattern || select_with "${selection[@]}"
"${program[@]}" "${args[@]}"
finish $?`

var jestClosingLine = regexp.MustCompile(`\bTests: .* (\d+) total$`)

type jest struct{ npm }

func (jest) Traits() Traits {
	t := npmTraits("jest", func(base string) bool {
		return hasAnyPrefix(base, "jest.config.", "jest.setup.", "jest-setup.", "jest.preset.")
	})
	t.Format, t.Adopts = config.JestJSON, config.JestJSON
	t.HoldsOnlyTests, t.ListsUnselected = func([]string) bool { return true }, true
	t.Tally = Tally{Line: jestClosingLine}
	return t
}

func (jest) Detect(files *Files) []Project { return packageProjects(files, "jest") }

func (jest) isConfigured(files *Files, dir string, m *packageJSON) bool {
	return hasSettingsFile(files, dir, "jest") || m.Jest != nil || m.dependencies()["jest"] != ""
}

func (jest) Starts(call Call) bool {
	wrapsJest := call.program() == "react-scripts" || call.program() == "craco"
	return startsPackage(call, "jest") || wrapsJest && call.has("test")
}

func (j jest) Hook(r Request) Hook {
	script := bashArray("selection", j.filter().arguments(r.Selection, r.absolute)) + jestHook
	return packageHook(script, "jest", "react-scripts", "craco")
}

func (j jest) Replay(s *Suite, call Call, t *Test) string { return j.filter().replay(s, call, t) }

func (jest) BaseSelection(_ *Source, onNewCode *Result) (Selection, bool) {
	return Selection{Only: onNewCode.Where(func(t *Test) bool { return !t.Passed() }), Listed: true}, true
}

func (jest) Identify(r *Result, t *Test) bool {
	skipExpectedFailure(r.Source, t)
	t.nameWithin(t.Unit)
	return true
}

// jestFilter is how jest, or a runner with jest's flags, is told which tests to run.
type jestFilter struct {
	nameStart string                   // the pattern for the start of a test's full name
	file      func(name string) string // the argument that picks a file
}

func (jest) filter() jestFilter {
	return jestFilter{nameStart: "^", file: func(name string) string {
		if strings.ContainsAny(name, `[]()+$^{}`) { // jest reads it as a regular expression
			return regexp.QuoteMeta(name)
		}
		return name
	}}
}

// arguments returns what picks a selection. locate words a file from the root for the runner.
func (f jestFilter) arguments(sel Selection, locate func(name string) string) []string {
	var files []string
	for _, name := range sel.Files {
		files = append(files, f.file(locate(name)))
	}
	if len(sel.Only) == 0 && !sel.Listed {
		return files
	}
	pattern := anyOf(sel.Only, func(t *Test) string {
		return strings.ReplaceAll(regexp.QuoteMeta(t.Name), testreport.Separator, " (> )?")
	})
	args := []string{"--testNamePattern=" + strings.Replace(pattern, "^", f.nameStart, 1)}
	if sel.Listed || slices.ContainsFunc(sel.Only, func(t *Test) bool { return t.Path == "" }) {
		return append(args, files...)
	}
	return append(args, Distinct(sel.Only, func(t *Test) string { return f.file(locate(t.Path)) })...)
}

func (f jestFilter) replay(s *Suite, call Call, t *Test) string {
	call = call.withoutReporting("--json", "--testLocationInResults", "--includeTaskLocation", "--passWithNoTests",
		"--watch", "--watchAll", "-u", "--updateSnapshot", "--update")
	if t != nil && !call.has("-t", "--testNamePattern") {
		locate := func(name string) string { return argument(s.dir(), name) }
		call = call.with(f.arguments(Selection{Only: []*Test{t}}, locate)...)
	}
	return packageReplay(s, call)
}
