package testrunner

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
)

// vitestHook asks for the tests' lines where it can: vitest refuses that flag before its version 3.
const vitestHook = `has --version --help bench list init && return
begin vitest
disarm -u --update
` + dropBail + `
drop --watch -w --ui --run --passWithNoTests --reporter= --outputFile= --outputFile.json= --outputFile.junit=
[[ ${args[0]} == run || ${args[0]} == watch || ${args[0]} == dev ]] && args=("${args[@]:1}")
[[ ${args[0]} == related || ${args[0]} == typecheck ]] || args=(run "${args[@]}")
args+=(--run --reporter=default --reporter=json --outputFile.json="$run/report" --passWithNoTests=true --bail=0)
script=$(realpath "${program[${#program[@]} - 1]}")
grep -qE '"version": "[012]\.' "${script%/*}/package.json" || args+=(--includeTaskLocation=true)
` + jestSelectAndRun

// vitestServe hands the command's arguments to the probe that keeps vitest started.
const vitestServe = `has --version --help bench list init related typecheck && return
begin vitest
disarm -u --update
` + dropBail + `
drop --watch -w --ui --run --reporter= --outputFile= --outputFile.json= --outputFile.junit=
[[ ${args[0]} == run || ${args[0]} == watch || ${args[0]} == dev ]] && args=("${args[@]:1}")
script=$(realpath "${program[${#program[@]} - 1]}")
exec "${program[@]:0:${#program[@]}-1}" "$work/` + vitestServer + `" "$script" run "${args[@]}"`

const vitestServer = "earnedpass_vitest_warm.cjs"

var vitestClosingLine = regexp.MustCompile(`\bTests +\d+ .*\((\d+)\)$`)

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
	t.Format, t.Adopts, t.ListsUnselected = config.JestJSON, config.JestJSON, true
	t.Tally = Tally{Line: vitestClosingLine}
	t.ChecksTypes = func(name string) bool { return containsAny(name, ".test-d.", ".spec-d.") }
	return t
}

func (vitest) Detect(files *Files) []Project { return packageProjects(files, "vitest") }

func (vitest) isConfigured(files *Files, dir string, m *packageJSON) bool {
	hasDependency := m.dependencies()["vitest"] != "" && !hasSettingsFile(files, dir, "jest")
	return hasSettingsFile(files, dir, "vitest") || hasDependency
}

func (vitest) Starts(call Call) bool { return startsPackage(call, "vitest") }

func (v vitest) Hook(r Request) Hook {
	if r.Warm {
		hook := packageHook(vitestServe, "vitest")
		hook.Files[vitestServer] = probe(vitestServer)
		return hook
	}
	return packageHook(bashArray("selection", v.filter().arguments(r.Selection, r.absolute))+vitestHook, "vitest")
}

func (v vitest) Identify(r *Result, t *Test) bool {
	if t.Failed() && t.Assertion && r.printed != nil {
		t.AddVitestValues(r.printed())
	}
	return v.jest.Identify(r, t)
}

func (v vitest) ask(r Request) map[string]string {
	pattern, files := "", []string{}
	if arguments := v.filter().arguments(r.Selection, r.absolute); len(arguments) > 0 {
		_, pattern, _ = strings.Cut(arguments[0], "=")
		files = arguments[1:]
	}
	// Texts always encode.
	request, _ := json.Marshal(map[string]any{"pattern": pattern, "files": files, "edited": r.editedFiles()})
	return map[string]string{"request.json": string(request)}
}

func (v vitest) Replay(s *Suite, call Call, t *Test) string {
	if !call.has("run", "--run") { // else it would wait for changes
		call = call.with("--run")
	}
	return v.filter().replay(s, call, t)
}

// filter allows for early versions, which start a name with a space.
func (vitest) filter() jestFilter {
	return jestFilter{nameStart: "^ ?", file: func(name string) string { return name }}
}
