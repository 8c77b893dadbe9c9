package setup_test

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

const (
	workflow = ".github/workflows/earnedpass.yml"
	settings = ".claude/settings.json"
	agent    = ".claude/agents/verifier.md"
	script   = ".claude/hooks/require-results.sh"
)

type files = map[string]string

func specProject() files {
	return files{"SPEC.md": "# Hello\n\n```console\n$ ./hello.sh\nhello\n```\n", "hello.sh": "#!/bin/sh\necho hello\n"}
}

func goProject() files {
	return files{
		"go.mod": "module example.com/sum\n\ngo 1.22\n",
		"sum.go": "package sum\n\nfunc Sum(a, b int) int { return a + b }\n",
		"sum_test.go": "package sum\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n\tif Sum(1, 2) != 3 {\n" +
			"\t\tt.Fail()\n\t}\n}\n",
	}
}

func contents(t *testing.T, p *testkit.Project) files {
	t.Helper()
	all := files{}
	err := fs.WalkDir(os.DirFS(p.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			all[name] = p.Read(name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func wantText(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if unwanted, ok := strings.CutPrefix(text, "!"); strings.Contains(got, unwanted) == ok {
			t.Errorf("want %q in:\n%s", text, got)
		}
	}
}

func TestTheChangeThatAdoptsUsIsVerifiedAndGreen(t *testing.T) {
	for name, create := range map[string]func(*testing.T) *testkit.Project{
		"a spec":   func(t *testing.T) *testkit.Project { return testkit.NewProject(t, specProject()) },
		"a suite":  func(t *testing.T) *testkit.Project { return testkit.NewProject(t, goProject()) },
		"a config": func(t *testing.T) *testkit.Project { return testkit.CountProject(t) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := create(t)
			base := p.Commit()
			p.Run("init", "--claude").
				Want(t, 0, "required status check", "CODEOWNERS", "replace OWNER and REF", "trust the workspace")
			p.Commit()
			p.Run("verify", "--base", base).Want(t, 0, "VERDICT: PASS")
			for _, a := range p.Results().Artifacts {
				if a.Digests[script] != "" {
					t.Errorf("the hook's script is taken for code of the artifact %s", a.Name)
				}
			}
			if status := p.Git("status", "--porcelain"); status != "" {
				t.Errorf("the results are not ignored: %s", status)
			}
		})
	}
}

func TestTheWorkflowFitsTheProjectAndPassesActionlint(t *testing.T) {
	mixed := goProject()
	maps.Copy(mixed, files{
		"go.sum": "", "api/pyproject.toml": "[build-system]\n", "api/requirements.txt": "",
		"api/test_api.py":     "def test_it(): pass\n",
		"web ui/package.json": `{"devDependencies": {"vitest": "1"}}`, "web ui/package-lock.json": "{}",
		"web ui/a.test.js": "",
	})
	nested := files{}
	for name, content := range specProject() {
		nested["tools/hello/"+name] = content
	}
	for name, tc := range map[string]struct {
		files files
		args  []string
		file  string
		want  []string
	}{
		"a spec": {
			specProject(),
			nil,
			workflow,
			[]string{
				"uses: OWNER/earnedpass@REF", "merge_group:", "persist-credentials: false", "contents: read",
				"!paths:", "!setup-",
			},
		},
		"a build": {files{".earnedpass/config.yaml": "artifacts: [{name: a, paths: [a.c], build: make}]\n"},
			[]string{"--action", "acme/gate@v1"}, workflow, []string{"uses: acme/gate/action/host@v1"}},
		"three suites": {
			mixed,
			nil,
			workflow,
			[]string{
				"/action/host@", "setup-go", "go mod download", "pytest -r requirements.txt -e .",
				"npm ci\n        working-directory: \"web ui\"",
			},
		},
		"a folder": {
			nested,
			[]string{"-C", "tools/hello"},
			".github/workflows/earnedpass-tools-hello.yml",
			[]string{"working_directory: tools/hello"},
		},
		"extras": {files{"test_a.py": "def test_it(): pass\n", "requirements/dev.txt": "", "test-requirements.txt": "",
			"requirements-docs.txt": "",
			"pyproject.toml": "[build-system]\n[project.optional-dependencies]\ndocs = []\ntest = []\n" +
				"[dependency-groups]\ndev = []\n"},
			nil, workflow, []string{
				`-r requirements/dev.txt -r test-requirements.txt -e ".[test]" --group dev`, "--upgrade pip", "!docs",
			}},
		"an application": {files{
			"test_a.py":      "def test_it(): pass\n",
			"pyproject.toml": "[project]\ndependencies = [\"flask\"]\n",
		},
			nil, workflow, []string{"uv pip install -r pyproject.toml", "!-e ."}},
		"a taken name": {
			files{"results.json": `{"accuracy": 0.9}`}, nil, workflow, []string{"results: earnedpass-results.json"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := testkit.NewProject(t, tc.files)
			p.Commit()
			p.Run(append([]string{"init"}, tc.args...)...).Want(t, 0)
			wantText(t, p.Read(tc.file), tc.want...)
			wantText(t, p.Run(append([]string{"init"}, tc.args...)...).Stdout, "!wrote", "!updated", "!Rename")
			testkit.Run(t, p.Command(testkit.Program(t, "actionlint"), tc.file)).Want(t, 0)
		})
	}
}

func TestAFoldersWorkflowIsNotTheWholeRepositorys(t *testing.T) {
	p := testkit.NewProject(t, files{"tool/SPEC.md": "# Tool\n"})
	p.Commit()
	p.Run("init", "-C", "tool").Want(t, 0, "/tool/.earnedpass/ @OWNER")
	p.Run("init").Want(t, 0, "wrote    "+workflow)
}

func TestEveryExampleInTheConfigIsValid(t *testing.T) {
	p := testkit.NewProject(t, nil)
	p.Run("init").Want(t, 0, "Add a SPEC.md")
	var examples strings.Builder
	for line := range strings.Lines(p.Read(".earnedpass/config.yml")) {
		if example, ok := strings.CutPrefix(line, "# "); ok && strings.Contains(example, ":") {
			examples.WriteString(example)
		}
	}
	c, err := config.Parse("examples", []byte(examples.String()))
	if err != nil || len(c.Artifacts) != 1 || len(c.Suites) != 1 || len(c.Rules) != 1 {
		t.Errorf("%v in:\n%s", err, &examples)
	}
}

func TestInitLosesNothingAndIsDoneAfterOneRun(t *testing.T) {
	own := files{
		".gitignore": "build/\r\n*.log", agent: "---\nname: verifier\n---\nMine.\n",
		script:                     "#!/bin/sh\n[ -f results.json ] || exit 2\n",
		".github/workflows/ci.yml": "on: pull_request\njobs:\n  check:\n    steps:\n      - uses: acme/earnedpass@v1\n",
		settings: "\uFEFF{\r\n\t\"z\": [1.50, 12345678901234567890, null, \"a && <é>\"],\r\n" +
			"\t\"permissions\": {\"deny\": [\"WebFetch\"], \"allow\": [\"Read\"]},\r\n" +
			"\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"say done\"}]}], " +
			"\"SubagentStop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"" + script + "\"}]}]}\r\n}",
	}
	p := testkit.NewProject(t, own)
	if err := os.Chmod(filepath.Join(p.Dir, settings), 0o600); err != nil {
		t.Fatal(err)
	}
	p.Run("init", "--claude").
		Want(t, 0, `make "check" a required`, "your own "+agent, "wrote    .claude/hooks/earnedpass.sh")

	first := contents(t, p)
	for _, name := range []string{agent, script, ".github/workflows/ci.yml", workflow} {
		if first[name] != own[name] {
			t.Errorf("%s is now:\n%s", name, first[name])
		}
	}
	wantText(t, first[".gitignore"], "build/\r\n*.log\r\n/results.json\r\n")
	wantText(t, first[settings], "{\r\n\t\"z\": [\r\n\t\t1.50,\r\n\t\t12345678901234567890,\r\n\t\tnull,",
		"a && <é>", "WebFetch", `"Read",`, "say done", `"`+script+`"`)
	var merged struct{ Hooks map[string][]any }
	if err := json.Unmarshal([]byte(first[settings]), &merged); err != nil || len(merged.Hooks["Stop"]) != 2 ||
		len(merged.Hooks["SubagentStop"]) != 2 {
		t.Errorf("%v in:\n%s", err, first[settings])
	}
	if info, _ := os.Stat(filepath.Join(p.Dir, settings)); info.Mode().Perm() != 0o600 {
		t.Errorf("the settings now have the mode %v", info.Mode())
	}

	p.Run("init", "--claude").Want(t, 0)
	if !maps.Equal(first, contents(t, p)) {
		t.Error("the second run changed something")
	}
}

func TestInitWritesNothingWhereItCannotWriteAll(t *testing.T) {
	for want, damage := range map[string]files{
		"settings.json:2: invalid JSON": {settings: "{\n// a comment\n}"},
		"`hooks` is not an object":      {settings: `{"hooks": []}`},
		"not a JSON object":             {settings: `[]`},
		`did you mean "artifacts"`:      {".earnedpass/config.yml": "artefacts: []\n"},
	} {
		p := testkit.NewProject(t, damage)
		p.Run("init", "--claude").Want(t, 3, want)
		if now := contents(t, p); !maps.Equal(damage, now) {
			t.Errorf("after %q the project holds %q", want, now)
		}
	}

	p := testkit.NewProject(t, files{"shared": "*.log\n"})
	p.Run("init", "--action", "acme/earnedpass").Want(t, 3, "OWNER/earnedpass@REF")
	if err := os.Symlink("shared", filepath.Join(p.Dir, ".gitignore")); err != nil {
		t.Fatal(err)
	}
	p.Run("init").Want(t, 3, "this is a link")
}

func TestInitWritesNothingWhereAFolderLeadsOut(t *testing.T) {
	p := testkit.NewProject(t, nil)
	if err := os.Symlink(t.TempDir(), filepath.Join(p.Dir, ".claude")); err != nil {
		t.Fatal(err)
	}
	p.Run("init", "--claude").Want(t, 3, agent, "inside the repository")
	if now := contents(t, p); len(now) > 0 {
		t.Errorf("the project holds %q", now)
	}
}

func TestRemovingAnOldGateDoesNotDoubleOurHooks(t *testing.T) {
	p := testkit.NewProject(t, files{script: "#!/bin/sh\n[ -f results.json ] || exit 2\n"})
	p.Run("init", "--claude").Want(t, 0, "Remove the hook")
	p.Remove(script)
	wantText(t, p.Run("init", "--claude").Stdout, "!wrote", "!updated")
}

func TestAnIgnoreLineForSubfoldersDoesNotCoverTheRoot(t *testing.T) {
	p := testkit.NewProject(t, files{".gitignore": "*/results.json\n"})
	p.Run("init").Want(t, 0, "updated  .gitignore")
}
