package suite

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// sides sorts a change's files into the exam and what sits it.
type sides struct {
	tests, harness, code []string
	hooked               []string // those of tests whose hook into the runner changed
}

// sortChange sorts the changed files. holdsTests names files that the suite's globs miss.
func sortChange(s *config.Suite, base, head *snapshot.Snapshot, holdsTests map[string]bool) sides {
	var changed sides
	tests, harness := s.TestFiles(), s.HarnessFiles()
	for _, name := range head.Differing(base) {
		switch {
		case config.IsOurs(name):
		case s.Harness.Patterns() != nil && s.Harness.Match(name), harness.Match(name) && settingsDiffer(s, name, base, head):
			changed.harness = append(changed.harness, name)
		case tests.Match(name) || holdsTests[name]:
			changed.tests = append(changed.tests, name)
			if runnerHook(s, base, name) != runnerHook(s, head, name) {
				changed.hooked = append(changed.hooked, name)
			}
		default:
			changed.code = append(changed.code, name)
		}
	}
	return changed
}

// exam returns the changed tests and harness.
func (s sides) exam() []string { return slices.Concat(s.tests, s.harness) }

func among(names []string) func(string) bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return func(name string) bool { return set[name] }
}

// settingsDiffer reports whether a change to a harness file reaches the runner. A manifest
// also holds versions and dependencies, and a change to only those belongs with the code.
func settingsDiffer(s *config.Suite, name string, base, head *snapshot.Snapshot) bool {
	var settings func(text string) string
	switch path.Base(name) {
	case "package.json":
		settings = func(text string) string { return packageSettings(text, s.Run) }
	case "pyproject.toml", "setup.cfg", "tox.ini":
		settings = pytestSettings
	default:
		return true
	}
	// A missing file has no settings.
	before, _ := base.Read(name, input.MaxConfigBytes)
	after, _ := head.Read(name, input.MaxConfigBytes)
	return settings(string(before)) != settings(string(after))
}

func packageSettings(text, command string) string {
	var manifest struct {
		Scripts     map[string]string
		Jest, Mocha any
	}
	if text != "" && json.Unmarshal([]byte(strings.TrimPrefix(text, "\uFEFF")), &manifest) != nil {
		return text
	}
	maps.DeleteFunc(manifest.Scripts, func(name, script string) bool {
		return !strings.Contains(name+script, "test") && !strings.Contains(script, "jest") && !slices.Contains(strings.Fields(command), name)
	})
	return fmt.Sprint(manifest)
}

// pytestSettings returns the sections of a TOML or INI file that pytest reads, without comments.
func pytestSettings(text string) string {
	var kept strings.Builder
	reads := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") && !strings.ContainsAny(line, `,"'`) {
			reads = strings.Contains(line, "pytest")
		}
		// TOML can also reach the table by a dotted key.
		if (reads || strings.Contains(line, "pytest.ini_options")) && line != "" && line[0] != '#' {
			kept.WriteString(line + "\n")
		}
	}
	return kept.String()
}

// runnerHook returns the part of a test file that steers the runner: Go's TestMain, or the plugins that pytest is to load.
func runnerHook(s *config.Suite, files *snapshot.Snapshot, name string) string {
	src, line := newSource(files, s), 0
	switch {
	case strings.HasSuffix(name, "_test.go"):
		line = src.declared(name)["TestMain"]
	case path.Ext(name) == ".py":
		line = 1 + slices.IndexFunc(src.linesOf(name), func(text string) bool { return strings.HasPrefix(text, "pytest_plugins") })
	}
	return strings.TrimSpace(strings.Join(src.block(name, line), "\n"))
}
