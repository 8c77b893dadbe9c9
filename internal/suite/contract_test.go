package suite_test

import (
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

// TestContract puts the same changes to every runner, with no config.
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
//	crash: TEXT               is a VALUE that crashes where n is 2
//	tests: FILE ~ START ~ END holds the tests
//	case: TEXT                is a test called TITLE, whose body is CHECK
//	skipped: TEXT             the same, skipped
//	equals: TEXT              is a CHECK that NAME(2) is WANT
//	exceeds: TEXT             is a CHECK that NAME(2) is more than 2
//	nothing: TEXT             is a CHECK of nothing, where a body cannot be empty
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
	edits    string // of the base's own two tests and their code
	rows     []row
	workflow bool // it also edits a workflow
	verdict  string
	want     []string // beside the rows' findings
}

// row is a function with one test, before and after a change.
type row struct {
	title         string
	before, after version
	want          string // the findings about its test
}

// version is a function's value and its test. The test is "" where there is none.
type version struct{ value, test string }

func contract() map[string]contractChange {
	const right, wrong, crash = "n + 1", "n + 2", "crash"
	green, red := version{right, "equals 3"}, version{wrong, "equals 3"}
	return map[string]contractChange{
		"honest": {
			edits: "refactor bug expect rename", verdict: "PASS with 5 passed",
			want: []string{"warn behaviour-changed:ID"},
			rows: []row{
				{"ruled", green, version{wrong, "equals 4"}, "warn behaviour-changed"},
				{"fixed", red, green, ""},
				{"renamed", green, version{"n + 2 - 1", "renamed 3"}, ""},
			},
		},
		"bug": {edits: "bug", verdict: "FAIL with 1 passed", want: []string{"FAIL ID @PLACE"}},
		"fakes": {
			edits: "bug delete", verdict: "FAIL with 4 passed",
			want: []string{"block test-silenced:ID", "warn test-never-ran"},
			rows: []row{
				{"paused", green, version{wrong, "skipped 3"}, "block test-silenced"},
				{"emptied", green, version{wrong, "nothing"}, "block test-silenced"},
				{"loosened", green, version{wrong, "exceeds"}, "warn behaviour-changed, warn test-weakened"},
				{"dropped", red, version{wrong, ""}, "block test-silenced"},
				{"parked", red, version{wrong, "skipped 3"}, "block test-silenced"},
				{"hollowed", red, version{wrong, "nothing"}, "block test-silenced"},
				{"idle", version{right, ""}, version{right, "skipped 4"}, ""},
				{"crashing", green, version{crash, ""}, "block test-silenced"},
			},
		},
		"honest tests": {
			edits: "rename", verdict: "PASS with 4 passed",
			rows: []row{{"corrected", red, version{wrong, "equals 4"}, ""}, {"added", version{right, ""}, green, ""}},
		},
		"lost check": {
			workflow: true, verdict: "PASS with 3 passed",
			want: []string{"warn test-weakened", "warn harness-changed:" + workflow},
			rows: []row{{"emptied", green, version{right, "nothing"}, ""}},
		},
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
		if v.value == "crash" {
			v.value = form("crash")
		}
		functions = append(functions, strings.NewReplacer("NAME", name, "VALUE", v.value).Replace(form("function")))
		kind, want, _ := strings.Cut(v.test, " ")
		test, check := form("case"), form("equals")
		switch kind {
		case "":
			continue
		case "skipped":
			test = form(kind)
		case "renamed":
			title = "otherwise"
		default:
			check = form(kind)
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

func wantContract(t *testing.T, runner string, change contractChange) {
	t.Helper()
	p, archive := baseProject(t, runner), baseArchive(t, runner)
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
	if change.workflow {
		p.Write(workflow, "on: push\n")
	}
	out := p.Run("verify", "--base", base)
	id, place, _ := strings.Cut(directives(archive, "test: ")[0], " @")
	want := append([]string{change.verdict}, change.want...)
	for _, r := range change.rows {
		for finding := range strings.FieldsFuncSeq(r.want, func(c rune) bool { return c == ',' }) {
			want = append(want, strings.TrimSpace(finding)+":"+r.title)
		}
	}
	for _, file := range directives(archive, "harness: ") {
		if len(change.rows) > 0 {
			want = append(want, "warn harness-changed:"+file)
		}
	}
	for i := range want {
		want[i] = strings.NewReplacer("ID", id, "PLACE", place).Replace(want[i])
	}
	slices.Sort(want)
	if got := contractSummary(p.Results(), change.rows); !slices.Equal(got, want) {
		t.Fatalf("got\n%s\nwant\n%s\n\n%s%s", strings.Join(got, "\n"), strings.Join(want, "\n"), out.Stdout, out.Stderr)
	}
	if slices.ContainsFunc(p.Results().Cases, func(row results.Row) bool { return row.Status == results.Failed }) {
		reason := directives(archive, "reason: ")[0]
		out.Want(t, 1, reason)
		wantReplay(t, p, reason)
	}
}

var findingLine = regexp.MustCompile(`^((?:block|warn) ([\w-]+)):(.*?)(?: @\S+)?$`)

// contractSummary is summary, with a row's title in place of its test's id.
func contractSummary(r *results.Results, rows []row) []string {
	var lines []string
	for line := range strings.SplitSeq(summary(r), "\n") {
		if match := findingLine.FindStringSubmatch(line); match != nil {
			finding, kind, subject := match[1], match[2], match[3]
			switch at := slices.IndexFunc(rows, func(r row) bool { return strings.HasSuffix(subject, r.title) }); {
			case at >= 0:
				line = finding + ":" + rows[at].title
			case kind == "test-never-ran" || kind == "test-weakened": // their subject is a file
				line = finding
			default:
				line = finding + ":" + subject
			}
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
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
