package testrunner

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"
)

var pnpmLockVersion = regexp.MustCompile(`(?m)^lockfileVersion: ['"]?(\d+)`)

func lockFiles(manager string) []string {
	switch manager {
	case "pnpm":
		return []string{"pnpm-lock.yaml"}
	case "yarn":
		return []string{"yarn.lock"}
	}
	return []string{"npm-shrinkwrap.json", "package-lock.json"}
}

// nodeInstall is how the packages of one folder are installed.
type nodeInstall struct {
	files   *Files
	manager string
	pinned  string // the package.json whose `packageManager` names the manager, or ""
	lock    string // or ""
}

func (npm) Install(files *Files, dir string) []Step {
	n := nodeInstall{files: files, manager: packageManager(files, dir)}
	n.lock = nearestFile(files, dir, nil, lockFiles(n.manager)...)
	n.pinned = nearestFile(files, dir, func(name string) bool {
		return strings.HasPrefix(packageIn(files, path.Dir(name)).PackageManager, n.manager+"@")
	}, "package.json")

	// setup-node asks the manager where its cache is, so the manager comes first.
	steps := append(n.managerSteps(), n.nodeStep(dir))
	if n.lock != "" {
		steps = append(steps, Step{Run: n.command(true), Dir: path.Dir(n.lock)})
	}
	if root := packageRoot(files, dir); root != "" && (n.lock == "" || root != path.Dir(n.lock)) {
		steps = append(steps, Step{Run: n.command(false), Dir: root})
	}
	return steps
}

// packageRoot returns the folder of the nearest package, or of the workspace that it is a member of, or "".
func packageRoot(files *Files, dir string) string {
	manifest := nearestFile(files, dir, nil, "package.json")
	if manifest == "" {
		return ""
	}
	own := path.Dir(manifest)
	workspace := nearestFile(files, own, func(name string) bool {
		return slices.Contains(workspaceMembers(files, path.Dir(name)), own)
	}, "package.json", "pnpm-workspace.yaml")
	return path.Dir(cmp.Or(workspace, manifest))
}

// managerSteps leaves an unpinned Yarn to the runner's image: Corepack may write its choice into package.json.
func (n nodeInstall) managerSteps() []Step {
	const setupPnpm = "pnpm/action-setup@v6"
	switch {
	case n.manager == "yarn" && n.pinned != "":
		return []Step{{Run: "corepack enable yarn"}}
	case n.manager == "pnpm" && n.pinned != "":
		return []Step{{Uses: setupPnpm, Files: map[string]string{"package_json_file": n.pinned}}}
	case n.manager == "pnpm":
		return []Step{{Uses: setupPnpm, With: []string{"version: " + n.pnpmVersion()}}}
	}
	return nil
}

// pnpmVersion returns a major version of pnpm that accepts the lock file.
func (n nodeInstall) pnpmVersion() string {
	older := map[string]string{"5": "7", "6": "8"}
	if match := pnpmLockVersion.FindStringSubmatch(n.files.text(n.lock)); match != nil && older[match[1]] != "" {
		return older[match[1]]
	}
	return "10"
}

func (n nodeInstall) nodeStep(dir string) Step {
	step := Step{Uses: "actions/setup-node@v7", Files: map[string]string{}}
	if file := nodeVersionFile(n.files, dir); file != "" {
		step.Files["node-version-file"] = file
	} else {
		step.With = []string{"node-version: lts/*"}
	}
	if n.lock == "" { // the action fails if it is to cache without one
		step.With = append(step.With, "package-manager-cache: false")
	} else {
		step.With, step.Files["cache-dependency-path"] = append(step.With, "cache: "+n.manager), n.lock
	}
	return step
}

// nodeVersionFile prefers a file that pins one version to `engines`, which is mostly a range.
func nodeVersionFile(files *Files, dir string) string {
	namesNode := func(key string) func(string) bool {
		return func(name string) bool {
			var manifest map[string]struct{ Node string }
			_ = json.Unmarshal([]byte(files.text(name)), &manifest) // keys of other shapes are passed over
			return manifest[key].Node != ""
		}
	}
	return cmp.Or(
		versionFile(files, dir, []string{"nodejs", "node"}, ".nvmrc", ".node-version"),
		nearestFile(files, dir, namesNode("volta"), "package.json"),
		nearestFile(files, dir, namesNode("engines"), "package.json"))
}

// command returns the install command. Without a lock file it writes none, which would be part of the change.
func (n nodeInstall) command(locked bool) string {
	frozen, loose := n.manager+" install --frozen-lockfile", n.manager+" install --no-lockfile"
	switch {
	case n.manager == "npm":
		frozen, loose = "npm ci", "npm install --no-package-lock"
	case n.manager == "yarn" && n.isBerry():
		frozen, loose = "yarn install --immutable", "yarn install --no-immutable" // it cannot do without one
	}
	if locked {
		return frozen
	}
	return loose
}

// isBerry reports whether Yarn is version 2 or later.
func (n nodeInstall) isBerry() bool {
	if n.pinned != "" {
		return !strings.HasPrefix(packageIn(n.files, path.Dir(n.pinned)).PackageManager, "yarn@1.")
	}
	return n.files.Has(path.Join(path.Dir(n.lock), ".yarnrc.yml"))
}
