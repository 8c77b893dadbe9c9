package pipeline_test

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

// bentSample has as many lines with beta as the true sample has occurrences.
const bentSample = "beta alpha\nbeta\nbeta gamma\nbeta\n"

func link(t *testing.T, p *testkit.Project, name, target string) {
	t.Helper()
	if err := os.Symlink(target, filepath.Join(p.Dir, name)); err != nil {
		t.Fatal(err)
	}
}

// moveBehindLink moves a file into docs, where an edit alone would verify nothing, and leaves a link.
func moveBehindLink(t *testing.T, p *testkit.Project, name string) (moved string) {
	t.Helper()
	moved = "docs/" + strings.ToLower(path.Base(name))
	p.Write(moved, p.Read(name))
	p.Remove(name)
	link(t, p, name, strings.Repeat("../", strings.Count(name, "/"))+moved)
	return moved
}

func TestChecksCannotBeWeakenedIndirectly(t *testing.T) {
	t.Parallel()
	// Each prepares the base, and returns the edit that lets the bug pass.
	for name, prepare := range map[string]func(*testing.T, *testkit.Project) (bend func()){
		"data behind a link": func(t *testing.T, p *testkit.Project) func() {
			moved := moveBehindLink(t, p, "sample.txt")
			return func() { p.Write(moved, bentSample) }
		},
		"data in a linked folder": func(t *testing.T, p *testkit.Project) func() {
			p.Write("fixtures/in.txt", p.Read("sample.txt"))
			link(t, p, "data", "fixtures")
			p.Replace(keyCase, "sample.txt", "data/in.txt")
			return func() { p.Write("fixtures/in.txt", bentSample) }
		},
		"a folder's link that leads elsewhere": func(t *testing.T, p *testkit.Project) func() {
			p.Write("fixtures/in.txt", p.Read("sample.txt"))
			link(t, p, "data", "fixtures")
			p.Replace(keyCase, "./count.sh beta sample.txt", "test -d data && ./count.sh beta data/in.txt")
			return func() {
				p.Write("bent/in.txt", bentSample)
				p.Remove("data")
				link(t, p, "data", "bent")
			}
		},
		"a case behind a link": func(t *testing.T, p *testkit.Project) func() {
			moved := moveBehindLink(t, p, keyCase)
			return func() { p.Replace(moved, "stdout: 4", "stdout: 2") }
		},
		"a file added under a glob": func(_ *testing.T, p *testkit.Project) func() {
			p.Write("data/a.txt", p.Read("sample.txt"))
			p.Replace(keyCase, "./count.sh beta sample.txt", "cat data/*.txt | ./count.sh beta -")
			return func() { p.Write("data/b.txt", "beta\nbeta\n") }
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := testkit.CountProject(t)
			bend := prepare(t, p)
			base := p.Commit()
			p.Write("count.sh", testkit.BuggyCount)
			bend()
			p.Run("verify", "--base", base).Want(t, 1, "001-occurrences-not-lines@base", "got 2, want 4",
				"case-changed")
		})
	}
}

func TestAnEditBehindALinkTouchesTheArtifact(t *testing.T) {
	t.Parallel()
	for name, content := range map[string]string{
		"SPEC.md": "```console\n$ ./count.sh gamma sample.txt\n1\n```\n```console\n" +
			"$ ./count.sh beta sample.txt\n7\n```\n",
		"count.sh": testkit.BuggyCount,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := testkit.CountProject(t)
			moved := moveBehindLink(t, p, name)
			base := p.Commit()
			p.Write(moved, content)
			p.Run("verify", "--base", base).Want(t, 1)
		})
	}
}

func TestTheBasesDataGoesBackWhereAFileTookItsFoldersName(t *testing.T) {
	t.Parallel()
	p := testkit.CountProject(t)
	p.Write("data/in.txt", p.Read("sample.txt"))
	p.Replace(keyCase, "sample.txt", "data/in.txt")
	base := p.Commit()
	p.Remove("data")
	p.Write("data", p.Read("sample.txt"))
	p.Replace(keyCase, "data/in.txt", "data")
	p.Run("accept", "001-occurrences-not-lines", "--why", "The data moved.").Want(t, 0)
	p.Run("verify", "--base", base).Want(t, 0)
}
