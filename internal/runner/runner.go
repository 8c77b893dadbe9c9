// Package runner executes cases against one revision: its builds, the reruns and the control.
package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

const (
	// BuildTimeout bounds one build.
	BuildTimeout = 30 * time.Minute
	// reruns is how many more times a failure runs, to tell a bug from a flake.
	reruns = 2
)

// Runner executes cases against one revision. It is safe for concurrent use.
type Runner struct {
	files   *snapshot.Snapshot
	unbuilt *sandbox.Pool

	mu     sync.Mutex
	builds map[string]*build // by command
}

type build struct {
	once sync.Once
	pool *sandbox.Pool
	err  error
}

// BuildError is a build that ran and failed.
type BuildError struct {
	Outcome     sandbox.Outcome
	MissingTool string
}

func (e *BuildError) Error() string {
	if e.Outcome.TimedOut {
		return fmt.Sprintf("the build timed out after %s", BuildTimeout)
	}
	return fmt.Sprintf("the build failed with status %d", e.Outcome.Exit)
}

// Execution is what came of running a case.
type Execution struct {
	Status      results.Status // Passed, Failed, Flaky, or NotRun for want of MissingTool
	Got         *cases.Got     // of the failing run, if there was one
	Mismatches  []cases.Mismatch
	Expected    string
	Actual      string
	MissingTool string
	Duration    time.Duration
}

// New returns a runner for the revision that files describes. It copies nothing until a case runs.
func New(box *sandbox.Sandbox, files *snapshot.Snapshot) *Runner {
	return &Runner{files: files, unbuilt: box.Pool(files), builds: map[string]*build{}}
}

// Files returns the revision.
func (r *Runner) Files() *snapshot.Snapshot { return r.files }

// Pool returns the trees that start from a build command's result, building
// once. "" is no build. A failed build is a *BuildError.
func (r *Runner) Pool(ctx context.Context, command string) (*sandbox.Pool, error) {
	if command == "" {
		return r.unbuilt, nil
	}
	r.mu.Lock()
	b := r.builds[command]
	if b == nil {
		b = &build{}
		r.builds[command] = b
	}
	r.mu.Unlock()
	b.once.Do(func() {
		var out sandbox.Outcome
		b.pool, out, b.err = r.unbuilt.Build(ctx, sandbox.Command{Script: command, Timeout: BuildTimeout})
		if b.err == nil && b.pool == nil {
			b.err = &BuildError{Outcome: out, MissingTool: r.missingTool("", out)}
		}
	})
	return b.pool, b.err
}

// Close frees the revision's trees. No case may be running.
func (r *Runner) Close() error {
	var errs []error
	for _, b := range r.builds {
		if b.pool != nil {
			errs = append(errs, b.pool.Close())
		}
	}
	return errors.Join(append(errs, r.unbuilt.Close())...)
}

// Run executes a case after a build. A failure runs twice more, and mixed results are Flaky.
func (r *Runner) Run(ctx context.Context, build string, c *cases.Case) (Execution, error) {
	first, err := r.Once(ctx, build, c)
	for i := 0; i < reruns && err == nil && first.Status == results.Failed; i++ {
		var again Execution
		if again, err = r.Once(ctx, build, c); again.Status == results.Passed {
			first.Status = results.Flaky
		}
	}
	return first, err
}

// Once executes a case after a build, one time.
func (r *Runner) Once(ctx context.Context, build string, c *cases.Case) (Execution, error) {
	pool, err := r.Pool(ctx, build)
	if err != nil {
		return Execution{}, err
	}
	return r.execute(ctx, pool, c, Command(c))
}

// Needs is the control: it reports whether a case fails in the unbuilt tree
// without the artifact's files, and so could have failed with them.
func (r *Runner) Needs(ctx context.Context, artifactFiles []string, c *cases.Case) (bool, error) {
	e, err := r.Without(ctx, artifactFiles, c)
	return err == nil && e.Status != results.Passed, err
}

// Without executes a case one time, in the unbuilt tree without the artifact's files.
func (r *Runner) Without(ctx context.Context, artifactFiles []string, c *cases.Case) (Execution, error) {
	command := Command(c)
	command.Remove = slices.Concat(command.Remove, artifactFiles)
	return r.execute(ctx, r.unbuilt, c, command)
}

// Command returns what the sandbox must run for a case.
func Command(c *cases.Case) sandbox.Command {
	return sandbox.Command{
		Script: c.Script(), Dir: c.Dir, Stdin: c.Stdin, Env: c.Env, Files: c.Files, Remove: c.Absent,
		Collect: slices.Collect(maps.Keys(c.Expect.Files)), Timeout: c.Deadline(),
	}
}

func (r *Runner) execute(ctx context.Context, pool *sandbox.Pool, c *cases.Case, command sandbox.Command) (Execution, error) {
	out, err := pool.Run(ctx, command)
	// A case that we cut short has neither passed nor failed.
	if err = errors.Join(err, ctx.Err()); err != nil {
		return Execution{}, err
	}
	e := Judge(c, out)
	if e.Status == results.Failed {
		if e.MissingTool = r.missingTool(c.Dir, out); e.MissingTool != "" {
			e.Status = results.NotRun
		}
	}
	return e, nil
}
