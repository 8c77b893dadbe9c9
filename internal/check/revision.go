package check

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/earnedpass/earnedpass/internal/coverage"
	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// BuildTimeout bounds one build.
const BuildTimeout = 30 * time.Minute

// Revision is one version of the project, with its builds. It is safe for concurrent use.
type Revision struct {
	box     *sandbox.Sandbox
	files   *snapshot.Snapshot
	unbuilt *sandbox.Pool

	mu     sync.Mutex
	builds map[buildKey]*build
}

type buildKey struct {
	command  string
	measured *coverage.Log // nil for a plain build
}

type build struct {
	once sync.Once
	pool *sandbox.Pool
	err  error

	// Of a measured build:
	meters *coverage.Meters // nil if no instrument applies, or the build succeeds only without them
	record coverage.Record  // what the build itself ran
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

// FailedBuild returns err if it is a build that failed by itself, and not because ctx ended. Otherwise it returns nil.
func FailedBuild(ctx context.Context, err error) *BuildError {
	if failed, ok := errors.AsType[*BuildError](err); ok && ctx.Err() == nil {
		return failed
	}
	return nil
}

// NewRevision returns the revision that files describes. It copies nothing until a case runs.
func NewRevision(box *sandbox.Sandbox, files *snapshot.Snapshot) *Revision {
	return &Revision{box: box, files: files, unbuilt: box.Pool(files), builds: map[buildKey]*build{}}
}

// Files returns the revision's files.
func (r *Revision) Files() *snapshot.Snapshot { return r.files }

// Unbuilt returns the trees that hold only the revision's files.
func (r *Revision) Unbuilt() *sandbox.Pool { return r.unbuilt }

// Pool returns the trees that start from a build command's result, building
// once. "" is no build. A failed build is a *BuildError.
func (r *Revision) Pool(ctx context.Context, command string) (*sandbox.Pool, error) {
	if command == "" {
		return r.unbuilt, nil
	}
	b := r.buildOf(buildKey{command: command})
	b.once.Do(func() {
		var out sandbox.Outcome
		b.pool, out, b.err = r.unbuilt.Build(ctx, sandbox.Command{Script: command, Timeout: BuildTimeout})
		if b.err == nil && b.pool == nil {
			b.err = &BuildError{Outcome: out, MissingTool: r.missingTool("", out)}
		}
	})
	return b.pool, b.err
}

func (r *Revision) buildOf(key buildKey) *build {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.builds[key] == nil {
		r.builds[key] = &build{}
	}
	return r.builds[key]
}

// Release frees the trees of a build that no case is using. A later use builds it again.
func (r *Revision) Release(command string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	var errs []error
	for key, b := range r.builds {
		if key.command == command && b.pool != nil {
			errs = append(errs, b.pool.Close())
			delete(r.builds, key)
		}
	}
	return errors.Join(errs...)
}

// Close frees the revision's trees. No case may be running.
func (r *Revision) Close() error {
	var errs []error
	for _, b := range r.builds {
		if b.pool != nil {
			errs = append(errs, b.pool.Close())
		}
	}
	return errors.Join(append(errs, r.unbuilt.Close())...)
}
