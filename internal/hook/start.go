package hook

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/hook/state"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// longestRun is how long a verifier that never reported is taken to be still at work.
const longestRun = time.Hour

// launch has the verifier run as its file says: on its own model, in this tree,
// and in the foreground, where its answer can be replaced.
func (s *server) launch() Answer {
	if _, err := s.store.Key(); err != nil {
		return Answer{Refusal: unverified("The verifier was not started: " + err.Error() + ".")}
	}
	for _, override := range []string{"model", "isolation", "cwd", "name", "team_name"} {
		delete(s.ToolInput, override)
	}
	s.ToolInput["run_in_background"] = json.RawMessage("false")
	return s.reply(map[string]any{"updatedInput": s.ToolInput})
}

// start records the project's files, clears old rows, and tells the verifier what there is to test.
func (s *server) start(ctx context.Context) Answer {
	root, err := s.root()
	if err != nil {
		return s.tell("Nothing can be verified: " + err.Error())
	}
	run := &state.Run{Root: root, Session: s.Session, Agent: s.AgentID, Started: time.Now()}
	briefing, err := s.begin(ctx, run)
	if err != nil {
		// This event cannot block, so the fault waits for the one that can.
		run.Fault = err.Error()
		_ = s.store.Begin(run, nil) // without a record, the parent is told UNVERIFIED too
		return s.tell("Nothing can be verified: " + run.Fault)
	}
	return s.tell(briefing)
}

func (s *server) begin(ctx context.Context, run *state.Run) (briefing string, err error) {
	// First, since the verifier's own commands may be confined and unable to make it.
	if _, err := s.store.Key(); err != nil {
		return "", err
	}
	project, err := s.open(ctx, run.Root)
	if err != nil {
		return "", err
	}
	defer project.Close()
	tree, err := state.Scan(run.Root, guarded(project), nil)
	if err != nil {
		return "", err
	}

	unlock, err := state.Lock(run.Root)
	if err != nil {
		return "", err
	}
	defer unlock()
	file := project.File(results.DefaultFile)
	if err := file.CheckReplaceable(); err != nil {
		return "", err
	}
	if s.othersAtWork(run, tree) {
		run.Inherited = state.Stamp(file.Path())
	} else if err := os.RemoveAll(file.Path()); err != nil {
		return "", fmt.Errorf("clearing the old results: %w", err)
	}
	return brief(project), s.store.Begin(run, tree)
}

func (s *server) open(ctx context.Context, root string) (*workspace.Workspace, error) {
	return workspace.Open(ctx, workspace.Options{Root: root, Results: results.DefaultFile, Environ: s.Environ})
}

// othersAtWork reports whether the results file may hold the rows of a verifier
// that can still earn a verdict. One that began on other files cannot.
func (s *server) othersAtWork(run *state.Run, now state.Tree) bool {
	return slices.ContainsFunc(s.store.InProject(run.Root), func(other *state.Run) bool {
		isItself := other.Session == run.Session && other.Agent == run.Agent
		isOver := other.Report != "" || time.Since(other.Started) > longestRun
		if isItself || isOver {
			return false
		}
		tree, err := s.store.Tree(other)
		changed, _ := now.Since(tree)
		return err == nil && other.Fault == "" && len(changed) == 0
	})
}

// guarded returns the files that a case's result can depend on: all but plain
// documentation, and what tools leave behind merely for being run.
func guarded(project *workspace.Workspace) []string {
	return project.Change.HeadFiles.Select(func(name string) bool {
		if state.IsByproduct(name) {
			return false
		}
		isPlainText := config.IsDocumentation(name) && !lang.IsSource(name)
		return !isPlainText || isSetting(name) || belongsToArtifact(project, name)
	})
}

// isSetting reports whether a file decides what earnedpass or Claude Code checks.
func isSetting(name string) bool {
	return config.IsOurs(name) || name == ".claude/settings.json" ||
		strings.HasPrefix(name, ".claude/hooks/") || strings.HasPrefix(name, ".claude/agents/")
}

func belongsToArtifact(project *workspace.Workspace, name string) bool {
	return slices.ContainsFunc(project.ArtifactConfigs(), func(a *config.Artifact) bool {
		return name == a.Spec || a.Paths.Match(name) || a.Watch.Match(name)
	})
}

// brief saves the verifier the turns that it would spend on finding its way.
func brief(project *workspace.Workspace) string {
	var lines []string
	for _, a := range project.Plan.Artifacts {
		line := "--artifact " + a.Name
		if a.Spec != "" {
			line += ", whose spec is " + a.Spec
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 && len(project.Plan.Suites) > 0 {
		return project.Root + " has a test suite, and no spec or artifact. " +
			"Take what is right from your task and the project's documentation. " + runTests
	} else if len(lines) == 0 {
		return "Nothing can be verified: " + project.Root +
			" has no SPEC.md and no suite, and its config lists no artifact."
	}
	return "Run `earnedpass case` in " + project.Root + ". The artifacts are:\n" + bullets(lines)
}
