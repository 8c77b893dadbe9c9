package sandbox

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

// installer is a project whose dependencies a real package manager installs, without a network.
type installer struct {
	programs []string
	files    map[string]string // tracked
	install  string            // an earlier step, in the checkout
	edits    map[string]string // the tree's versions, which print "tree"
	script   string
}

// buildBackend is the least that pip, uv and Poetry need to make an editable install.
const buildBackend = `import os, zipfile
def build_editable(folder, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(folder + "/own-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("own.pth", os.getcwd() + "/src")
        wheel.writestr("own-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: own\nVersion: 1\n")
        wheel.writestr("own-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("own-1.dist-info/RECORD", "own.pth,,\nown-1.dist-info/METADATA,,\nown-1.dist-info/WHEEL,,\n")
    return "own-1-py3-none-any.whl"
`

const buildGem = `mkdir -p ~/dep/lib && (cd ~/dep && echo 'DEP = 1' >lib/dep.rb &&
	echo 'Gem::Specification.new("dep", "1") { _1.summary = _1.author = "x"; _1.files = ["lib/dep.rb"] }' >d.gemspec &&
	gem build -q d.gemspec) && `

var installers = map[string]installer{
	"composer": {
		programs: []string{"composer", "php"},
		files: map[string]string{
			"composer.json": `{"autoload": {"files": ["own.php"]}, "config": {"vendor-dir": "lib/deps"}}`,
			"own.php":       "checkout",
		},
		install: "COMPOSER_ALLOW_SUPERUSER=1 composer -q dump-autoload && truncate -s 17M lib/deps/large",
		edits:   map[string]string{"own.php": "tree"},
		script:  "php lib/deps/autoload.php",
	},
	"bundler": {
		programs: []string{"bundle", "gem"},
		files:    map[string]string{"Gemfile": "source 'http://127.0.0.1:1'\ngem 'dep'\n"},
		install: buildGem + `mkdir -p vendor/cache && cp ~/dep/*.gem vendor/cache &&
			bundle config set --local path $PWD/vendor/bundle && bundle install --local &&
			bundle config set --local gems.example.com me:` + secret,
		script: `bundle exec ruby -e 'require "dep"; puts "tree"'; ! grep ` + secret + ` .bundle/config`,
	},
	"gems in the home": {
		programs: []string{"gem"},
		install:  buildGem + "gem install --local --user-install --no-document ~/dep/*.gem",
		script:   `ruby -e 'require "dep"; require "json"; puts "tree"'`,
	},
	"uv": {
		programs: []string{"uv", "python3"},
		files: map[string]string{
			"pyproject.toml": "[project]\nname = 'own'\nversion = '1'\n[tool.uv]\noffline = true\n" +
				"[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n",
			"backend.py": buildBackend, "src/own.py": "print('checkout')",
		},
		install: "uv sync && truncate -s 17M .venv/large",
		edits:   map[string]string{"src/own.py": "print('tree')"},
		script:  "uv run python -I -c 'import own' && test -L .venv/large",
	},
	"poetry": {
		programs: []string{"poetry"},
		files: map[string]string{
			"pyproject.toml": "[project]\nname = 'own'\nversion = '1'\nrequires-python = '>=3.9'\n",
			"src/own.py":     "print('checkout')",
		},
		install: "poetry install && test ! -e .venv",
		edits:   map[string]string{"src/own.py": "print('tree')"},
		script:  "poetry run python -I -c 'import own'",
	},
	"yarn": {
		programs: []string{"node", "yarn-berry"},
		files: map[string]string{
			"package.json": `{"dependencies": {"dep": "file:./dep", "plugin": "file:./plugin"}}`, "yarn.lock": "",
			"dep/package.json": `{"name": "dep"}`, "dep/index.js": `module.exports = "tree"`,
			"plugin/package.json": `{"name": "plugin", "peerDependencies": {"dep": "*"}}`,
			"plugin/index.js":     `module.exports = require("dep")`,
		},
		install: "YARN_ENABLE_TELEMETRY=0 yarn-berry install && test -d ~/.yarn/berry/cache",
		script:  `yarn-berry node -p 'require("plugin")'`,
	},
	"cargo": {
		programs: []string{"cargo"},
		files:    map[string]string{"src/main.rs": `fn main() { println!("{}", dep::WHERE) }`, "Cargo.toml": ""},
		install: `(cargo new -q --lib ~/dep && cd ~/dep && echo 'pub const WHERE: &str = "tree";' >src/lib.rs &&
			git add -A && git commit -qm dep) &&
			printf '[package]\nname = "own"\nedition = "2021"\n[dependencies]\ndep.git = "file://%s"' ~/dep \
			>Cargo.toml && cargo fetch`,
		script: "cargo run -q --offline",
	},
	"gradle": {
		programs: []string{"gradle", "javac"},
		files: map[string]string{
			"settings.gradle": "", "build.gradle": "plugins { id 'application' }\napplication.mainClass = 'M'\n",
			"src/main/java/M.java": `class M { public static void main(String[] a) { System.out.println("tree"); } }`,
		},
		install: "mkdir -p ~/.gradle/caches",
		script:  "gradle -q --offline run",
	},
	"maven": {
		programs: []string{"mvn"},
		files: map[string]string{"pom.xml": `<project><modelVersion>4.0.0</modelVersion>
			<parent><groupId>g</groupId><artifactId>dep</artifactId><version>1</version></parent>
			<artifactId>own</artifactId></project>`},
		install: `mkdir -p ~/.m2/repository/g/dep/1 && echo '<project><modelVersion>4.0.0</modelVersion>
			<groupId>g</groupId><artifactId>dep</artifactId><version>1</version><packaging>pom</packaging>
			</project>' >~/.m2/repository/g/dep/1/dep-1.pom`,
		script: "mvn -B -o validate >&2 && echo tree",
	},
}

func TestInstalledDependencies(t *testing.T) {
	for name, tc := range installers {
		t.Run(name, func(t *testing.T) {
			for _, program := range tc.programs {
				testkit.Program(t, program)
			}
			t.Parallel()
			r := newRig(t, tc.files)
			home := t.TempDir()
			check(t, os.Chmod(home, 0o700))
			r.setenv("HOME="+home, "CARGO_HOME="+home+"/.cargo",
				"PATH="+filepath.Join(testkit.Root(t), ".tools", "bin")+":"+os.Getenv("PATH"))
			r.Env = r.opts.Environ
			testkit.Run(t, r.Command("bash", "-c", tc.install)).Want(t, 0)
			before := describe(t, r.Dir)
			r.start().box.noMasks.Store(true) // the harder setting: nothing can be made in /tmp
			wantOutput(t, r.run(Command{Script: tc.script, Files: tc.edits}), "tree")
			if describe(t, r.Dir) != before {
				t.Error("the checkout changed")
			}
		})
	}
}

// TestPnpmInTheHome lays pnpm out as its setup action does: a script that starts a file beside its own folder.
func TestPnpmInTheHome(t *testing.T) {
	pnpm := testkit.Installed(t, "managers/js/node_modules/pnpm")
	home := testkit.NewProject(t, map[string]string{
		"setup-pnpm/node_modules/.bin/pnpm": "#!/bin/sh\nexec node \"${0%/*}/../pnpm/bin/pnpm.cjs\" \"$@\"\n",
	})
	check(t, os.CopyFS(home.Dir+"/setup-pnpm/node_modules/pnpm", os.DirFS(pnpm)))
	r := newRig(t, map[string]string{"package.json": `{"scripts": {"test": "echo ran"}}`})
	bin := home.Dir + "/setup-pnpm/node_modules/.bin"
	r.setenv("HOME="+home.Dir, "PNPM_HOME="+bin, "PATH="+bin+":"+os.Getenv("PATH"))
	r.start().want("pnpm --silent test", "ran")
}
