package testrunner

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/shell"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

// ctestHook also keeps what ctest prints, since its report does not say how a test failed.
const ctestHook = `has -N --show-only --print-labels --version --help --build-and-test -S --script && return
begin ctest
drop --output-junit= --stop-on-failure -Q --quiet --progress
((${#selection[@]})) && drop -R= --tests-regex=
select_with "${selection[@]}"
"${program[@]}" "${args[@]}" --output-junit "$run/report" --test-output-size-failed 100000 2>&1 | tee "$run/output"
status=${PIPESTATUS[0]}
grep -aE 'Test +#[0-9]+: .*(\*\*\*|Exception)' "$run/output" >"$run/failures"
finish "$status"`

// maxCTestSelection keeps a selection within the size of CMake's regular expressions.
const maxCTestSelection = 16 << 10

var (
	ctestFailure = regexp.MustCompile(`Test +#\d+: (.+?) \.*(.*\*\*\*.*?) +[\d.]+ sec`)
	// A failed assert() aborts, so that is a check and no crash.
	ctestCrash     = regexp.MustCompile(`Timeout|Not Run|Exception: +[A-Za-z]`)
	cmakeTestsFlag = regexp.MustCompile(`(?i)^(\w+_)?((BUILD|ENABLE|WITH)_(UNIT_?)?TEST(S|ING)?)$|^[a-z0-9]+_TESTS?$`)
	cmakeLacks     = regexp.MustCompile(`CMake Error.*\n\s*(Could NOT find .*|No CMAKE_\w+_COMPILER could be found|` +
		`Could not find a package configuration file.*|By not providing "Find.*|CMake [\d.]+ or higher is required|` +
		`(Build|Download) step for \S+ failed|A required package was not found)|` +
		`(CMake was unable to find a build program.*)`)
)

var ctestResultLine = regexp.MustCompile(`^\d+/\d+ +Test +#\d+: `)

// ctest is CMake's runner. One of its tests is one command, which may hold many checks.
// It has no Install steps, since GitHub's runners come with CMake and a compiler.
type ctest struct{ defaults }

func (ctest) Traits() Traits {
	return Traits{
		Name: "ctest", Language: lang.C, Format: config.JUnit, Programs: []string{"ctest"},
		IsHarness: isCMakeHarness, Settings: cmakeSettings,
		Tally: Tally{Line: ctestResultLine},
	}
}

// Detect returns each outermost CMake project that enables testing and adds a test.
func (ctest) Detect(files *Files) []Project {
	folders := files.foldersHolding("CMakeLists.txt")
	var projects []Project
	for _, dir := range slices.Sorted(maps.Keys(folders)) {
		_, isInner := nearest(folders, dir)
		if isInner && dir != "." || isFixture(dir) {
			continue
		}
		if run := ctestCommand(files, dir); run != "" {
			projects = append(projects, Project{Dir: dir, Run: run})
		}
	}
	return projects
}

// ctestCommand returns the command that configures, builds and tests a project, or "" if it has no tests.
func ctestCommand(files *Files, dir string) string {
	var enabledIn, flags []string
	addsTests := false
	for _, name := range files.Below(dir) {
		if !lang.IsCMake(name) || isFixture(path.Dir(name)) || lang.InFolder(name, "external", "extern", "deps") {
			continue
		}
		for _, c := range files.cmake(name) {
			addsTests = addsTests || addsCMakeTest(c)
			if enablesTesting(c) && path.Base(name) == "CMakeLists.txt" {
				enabledIn = append(enabledIn, within(dir, path.Dir(name)))
			} else if enablesTesting(c) {
				enabledIn = append(enabledIn, ".")
			}
			isOption := c.Name == "option" && len(c.Args) > 0 && path.Dir(name) == dir
			if isOption && cmakeTestsFlag.MatchString(c.Args[0]) && !strings.EqualFold(c.Args[len(c.Args)-1], "ON") {
				flags = append(flags, " -D"+c.Args[0]+"=ON")
			}
		}
	}
	if !addsTests || len(enabledIn) == 0 {
		return ""
	}
	build := "build"
	if len(files.Below(path.Join(dir, build))) > 0 || files.Has(path.Join(dir, build)) {
		build = "cmake-build"
	}
	// ctest finds tests only from the folder that enables them.
	tests := path.Join(build, slices.MinFunc(enabledIn, func(a, b string) int { return len(a) - len(b) }))
	return "cmake -S . -B " + build + strings.Join(slices.Compact(flags), "") + " && cmake --build " + build +
		" && ctest --test-dir " + shell.Quote(tests) + " --output-on-failure"
}

func (ctest) Starts(call Call) bool {
	return call.program() == "ctest" && !call.has("-N", "--show-only", "--version", "--build-and-test", "-S")
}

func (ctest) Hook(r Request) Hook {
	return Hook{
		Programs: []string{"ctest"}, Script: bashArray("selection", ctestSelection(r.Selection.Only)) + ctestHook,
		Environment: `export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}`,
	}
}

func ctestSelection(tests []*Test) []string {
	pattern := anyOf(tests, func(t *Test) string { return regexp.QuoteMeta(t.Name) })
	if len(tests) == 0 || len(pattern) > maxCTestSelection {
		return nil
	}
	return []string{"-R", pattern}
}

func (ctest) Replay(_ *Suite, call Call, t *Test) string {
	if !call.has("--output-on-failure") {
		call = call.with("--output-on-failure")
	}
	if t != nil {
		call = call.with(ctestSelection([]*Test{t})...)
	}
	return call.String()
}

func (ctest) Identify(r *Result, t *Test) bool {
	t.Unit, t.Title = "", t.Name
	t.nameWithin("")
	t.Path, t.Line = r.cmakeDeclaration(t.Name)
	// The report calls it a skip where a test's program was not built, or its fixture failed.
	if t.Skipped() && t.Message != "" && !hasAnyPrefix(t.Message, "SKIP_", "Disabled") {
		t.Status = testreport.Failed
	}
	return true
}

func (ctest) Audit(r *Result, start Start) {
	failures, _ := start.text("failures")
	for _, match := range ctestFailure.FindAllStringSubmatch(failures, -1) {
		how := strings.Join(strings.Fields(strings.ReplaceAll(match[2], "***", " ")), " ")
		switch t := r.ByID[match[1]]; {
		case t.Passed() && !t.Repeated: // under --repeat until-pass
			t.Retried, t.Flaky, t.Message = true, true, "an earlier attempt ended with: "+how
		case t.Failed() && ctestCrash.MatchString(how):
			t.Assertion, t.Message = false, strings.TrimSuffix(how+": "+t.Message, ": failed")
		case t.Failed():
			t.Assertion = true
		}
	}
}

// raised takes a signal for a crash in the code. The program was built, so it lacks no API.
func (ctest) raised(_ *Source, t *Test) (Raised, bool) {
	return Raised{InCode: true}, !t.Assertion && strings.Contains(t.Message, "Exception: ")
}

func (ctest) MissingDependency(_ *Source, cause Fault) string {
	match := cmakeLacks.FindStringSubmatch(cause.Detail)
	if match == nil {
		return ""
	}
	return cmp.Or(match[1], match[len(match)-1])
}
