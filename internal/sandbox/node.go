package sandbox

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/sandbox/supervisor"
)

const nodeModules = "node_modules"

func (f *farm) fillNodeModules() {
	copied := f.workspaceUsers()
	f.opaque = []string{".pnpm/*/node_modules/*", ".pnpm/*/node_modules/@*/*"}
	// In pnpm's store, an installed package may depend on one of the project's own.
	f.needsCopy = slices.ContainsFunc(glob(f.source, f.opaque...), func(link string) bool {
		target, _ := os.Readlink(filepath.Join(f.source, link))
		target = filepath.Join(f.source, path.Dir(link), target)
		return !supervisor.Within(target, f.source) && f.box.tracked(target)
	})
	f.fill(".", func(name string, isDir bool) treatment {
		switch {
		case slices.Contains([]string{".cache", ".vite", ".vite-temp", ".vitest", ".tmp"}, name):
			return skipIt // tools make these anew, in the tree
		case path.Base(path.Dir(name)) == ".bin":
			return rewriteIt // pnpm's scripts hold absolute paths
		case copied[packageOf(name)] || !isDir && !strings.Contains(name, "/"):
			return copyIt // with the files at the top, which are the package manager's records
		case isDir && (name == ".bin" || isScope(name)):
			return enterIt
		}
		return linkIt
	})
}

// isScope reports whether a path below node_modules is a folder of packages, such as @types.
func isScope(name string) bool { return name[0] == '@' && !strings.Contains(name, "/") }

// packageOf returns the package that a path below node_modules belongs to.
func packageOf(name string) string {
	parts := strings.SplitN(name, "/", 3)
	if name[0] == '@' && len(parts) > 1 {
		return parts[0] + "/" + parts[1]
	}
	return parts[0]
}

// workspaceUsers returns the installed packages that depend, by any route, on one of
// the project's own. Node resolves imports from a file's real path, so from a mere
// link these would find the checkout's version of it. They are copied instead.
func (f *farm) workspaceUsers() map[string]bool {
	var own, installed []string
	for _, link := range glob(f.source, "*", "@*/*") {
		resolved, err := realPath(filepath.Join(f.source, link))
		switch {
		case err != nil:
		case supervisor.Within(resolved, f.source):
			installed = append(installed, link)
		case f.box.tracked(resolved):
			own = append(own, link)
		}
	}
	if len(own) == 0 {
		return nil
	}
	users := map[string][]string{}
	for _, name := range installed {
		var manifest struct{ Dependencies, PeerDependencies, OptionalDependencies map[string]json.RawMessage }
		data, _ := os.ReadFile(filepath.Join(f.source, name, "package.json"))
		_ = json.Unmarshal(data, &manifest)
		groups := []map[string]json.RawMessage{
			manifest.Dependencies, manifest.PeerDependencies, manifest.OptionalDependencies,
		}
		for _, needs := range groups {
			for needed := range needs {
				users[needed] = append(users[needed], name)
			}
		}
	}
	found := map[string]bool{}
	for i := 0; i < len(own); i++ {
		for _, user := range users[own[i]] {
			if !found[user] && !exists(filepath.Join(f.source, user, nodeModules, own[i])) {
				found[user], own = true, append(own, user)
			}
		}
	}
	return found
}
