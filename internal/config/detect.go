package config

import (
	"path"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/spec"
)

// RootArtifact is the name of the artifact that a SPEC.md at the top makes.
const RootArtifact = "root"

// Detect finds the artifacts and suites in files, unless the config lists either.
func (c *Config) Detect(files *snapshot.Snapshot, detectSuites func(*snapshot.Snapshot) []*Suite) (err error) {
	if len(c.Artifacts)+len(c.Suites) > 0 {
		return nil
	}
	c.Detected = true
	c.Suites = detectSuites(files)
	c.Artifacts, err = detectArtifacts(files)
	return err
}

// IsShared reports whether a path is one that `share` names, or lies in one.
func (c *Config) IsShared(name string) bool {
	return slices.ContainsFunc(c.Share,
		func(folder string) bool { return strings.Contains("/"+name+"/", "/"+folder+"/") })
}

// specFolders maps each folder that has a spec to that spec.
type specFolders map[string]string

// nearest returns the innermost folder with a spec that holds the file, or "".
func (s specFolders) nearest(name string) string {
	for dir := name; dir != "."; {
		dir = path.Dir(dir)
		if s[dir] != "" {
			return dir
		}
	}
	return ""
}

func detectArtifacts(files *snapshot.Snapshot) ([]*Artifact, error) {
	specs := specFolders{}
	var artifacts []*Artifact
	for _, name := range files.Paths() {
		if !strings.EqualFold(path.Base(name), "SPEC.md") || isForeign(name) {
			continue
		}
		dir := path.Dir(name)
		if specs[dir] != "" || isOnlyProse(files, name) {
			continue
		}
		specs[dir] = name
		artifacts = append(artifacts, detectedArtifact(files, specs, dir))
	}
	if specs["."] != "" && specs[RootArtifact] != "" {
		return nil, &input.Error{
			File:    specs[RootArtifact],
			Problem: `two specs both make an artifact named "root"`,
			Fix:     "list the artifacts in .earnedpass/config.yml",
		}
	}
	return artifacts, nil
}

// isOnlyProse reports whether a file with a spec's name has nothing to check, as a plan or a copy of a standard.
func isOnlyProse(files *snapshot.Snapshot, name string) bool {
	dir := path.Dir(name)
	if slices.ContainsFunc(files.Below(dir), func(file string) bool { return isCode(files, file) }) {
		return false
	}
	if !IsSpec(name) {
		return true
	}
	isOther := func(file string) bool { return file != name && !IsDocumentation(file) }
	hasCases := len(files.Below(path.Join(cases.FrozenDir, dir))) > 0
	if dir == "." || hasCases || slices.ContainsFunc(files.Below(dir), isOther) {
		return false
	}
	examples, err := spec.Load(files, dir, name)
	return err == nil && len(examples) == 0
}

func detectedArtifact(files *snapshot.Snapshot, specs specFolders, dir string) *Artifact {
	name, prefix := dir, dir+"/"
	if dir == "." {
		name, prefix = RootArtifact, ""
	}
	owns := func(file string) bool {
		below, ok := strings.CutPrefix(file, prefix)
		return ok && !IsOurs(file) && !IsDocumentation(below) && !IsSpec(file) && specs.nearest(file) == dir
	}
	return &Artifact{
		Name:  name,
		Spec:  specs[dir],
		Paths: Where(func(file string) bool { return owns(file) && isCode(files, file) }),
		Watch: Where(func(file string) bool { return owns(file) && !isCode(files, file) }),
	}
}

// isForeign reports whether a file is a fixture or someone else's code.
func isForeign(name string) bool {
	return IsOurs(name) || lang.InFolder(name, "testdata", "vendor", "node_modules")
}

func isCode(files *snapshot.Snapshot, name string) bool {
	if lang.InFolder(name, "testdata") || strings.Contains("/"+name, "/.claude/hooks/") {
		return false
	}
	if lang.IsSource(name) {
		return true
	}
	mode, err := files.Mode(name)
	return err == nil && mode == snapshot.Executable
}
