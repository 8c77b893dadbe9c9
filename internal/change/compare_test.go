package change_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/earnedpass/earnedpass/internal/change"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

func compare(t *testing.T, p *testkit.Project, base string) *change.Change {
	t.Helper()
	repo, err := change.Open(t.Context(), p.Dir, p.Env)
	if err != nil {
		t.Fatal(err)
	}
	c, err := repo.Compare(t.Context(), base)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestCompareNamesEachFileExactly(t *testing.T) {
	p := testkit.NewProject(t, map[string]string{
		".gitignore": "ignored\n", "same": "x", "stale": "x", "edited": "old", "deleted": "old", "renamed": "old",
		"mode": "x", "now-a-folder": "old", "forgotten": "old",
	})
	base := p.Commit()
	for _, name := range []string{"café", "a b", "new\nline", "-dash", "edited", "ignored"} {
		p.Write(name, "new")
	}
	p.Git("mv", "renamed", "moved")
	p.Git("rm", "-q", "--cached", "forgotten")
	p.Remove("deleted")
	p.Remove("now-a-folder")
	p.Write("now-a-folder/x", "new")
	for _, err := range []error{
		os.Chmod(filepath.Join(p.Dir, "mode"), 0o755),
		os.Symlink("/outside", filepath.Join(p.Dir, "link")),
		os.Chtimes(filepath.Join(p.Dir, "stale"), time.Time{}, time.Now().Add(-time.Hour)),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	index := p.Read(".git/index")

	c := compare(t, p, base)
	want := []string{
		"-dash", "a b", "café", "deleted", "edited", "forgotten", "link", "mode", "moved", "new\nline",
		"now-a-folder", "now-a-folder/x", "renamed",
	}
	if !slices.Equal(c.Files, want) {
		t.Errorf("changed %q\nwant    %q", c.Files, want)
	}
	want = []string{".gitignore", "deleted", "edited", "forgotten", "mode", "now-a-folder", "renamed", "same", "stale"}
	old, _ := c.BaseFiles.Read("edited", 100)
	if mode, _ := c.BaseFiles.Mode("mode"); !slices.Equal(c.BaseFiles.Paths(), want) || string(old) != "old" ||
		mode != snapshot.Regular {
		t.Errorf("the base has %q, with %q and %v", c.BaseFiles.Paths(), old, mode)
	}
	if _, err := c.HeadFiles.Read("link", 100); err == nil {
		t.Error("a link out of the project was followed")
	}
	if p.Read(".git/index") != index {
		t.Error("git's index was rewritten")
	}
}

func TestASubmodulesFilesAreInTheTree(t *testing.T) {
	p := testkit.NewProject(t, map[string]string{"sub/file": "old"})
	commitSub := func() {
		p.Git("-C", "sub", "init", "-q")
		p.Git("-C", "sub", "add", "-A")
		p.Git("-C", "sub", "commit", "-qm", "x")
	}
	commitSub()
	base := p.Commit()
	p.Write("sub/file", "new")
	commitSub()
	c := compare(t, p, base)
	old, _ := c.BaseFiles.Read("sub/file", 100)
	if !slices.Equal(c.Files, []string{"sub/file"}) || string(old) != "old" {
		t.Errorf("changed %q, from %q", c.Files, old)
	}
}

func TestAGitErrorIsNotAnEmptyChange(t *testing.T) {
	p := testkit.NewProject(t, map[string]string{"a": "x"})
	base := p.Commit()
	p.Write(".git/index", "broken")
	p.Run("verify", "--base", base).Want(t, 3, "git ")
}

func TestChangedLines(t *testing.T) {
	p := testkit.NewProject(t, map[string]string{"a": "1\n2\n3\n4\n5\n", "b": "1\n2\n"})
	base := p.Commit()
	p.Write("a", "1\r\nx\r\ny\r\n3\r\n5\r\nz")
	p.Write("b", "1\n")
	c := compare(t, p, base)
	if lines, err := c.Lines("a"); err != nil || !slices.Equal(lines, []int{2, 3, 6}) || c.FirstLine("a") != 2 ||
		c.FirstLine("b") != 1 {
		t.Errorf("lines %v (%v), the first %d; in the shortened file %d",
			lines, err, c.FirstLine("a"), c.FirstLine("b"))
	}
}
