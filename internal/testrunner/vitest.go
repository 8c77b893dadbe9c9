package testrunner

import (
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
)

// askVitestForLines adds a flag that vitest refuses before its version 3.
const askVitestForLines = `lines=
manifest=$(command -v vitest) && manifest=${manifest%/*}/../vitest/package.json
[[ -f $manifest && ! $(<"$manifest") =~ '"version": "'[012]'.' ]] && lines=--includeTaskLocation
`

// vitest has jest's report and most of its flags.
type vitest struct{ jest }

func (vitest) Traits() Traits {
	t := npmTraits("vitest", func(base string) bool {
		return hasAnyPrefix(base, "vitest.config.", "vitest.setup.", "vitest.workspace.", "vite.config.")
	})
	t.HoldsOnlyTests = func(lines []string) bool {
		return !slices.ContainsFunc(lines,
			func(line string) bool { return strings.Contains(line, "import.meta.vitest") })
	}
	t.ListsUnselected = true
	return t
}

func (vitest) Detect(files *Files) []Project { return packageProjects(files, "vitest") }

func (vitest) project(words []string) (Project, bool) {
	const command = `vitest run --reporter=default --reporter=json --outputFile.json="$REPORT" --passWithNoTests`
	p := Project{Run: withOwnArguments(command, words[1:]), Format: config.JestJSON}
	return p, startsPackage(words[0], "vitest")
}

func (vitest) Adopt(call Call, format config.Format) bool {
	return call.program() == "vitest" && format == config.JestJSON
}

func (v vitest) Command(r Request) Invocation {
	call, partial := v.filter().narrow(r.Suite.call, r.Suite.Dir, r.Selection)
	if r.Suite.Detected {
		call = call.with("$lines")
	}
	return Invocation{Script: jestScript(r.Suite, askVitestForLines, call), Partial: partial}
}

func (v vitest) Replay(s *Suite, t *Test) []string { return v.filter().replay(s, t) }

// filter allows for early versions, which start a name with a space.
func (vitest) filter() jestFilter {
	return jestFilter{nameStart: "^ ?", file: func(name string) string { return name }}
}
