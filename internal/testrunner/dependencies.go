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
