package suite_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

// TestScenarios puts changes to real runners. In each folder of testdata, base.txtar is the base
// commit and every other archive is a change. Above its files, an archive may have these lines:
//
//	! FILE ~ OLD ~ NEW   edits a file
//	$ COMMAND            must exit 0 on the head, as the project's plain test command does for a hidden bug
//	> TEXT               is in what verify prints
//	< TEXT               is in what the first failure's replay prints
//	= LINE               together, the exact verdict, findings and rows that did not pass
//
// A file named base/NAME is added to the base commit.
func TestScenarios(t *testing.T) {
	archives, _ := filepath.Glob("testdata/*/*.txtar")
	for _, archive := range slices.DeleteFunc(archives, func(name string) bool { return filepath.Base(name) == "base.txtar" }) {
		runner := filepath.Base(filepath.Dir(archive))
		t.Run(runner+"/"+strings.TrimSuffix(filepath.Base(archive), ".txtar"), func(t *testing.T) {
			t.Parallel()
			change := readArchive(t, archive)
			p := baseProject(t, runner)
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
			for _, edit := range directives(change, "! ") {
				parts := strings.Split(strings.ReplaceAll(edit, `\n`, "\n"), " ~ ")
				p.Replace(parts[0], parts[1], parts[2])
			}
			for _, command := range directives(change, "$ ") {
				testkit.Run(t, p.Command("bash", "-ec", command)).Want(t, 0)
			}
			out := p.Run("verify", "--base", base)
			if got, want := summary(p.Results()), strings.Join(directives(change, "= "), "\n"); got != want {
				t.Fatalf("got\n%s\nwant\n%s\n\n%s%s", got, want, out.Stdout, out.Stderr)
			}
			out.Want(t, p.Results().ExitCode(), directives(change, "> ")...)
			for _, text := range directives(change, "< ") {
				rows := slices.DeleteFunc(p.Results().Cases, func(row results.Row) bool { return row.Status != results.Failed })
				replay := testkit.Run(t, p.Command("bash", "-c", rows[0].Replay))
				replay.Want(t, replay.Code, text)
			}
		})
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
	p := testkit.NewProject(t, map[string]string{".gitignore": "node_modules\n.venv\n__pycache__\n.pytest_cache\n"})
	for _, file := range readArchive(t, filepath.Join("testdata", runner, "base.txtar")).Files {
		p.Write(file.Name, string(file.Data))
	}
	switch runner {
	case "pytest", "node":
		testkit.Program(t, runner)
	case "jest", "vitest":
		testkit.Program(t, "node")
		installed := filepath.Dir(testkit.Installed(t, "node_modules/"+runner))
		if err := os.Symlink(installed, filepath.Join(p.Dir, "node_modules")); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

func summary(r *results.Results) string {
	at := func(path string, line int) string {
		if path == "" {
			return ""
		}
		return fmt.Sprintf(" @%s:%d", path, line)
	}
	var lines []string
	for _, f := range r.Findings {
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
