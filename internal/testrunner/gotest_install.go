package testrunner

import (
	"cmp"
	"go/version"
	"maps"
	"path"
	"regexp"
	"slices"
)

// oldestGo is the first version whose reports we can read.
const oldestGo = "go1.20"

var goDirective = regexp.MustCompile(`(?m)^(?:go\s+|toolchain\s+go)(1\.\w+(?:\.\d+)?)`)

func (goTest) Install(files *Files, dir string) []Step {
	setup := Step{Uses: "actions/setup-go@v7", Files: map[string]string{}}
	if file := cmp.Or(versionFile(files, dir, []string{"golang"}, ".go-version"), newestGoModule(files)); file != "" {
		setup.Files["go-version-file"] = file
	} else {
		setup.With = []string{"go-version: stable"}
	}
	sums := path.Join(path.Dir(nearestFile(files, dir, nil, "go.mod")), "go.sum")
	if !files.Has(sums) {
		setup.With = append(setup.With, "cache: false")
		return []Step{setup}
	}
	setup.Files["cache-dependency-path"] = sums
	return []Step{setup, {Run: "go mod download", Dir: path.Dir(sums)}}
}

// newestGoModule returns the go.mod or go.work that asks for the newest Go, since one Go builds all of them.
// It returns "" if they ask only for one that is too old for us.
func newestGoModule(files *Files) (name string) {
	newest := ""
	for _, dir := range slices.Sorted(maps.Keys(files.foldersHolding("go.mod", "go.work"))) {
		for _, file := range []string{path.Join(dir, "go.work"), path.Join(dir, "go.mod")} {
			for _, match := range goDirective.FindAllStringSubmatch(files.text(file), -1) {
				if asked := "go" + match[1]; !isFixture(dir) && version.Compare(asked, newest) > 0 {
					name, newest = file, asked
				}
			}
		}
	}
	if version.Compare(newest, oldestGo) < 0 {
		return ""
	}
	return name
}
