package testrunner

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

const mochaHook = `drop --watch -w
"${program[@]}" --require "$work/earnedpass_mocha.cjs" "${args[@]}"
finish $?`

var mochaClosingLine = regexp.MustCompile(`(?:^|: +)(\d+) (?:passing \(\w+\)|pending|failing)$`)

type mocha struct{ npm }

func (mocha) Traits() Traits {
	t := npmTraits("mocha", isMochaSettings)
	t.Format, t.SharesProcess = testreport.Events, true
	t.HoldsOnlyTests = func([]string) bool { return true }
	t.Tally = Tally{Line: mochaClosingLine}
	return t
}

func isMochaSettings(base string) bool {
	return strings.HasPrefix(base, ".mocharc.") || base == "mocha.opts"
}

func (mocha) Detect(files *Files) []Project { return packageProjects(files, "mocha") }

func (mocha) isConfigured(files *Files, dir string, m *packageJSON) bool {
	isSettings := func(name string) bool { return path.Dir(name) == dir && isMochaSettings(path.Base(name)) }
	return m.Mocha != nil || m.dependencies()["mocha"] != "" || slices.ContainsFunc(files.Below(dir), isSettings)
}

func (mocha) Starts(call Call) bool {
	return startsPackage(call, "mocha") || startsPackage(call, "_mocha") || startsPackage(call, "ts-mocha")
}

func (mocha) Hook(r Request) Hook {
	const runsNoTests = "has --version -V --help -h --list-reporters --list-interfaces init && return\n"
	script := runsNoTests + beginProbed("mocha") + mochaHook
	return packageHook(script, "mocha").withProbe("earnedpass_mocha.cjs", "mocha", r.Selection)
}

func (mocha) Replay(s *Suite, call Call, t *Test) string {
	call = call.withoutReporting("--watch", "-w")
	if t != nil && !call.has("-g", "--grep", "-f", "--fgrep") {
		call = call.with("--grep", "^"+strings.ReplaceAll(regexp.QuoteMeta(t.Name), testreport.Separator, " (> )?")+"$")
	}
	return packageReplay(s, call)
}

func (mocha) BaseSelection(_ *Source, onNewCode *Result) (Selection, bool) {
	return allButPassed(onNewCode), true
}

func (mocha) Audit(r *Result, start Start) { r.takeCrash(start) }
