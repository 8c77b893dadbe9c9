package testrunner

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/shell"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

// npmSetup prepares the command of a detected suite.
// npm stands in for a package manager that is not on PATH, as after `npx pnpm install`.
// The variables keep a manager from installing, and a task runner from replaying an earlier run.
const npmSetup = `dir=$PWD bins=
while [[ $dir ]]; do
  [[ -d $dir/node_modules/.bin ]] && bins+=$dir/node_modules/.bin:
  [[ -e $dir/.git ]] && break
  dir=${dir%/*}
done
PATH=$bins$PATH
type -P pnpm >/dev/null || pnpm() { npm "$@"; }
type -P yarn >/dev/null || yarn() { npm "$@"; }
export npm_config_update_notifier=false pnpm_config_verify_deps_before_run=false
export TURBO_FORCE=true TURBO_ENV_MODE=loose NX_SKIP_NX_CACHE=true NX_DAEMON=false`

const nodeForYarn = `#!/usr/bin/env bash
work=${0%/*}
[[ $EARNEDPASS_IN_RUNNER ]] || { . "$work/hook.sh"; . "$work/environment.sh"; }
exec "$EARNEDPASS_NODE" "$@"
`

var (
	// managerLacks matches a package manager that cannot get its own version, or finds nothing installed.
	managerLacks = regexp.MustCompile(`.*(Refusing to run pnpm|ERR_PNPM_\w*(FETCH|VERSION)|Error when performing the ` +
		`request|getaddrinfo \w+ registry|running an install might help|run "yarn install").*`)
	missingPackage = regexp.MustCompile(
		`(?:Cannot find (?:module|package)|Failed to (?:resolve import|load url)) ['"]?((?:@[\w.-]+/)?\w[\w.-]*)`)
	expectedFailure = regexp.MustCompile(`^.*\b(test|it)(\.\w+)*\.(fails|failing)\b|^[^=]*\bfails\s*:\s*true\b`)
)

// npm is what JavaScript's runners share: package.json, its scripts and its package managers.
type npm struct{ defaults }

// packageRunner is a Runner that can run a package's tests without a test script.
type packageRunner interface {
	// isConfigured reports whether a package has the runner's settings, or depends on it.
	isConfigured(files *Files, dir string, m *packageJSON) bool
}

func npmTraits(name string, isOwnHarness func(base string) bool) Traits {
	return Traits{
		Name: name, Language: lang.JavaScript, Programs: []string{name, "npm", "npx", "yarn", "pnpm"},
		IsHarness: func(file string) bool {
			base := path.Base(file)
			return base == "package.json" || hasAnyPrefix(base, "setupTests.", "test-setup.") || isOwnHarness(base)
		},
		IsManifest: func(file string) bool {
			return hasAnyPrefix(path.Base(file),
				"package-lock.", "yarn.lock", "pnpm-", "bun.lock", "tsconfig.", "babel.config.", ".babelrc")
		},
		NotInstalled:   managerLacks,
		Settings:       packageSettings,
		TitlesInSource: true, TitlesFromTables: true,
	}
}

type packageJSON struct {
	Name                                            string
	Scripts                                         map[string]string
	PackageManager                                  string
	Workspaces                                      json.RawMessage
	Jest, Mocha, Ava                                any
	Dependencies, DevDependencies, PeerDependencies map[string]string
	OptionalDependencies                            map[string]string
}

// packageIn returns as much of a folder's package.json as can be read.
func packageIn(files *Files, dir string) *packageJSON {
	return once(files, "package in "+dir, func() *packageJSON {
		var manifest packageJSON
		_ = json.Unmarshal([]byte(files.text(dir, "package.json")), &manifest)
		return &manifest
	})
}

func (m *packageJSON) dependencies() map[string]string {
	all := make(map[string]string)
	for _, kind := range []map[string]string{
		m.Dependencies, m.DevDependencies, m.PeerDependencies, m.OptionalDependencies,
	} {
		maps.Copy(all, kind)
	}
	return all
}

// packageSettings returns the scripts that have to do with tests, and the runners' own keys.
func packageSettings(s *config.Suite, name, text string) (string, bool) {
	if path.Base(name) != "package.json" {
		return "", false
	}
	var m packageJSON
	if text != "" && json.Unmarshal([]byte(text), &m) != nil {
		return text, true
	}
	started := scriptsNamed(&m, strings.Fields(m.Scripts["pretest"]+" "+m.Scripts["test"]+" "+m.Scripts["posttest"]))
	maps.DeleteFunc(m.Scripts, func(name, script string) bool {
		// Any other script that the test script starts may be a build, which belongs with the code.
		isCheck := slices.Contains(started, name) && containsAny(name, "check", "verify", "smoke", "e2e", "spec")
		isStarted := isCheck || slices.Contains(strings.Fields(s.Run), name)
		return !isStarted && !strings.Contains(name+script, "test") && firstRunner(callsIn(script)) == nil
	})
	return fmt.Sprint(m.Scripts, m.Jest, m.Mocha, m.Ava), true
}

func hasSettingsFile(files *Files, dir, runner string) bool {
	return slices.ContainsFunc(strings.Fields("js mjs cjs ts mts cts json"), func(ending string) bool {
		return files.Has(path.Join(dir, runner+".config."+ending))
	})
}

// startsPackage reports whether a call is of an installed package's program.
func startsPackage(call Call, program string) bool {
	word := call.Words[0]
	stem := strings.TrimSuffix(path.Base(word), path.Ext(word))
	return word == program || strings.Contains(word, "node_modules/") && stem == program
}

func (npm) Setup(r Request) string {
	if !r.Suite.Detected || !r.Suite.mayRun(lang.JavaScript) {
		return ""
	}
	return npmSetup
}

// packageHook returns a hook for the programs of npm packages.
func packageHook(script string, programs ...string) Hook {
	const preload = "earnedpass_node.cjs"
	return Hook{
		Packages: programs, Script: script,
		Files:       map[string]string{preload: probe(preload), "node-for-yarn": nodeForYarn},
		Environment: `add_to NODE_OPTIONS ' ' "--require \"$work/` + preload + `\""`,
		Keepers:     []string{"node"},
	}
}

// packageReplay words a call from a script for a person, who does not have node_modules/.bin on PATH.
func packageReplay(s *Suite, call Call) string {
	words := slices.Concat(call.Before, call.Words)
	first := slices.IndexFunc(words, func(word string) bool { return !shell.IsAssignment(word) })
	isOnPath := slices.Contains([]string{"node", "npx", "pnpm", "yarn", "env"}, words[first])
	if s.Detected && !isOnPath && !strings.Contains(words[first], "/") {
		words = slices.Insert(words, first, "npx")
	}
	return strings.Join(words, " ")
}

func (npm) MissingDependency(src *Source, cause Fault) string {
	match := missingPackage.FindStringSubmatch(cause.Detail)
	if match == nil || packageIn(src.Files, path.Dir(src.resolve("package.json"))).dependencies()[match[1]] == "" {
		return ""
	}
	return "the package " + match[1]
}

// skipExpectedFailure takes a pass for a skip where the test is declared to pass when it fails.
// vitest's report does not say so.
func skipExpectedFailure(src *Source, t *Test) {
	if !t.Passed() || t.Path == "" {
		return
	}
	t.Title = lastTitle(t.outermost())
	_, line := src.Declaration(t)
	lines := src.Lines(t.Path)
	if line < 1 || line > len(lines) {
		return
	}
	text := strings.Join(lines[line-1:min(line+2, len(lines))], "\n")
	if strings.Contains(text, "fail") && expectedFailure.MatchString(text) {
		t.Status, t.Message = testreport.Skipped, "an expected failure"
	}
}
