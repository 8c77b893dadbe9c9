package setup_test

import (
	"maps"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

func with(base, more files) files {
	all := maps.Clone(base)
	maps.Copy(all, more)
	return all
}

func nodeProject(keys string, more files) files {
	return with(files{
		"package.json":   `{"scripts": {"test": "node --test"}` + keys + `}`,
		"test/a.test.js": `require("node:test")("a", () => {});`,
	}, more)
}

func pythonProject(manifest string, more files) files {
	return with(files{"test_a.py": "def test_it(): pass\n", "pyproject.toml": manifest}, more)
}

func TestTheStepsFitTheToolchain(t *testing.T) {
	const (
		poetry = "[build-system]\nrequires = ['poetry-core']\n[tool.poetry]\nname = 'my-app'\n"
		next   = "\n      - "
	)
	for name, tc := range map[string]struct {
		files files
		want  []string
	}{
		"go.mod": {goProject(), []string{"go-version-file: go.mod", "cache: false", "!download"}},
		"an old go.mod": {
			with(goProject(), files{"go.mod": "module m\ngo 1.13\n", "go.sum": ""}),
			[]string{"go-version: stable", "cache-dependency-path: go.sum", "!cache: false"},
		},
		"two modules": {
			with(goProject(), files{"z/go.mod": "module z\ngo 1.21\ntoolchain go1.24.1\n", "z/z_test.go": ""}),
			[]string{"go-version-file: z/go.mod", "!go-version-file: go.mod"},
		},
		"a case that runs go": {
			files{"SPEC.md": "```console\n$ go run .\nhi\n```\n", "go.mod": "module m\ngo 1.22\n", "m.go": ""},
			[]string{"/action/host@", "setup-go"},
		},

		".nvmrc": {
			nodeProject(`, "engines": {"node": ">=18"}`, files{".nvmrc": "20\n", "package-lock.json": ""}),
			[]string{`node-version-file: ".nvmrc"`, "cache: npm", "npm ci", "!lts", "!npm install"},
		},
		".tool-versions": {
			nodeProject("", files{".tool-versions": "ruby 3\r\nnodejs 22\r\n"}),
			[]string{`node-version-file: ".tool-versions"`, "npm install --no-package-lock", "!cache: npm"},
		},
		"engines": {
			nodeProject(`, "engines": {"node": "22"}`, files{".tool-versions": "ruby 3\n"}),
			[]string{"node-version-file: package.json"},
		},
		"volta": {nodeProject(`, "volta": {"node": "22"}`, nil), []string{"node-version-file: package.json"}},
		"a pinned pnpm": {
			nodeProject(`, "packageManager": "pnpm@9.1.0"`, files{"pnpm-lock.yaml": ""}),
			[]string{
				"package_json_file: package.json" + next + "uses: actions/setup-node", "! version:", "cache: pnpm",
				"run: pnpm install --frozen-lockfile",
			},
		},
		"an old pnpm": {nodeProject("", files{"pnpm-lock.yaml": "lockfileVersion: '6.0'\n"}), []string{" version: 8"}},
		"Yarn 1": {
			nodeProject("", files{"yarn.lock": ""}), []string{"yarn install --frozen-lockfile", "!corepack"},
		},
		"Yarn Berry": {
			nodeProject(`, "packageManager": "yarn@4.5.0"`, files{"yarn.lock": ""}),
			[]string{"corepack enable yarn" + next + "uses: actions/setup-node", "yarn install --immutable"},
		},
		"a workspace": {
			files{
				"package.json": `{"workspaces": ["p/*"]}`, "package-lock.json": "",
				"p/a/package.json": `{"scripts": {"test": "jest"}}`, "p/a/a.test.js": "",
			},
			[]string{"npm ci", "!working-directory", "!npm install"},
		},
		"a package outside the lock file": {
			files{
				"package.json": "{}", "package-lock.json": "",
				"web/package.json": `{"scripts": {"test": "jest"}}`, "web/a.test.js": "",
			},
			[]string{"npm ci", "--no-package-lock\n        working-directory: web"},
		},

		".python-version": {
			pythonProject("", files{".python-version": "3.12\n", "requirements.txt": ""}),
			[]string{`python-version-file: ".python-version"`, "cache: pip", "path: requirements.txt"},
		},
		"uv": {
			pythonProject("[project]\nrequires-python = '>=3.10'\n[dependency-groups]\ntest = ['pytest']\n",
				files{"uv.lock": "[[package]]\nname = \"pytest\"\n"}),
			[]string{"version-file: pyproject.toml", "setup-uv", "uv sync --frozen --inexact --group test", "!pip"},
		},
		"uv without the runner": {pythonProject("", files{"uv.lock": ""}), []string{"uv pip install pytest"}},
		"a Poetry package": {
			pythonProject(poetry+"[tool.poetry.group.test]\noptional = true\n",
				files{"poetry.lock": "", "src/my_app/__init__.py": ""}),
			[]string{"pipx install poetry", "cache: poetry", "poetry install --with test\n", "!-e ."},
		},
		"a Poetry application": {
			pythonProject(poetry+"package-mode = false\n", files{"my_app.py": ""}),
			[]string{"poetry install --no-root && rm poetry.lock", "!cache: poetry", "!-e ."},
		},
		"tox": {
			pythonProject("[build-system]\n", files{"tox.ini": "[testenv]\nextras = cli, yaml\ncommands = pytest\n" +
				"deps =\n  freezegun>=1 # why\n  -r{toxinidir}/ci.txt\n" +
				"  old: six\n  x @ https://example.com/x.zip #y\n"}),
			[]string{`pytest 'freezegun>=1' -r ci.txt 'x @ https://example.com/x.zip' -e ".[cli,yaml]"`, "!six"},
		},
		"tox in TOML": {
			pythonProject("[tool.tox.env_run_base]\ndeps = [\"a; os_name == ': '\"]\ncommands = [['pytest']]\n", nil),
			[]string{"run: |\n          python -m pip install pytest \"a; os_name"},
		},

		"a version from the tags": {
			pythonProject("[build-system]\nrequires = ['hatch-vcs']\n", nil),
			[]string{"fetch-depth: 0", "!fetch-depth: 2"},
		},
		"a comment on such a version": {
			pythonProject("# We dropped setuptools_scm.\n", nil),
			[]string{"fetch-depth: 2", "!fetch-depth: 0", "!submodules"},
		},
		"submodules": {
			pythonProject("", files{".gitmodules": "[submodule \"data\"]\npath = data\nurl = ../data\n"}),
			[]string{"submodules: recursive"},
		},

		"nextest": {
			files{
				"Cargo.toml": "[package]\nname = 'c'\n", "src/lib.rs": "#[test]\nfn a() {}\n",
				".config/nextest.toml": "",
			},
			[]string{"setup-rust-toolchain", "llvm-tools", "cargo fetch", "tool: cargo-nextest", "!rust-src-dir"},
		},
		"make": {
			with(goProject(), nodeProject("", pythonProject("", files{
				"Makefile": "test: unit\n\tnpm test\n\tpytest\nunit:\n\tgo test ./...\n",
			}))),
			[]string{"setup-go", "setup-node", "setup-python", "pip install pytest"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := testkit.NewProject(t, tc.files)
			p.Run("init").Want(t, 0)
			wantText(t, p.Read(workflow), tc.want...)
			testkit.Run(t, p.Command(testkit.Program(t, "actionlint"), workflow)).Want(t, 0)
		})
	}
}

func TestAnActionsFilesAreFromTheTopOfTheRepository(t *testing.T) {
	p := testkit.NewProject(t, nil)
	for name, content := range nodeProject("", files{
		".nvmrc": "22", "package-lock.json": "", ".java-version": "21", ".php-version": "8.3", "Gemfile": "",
		"Makefile": "test:\n\tnpm test\n\tmvn test\n\tphpunit\n\tbundle exec rspec\n\tcargo test\n",
	}) {
		p.Write("web/"+name, content)
	}
	p.Commit()
	p.Run("init", "-C", "web").Want(t, 0)
	const written = ".github/workflows/earnedpass-web.yml"
	wantText(t, p.Read(written), "node-version-file: web/.nvmrc", "cache-dependency-path: web/package-lock.json",
		"java-version-file: web/.java-version", "php-version-file: web/.php-version", "rust-src-dir: web",
		"bundler-cache: true\n          working-directory: web")
	testkit.Run(t, p.Command(testkit.Program(t, "actionlint"), written)).Want(t, 0)
}

func TestAJobGetsOneVersionOfATool(t *testing.T) {
	p := testkit.NewProject(t, nil)
	for _, dir := range []string{"a/", "b/"} {
		for name, content := range pythonProject("", files{".python-version": "3.12"}) {
			p.Write(dir+name, content)
		}
	}
	p.Run("init").Want(t, 0, "different versions")
	wantText(t, p.Read(workflow), "a/.python-version", "!b/.python-version", "working-directory: b")
}

func TestASuiteThatTheImageCannotRunIsNamed(t *testing.T) {
	p := adopted(t)
	p.Write(".earnedpass/config.yml", "suites: [{name: a, run: cargo test, format: junit}]\n")
	wantFinding(t, p, "warning", "image-lacks-tool", workflow, "uses: acme/earnedpass@v1")
	p.Run("init").Want(t, 0, "has no cargo", "action/host")

	p.Replace(workflow, "earnedpass@v1", "earnedpass/action/host@v1")
	p.Run("doctor").Want(t, 0, "warnings: 0")
}
