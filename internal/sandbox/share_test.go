package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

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
	r.opts.Share = append(r.opts.Share, "data", "src", "committed", ".git", ".", "..", "absent")
	before := describe(t, r.Dir)
	r.start()
	r.want("for f in data/set pkg/node_modules/dep/file; do echo x >>$f; touch $f.new; cat $f; done", "set\nnested")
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
	r.link("../../../../lib", "node_modules/.pnpm/plugin@1/node_modules/lib")
	r.start().wantEscapes("[{absolute lib} {node_modules/.pnpm/plugin@1/node_modules/lib lib}]")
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
			r.start()
			wantOutput(t, r.run(Command{
				Script: script,
				Files:  map[string]string{"src/one.py": `where = "tree"`, "flat/two.py": `where = "tree"`},
			}), "tree tree dep")
			r.wantEscapes("[]")
		})
	}
}

func TestToolchains(t *testing.T) {
	for program, tc := range map[string]struct {
		files  map[string]string
		script string
	}{
		"go": {
			map[string]string{
				"go.mod": "module m\n",
				"m.go":   "package main\nimport \"fmt\"\nfunc main() { fmt.Println(\"ran\") }",
			},
			"go run .",
		},
		"rustc": {map[string]string{"m.rs": `fn main() { println!("ran") }`}, "rustc m.rs && ./m"},
		"javac": {
			map[string]string{
				"M.java": `class M { public static void main(String[] a) { System.out.println("ran"); } }`,
			},
			"javac M.java && java M",
		},
		"npm": {
			map[string]string{"package.json": `{"scripts": {"test": "echo ran"}}`},
			"npm test --silent --no-update-notifier",
		},
	} {
		t.Run(program, func(t *testing.T) {
			testkit.Program(t, program)
			wantOutput(t, newRig(t, tc.files).start().run(Command{Script: tc.script, MemoryLimit: 1 << 30}), "ran")
		})
	}
}

func TestCachesStayWarm(t *testing.T) {
	home := testkit.NewProject(t, map[string]string{
		".npm/entry": "warm\n", ".cargo/registry/entry": "warm\n", ".m2/repository/entry": "warm\n",
		"go/pkg/mod/entry": "warm\n",
		".m2/settings.xml": "<password>" + secret + "</password>",
		"settings":         "GOFLAGS=-mod=mod\nGOSUMDB=https://me:" + secret + "@example.invalid\n",
	})
	check(t, os.Chmod(home.Dir, 0o700))
	r := newRig(t, nil)
	r.setenv("HOME="+home.Dir, "CARGO_HOME=", "GOPATH=", "GOENV="+home.Dir+"/settings")
	r.start().
		want(
			`for d in $npm_config_cache $CARGO_HOME/registry $MAVEN_USER_HOME/repository $GOMODCACHE; `+
				`do test -w $d && cat $d/entry; echo new >$d/new; done
		cat $MAVEN_USER_HOME/settings.xml; echo $GOFLAGS $GOSUMDB`, "warm\nwarm\nwarm\nwarm\n-mod=mod")
	if added := glob(home.Dir, "*/new", "*/*/new", "go/*/*/new"); len(added) != 4 {
		t.Errorf("the real caches gained %v", added)
	}
}
