package sandbox

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// environ is our own environment.
type environ map[string]string

func parseEnviron(pairs []string) environ {
	e := environ{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		e[name] = value
	}
	return e
}

func (e environ) path() []string {
	return filepath.SplitList(cmp.Or(e["PATH"], "/usr/local/bin:/usr/bin:/bin"))
}

func (e environ) home() string { return cmp.Or(e["HOME"], "/nonexistent") }

// runnerFiles are the variables that name GitHub's event file, and the files through which a step controls its job.
var runnerFiles = []string{
	"GITHUB_ENV", "GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STATE", "GITHUB_STEP_SUMMARY", "GITHUB_EVENT_PATH",
}

var keyName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(TOKEN|(API|ACCESS|PRIVATE)_?KEY|(^|_)PAT)(_|$)`)
})

// withheld reports whether pass_env may not hand a variable on. A change can edit
// that list, so it must never reach a key, even one copied under another name.
func (e environ) withheld(name string) bool {
	const shortestKey = 8
	for _, prefix := range []string{"INPUT_", "ACTIONS_", "ANTHROPIC_"} {
		if strings.HasPrefix(strings.ToUpper(name), prefix) {
			return true
		}
	}
	if slices.Contains(runnerFiles, name) || keyName().MatchString(name) {
		return true
	}
	isModelAccess := name == "OPENAI_BASE_URL" && strings.ContainsAny(e[name], "@?") ||
		name == "GOOGLE_APPLICATION_CREDENTIALS" && e["CLAUDE_CODE_USE_VERTEX"] != ""
	if isModelAccess {
		return true
	}
	for other, key := range e {
		if len(key) >= shortestKey && strings.Contains(e[name], key) && keyName().MatchString(other) {
			return true
		}
	}
	return false
}

// environment returns the variables of every command in a tree.
func (s *Sandbox) environment(l *layout, folder string) []string {
	// With SHELL set, bash need not look its user up on every start.
	env := map[string]string{"TZ": "UTC", "LANG": "C.UTF-8", "CI": "true", "SHELL": s.bash}
	if runtime.GOOS == "darwin" {
		env["LANG"] = "en_US.UTF-8"
	}
	for _, name := range slices.Concat(s.opts.PassEnv, []string{"VIRTUAL_ENV", "LD_LIBRARY_PATH"}) {
		if value, ok := s.environ[name]; ok && !s.environ.withheld(name) {
			env[name] = l.moves.apply(value, folder)
		}
	}
	for _, name := range buildOptions {
		value := l.moves.apply(s.environ[name], folderMark)
		if value != "" && !hintsAtCredentials(value) && !s.environ.withheld(name) {
			env[name] = strings.ReplaceAll(value, folderMark, folder)
		}
	}
	maps.Copy(env, s.tools)
	s.addJavaOptions(env, folder)
	env["PATH"] = strings.ReplaceAll(strings.Join(l.path, ":"), folderMark, folder)
	env["HOME"], env["TMPDIR"] = filepath.Join(folder, homeDir), filepath.Join(folder, tmpDir)
	if l.image.Entry(userBaseDir) != nil {
		env["PYTHONUSERBASE"] = filepath.Join(folder, userBaseDir)
	}
	if slices.ContainsFunc(l.farms, func(f *farm) bool { return f.kind == poetryEnv }) {
		env["POETRY_VIRTUALENVS_IN_PROJECT"] = "true"
	}
	pairs := make([]string, 0, len(env))
	for _, name := range slices.Sorted(maps.Keys(env)) {
		pairs = append(pairs, name+"="+env[name])
	}
	return pairs
}

// Cleared returns the variables that we were given and that commands are not, and whether pass_env may hand each on.
func (t *Tree) Cleared() map[string]bool {
	given, cleared := parseEnviron(t.box.environment(t.layout, t.folder)), map[string]bool{}
	for name, value := range t.box.environ {
		if _, isGiven := given[name]; !isGiven && value != "" {
			cleared[name] = !t.box.environ.withheld(name)
		}
	}
	return cleared
}

// addJavaOptions tells Maven and Gradle what they do not take from HOME and TMPDIR.
func (s *Sandbox) addJavaOptions(env map[string]string, folder string) {
	both := fmt.Sprintf(" -Duser.home=%s/maven -Djava.io.tmpdir=%s/%s", s.ownCachesDir(), folder, tmpDir)
	env["MAVEN_OPTS"] = strings.TrimSpace(env["MAVEN_OPTS"] + both)
	// One tree's daemon could not read another tree, and the build cache would restore a report with no test run.
	const gradle = " -Dorg.gradle.daemon=false -Dorg.gradle.caching=false"
	env["GRADLE_OPTS"] = strings.TrimSpace(env["GRADLE_OPTS"] + both + gradle)
}
