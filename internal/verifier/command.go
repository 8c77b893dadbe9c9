package verifier

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/earnedpass/earnedpass/internal/check"
	"github.com/earnedpass/earnedpass/internal/claims"
	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/verdict"
	"github.com/earnedpass/earnedpass/internal/verifier/native"
)

const resultsName = "$RESULTS"

// readCommandClaims runs verifier.command for one artifact, and returns what it claims.
// It has a tree of its own, so nothing that it edits reaches a replay. Its exit
// status says nothing: a verifier may well exit 1 over a failing case.
func readCommandClaims(
	ctx context.Context, pool *sandbox.Pool, command string, a *config.Artifact,
) (file *claims.File, err error) {
	err = pool.With(ctx, func(tree *sandbox.Tree) error {
		written := filepath.Join(tree.Scratch(), "results.json")
		out, err := tree.Run(ctx, sandbox.Command{
			Script: command, Timeout: conversationLimit, Stdout: io.Discard,
			Env: map[string]string{"RESULTS": written, "ARTIFACT": a.Name, "SPEC": a.Spec},
		})
		if err != nil {
			return fmt.Errorf("running verifier.command: %w", err)
		}
		file, err = readClaims(tree, written)
		if err != nil {
			return &Failure{
				Cause: describeEnd(out) + err.Error(),
				Fix:   "make verifier.command write a row for each case to the file " + resultsName,
			}
		}
		if out.TimedOut {
			return &Failure{Cause: describeEnd(out) + "its results may be cut short", Fix: "make it faster"}
		}
		return nil
	})
	return file, err
}

func readClaims(tree *sandbox.Tree, written string) (*claims.File, error) {
	f, err := tree.Open(written)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("it did not write " + resultsName)
	}
	var data []byte
	if err == nil {
		defer f.Close()
		data, err = io.ReadAll(io.LimitReader(f, input.MaxResultsBytes+1))
	}
	switch {
	case err != nil:
		return nil, errors.New(resultsName + " is not a regular file that can be read")
	case len(data) > input.MaxResultsBytes:
		return nil, input.TooLarge(resultsName, input.MaxResultsBytes)
	}
	return claims.Parse(resultsName, data)
}

func describeEnd(out sandbox.Outcome) string {
	switch {
	case out.TimedOut:
		return "verifier.command did not finish within " + conversationLimit.String() + ", and "
	case out.Exit == 0:
		return "verifier.command exited 0, but "
	}
	const tail = 300
	words := oneLine(strings.ToValidUTF8(out.Stderr[max(len(out.Stderr)-tail, 0):], ""))
	if words != "" {
		words = " (" + words + ")"
	}
	return fmt.Sprintf("verifier.command exited %d%s, and ", out.Exit, words)
}

// operands returns the plain words of a command as paths: the programs that it
// starts, and their arguments.
func operands(command string) (programs, arguments []string) {
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil, nil
	}
	syntax.Walk(script, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		for i := 0; ok && i < len(call.Args); i++ {
			word, err := expand.Literal(&expand.Config{}, call.Args[i])
			switch {
			case err != nil:
			case i == 0:
				programs = append(programs, path.Clean(word))
			default:
				arguments = append(arguments, path.Clean(word))
			}
		}
		return true
	})
	return programs, arguments
}

// runCommand runs verifier.command for an artifact, and replays what it claims.
func (v *verification) runCommand(ctx context.Context, a *plan.Artifact) error {
	run := results.VerifierRun{Command: v.Plan.Verifier.Command}
	file, err := v.commandClaims(ctx, a)
	if err == nil {
		err = v.runCommandClaims(ctx, a, file)
	}
	return v.noteRun(a, run, a.Name+"/command", err)
}

// runCommandOnProject runs verifier.command once in a project that has no artifact. It can only propose tests.
func (v *verification) runCommandOnProject(ctx context.Context) error {
	if v.Plan.Verifier.Command == "" || len(v.Plan.Artifacts) > 0 || v.Plan.Skipped != "" || !v.tests.IsOurs() {
		return nil
	}
	v.runs = append(v.runs, results.VerifierRun{Command: v.Plan.Verifier.Command})
	file, err := v.commandClaims(ctx, &plan.Artifact{})
	if err == nil {
		err = v.runCommandClaims(ctx, nil, file)
	}
	failure, ok := errors.AsType[*Failure](err)
	if !ok {
		return err
	}
	f := results.NewFinding(rules.VerifierFailed, "command",
		"The verifier did not verify the change: "+failure.Cause+".")
	f.Fix = sentence(failure.Fix)
	v.note(nil, f)
	return nil
}

func (v *verification) commandClaims(ctx context.Context, a *plan.Artifact) (*claims.File, error) {
	on := v.on
	if scripts := v.editedScripts(); len(scripts) > 0 {
		isScript := func(name string) bool { return slices.Contains(scripts, name) }
		on = check.NewRevision(v.Sandbox, on.Files().Taking(v.Change.BaseFiles, isScript))
		defer on.Close()
	}
	pool, err := on.Pool(ctx, a.Build)
	if v.noteBuild(a, err) {
		return nil, &Failure{Cause: "the build failed with the base's version of verifier.command"}
	}
	if err != nil {
		return nil, err
	}
	return readCommandClaims(ctx, pool, v.Plan.Verifier.Command, &a.Artifact)
}

// editedScripts returns the files that verifier.command names and the change edits.
// The command is the base's, which would mean little if the change could rewrite its script.
func (v *verification) editedScripts() []string {
	if !v.Change.HasBase() || v.Plan.VerifierAdded {
		return nil
	}
	programs, arguments := operands(v.Plan.Verifier.Command)
	// What the command is pointed at stays the head's.
	arguments = slices.DeleteFunc(arguments, func(name string) bool {
		return slices.ContainsFunc(v.Plan.Artifacts, func(a *plan.Artifact) bool {
			return name == a.Spec || a.Paths.Match(name) || a.Watch.Match(name)
		})
	})
	programs = slices.DeleteFunc(programs, func(name string) bool {
		return slices.ContainsFunc(v.Plan.Artifacts, func(a *plan.Artifact) bool {
			return a.Paths.Patterns() != nil && a.Paths.Match(name)
		})
	})
	return slices.DeleteFunc(slices.Concat(programs, arguments), func(name string) bool {
		if !v.Change.Changed(name) || !v.Change.BaseFiles.Has(name) {
			return true
		}
		f := results.NewFinding(rules.HarnessChanged, "verifier/"+name,
			fmt.Sprintf("The change edits %s, which verifier.command names.", name))
		f.Fix = "The base's version still runs. If it no longer can: " + verdict.AcceptCommand(f.ID)
		f.Path, f.Line = name, max(v.Change.FirstLine(name), 1)
		v.note(nil, f)
		return verdict.IsAccepted(v.Plan.Accepted, &f)
	})
}

func (v *verification) runCommandClaims(ctx context.Context, a *plan.Artifact, file *claims.File) error {
	ran, err := v.runClaims(ctx, file, a)
	if err != nil {
		return err
	}
	if len(ran.faults) > 0 {
		problem, fix := splitFix(ran.faults[0])
		if more := len(ran.faults) - 1; more > 0 {
			problem += fmt.Sprintf(" (and %d more)", more)
		}
		return &Failure{Cause: problem, Fix: fix}
	}
	if len(ran.proposals[a]) == 0 && len(ran.tests) > 0 && !ran.anyTestCounts() {
		return &Failure{
			Cause: native.WhyNoneCounts(ran.tests),
			Fix:   "make verifier.command write a test that calls the changed code and checks what it gives",
		}
	}
	if proposals := ran.proposals[a]; !anyCounts(proposals) && !ran.anyTestCounts() {
		return &Failure{
			Cause: whyNoneCounts(proposals),
			Fix:   "make verifier.command write a row that runs $ARTIFACT and checks what it produces",
		}
	}
	return nil
}
