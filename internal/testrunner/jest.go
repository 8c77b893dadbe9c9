package testrunner

import (
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/shell"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

type jest struct{ npm }

func (jest) Traits() Traits {
	t := npmTraits("jest", func(base string) bool {
		return hasAnyPrefix(base, "jest.config.", "jest.setup.", "jest-setup.", "jest.preset.")
	})
	t.HoldsOnlyTests, t.ListsUnselected = func([]string) bool { return true }, true
	return t
}

func (jest) Detect(files *Files) []Project { return packageProjects(files, "jest") }

func (jest) project(words []string) (Project, bool) {
	const command = `jest --json --outputFile="$REPORT" --testLocationInResults --passWithNoTests`
	return Project{Run: withOwnArguments(command, words[1:]), Format: config.JestJSON}, startsPackage(words[0], "jest")
}

func (jest) Adopt(call Call, format config.Format) bool {
	return call.program() == "jest" && format == config.JestJSON
}

func (j jest) Command(r Request) Invocation {
	call, partial := j.filter().narrow(r.Suite.call, r.Suite.Dir, r.Selection)
	return Invocation{Script: jestScript(r.Suite, "", call), Partial: partial}
}

func jestScript(s *Suite, prelude string, call Call) string {
	// No runner may stop at a first failure: the tests after it would seem to be gone.
	if !call.has("--bail", "-b") {
		call = call.with("--bail=0")
	}
	if s.Detected {
		return findPackages + prelude + call.String()
	}
	return call.String()
}

func (j jest) Replay(s *Suite, t *Test) []string { return j.filter().replay(s, t) }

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

func (f jestFilter) narrow(call Call, dir string, sel Selection) (narrowed Call, partial bool) {
	// Our choice would replace the command's own.
	if len(sel.Only) == 0 && !sel.Listed || call.has("-t", "--testNamePattern") {
		return call, false
	}
	pattern := anyOf(sel.Only, func(t *Test) string {
		return strings.ReplaceAll(regexp.QuoteMeta(t.Name), testreport.Separator, " (> )?")
	})
	narrowed = call.with("--testNamePattern=" + shell.Quote(strings.Replace(pattern, "^", f.nameStart, 1)))
	if !sel.Listed && !slices.ContainsFunc(sel.Only, func(t *Test) bool { return t.Path == "" }) {
		files := Distinct(sel.Only, func(t *Test) string { return shell.Quote(f.file(argument(dir, t.Path))) })
		narrowed = narrowed.with(files...)
	}
	return call.narrowedTo(narrowed)
}

func (f jestFilter) replay(s *Suite, t *Test) []string {
	call := s.call.withoutReporting("--json", "--testLocationInResults", "--includeTaskLocation", "--passWithNoTests")
	if t != nil {
		call, _ = f.narrow(call, s.Dir, Selection{Only: []*Test{t}})
	}
	if s.Detected {
		return slices.Concat(call.Before, []string{"npx"}, call.Words)
	}
	return call.all()
}
