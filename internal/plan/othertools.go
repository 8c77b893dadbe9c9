package plan

import (
	"path"
	"regexp"
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
)

var (
	// toolSettings matches a file at the root that a packager or a linter reads.
	toolSettings = regexp.MustCompile(`^(?:(?:setup|noxfile)\.py|(?i:gulpfile|gruntfile)\.\w+|` +
		`\.(?:eslint|prettier|commitlint|release)rc\.\w+|` +
		`(?:eslint|prettier|commitlint|release|rollup|webpack|tsup|tsdown|build|postcss|tailwind)\.config\.\w+)$`)
	// agentHook matches a script that a coding agent's client runs, such as the one that init writes.
	agentHook = regexp.MustCompile(`^\.(?:claude|codex|cursor|gemini|github)/hooks/`)
)

// isForOtherTools reports whether a file is code that another tool runs, and no test is expected to.
func isForOtherTools(name string) bool {
	return toolSettings.MatchString(name) || agentHook.MatchString(name) || isBenchmark(name)
}

// isBenchmark reports whether a file is named so that `vitest bench` or `cargo bench` runs it.
func isBenchmark(name string) bool {
	if lang.Of(name) == lang.Rust {
		return lang.InFolder(name, "benches") && !lang.InFolder(name, "src")
	}
	kind := path.Ext(strings.TrimSuffix(name, path.Ext(name)))
	return lang.Of(name) == lang.JavaScript && (kind == ".bench" || kind == ".benchmark")
}
