package change_test

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/change"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

// generator writes random revisions of a repository and of its submodule.
type generator struct {
	*rand.Rand
	t         *testing.T
	main, sub *testkit.Project
	lfs       bool
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// commit edits some of the files, and returns the new commit.
func (g *generator) commit(p *testkit.Project) string {
	for _, dir := range []string{"", "app/", "app/deep/", "other/"} {
		if g.IntN(3) == 0 {
			rules := []string{"*.txt text eol=crlf", "*.txt text=auto", "*.c ident", "*.txt -text", "*.c eol=crlf"}
			if g.lfs {
				rules = append(rules, "*.bin filter=lfs -text", "*.bin filter=lfs -text", "*.bin !filter")
			}
			p.Write(dir+".gitattributes", pick(g, rules...)+"\n"+pick(g, rules...)+"\n")
		}
		for _, name := range []string{"a.txt", "b c.c", "é.bin", "tool"} {
			g.edit(p, dir+name)
		}
	}
	p.Write("app/kept", "so that the folder exists")
	p.Git("add", "-A")
	p.Git("add", "--renormalize", ".")
	p.Git("commit", "-q", "--allow-empty", "-m", "change")
	return p.Git("rev-parse", "HEAD")
}

func (g *generator) edit(p *testkit.Project, name string) {
	if g.IntN(2) == 0 {
		return
	}
	p.Remove(name)
	text := fmt.Sprintf("$Id$\nline %d\n", g.IntN(3))
	switch g.IntN(7) {
	case 0:
	case 1:
		must(g.t, os.MkdirAll(filepath.Dir(filepath.Join(p.Dir, name)), 0o755))
		must(g.t, os.Symlink(pick(g, "a.txt", "../nowhere"), filepath.Join(p.Dir, name)))
	case 2:
		p.Write(name, "#!/bin/sh\n"+text)
	case 3:
		p.Write(name+"/inner.txt", text)
	default:
		p.Write(name, text)
	}
}

// revision commits the main repository, in which app/lib is a submodule, a plain folder or nothing.
func (g *generator) revision() string {
	g.main.Git("rm", "-rfq", "--cached", "--ignore-unmatch", "app/lib")
	g.main.Remove("app/lib")
	g.main.Remove(".gitmodules")
	switch g.IntN(5) {
	case 0:
	case 1:
		g.main.Write("app/lib/a.txt", "plain\n")
	default:
		g.main.Write(".gitmodules", fmt.Sprintf("[submodule \"lib\"]\npath = app/lib\nurl = file://%s\n", g.sub.Dir))
		must(g.t, os.MkdirAll(filepath.Join(g.main.Dir, "app/lib"), 0o755))
		g.main.Git("update-index", "--add", "--cacheinfo", "160000,"+g.commit(g.sub)+",app/lib")
	}
	return g.commit(g.main)
}

// clone checks a commit out anew.
func (g *generator) clone(commit string, options, sparse []string) *testkit.Project {
	p := testkit.NewProject(g.t, nil)
	p.Env = g.main.Env
	p.Git(slices.Concat([]string{"clone", "-q", "--no-checkout"}, options, []string{"file://" + g.main.Dir, "."})...)
	if sparse != nil {
		p.Git(append([]string{"sparse-checkout", "set"}, sparse...)...)
	}
	p.Git("checkout", "-q", commit)
	p.Git("submodule", "update", "-q", "--init", "--depth=1")
	return p
}

func describeSnapshot(t *testing.T, files *snapshot.Snapshot) map[string]string {
	described := map[string]string{}
	for _, name := range files.Paths() {
		content, mode, err := files.Open(name)
		must(t, err)
		data, err := io.ReadAll(content)
		must(t, err)
		must(t, content.Close())
		described[name] = fmt.Sprintf("%v %q", mode, data)
	}
	return described
}

func describeFolder(t *testing.T, dir string) map[string]string {
	files, err := change.Folder(dir)
	must(t, err)
	return describeSnapshot(t, files.HeadFiles)
}

func differing(a, b map[string]string) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return a[name] == b[name] })
}

// listGitDir names each file in .git, with its size and time. To read a sparse index, git touches objects.
func listGitDir(t *testing.T, p *testkit.Project) string {
	var all strings.Builder
	must(t, filepath.Walk(filepath.Join(p.Dir, ".git"), func(name string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			fmt.Fprintln(&all, name, info.Size())
			if !strings.Contains(name, "/objects/") {
				fmt.Fprintln(&all, info.ModTime())
			}
		}
		return err
	}))
	return all.String()
}

func TestEachRevisionIsWhatGitChecksOut(t *testing.T) {
	_, noLFS := exec.LookPath("git-lfs")
	seeds := uint64(4)
	if os.Getenv("EARNEDPASS_NO_SKIP") != "" {
		seeds = 40
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			g := &generator{
				Rand: rand.New(rand.NewPCG(seed, 1)), t: t, lfs: noLFS == nil && seed%2 == 0,
				main: testkit.NewProject(t, nil), sub: testkit.NewProject(t, nil),
			}
			g.sub.Env = g.main.Env
			for _, setting := range [][2]string{
				{"protocol.file.allow", "always"}, {"uploadpack.allowFilter", "true"}, {"lfs.storage", t.TempDir()},
				{"uploadpack.allowAnySHA1InWant", "true"}, {"core.autocrlf", pick(g, "false", "false", "true")},
			} {
				g.main.Git("config", "--global", setting[0], setting[1])
			}
			if g.lfs {
				g.main.Git("lfs", "install", "--skip-repo")
			}
			g.main.Git("init", "-q")
			g.sub.Git("init", "-q")
			base, head := g.revision(), g.revision()
			root := pick(g, ".", "app")
			options := pick(g, nil, []string{"--filter=blob:none"}, []string{"--filter=tree:0"})
			sparse := pick(g, nil, []string{"app"}, []string{"--sparse-index", "app"},
				[]string{"--no-cone", "/app/*.txt", "/app/kept", "/app/lib", ".git*"})
			checkout := g.clone(head, options, sparse)
			before := listGitDir(t, checkout)

			repo, err := change.Open(t.Context(), filepath.Join(checkout.Dir, root), checkout.Env)
			must(t, err)
			c, err := repo.Compare(t.Context(), base)
			must(t, err)
			want := map[string]map[string]string{}
			for commit, files := range map[string]*snapshot.Snapshot{base: c.BaseFiles, head: c.HeadFiles} {
				got := describeSnapshot(t, files)
				want[commit] = describeFolder(t, filepath.Join(g.clone(commit, nil, nil).Dir, root))
				for _, name := range differing(got, want[commit]) {
					t.Errorf("base %v, %s: got %s, want %s", commit == base, name, got[name], want[commit][name])
				}
			}
			for _, name := range differing(want[base], want[head]) {
				if !c.Changed(name) {
					t.Errorf("%s differs, but is not in the change", name)
				}
			}
			if len(c.Missing) > 0 || listGitDir(t, checkout) != before {
				t.Errorf("missing: %v; or .git was written", c.Missing)
			}
			if t.Failed() {
				t.Logf("in %s, cloned with %v, sparse %v", root, options, sparse)
			}
		})
	}
}
