package config

import (
	"path"
	"strings"

	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// goProjects returns each module that has a test.
func goProjects(files *snapshot.Snapshot) []*project {
	modules := foldersHolding(files, "go.mod")
	tested := make(map[string]bool)
	for _, name := range files.Paths() {
		if !strings.HasSuffix(name, "_test.go") {
			continue
		}
		if dir, ok := nearest(modules, name); ok && !isFixture(dir) && !anyFolder(relative(dir, name), IsIgnoredByGo) {
			tested[dir] = true
		}
	}
	uses := goUses(files, modules)
	var projects []*project
	for dir := range tested {
		projects = append(projects, &project{
			dir: dir, language: golang, runner: "go", format: GoJSON, uses: reachable(uses, dir),
			run: "go test -json -count=1 -fullpath ./...",
		})
	}
	return projects
}

// IsIgnoredByGo reports whether ./... leaves out a folder of this name.
func IsIgnoredByGo(folder string) bool {
	return folder == "testdata" || folder == "vendor" || folder != "." && hasAnyPrefix(folder, ".", "_")
}

// GoModule returns the path of the module in a folder, or "" where there is none.
func GoModule(files *snapshot.Snapshot, dir string) string {
	for line := range strings.Lines(readManifest(files, dir, "go.mod")) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == "module" {
			return strings.Trim(words[1], `"`)
		}
	}
	return ""
}

// goUses maps each module's folder to those of the modules that it names. Under
// a go.work, a module may import any other without naming it.
func goUses(files *snapshot.Snapshot, modules map[string]bool) map[string][]string {
	folders := make(map[string]string)
	for dir := range modules {
		if !isFixture(dir) {
			folders[GoModule(files, dir)] = dir
		}
	}
	workspaces := foldersHolding(files, "go.work")
	uses := make(map[string][]string)
	for _, dir := range folders {
		text := readManifest(files, dir, "go.mod")
		if _, ok := nearest(workspaces, path.Join(dir, "go.mod")); ok {
			text += goImports(files, dir)
		}
		for word := range strings.FieldsSeq(text) {
			for name := strings.Trim(word, `"`); name != "." && name != "/"; name = path.Dir(name) {
				if used, ok := folders[name]; ok {
					uses[dir] = append(uses[dir], used)
					break
				}
			}
		}
	}
	return uses
}

// goImports returns the text before the first function of each Go file below a folder.
func goImports(files *snapshot.Snapshot, dir string) string {
	var heads strings.Builder
	for _, name := range files.Below(dir) {
		if languageOf(name) == golang {
			head, _, _ := strings.Cut(readManifest(files, ".", name), "\nfunc ")
			heads.WriteString(head + "\n")
		}
	}
	return heads.String()
}
