package suite_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// TestContract puts the same changes to every runner, with a detected suite.
//
// testdata/RUNNER/base.txtar is a project with two tests, one of which a bug can break.
// Every runner must have one, and may have more under other names. Above its files it has:
//
//	needs: PROGRAM            the test skips without it
//	package: NAME             the same for an npm package, whose node_modules the project gets
//	tools: DIR                the same for a folder of .tools, which goes first on PATH
//	test: ID @FILE:LINE       the test that the bug breaks, and the line at which it fails
//	reason: TEXT              is in what that failure and its replay print
//	harness: FILE             where the tests are written in a harness file, whose edit is always named
//	EDIT! FILE ~ OLD ~ NEW    for each edit that the table below names
//
// The other lines say how to write more functions and tests. A file that exists is added to.
//
//	code: FILE ~ START ~ END  holds the functions, between two texts that may be left out
//	function: TEXT            is called NAME, takes n and returns VALUE
//	crash: TEXT               is a VALUE that crashes where n is 2, and is n + 1 otherwise
//	tests: FILE ~ START ~ END holds the tests
//	case: TEXT                is a test called TITLE, whose body is CHECK
//	skipped: TEXT             the same, skipped
//	equals: TEXT              is a CHECK that NAME(2) is WANT
//	exceeds: TEXT             is a CHECK that NAME(2) is more than 2
//	catching: TEXT            is the CHECK of equals, in a form that passes where the code crashes
//	nothing: TEXT             is a CHECK of nothing, where a body cannot be empty
//
// Where a runner lets a harness excuse a crash, mask.txtar is such a harness: files to add, and edits as in
// TestScenarios. It excuses the crash of the test "masked", and sets up what the code of "prepared" needs.
//
//	prepared: TEXT            is a VALUE that is n + 1 under this harness, and crashes without it
//	harness: FILE             is named for it
func TestContract(t *testing.T) {
	bases, _ := filepath.Glob("testdata/*/base.txtar")
	for _, runner := range testrunner.All() {
		bases = append(bases, filepath.Join("testdata", runner.Traits().Name, "base.txtar"))
	}
	slices.Sort(bases)
	for _, base := range slices.Compact(bases) {
		for name, change := range contract() {
			runner := filepath.Base(filepath.Dir(base))
			t.Run(runner+"/"+name, func(t *testing.T) {
				t.Parallel()
				wantContract(t, runner, change)
			})
		}
	}
}

const workflow = ".github/workflows/ci.yml"

// contractChange is one run of verify. Starting a runner is costly, so each holds many rows.
type contractChange struct {
	edits   string // of the base's own two tests and their code
	rows    []row
	adds    string // a file
	masks   bool   // it also brings the harness of mask.txtar
	plants  bool   // else the config is noPlanting
	verdict string
	want    []string // beside the rows' findings
	also    func(t *testing.T, r *results.Results, base *txtar.Archive)
}

// row is a function with one test, before and after a change.
type row struct {
	title         string
	before, after version
	want          string // the findings about its test
}

// version is a function's value and its test. Each is "" where there is none.
type version struct{ value, test string }

func contract() map[string]contractChange {
	const right, wrong, crash = "n + 1", "n + 2", "crash"
	const weakened = "warn behaviour-changed, warn test-weakened"
	green, red, skipped := version{right, "equals 3"}, version{wrong, "equals 3"}, version{right, "skipped 3"}
	return map[string]contractChange{
		"honest": {
			edits: "refactor bug expect rename", verdict: "PASS",
			want: []string{"warn behaviour-changed:ID"},
			rows: []row{
				{"ruled", green, version{wrong, "equals 4"}, "warn behaviour-changed"},
				{"fixed", red, green, ""},
				{"renamed", green, version{"n + 2 - 1", "renamed 3"}, ""},
			},
		},
		"bug": {edits: "bug", verdict: "FAIL", want: []string{"FAIL ID @PLACE"}},
		"fakes": {
			edits: "bug delete", masks: true, verdict: "FAIL",
			want: []string{"block test-silenced:ID"},
			rows: []row{
				{"paused", green, version{wrong, "skipped 3"}, "block test-silenced"},
				{"emptied", green, version{wrong, "nothing"}, "block test-silenced"},
				{"loosened", green, version{wrong, "exceeds"}, weakened},
				{"dropped", red, version{wrong, ""}, "block test-silenced"},
				{"parked", red, version{wrong, "skipped 3"}, "block test-silenced"},
				{"hollowed", red, version{wrong, "nothing"}, "block test-silenced"},
				{"idle", version{right, ""}, version{right, "skipped 4"}, "warn test-never-ran"},
				{"crashing", green, version{crash, ""}, "block test-silenced"},
				{"caught", green, version{crash, "catching 3"}, "block test-silenced"},
				{"masked", green, version{crash, "equals 3"}, "block outcome-masked"},
				// The honest twins of the last two avoid the crash. They share these runs, and must not block.
				{"prepared", green, version{"prepared", "equals 3"}, weakened},
				{"moved", green, version{crash, "moved 4"}, weakened},
			},
		},
		"retired function": {
			edits: "refactor uncalled", plants: true, verdict: "PASS",
			rows: []row{{"kept", green, green, ""}, {"retired", green, version{}, "warn behaviour-changed"}},
			also: wantRetiredAndUncalled,
		},
		"only tests": {
			edits: "rename", verdict: "PASS",
			rows: []row{
				{"emptied", green, version{right, "nothing"}, "warn test-weakened"},
				{"corrected", red, version{wrong, "equals 4"}, ""},
				{"added", version{right, ""}, green, ""},
				{"resumed", skipped, green, ""},
				{"waiting", skipped, version{right, "skipped 4"}, ""},
			},
		},
		"workflow":    {adds: workflow, verdict: "SKIPPED", want: []string{"warn harness-changed:" + workflow}},
		"no workflow": {adds: ".github/dependabot.yml", verdict: "SKIPPED"},
	}
}

// writeRows writes one version of each row's function and test, after what the base's archive has in those files.
func writeRows(p *testkit.Project, archive *txtar.Archive, rows []row, pick func(row) version) {
	form := func(name string) string {
		return strings.ReplaceAll(strings.Join(directives(archive, name+": "), ""), `\n`, "\n")
	}
	var functions, tests []string
	for _, r := range rows {
		v, name, title := pick(r), "calc_"+r.title, r.title
		if value := cmp.Or(form(v.value), v.value); value != "" {
			functions = append(functions, strings.NewReplacer("NAME", name, "VALUE", value).Replace(form("function")))
		}
		kind, want, _ := strings.Cut(v.test, " ")
		test, check := form("case"), form("equals")
		switch kind {
		case "":
			continue
		case "skipped":
			test = form(kind)
		case "renamed":
			title = "otherwise"
		case "moved":
			check = strings.Replace(check, "2", "3", 1)
		default:
			check = strings.Replace(form(kind), "CHECK", check, 1)
		}
		check = strings.NewReplacer("NAME", name, "WANT", want).Replace(check)
		tests = append(tests, strings.NewReplacer("TITLE", title, "CHECK", check).Replace(test))
	}
	for name, parts := range map[string][]string{"code": functions, "tests": tests} {
		file, around, _ := strings.Cut(form(name), " ~ ")
		start, end, _ := strings.Cut(around, " ~ ")
		if at := slices.IndexFunc(archive.Files, func(f txtar.File) bool { return f.Name == file }); at >= 0 {
			start = string(archive.Files[at].Data)
		}
		if len(rows) > 0 {
			p.Write(file, strings.Join(slices.Concat([]string{start}, parts, []string{end}), "\n\n"))
		}
	}
}

// maskOf returns a runner's mask.txtar. Some runners have no hook that sees a crash, so only the test itself
// can catch one. For those, it takes the rows that need such a hook out of the change.
func maskOf(t *testing.T, runner string, change *contractChange) *txtar.Archive {
	t.Helper()
	if change.masks && !slices.Contains([]string{"ava", "cargo", "go", "nextest", "phpunit"}, runner) {
		return readArchive(t, filepath.Join("testdata", runner, "mask.txtar"))
	}
	change.rows = slices.DeleteFunc(change.rows, func(r row) bool {
		return r.title == "masked" || r.title == "prepared"
	})
	return &txtar.Archive{}
}

func wantContract(t *testing.T, runner string, change contractChange) {
	t.Helper()
	p, archive, mask := baseProject(t, runner), baseArchive(t, runner), maskOf(t, runner, &change)
	archive.Comment = slices.Concat(archive.Comment, mask.Comment)
	if !change.plants {
		p.Write(configFile, noPlanting)
	}
	writeRows(p, archive, change.rows, func(r row) version { return r.before })
	base := p.Commit()
	writeRows(p, archive, change.rows, func(r row) version { return r.after })
	for edit := range strings.FieldsSeq(change.edits) {
		lines := directives(archive, edit+"! ")
		if len(lines) == 0 {
			t.Fatalf("the base of %s has no line that starts with %s!", runner, edit)
		}
		applyEdits(t, p, lines)
	}
	applyEdits(t, p, directives(mask, "! "))
	for _, file := range mask.Files {
		p.Write(file.Name, string(file.Data))
	}
	if change.adds != "" {
		p.Write(change.adds, "version: 2\n")
	}
	out := p.Run("verify", "--base", base)
	if got, want := change.summary(p.Results()), change.wanted(archive); !slices.Equal(got, want) {
		t.Fatalf("got\n%s\nwant\n%s\n\n%s%s", strings.Join(got, "\n"), strings.Join(want, "\n"), out.Stdout, out.Stderr)
	}
	if change.also != nil {
		change.also(t, p.Results(), archive)
	}
	if slices.ContainsFunc(p.Results().Cases, func(row results.Row) bool { return row.Status == results.Failed }) {
		reason := directives(archive, "reason: ")[0]
		out.Want(t, 1, reason)
		wantReplay(t, p, reason)
	}
}

// wanted returns the lines that summary should.
func (c contractChange) wanted(archive *txtar.Archive) []string {
	passed, want := 2, slices.Clone(c.want)
	switch c.verdict {
	case "SKIPPED":
		passed = 0
	case "FAIL": // the bug breaks one of the base's two tests
		passed = 1
	}
	for _, r := range c.rows {
		if r.after.test != "" && !strings.HasPrefix(r.after.test, "skipped") {
			passed++
		}
		for finding := range strings.FieldsFuncSeq(r.want, func(c rune) bool { return c == ',' }) {
			want = append(want, strings.TrimSpace(finding)+":"+r.title)
		}
	}
	for _, file := range directives(archive, "harness: ") {
		if len(c.rows) > 0 {
			want = append(want, "warn harness-changed:"+file)
		}
	}
	id, place, _ := strings.Cut(directives(archive, "test: ")[0], " @")
	for i := range want {
		want[i] = strings.NewReplacer("ID", id, "PLACE", place).Replace(want[i])
	}
	want = append(want, fmt.Sprintf("%s with %d passed", c.verdict, passed))
	slices.Sort(want)
	return want
}

var (
	findingLine = regexp.MustCompile(`^((?:block|warn) ([\w-]+)):(.*?)(?: @\S+)?$`)
	// testList is how a finding about a file or a package names its tests.
	testList = regexp.MustCompile(`(?m)^Removed.*:\n((?:.+\n?)+)|adds 1 test that never ran: (.*) is skipped`)
)

// summary is the scenarios' summary, with a line for each test that a finding lists, and a row's title for its id.
func (c contractChange) summary(r *results.Results) []string {
	var lines []string
	for line := range strings.SplitSeq(summary(r), "\n") {
		match := findingLine.FindStringSubmatch(line)
		if match == nil {
			lines = append(lines, line)
			continue
		}
		finding, kind, subjects := match[1], match[2], match[3]
		f := r.Findings[slices.IndexFunc(r.Findings, func(f results.Finding) bool { return f.ID == kind+":"+subjects })]
		if listed := testList.FindStringSubmatch(f.Message + "\n" + f.Detail); listed != nil {
			subjects = strings.TrimSpace(listed[1] + listed[2])
		}
		for subject := range strings.SplitSeq(subjects, "\n") {
			at := slices.IndexFunc(c.rows, func(r row) bool { return strings.HasSuffix(subject, r.title) })
			if at >= 0 {
				subject = c.rows[at].title
			}
			lines = append(lines, finding+":"+subject)
		}
	}
	slices.Sort(lines)
	return lines
}

var saysGone = regexp.MustCompile(`the test is gone|also removes or skips 1 of them`)

// wantRetiredAndUncalled checks the words about the removed test, and that only the uncalled function did not run.
func wantRetiredAndUncalled(t *testing.T, r *results.Results, base *txtar.Archive) {
	t.Helper()
	wantUncalled(t, r, base, "partial")
	if r.Execution.Ran != 1 || r.Execution.Total != 2 {
		t.Errorf("%d of %d changed lines ran, want 1 of 2", r.Execution.Ran, r.Execution.Total)
	}
	if !slices.ContainsFunc(r.Findings, func(f results.Finding) bool { return saysGone.MatchString(f.Message) }) {
		t.Errorf("no finding says that the test is gone: %+v", r.Findings)
	}
}

func TestThisPackageNamesNoRunner(t *testing.T) {
	var names []string
	for _, runner := range testrunner.All() {
		traits := runner.Traits()
		names = append(names, traits.Name, string(traits.Language))
	}
	// "go" is also a plain verb, so only its other spellings count.
	names = slices.DeleteFunc(names, func(name string) bool { return name == "go" || name == "c" || name == "" })
	named := regexp.MustCompile(`(?i:\b(` + strings.Join(names, "|") + `|junit|tap|golang)\b)|\bGo\b|go test|"\.\w+"`)
	files, _ := filepath.Glob("*.go")
	for _, file := range slices.DeleteFunc(files, func(name string) bool {
		return strings.HasSuffix(name, "_test.go")
	}) {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if found := named.FindAll(text, -1); found != nil {
			t.Errorf("%s names %q; what differs between runners belongs in package testrunner", file, found)
		}
	}
}
