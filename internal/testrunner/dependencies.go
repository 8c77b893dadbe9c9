package testrunner

import (
	"fmt"
	"path"
	"slices"
)

// SharedDependenciesDiffer reports whether a file asks for other dependencies in two revisions,
// of the kinds that are installed once for both. Go, Rust and the JVM fetch each revision's own.
func SharedDependenciesDiffer(name string, base, head *Files) bool {
	dir := path.Dir(name)
	switch file := path.Base(name); {
	case file == "package.json":
		return fmt.Sprint(packageIn(base, dir).dependencies()) != fmt.Sprint(packageIn(head, dir).dependencies())
	case file == "pyproject.toml":
		listed := func(p pyproject) string {
			return fmt.Sprint(p.Project.Dependencies, p.Project.Extras, p.Groups,
				p.Tool.Poetry["dependencies"], p.Tool.Poetry["group"])
		}
		return listed(pyprojectIn(base, dir)) != listed(pyprojectIn(head, dir))
	case hasAnyPrefix(file, "package-lock.", "npm-shrinkwrap.", "yarn.lock", "pnpm-lock.", "bun.lock", "Pipfile"):
		return true
	default:
		return isPythonLockFile(name) || isRubyManifest(name) ||
			slices.Contains([]string{"composer.json", "composer.lock", "setup.py", "setup.cfg", "pdm.lock"}, file)
	}
}

// AsksForMore is SharedDependenciesDiffer, except where installed has the same list with only some additions.
func AsksForMore(name string, files, installed *Files) bool {
	wanted, had := listedDependencies(name, files), listedDependencies(name, installed)
	isLacking := func(entry string) bool { return !slices.Contains(had, entry) }
	return SharedDependenciesDiffer(name, files, installed) && (wanted == nil || slices.ContainsFunc(wanted, isLacking))
}

// listedDependencies returns each dependency with its version, or nil for a file whose list we do not read.
func listedDependencies(name string, files *Files) []string {
	entries := []string{}
	switch dir := path.Dir(name); path.Base(name) {
	case "package.json":
		for dependency, version := range packageIn(files, dir).dependencies() {
			entries = append(entries, dependency+" "+version)
		}
	case "pyproject.toml":
		p := pyprojectIn(files, dir)
		entries = append(entries, p.Project.Dependencies...)
		entries = append(entries, fmt.Sprint(p.Tool.Poetry["dependencies"], p.Tool.Poetry["group"]))
		for _, extra := range p.Project.Extras {
			entries = append(entries, extra...)
		}
		for _, group := range p.Groups {
			for _, entry := range group {
				entries = append(entries, fmt.Sprint(entry))
			}
		}
	default:
		return nil
	}
	return entries
}
