package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/sandbox/supervisor"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

func (r *rig) wantEscapes(want string) {
	r.t.Helper()
	r.with(func(tree *Tree) {
		if got := fmt.Sprint(tree.Escapes()); got != want {
			r.t.Errorf("the escapes are %s, want %s", got, want)
		}
	})
}

func TestSharedFolders(t *testing.T) {
	r := newRig(t, map[string]string{"src/code": "code", "pkg/package.json": "{}"})
	r.needLandlock()
	r.Write("data/set", "set\n")
	r.Write("pkg/node_modules/dep/file", "nested\n")
	r.Write("ignored/file", secret)
	r.link("ignored", "committed")
	r.tracked = append(r.tracked, "committed")
	r.Commit()
	r.Write("src/version", "generated\n")
	r.Write("private/.git/config", secret)
	r.Write("results.json", secret)
	r.opts.Hide = []string{r.Dir + "/results.json"}
	r.opts.Share = append(r.opts.Share, "data", "src", "committed", ".git", ".", "..", "absent",
		"src/version", "private", "results.json")
	before := describe(t, r.Dir)
	r.start()
	r.want("cat data/set pkg/node_modules/dep/file src/version; cat private/.git/config results.json; true",
		"set\nnested\ngenerated")
	r.want(fmt.Sprintf("cd %s; cat src/code ignored/file .git/HEAD; true", r.Dir), "")
	if describe(t, r.Dir) != before {
		t.Error("the checkout changed")
	}
}

func TestNodeWorkspace(t *testing.T) {
	testkit.Program(t, "node")
	r := newRig(t, map[string]string{
		"packages/lib/package.json": "{}",
		"packages/lib/index.js":     `module.exports = "checkout"`,
	})
	r.link("../../packages/lib", "node_modules/@own/lib")
	r.Write("node_modules/plugin/package.json", `{"peerDependencies": {"@own/lib": "*"}}`)
	r.Write("node_modules/plugin/index.js", `module.exports = require("@own/lib")`)
	r.Write("node_modules/tool/package.json", `{"dependencies": {"plugin": "*", "plain": "*"}}`)
	r.Write("node_modules/tool/cli.js", "#!/usr/bin/env node\nconsole.log(require('plugin'), require('plain'))")
	r.Write("node_modules/plain/index.js", `module.exports = "plain"`)
	r.Write("node_modules/.cache/old", "")
	r.enlarge("node_modules")
	r.link("../tool/cli.js", "node_modules/.bin/tool")
	r.setenv("PATH=" + r.Dir + "/node_modules/.bin:" + os.Getenv("PATH"))
	r.start()
	wantOutput(t, r.run(Command{
		Script: `node -p 'require("@own/lib")'; tool; mkdir node_modules/{.cache,.vite}`,
		Files:  map[string]string{"packages/lib/index.js": `module.exports = "tree"`},
	}), "tree\ntree plain")
	r.wantEscapes("[]")
}

func TestEscapes(t *testing.T) {
	r := newRig(t, map[string]string{"lib/index.js": ""})
	r.link(r.Dir+"/lib", "absolute")
	r.tracked = append(r.tracked, "absolute")
	r.link("../lib", "data/lib")
	r.enlarge("data")
	r.opts.Share = []string{"data"}
	r.needLandlock()
	r.start().wantEscapes("[{absolute lib} {data/lib lib} {data/lib/index.js lib/index.js}]")
}

// enlarge makes a folder too large to be copied unasked under Landlock.
func (r *rig) enlarge(dir string) {
	r.t.Helper()
	r.Write(dir+"/large/file", "")
	check(r.t, os.Truncate(filepath.Join(r.Dir, dir, "large", "file"), 17<<20))
}

func TestSharedFoldersTakeWrites(t *testing.T) {
	const script = `echo once >>log; cd pkg
		for f in {node_modules/dep,../node_modules/dep,../.venv/lib/python3/site-packages/dep,../data}/file; do
			echo new >>$f && touch $f.new && cat $f
		done; cat ../log`
	want := strings.Repeat("old\nnew\n", 4) + "once"
	for _, setting := range []string{"small", "large", "streamed", "built", "without Landlock"} {
		t.Run(setting, func(t *testing.T) {
			r := newRig(t, map[string]string{"pkg/package.json": "{}"})
			r.opts.Share = append(r.opts.Share, "data")
			r.Write(".venv/pyvenv.cfg", "")
			for _, dir := range []string{"node_modules", "pkg/node_modules", ".venv/lib/python3/site-packages"} {
				r.Write(dir+"/dep/file", "old\n")
			}
			r.Write("data/file", "old\n")
			if setting != "small" {
				r.enlarge("node_modules")
				r.enlarge(".venv")
				r.enlarge("data")
			}
			if setting == "without Landlock" {
				r.support = supervisor.Support{}
			}
			before := describe(t, r.Dir)
			r.start()
			if r.support.Landlock() && setting != "small" {
				r.want("test -L node_modules/dep -a -L pkg/node_modules/dep -a -L data", "")
			}
			if setting == "built" {
				built, _, err := r.pool.Build(t.Context(), Command{Script: "touch node_modules/made"})
				check(t, err)
				r.pool = built
				defer r.want("ls node_modules", "dep\nlarge\nmade")
			}
			for range 2 {
				var stream strings.Builder
				c := Command{Script: script}
				if setting == "streamed" {
					c.Script, c.Stdout = "exec 2>&1;"+script, &stream
				}
				out := r.run(c)
				out.Stdout += stream.String()
				wantOutput(t, out, want)
			}
			if describe(t, r.Dir) != before {
				t.Error("the checkout changed")
			}
		})
	}
}

func TestSharedFolderRefusalInAReport(t *testing.T) {
	r := newRig(t, nil)
	r.Write("node_modules/dep/file", "")
	r.enlarge("node_modules")
	r.start().with(func(tree *Tree) {
		report := filepath.Join(tree.Scratch(), "report")
		wantOutput(t, runIn(t, tree, "touch node_modules/dep/new 2>>"+report+" && test ! -s "+report), "")
	})
}

func TestPnpmStoreLeadsToTheTree(t *testing.T) {
	testkit.Program(t, "node")
	r := newRig(t, map[string]string{"lib/index.js": `module.exports = "checkout"`, "app/package.json": "{}"})
	r.Write("node_modules/.pnpm/plugin@1/node_modules/plugin/index.js", `module.exports = require("lib")`)
	r.link("../../../../lib", "node_modules/.pnpm/plugin@1/node_modules/lib")
	r.link("../../node_modules/.pnpm/plugin@1/node_modules/plugin", "app/node_modules/plugin")
	r.enlarge("node_modules")
	wantOutput(t, r.start().run(Command{
		Dir: "app", Script: `node -p 'require("plugin")'`,
		Files: map[string]string{"lib/index.js": `module.exports = "tree"`},
	}), "tree")
	r.wantEscapes("[]")
}

func TestIgnored(t *testing.T) {
	r := newRig(t, map[string]string{"src/code.py": "", "Gemfile": ""})
	for _, name := range []string{
		"src/_version.py", "dist/a/b.js", "src/__pycache__/code.pyc", "node_modules/dep/index.js", "shared.txt",
		"vendor/bundle/gem",
	} {
		r.Write(name, "")
	}
	r.opts.Share = append(r.opts.Share, "shared.txt")
	if got := fmt.Sprint(r.start().box.Ignored()); got != "[dist/ src/_version.py]" {
		t.Errorf("got %s", got)
	}
}

// BenchmarkLargeNodeModules measures a first command beside 50,000 installed files.
func BenchmarkLargeNodeModules(b *testing.B) {
	p := testkit.NewProject(b, nil)
	for i := range 50_000 {
		p.Write(fmt.Sprintf("node_modules/p%d/d%d/f%d.js", i/50, i%5, i), strings.Repeat("x", 4000))
	}
	for name, script := range map[string]string{"read": "true", "write": "touch node_modules/p1/new"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				box, err := Open(Options{Root: p.Dir, Environ: p.Env, Share: []string{nodeModules}})
				if err != nil {
					b.Fatal(err)
				}
				out, err := box.Pool(snapshot.New(p.Dir, nil)).Run(b.Context(), Command{Script: script})
				if err := errors.Join(err, box.Close()); err != nil || !out.succeeded() {
					b.Fatal(err, out)
				}
			}
		})
	}
}

// installEditable writes what pip and setuptools do: a path file for one module, and a finder for another.
func installEditable(site *testkit.Project, root string) {
	site.Write("__editable__.one.pth", root+"/src\n")
	site.Write("__editable__.two.pth", "import __editable___two_finder\n")
	site.Write("__editable___two_finder.py", fmt.Sprintf(`import sys, importlib.util
class Finder:
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, '%s/flat/two.py') if name == "two" else None
sys.meta_path.append(Finder)
`, root))
	site.Write("dep/__init__.py", `where = "dep"`)
}

func TestPythonEditableInstalls(t *testing.T) {
	python := testkit.Program(t, "python3")
	const show = "import one, two, dep; print(one.where, two.where, dep.where)"
	for _, place := range []string{"shared venv", "venv elsewhere", "system", "user site"} {
		t.Run(place, func(t *testing.T) {
			r := newRig(t, map[string]string{"src/one.py": `where = "checkout"`, "flat/two.py": `where = "checkout"`})
			ask := func(python, code string) string {
				out := testkit.Run(t, r.Command(python, "-c", code))
				out.Want(t, 0)
				return strings.TrimSpace(out.Stdout)
			}
			prefix := filepath.Join(r.Dir, ".venv")
			if place != "shared venv" {
				prefix = testkit.NewProject(t, nil).Dir
			}
			testkit.Run(t, r.Command(python, "-m", "venv", "--without-pip", prefix)).Want(t, 0)
			site := testkit.NewProject(t, nil)
			site.Dir = ask(prefix+"/bin/python", "import site; print(site.getsitepackages()[0])")
			installEditable(site, r.Dir)
			r.setenv("PATH=" + prefix + "/bin:" + os.Getenv("PATH"))
			script := "tool"
			check(t, os.WriteFile(prefix+"/bin/tool", []byte("#!"+prefix+"/bin/python\n"+show), 0o755))
			switch place {
			case "system": // an installation of our own, whose site-packages is read after the user's
				check(t, os.Remove(prefix+"/pyvenv.cfg"))
				script = fmt.Sprintf(`python -c 'import site; site.addsitedir("%s"); %s'`, site.Dir, show)
			case "user site":
				r.setenv("PATH="+os.Getenv("PATH"), "PYTHONUSERBASE="+prefix)
				script = "python3 -c '" + show + "'"
			}
			site.Dir = prefix
			site.Write("large", strings.Repeat("x", 17<<20))
			r.start()
			wantOutput(t, r.run(Command{
				Script: script,
				Files:  map[string]string{"src/one.py": `where = "tree"`, "flat/two.py": `where = "tree"`},
			}), "tree tree dep")
			r.wantEscapes("[]")
		})
	}
}
