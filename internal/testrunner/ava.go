package testrunner

import (
	"regexp"
	"strings"

	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

// avaHook puts the probe before ava's own program, which is the last word of those that start it.
const avaHook = `disarm --update-snapshots -u
drop --watch -w
"${program[@]:0:${#program[@]}-1}" "$work/earnedpass_ava.cjs" "${program[@]: -1}" "${args[@]}"
finish $?`

var avaClosingLine = regexp.MustCompile(`(?:^|: +)(\d+) (?:tests? (?:passed|failed|skipped|todo)|known failures?)$`)

type ava struct{ npm }

func (ava) Traits() Traits {
	t := npmTraits("ava", func(base string) bool { return strings.HasPrefix(base, "ava.config.") })
	t.Format = testreport.Events
	t.HoldsOnlyTests = func([]string) bool { return true }
	t.Tally = Tally{Line: avaClosingLine}
	return t
}

func (ava) Detect(files *Files) []Project { return packageProjects(files, "ava") }

func (ava) isConfigured(files *Files, dir string, m *packageJSON) bool {
	return hasSettingsFile(files, dir, "ava") || m.Ava != nil || m.dependencies()["ava"] != ""
}

func (ava) Starts(call Call) bool { return startsPackage(call, "ava") && !call.has("reset-cache") }

func (ava) Hook(r Request) Hook {
	script := "has --version --help reset-cache && return\n" + beginProbed("ava") + avaHook
	return packageHook(script, "ava").withProbe("earnedpass_ava.cjs", "ava", r.Selection)
}

func (ava) Replay(s *Suite, call Call, t *Test) string {
	call = call.withoutReporting("--watch", "-w", "--update-snapshots", "-u", "--tap")
	if t != nil && !call.has("--match", "-m") && !strings.HasPrefix(t.Name, "!") {
		call = call.with("--match=" + t.Name)
	}
	return packageReplay(s, call)
}

func (ava) Audit(r *Result, start Start) { r.takeCrash(start) }
