package claims_test

import (
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/claims"
	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

const parameterRow = `{"test_id": 1, "pattern": "beta", "file": "sample.txt", ` +
	`"expected": 4, "actual": 2, "status": "FAIL"}`

func count() *config.Artifact {
	return &config.Artifact{Name: "count", Paths: config.Globs("count.sh"), Run: "./count.sh {pattern} {file}"}
}

func firstRow(t *testing.T, text string) *claims.Row {
	t.Helper()
	file, err := claims.Parse("results.json", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return file.Rows[0]
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if text == "" && err != nil || text != "" && (err == nil || !strings.Contains(err.Error(), text)) {
		t.Errorf("got the error %v, want %q", err, text)
	}
}

func TestEveryShapeGivesTheSameCase(t *testing.T) {
	for name, text := range map[string]string{
		"one row":    parameterRow,
		"list":       "[" + parameterRow + "]",
		"cases":      `{"cases": [` + parameterRow + `]}`,
		"results":    `{"tests": 1, "results": [` + parameterRow + `]}`,
		"tests":      `{"verdict": "PASS", "tests": [` + parameterRow + `]}`,
		"JSON Lines": "\uFEFF" + parameterRow + "\r\n" + parameterRow + "\r\n" + `{"verdict": "PASS"}`,
		"run":        `{"run": "./count.sh beta sample.txt", "expected": "4\n"}`,
		"command": `{"case": "two on a line", "command": "./count.sh beta sample.txt", ` +
			`"expected": 4, "stdin": null}`,
		"words": `{"command": ["./count.sh", "beta", "sample.txt"], "expected": 4}`,
		"case":  `{"case": {"run": "./count.sh beta sample.txt", "expect": {"stdout": 4, "exit": "any"}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			got, err := firstRow(t, text).Case(count())
			want := &cases.Case{
				Run:    "./count.sh beta sample.txt",
				Expect: cases.Expect{Stdout: new("4"), Exit: cases.Exit{Any: true}},
			}
			if err != nil || got.Fingerprint() != want.Fingerprint() {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                               "the file is empty",
		"{}":                                "no rows",
		`{"cases": []}`:                     "no rows",
		`{"verdict": "PASS", "tests": 8}`:   "no rows",
		`{"cases": [` + parameterRow:        "cut short",
		"VERDICT: PASS":                     "invalid JSON",
		`["it works"]`:                      "row 1 has no `case` and no `expected`",
		`[{"name": "a", "status": "PASS"}]`: "row a has no `case` and no `expected`",
		`{"pattern": "a", "expected": 1}`:   `lacks the parameter "file"`,
		`{"pattern": "\u0000", "file": "a", "expected": 1}`:   "NUL",
		`{"run": "x", "expected": 1, "files": {"../a": "b"}}`: "leaves the tree",
		`{"case": {"run": "x", "expect": {"exit": "any"}}}`:   "cannot fail",
	} {
		file, err := claims.Parse("results.json", []byte(text))
		if err == nil {
			_, err = file.Rows[0].Case(count())
		}
		wantError(t, err, want)
	}
	_, err := firstRow(t, parameterRow).Case(&config.Artifact{Name: "count"})
	wantError(t, err, "a `run` template")
}

func TestArtifact(t *testing.T) {
	both := []*config.Artifact{{Name: "sum"}, count()}
	for named, want := range map[string]string{
		"count":      "",
		"./count.sh": "",
		"cont":       `did you mean "count"`,
		"":           "one of: sum, count",
	} {
		got, err := firstRow(t, `{"expected": 1, "artifact": "`+named+`"}`).Artifact(both)
		wantError(t, err, want)
		if err == nil && got != both[1] {
			t.Errorf("%q named %s", named, got.Name)
		}
	}
}

func TestContradiction(t *testing.T) {
	const loose = `"case": {"run": "x", "expect": {"stdout_contains": "4"}}`
	for _, tt := range []struct{ row, want string }{
		{`"run": "x", "expected": 4`, ""},
		{`"run": "x", "expected": 4, "actual": "4\r\n", "status": "passed"`, ""},
		{`"run": "x", "expected": 4, "actual": 2, "status": "PASS"`, "says that it got 2, but its replay got 4"},
		{`"run": "x", "expected": 4, "actual": 4, "status": "Fail"`, "says that it failed"},
		{`"run": "x", "expected": 4, "passed": false`, "says that it failed"},
		{loose + `, "actual": "4 at noon"`, ""},
		{loose + `, "actual": "five"`, "says that it got five"},
		{`"case": {"run": "x", "expect": {"exit": 0}}, "actual": "exit 0"`, ""},
		{`"case": {"run": "x", "expect": {"exit": 0}}, "actual": "exit 1"`, "says that it got exit 1"},
	} {
		row := firstRow(t, "{"+tt.row+"}")
		c, err := row.Case(count())
		if err != nil {
			t.Fatal(err)
		}
		wantError(t, row.Contradiction(c, &cases.Got{Stdout: "4\n"}), tt.want)
	}
}

func TestStale(t *testing.T) {
	const emptyDigest = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
	head := snapshot.New(testkit.NewProject(t, map[string]string{"a": ""}).Dir, []string{"a"})
	for digests, want := range map[string]string{
		`{"./a": "sha256:` + emptyDigest + `"}`: "",
		`{"a": "` + emptyDigest + `"}`:          "",
		`{"a": "sha256:00"}`:                    "a has changed",
		`{"b": "` + emptyDigest + `"}`:          "b is gone",
	} {
		file, err := claims.Parse("r.json",
			[]byte(`{"artifacts": [{"digests": `+digests+`}], "cases": [`+parameterRow+`]}`))
		if err != nil {
			t.Fatal(err)
		}
		wantError(t, file.Stale(head), want)
	}
}

func bash(t *testing.T, script string) string {
	t.Helper()
	cmd := exec.Command("bash", "-c", script)
	cmd.Dir, cmd.Env = t.TempDir(), testkit.Env(t)
	out := testkit.Run(t, cmd)
	out.Want(t, 0)
	return out.Stdout
}

func TestAParameterStaysText(t *testing.T) {
	const value = "a'; echo b \"$(echo c)\" `echo d` $HOME * {v}\\\n"
	row := firstRow(t, `{"expected": 1, "v": `+(&input.Node{Kind: input.Scalar, Text: value, Quoted: true}).JSON()+`}`)
	for _, template := range []string{
		`printf %s. {v}`, `printf %s. "{v}"`, `printf %s '{v}.'`, `printf %s "$(printf %s. {v})"`,
		`x={v}; printf %s. "${x}"`,
	} {
		c, err := row.Case(&config.Artifact{Run: template})
		if err != nil {
			t.Fatal(err)
		}
		if got := bash(t, c.Run); got != value+"." {
			t.Errorf("%s printed %q", c.Run, got)
		}
	}
	for _, template := range []string{
		"echo `echo {v}`", "cat <<E\n{v}\nE", `echo $(("{v}"))`, `[[ {v} -eq 1 ]]`, `echo # {v}`, `echo \{v}`,
	} {
		_, err := row.Case(&config.Artifact{Run: template})
		wantError(t, err, "where no quoting")
	}
}

func TestCommandLineSurvivesTheShell(t *testing.T) {
	c := &cases.Case{
		Run: "./count.sh 'a b' \"$F\"", Env: map[string]string{"F": "f"}, Files: map[string]string{"f": "a b\nc\n"},
		Expect: cases.Expect{Stdout: new(""), StderrContains: []string{"x", "y"}, Exit: cases.Exit{Codes: []int{1, 2}}},
	}
	line := claims.CommandLine("count", c)
	got := strings.Split(bash(t, `earnedpass() { printf '%s|' "$@"; }; `+line), "|")
	want := []string{
		"case", "--artifact", "count", "--run", c.Run, "--env", "F=f", "--file", "f=a b\nc\n", "--stdout", "",
		"--stderr-contains", "x", "--stderr-contains", "y", "--exit", "1", "--exit", "2", "",
	}
	if strings.Contains(line, "\n") || !slices.Equal(got, want) {
		t.Errorf("%s\ngave %q", line, got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(parameterRow, count().Run)
	f.Add(`{"cases": [{"case": {"run": "x", "expect": {"stdout": 1}}, "actual": [1]}], "digests": {"a": "b"}}`,
		`a "{b}" $(c '{d}')`)
	f.Fuzz(func(t *testing.T, text, template string) {
		file, err := claims.Parse("results.json", []byte(text))
		for i := 0; err == nil && i < len(file.Rows); i++ {
			var c *cases.Case
			c, err = file.Rows[i].Case(&config.Artifact{Run: template})
			if err == nil {
				err = file.Rows[i].Contradiction(c, &cases.Got{})
			}
		}
		if _, placed := errors.AsType[*input.Error](err); err != nil && !placed {
			t.Errorf("an error with no place: %v", err)
		}
	})
}
