package suite_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

// noPlanting saves a change that passes one run for each changed function. summary leaves out what those find.
const noPlanting = "plant: off\n"

// TestScenarios puts to real runners the changes that only they have. In each folder of testdata, base.txtar
// is the base commit, mask.txtar is TestContract's, and every other archive is a change.
// Above its files, a change may have these lines:
//
//	needs: PROGRAM       the test skips without it
//	tools: DIR           is a folder of .tools that goes first on PATH
//	no base              nothing is compared, which saves the runs of a runner that is slow to start
//	! FILE ~ OLD ~ NEW   edits a file
//	$ COMMAND            must exit 0 on the head, as the project's plain test command does for a hidden bug
//	> TEXT               is in what verify prints
//	< TEXT               is in what the first failure's replay prints
//	= LINE               together, the exact verdict, findings and rows that did not pass
//
// A file named base/NAME is added to the base commit.
func TestScenarios(t *testing.T) {
	archives, _ := filepath.Glob("testdata/*/*.txtar")
	isOfContract := func(name string) bool {
		return filepath.Base(name) == "base.txtar" || filepath.Base(name) == "mask.txtar"
	}
	for _, archive := range slices.DeleteFunc(archives, isOfContract) {
		runner := filepath.Base(filepath.Dir(archive))
		t.Run(runner+"/"+strings.TrimSuffix(filepath.Base(archive), ".txtar"), func(t *testing.T) {
			t.Parallel()
			wantScenario(t, runner, readArchive(t, archive))
		})
	}
}

func wantScenario(t *testing.T, runner string, change *txtar.Archive) {
	t.Helper()
	p := baseProject(t, runner)
	addTools(t, p, change)
	want := strings.Join(directives(change, "= "), "\n")
	if strings.HasPrefix(want, "PASS") {
		p.Write(configFile, noPlanting)
	}
	for _, file := range change.Files {
		if name, ok := strings.CutPrefix(file.Name, "base/"); ok {
			p.Write(name, string(file.Data))
		}
	}
	base := p.Commit()
	for _, file := range change.Files {
		if !strings.HasPrefix(file.Name, "base/") {
			p.Write(file.Name, string(file.Data))
		}
	}
	applyEdits(t, p, directives(change, "! "))
	for _, command := range directives(change, "$ ") {
		testkit.Run(t, p.Command("bash", "-ec", command)).Want(t, 0)
	}
	args := []string{"verify", "--base", base}
	if len(directives(change, "no base")) > 0 {
		args = args[:1]
	}
	out := p.Run(args...)
	if got := summary(p.Results()); got != want {
		t.Fatalf("got\n%s\nwant\n%s\n\n%s%s", got, want, out.Stdout, out.Stderr)
	}
	out.Want(t, p.Results().ExitCode(), directives(change, "> ")...)
	for _, text := range directives(change, "< ") {
		wantReplay(t, p, text)
	}
}

// wantReplay runs the first failure's replay, which must print the text.
func wantReplay(t *testing.T, p *testkit.Project, text string) {
	t.Helper()
	rows := p.Results().Cases
	command := rows[slices.IndexFunc(rows, func(row results.Row) bool { return row.Status == results.Failed })].Replay
	out := testkit.Run(t, p.Command("bash", "-c", command))
	printed := out.Stdout + out.Stderr
	if !strings.Contains(printed, text) {
		t.Errorf("the replay %s does not print %q:\n%s", command, text, printed)
	}
}

func readArchive(t testing.TB, name string) *txtar.Archive {
	t.Helper()
	archive, err := txtar.ParseFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

func directives(archive *txtar.Archive, mark string) []string {
	var found []string
	for line := range strings.SplitSeq(string(archive.Comment), "\n") {
		if rest, ok := strings.CutPrefix(line, mark); ok {
			found = append(found, rest)
		}
	}
	return found
}

// baseProject returns a runner's project, uncommitted, with that runner installed.
func baseProject(t testing.TB, runner string) *testkit.Project {
	t.Helper()
	const ignored = "node_modules\n.venv\n__pycache__\n.pytest_cache\n"
	p := testkit.NewProject(t, map[string]string{".gitignore": ignored})
	base := baseArchive(t, runner)
	for _, file := range base.Files {
		p.Write(file.Name, string(file.Data))
	}
	addTools(t, p, base)
	for _, name := range directives(base, "package: ") {
		installed := filepath.Dir(testkit.Installed(t, "node_modules/"+name))
		if err := os.Symlink(installed, filepath.Join(p.Dir, "node_modules")); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

// addTools skips the test without a program that it needs, and puts folders of .tools first on its PATH.
func addTools(t testing.TB, p *testkit.Project, archive *txtar.Archive) {
	t.Helper()
	for _, program := range directives(archive, "needs: ") {
		testkit.Program(t, program)
	}
	at := slices.IndexFunc(p.Env, func(pair string) bool { return strings.HasPrefix(pair, "PATH=") })
	for _, dir := range directives(archive, "tools: ") {
		p.Env[at] = strings.Replace(p.Env[at], "=", "="+testkit.Installed(t, dir)+":", 1)
	}
}

func baseArchive(t testing.TB, runner string) *txtar.Archive {
	t.Helper()
	return readArchive(t, filepath.Join("testdata", runner, "base.txtar"))
}

// applyEdits makes edits of the form FILE ~ OLD ~ NEW. In OLD, ... stands for any text. With no NEW, OLD is deleted.
func applyEdits(t testing.TB, p *testkit.Project, edits []string) {
	t.Helper()
	for _, edit := range edits {
		file, rest, _ := strings.Cut(strings.ReplaceAll(edit, `\n`, "\n"), " ~ ")
		old, replacement, _ := strings.Cut(rest, " ~ ")
		pattern := regexp.MustCompile("(?s)" + strings.ReplaceAll(regexp.QuoteMeta(old), `\.\.\.`, ".*?"))
		found := pattern.FindString(p.Read(file))
		if found == "" {
			t.Fatalf("%s does not hold %q", file, old)
		}
		p.Replace(file, found, replacement)
	}
}

// summary leaves out the findings about changed lines, which have tests of their own.
func summary(r *results.Results) string {
	at := func(path string, line int) string {
		if path == "" {
			return ""
		}
		return fmt.Sprintf(" @%s:%d", path, line)
	}
	var lines []string
	for _, f := range r.Findings {
		if f.Kind == rules.NotExecuted || f.Kind == rules.NotChecked {
			continue
		}
		level := "warn "
		if f.Blocks {
			level = "block "
		}
		lines = append(lines, level+f.ID+at(f.Path, f.Line))
	}
	for _, row := range r.Cases {
		if row.Status == results.Failed || row.Status == results.Flaky {
			lines = append(lines, string(row.Status)+" "+row.ID+at(row.Path, row.Line))
		}
	}
	slices.Sort(lines)
	return strings.Join(append([]string{fmt.Sprintf("%s with %d passed", r.Verdict, r.Count().Passed)}, lines...), "\n")
}
