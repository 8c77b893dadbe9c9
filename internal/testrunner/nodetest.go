package testrunner

import (
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/shell"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

// nodeHook puts its flags first, since node takes what follows a file's name for more files.
// The command keeps its own reporter, or the default one, because a later step may read what that writes.
const nodeHook = `begin node
disarm --test-update-snapshots
drop --watch
has --test-name-pattern --test-only --test-skip-pattern && : >"$run/filtered"
ours=(--test-reporter=tap --test-reporter-destination="$run/report")
has --test-reporter || ours+=(--test-reporter=tap)
has --test-reporter-destination || ours+=(--test-reporter-destination=stdout)
if ((${#pattern[@]})) && ! has --test-name-pattern; then
  ours+=("${pattern[@]}")
  : >"$run/selected"
  [[ " ${args[*]}" != *" "[!-]* && $PWD == "$package" ]] && args+=("${files[@]}")
elif [[ " ${args[*]}" != *" "[!-]* && $PWD == "$package" ]]; then
  ((${#pattern[@]})) || select_with "${whole[@]}"
fi
"${program[@]}" "${ours[@]}" "${args[@]}"
finish $?`

var topLevelTest = regexp.MustCompile(`^(test|it|describe)\(`)

var nodeClosingLine = regexp.MustCompile(`(?:^|: )[#ℹ] tests (\d+)$`)

// nodeTest is node --test.
type nodeTest struct{ npm }

func (nodeTest) Traits() Traits {
	t := npmTraits("node", func(base string) bool { return base == "node.config.json" })
	t.Format, t.Adopts = config.TAP, config.TAP
	t.Tally = Tally{Line: nodeClosingLine}
	return t
}

func (nodeTest) Detect(files *Files) []Project { return packageProjects(files, "node") }

func (nodeTest) Starts(call Call) bool {
	return (call.program() == "node" || call.program() == "tsx") && call.has("--test")
}

func (nodeTest) Hook(r Request) Hook {
	pattern, files := nodeSelection(r.Suite, r.Selection.Only)
	var whole []string
	for _, name := range r.Selection.Files {
		whole = append(whole, argument(r.Suite.dir(), name))
	}
	script := bashArray("pattern", pattern) + bashArray("files", files) + bashArray("whole", whole) +
		"package=" + shell.Quote(r.absolute(r.Suite.Dir)) + "\n"
	return packageHook(script+nodeHook, "node-test")
}

// nodeSelection returns the flag that picks the tests, and the files that hold them if those are enough.
func nodeSelection(s *Suite, tests []*Test) (pattern, files []string) {
	if len(tests) == 0 {
		return nil, nil
	}
	pattern = []string{"--test-name-pattern=" + anyOf(tests, func(t *Test) string { return regexp.QuoteMeta(t.Title) })}
	// Node's ids hold no file, so a repeated name keeps its suffix only among all the files.
	if slices.ContainsFunc(tests, func(t *Test) bool { return t.Path == "" || t.Repeated }) {
		return pattern, nil
	}
	return pattern, Distinct(tests, func(t *Test) string { return argument(s.dir(), t.Path) })
}

func (nodeTest) Replay(s *Suite, call Call, t *Test) string {
	call = call.withoutReporting("--watch", "--test-update-snapshots")
	if t != nil && !call.has("--test-name-pattern") {
		pattern, files := nodeSelection(s, []*Test{t})
		if !slices.ContainsFunc(call.Words[1:], func(word string) bool { return !strings.HasPrefix(word, "-") }) {
			call = call.with(files...)
		}
		call.Words = slices.Insert(call.Words, 1, quoteAll(pattern)...)
	}
	if call.program() == "node" && len(call.Before) == 0 {
		return call.String()
	}
	return packageReplay(s, call)
}

func (nodeTest) Identify(r *Result, t *Test) bool {
	if dir := within(r.suite.dir(), t.dir); dir != "." { // two packages of a workspace may use one title
		t.Unit = dir
	}
	keep := other{}.Identify(r, t)
	if t.StandIn && t.Passed() && t.Path != "" && slices.ContainsFunc(r.Lines(t.Path), topLevelTest.MatchString) {
		r.silentFiles = append(r.silentFiles, t.Unit)
	}
	return keep
}

// Audit finds a file whose process ended before its tests. A filter that matches nothing in a file looks the same.
func (nodeTest) Audit(r *Result, start Start) {
	if _, isFiltered := start.text("filtered"); !isFiltered && !r.Selected && len(r.silentFiles) > 0 {
		r.Incomplete = r.silentFiles[0] + " ended without a result for any of its tests"
	}
	r.silentFiles = nil
}

// identifyNodeFile places a result that node gives a whole file. Such a result counts only if it fails.
func identifyNodeFile(r *Result, t *Test) bool {
	if _, line := r.Declaration(&Test{Test: new(testreport.Test), Title: lastTitle(t.Name)}); line > 0 {
		t.StandIn = false // a real test, with a title like a file's name
		return true
	}
	if file := r.resolve(t.Name); file != "" {
		t.Path, t.Unit = file, within(r.suite.Dir, file)
		t.Name = t.Unit
	}
	return t.Failed()
}
