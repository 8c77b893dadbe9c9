package config

import (
	"path"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/snapshot"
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
	for _, spec := range files.Paths() {
		if !strings.EqualFold(path.Base(spec), "SPEC.md") || isForeign(spec) {
			continue
		}
		dir := path.Dir(spec)
		// A spec.md with no code beside it is a planning document.
		holdsCode := func(name string) bool { return isCode(files, name) }
		isPlanning := !IsSpec(spec) && !slices.ContainsFunc(files.Below(dir), holdsCode)
		if specs[dir] != "" || isPlanning {
			continue
		}
		specs[dir] = spec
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
