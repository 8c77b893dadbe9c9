package testrunner

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
)

var (
	rustTestMarker = regexp.MustCompile(`#\[(\w+::)*\w*test\w*[\](]`)
	rustDoctest    = regexp.MustCompile("(?m)^\\s*(//[/!] ?```(rust|no_run|should_panic|$)|#!?\\[doc *= *include_str)")
	cargoPath      = regexp.MustCompile(`\bpath\s*=\s*["']([^"']+)["']`)
)

// cargoManifest is what we read of Cargo.toml.
type cargoManifest struct {
	Package   struct{ Autotests *bool }
	Workspace *struct {
		Exclude        []string
		DefaultMembers []string `toml:"default-members"`
	}
	Features                  map[string]any
	Profile                   map[string]map[string]any
	Lib                       cargoTarget
	Bin, Test, Example, Bench []cargoTarget
}

type cargoTarget struct {
	Name, Path             string
	Test, Doctest, Harness *bool
	RequiredFeatures       []string `toml:"required-features"`
}

// parseCargoManifest returns as much as can be read. cargo will complain of the rest.
func parseCargoManifest(text string) *cargoManifest {
	m := new(cargoManifest)
	_ = toml.Unmarshal([]byte(text), m)
	return m
}

func (f *Files) cargoManifest(dir string) *cargoManifest {
	return once(f, "cargo manifest of "+dir, func() *cargoManifest {
		return parseCargoManifest(f.text(dir, "Cargo.toml"))
	})
}

func (f *Files) crates() map[string]bool {
	return once(f, "crates", func() map[string]bool { return f.foldersHolding("Cargo.toml") })
}

func isOff(setting *bool) bool { return setting != nil && !*setting }

// cargoRoot returns the folder of a crate's workspace, which may be its own.
func cargoRoot(files *Files, crate string) string {
	for dir := crate; ; dir = path.Dir(dir) {
		excludes := func(folder string) bool { return isBelow(path.Join(dir, folder), crate) }
		if w := files.cargoManifest(dir).Workspace; w != nil && !slices.ContainsFunc(w.Exclude, excludes) {
			return dir
		}
		if dir == "." {
			return crate
		}
	}
}

// cargoProjects returns each workspace, and each crate outside one, that has a test.
func cargoProjects(files *Files) []Project {
	tested, uses := make(map[string]bool), make(map[string][]string)
	for _, name := range files.Select(isRust) {
		crate, inCrate := nearest(files.crates(), name)
		if root := cargoRoot(files, crate); inCrate && !tested[root] && !isFixture(crate) {
			tested[root] = rustTestMarker.MatchString(files.text(name)) || hasDoctest(files, name) ||
				path.Dir(name) == path.Join(crate, "tests")
		}
	}
	for crate := range files.crates() {
		root := cargoRoot(files, crate)
		for _, match := range cargoPath.FindAllStringSubmatch(files.text(crate, "Cargo.toml"), -1) {
			if used := path.Join(crate, match[1]); files.crates()[used] {
				uses[root] = append(uses[root], cargoRoot(files, used))
			}
		}
	}
	var projects []Project
	for _, dir := range slices.Sorted(maps.Keys(tested)) {
		if tested[dir] {
			p := cargoProject(files.cargoManifest(dir))
			p.Dir, p.Uses = dir, reachable(uses, dir)
			projects = append(projects, p)
		}
	}
	return projects
}

func cargoProject(m *cargoManifest) Project {
	p := Project{Run: "cargo test"}
	switch {
	case m.Workspace == nil:
	case m.Workspace.DefaultMembers == nil:
		p.Run += " --workspace" // else a root that is a package is tested alone
	default:
		p.Notes = append(p.Notes, "Only the workspace's `default-members` are tested.")
	}
	defaults, _ := m.Features["default"].([]any)
	for feature := range m.Features {
		if feature != "default" && !slices.Contains(defaults, any(feature)) {
			p.Notes = append(p.Notes, "Only the default features are tested.")
			break
		}
	}
	return p
}

func isRust(name string) bool { return lang.Of(name) == lang.Rust }

// hasDoctest reports whether a file of a library seems to hold an example that cargo test runs.
func hasDoctest(files *Files, name string) bool {
	crate, _ := nearest(files.crates(), name)
	lib := files.cargoManifest(crate).Lib
	isLibrary := lib.Path != "" || files.Has(path.Join(crate, "src/lib.rs"))
	return isLibrary && !isOff(lib.Doctest) && rustDoctest.MatchString(strings.ReplaceAll(files.text(name), "\r", ""))
}

// hasOwnHarness reports whether the manifest says that a target is a plain program, which need list no tests.
func hasOwnHarness(files *Files, source string) bool {
	crate, _ := nearest(files.crates(), source)
	m := files.cargoManifest(crate)
	if isOff(m.Lib.Harness) && source == path.Join(crate, "src/lib.rs") {
		return true
	}
	targets := slices.Concat([]cargoTarget{m.Lib}, m.Bin, m.Test, m.Example, m.Bench)
	return slices.ContainsFunc(targets, func(t cargoTarget) bool {
		name := path.Base(strings.TrimSuffix(strings.TrimSuffix(source, ".rs"), "/main"))
		return isOff(t.Harness) && (path.Join(crate, t.Path) == source || t.Path == "" && t.Name == name)
	})
}

func isCargoConfig(name string) bool {
	return path.Base(path.Dir(name)) == ".cargo" && strings.TrimSuffix(path.Base(name), ".toml") == "config"
}

func isCargoHarness(name string) bool {
	return path.Base(name) == "Cargo.toml" || path.Base(name) == "nextest.toml" || isCargoConfig(name)
}

func isCargoManifest(name string) bool {
	return hasAnyPrefix(path.Base(name), "rust-toolchain", "Cargo.lock")
}

// cargoSettings returns the part of Cargo.toml that turns tests off or replaces what runs them.
func cargoSettings(_ *config.Suite, name, text string) (string, bool) {
	if path.Base(name) != "Cargo.toml" {
		return "", false
	}
	m := parseCargoManifest(text)
	var parts []string
	targets := slices.Concat([]cargoTarget{m.Lib}, m.Bin, m.Test)
	for i, t := range targets {
		isTest := i >= len(targets)-len(m.Test)
		if isTest || isOff(t.Test) || isOff(t.Doctest) || isOff(t.Harness) {
			parts = append(parts,
				fmt.Sprint(t.Name, t.Path, isOff(t.Test), isOff(t.Doctest), isOff(t.Harness), t.RequiredFeatures))
		}
	}
	if isOff(m.Package.Autotests) {
		parts = append(parts, "no autotests")
	}
	if m.Workspace != nil && m.Workspace.DefaultMembers != nil {
		parts = append(parts, fmt.Sprint(m.Workspace.DefaultMembers))
	}
	for _, profile := range []string{"dev", "test"} {
		for _, check := range []string{"debug-assertions", "overflow-checks"} {
			if m.Profile[profile][check] == false {
				parts = append(parts, profile+" without "+check)
			}
		}
	}
	return strings.Join(parts, "\n"), true
}
