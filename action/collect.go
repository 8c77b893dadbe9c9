package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/earnedpass/earnedpass/internal/change"
	"github.com/earnedpass/earnedpass/internal/pipeline"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

// collect reads the results that other jobs wrote. They are untrusted data:
// nothing in them is run, their verdict is worked out again, and the event alone says where to post.
func (j *job) collect(ctx context.Context, root string) *results.Results {
	base, pattern := doublestar.SplitPattern(filepath.Clean(j.in.results))
	folder := os.DirFS(results.File{Root: root, Name: base}.Path())
	names, err := doublestar.Glob(folder, pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	if err != nil {
		return faulted(badInput("results", "is not a glob", "check its brackets"))
	}
	if len(names) == 0 {
		return verdict.Refused("none",
			fmt.Sprintf("No file matches %s: the job that verifies did not get as far as writing one, "+
				"or it was not downloaded.", j.in.results))
	}
	for i, name := range names {
		names[i] = filepath.Join(base, name)
	}
	slices.Sort(names)
	return pipeline.Load(root, names, func(file results.File, r *results.Results) error {
		if !j.event.isFor(r) {
			err := fmt.Errorf("%s is for another commit: %s, not %s",
				file.Name, cmp.Or(r.PullHead, r.Head, "none"), j.event.head)
			if r.PullHead == "" && j.event.privileged() {
				err = fmt.Errorf("%w; a file from the command line counts here only if it was written "+
					"with the head itself checked out", err)
			}
			return err
		}
		return j.refuseTracked(ctx, file)
	})
}

// isFor reports whether the results are of this event's change. A pull request's
// test merge commit is known only to its own run, so other runs go by PullHead.
func (e *event) isFor(r *results.Results) bool {
	if r.PullHead != "" {
		return r.PullHead == e.head
	}
	return r.Head != "" && (r.Head == e.head || r.Head == e.sha && !e.privileged())
}

// refuseTracked refuses a file that somebody committed, which no job need have written.
func (j *job) refuseTracked(ctx context.Context, file results.File) error {
	// git is asked in the file's own folder, so that neither a link nor a submodule hides it.
	dir, name := filepath.Split(file.Path())
	// A downloaded artifact can bring a .git of its own, whose remote is a command.
	repo, err := change.Open(ctx, dir, append(j.pipelineEnviron(), "GIT_ALLOW_PROTOCOL=none", "GIT_NO_LAZY_FETCH=1"))
	if errors.Is(err, change.ErrNoRepository) {
		return nil
	}
	tracked := false
	if err == nil {
		tracked, err = repo.Tracks(ctx, name)
	}
	if tracked {
		return fmt.Errorf("git tracks %s, so it may have been written by hand; remove it from the repository",
			file.Name)
	}
	return err
}
