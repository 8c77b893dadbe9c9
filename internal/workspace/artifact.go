package workspace

import (
	"fmt"
	"strings"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/check"
	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
)

// ArtifactConfigs returns every artifact as the config has it.
func (w *Workspace) ArtifactConfigs() []*config.Artifact {
	configs := make([]*config.Artifact, len(w.Plan.Artifacts))
	for i, a := range w.Plan.Artifacts {
		configs[i] = &a.Artifact
	}
	return configs
}

// Digests returns the digests of an artifact's files and of its spec.
func (w *Workspace) Digests(a *plan.Artifact) (map[string]string, error) {
	files := w.Change.HeadFiles
	return files.Digests(files.Select(func(name string) bool { return name == a.Spec || a.Paths.Match(name) }))
}

// BuildFinding records an artifact's failed build.
func BuildFinding(a *plan.Artifact, failed *check.BuildError) results.Finding {
	f := results.NewFinding(rules.BuildFailed, a.Name, fmt.Sprintf("For the artifact %q, %v.", a.Name, failed))
	f.Fix = "Replay it with: " + a.Build
	if failed.MissingTool != "" {
		f = check.ToolFinding(failed.MissingTool)
	}
	f.Artifact, f.Detail = a.Name, lastLines(failed.Outcome.Stdout+failed.Outcome.Stderr)
	f.Path, f.Line = a.Locate(a.Spec, 1)
	return f
}

func lastLines(output string) string {
	const kept = 40
	lines := strings.Split(cases.Normalize(output), "\n")
	return cases.Clip(strings.Join(lines[max(0, len(lines)-kept):], "\n"))
}
