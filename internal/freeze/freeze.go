// Package freeze keeps a row of a results file as a frozen case, which then runs with no model.
package freeze

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/check"
	"github.com/earnedpass/earnedpass/internal/claims"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// maxCopiedBytes bounds the data that goes into one case, which people must be able to review.
const maxCopiedBytes = 1 << 20

// Options names a row of the workspace's Gate file, and says why it is kept.
type Options struct {
	ID, Why string
	Name    string // for the file; "" takes it from Why
}

// Written is a case that Row wrote, and what it does on the present code.
type Written struct {
	Path              string
	Copied, NotCopied []string // the data files that its command names
	Status            results.Status
	Message           string
}

// Row writes a row as a new frozen case, or its test as a new test file. It changes no file that exists.
func Row(ctx context.Context, opts workspace.Options, which Options) (*Written, error) {
	which.Why = strings.TrimSpace(which.Why)
	opts.Scope = plan.FrozenOnly
	w, err := workspace.Open(ctx, opts)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	row, err := claimedRow(w, which.ID)
	switch {
	case err == nil && row.HasTest():
		return freezeTest(ctx, w, row, which.Why)
	case which.Why == "":
		return nil, errNoReason()
	case err != nil:
		return nil, err
	}
	a, claimed, err := claimedCase(w, row)
	if err != nil {
		return nil, err
	}
	data, notCopied := w.ReadData(claimed, maxCopiedBytes)
	c, frozen := claimed.WithFiles(data), &Written{Copied: slices.Sorted(maps.Keys(data)), NotCopied: notCopied}
	c.Why = which.Why
	for _, job := range a.Jobs {
		if cases.Normalize(job.Case.Run) != cases.Normalize(c.Run) {
			continue
		}
		if data, _ := w.ReadData(job.Case, maxCopiedBytes); job.Case.WithFiles(data).Fingerprint() == c.Fingerprint() {
			return nil, &input.Error{
				File:    job.Path,
				Problem: "this case is already frozen, as " + job.ID,
				Fix:     "edit its `why` if there is more to say",
			}
		}
	}
	text, err := c.YAML()
	if err != nil {
		return nil, fmt.Errorf("freezing %s: %w", which.ID, err)
	}
	if len(text) > input.MaxCaseBytes {
		return nil, input.TooLarge("the case "+which.ID, input.MaxCaseBytes)
	}
	frozen.Status, frozen.Message, err = presentOutcome(ctx, w, a, c)
	if err != nil {
		return nil, err
	}
	frozen.Path, err = createCase(w, a, cases.Slug(cmp.Or(which.Name, c.Why), "case"), text)
	return frozen, err
}

func errNoReason() error {
	return &input.Error{Problem: "a frozen case needs a reason", Fix: "give --why with the bug that it guards against"}
}

func claimedRow(w *workspace.Workspace, name string) (*claims.Row, error) {
	file, err := claims.Read(w.File(w.Gate).Path(), w.Gate)
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(file.Rows))
	for i, row := range file.Rows {
		ids[i] = row.ID
	}
	id, err := cases.Resolve(name, ids)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", w.Gate, err)
	}
	return file.Rows[slices.Index(ids, id)], nil
}

func claimedCase(w *workspace.Workspace, row *claims.Row) (*plan.Artifact, *cases.Case, error) {
	if row.IsRecord() {
		return nil, nil, &input.Error{
			File: w.Gate, Line: row.Line, Problem: row.ID + " is a suite's test or the base's version of a case",
			Fix: "git keeps those; freeze a verifier's row",
		}
	}
	artifact, err := row.Artifact(w.ArtifactConfigs())
	if err != nil {
		return nil, nil, err
	}
	c, err := row.Case(artifact)
	return w.Plan.Artifact(artifact.Name), c, err
}

func presentOutcome(
	ctx context.Context, w *workspace.Workspace, a *plan.Artifact, c *cases.Case,
) (results.Status, string, error) {
	e, err := w.OnHead.Case(a.Build, c).RunWithReruns(ctx)
	if failed := check.FailedBuild(ctx, err); failed != nil {
		return results.NotRun, failed.Error(), nil
	}
	if err != nil || e.Status != results.Passed {
		return e.Status, e.Row("", results.FromFrozen, c).Message, err
	}
	needs, err := w.OnHead.Case("", c).Needs(ctx, w.Change.HeadFiles.Select(a.Paths.Match))
	if !needs {
		return results.Vacuous, "", err
	}
	return results.Passed, "", nil
}

// createCase writes a case under the number after the artifact's highest.
func createCase(w *workspace.Workspace, a *plan.Artifact, slug, text string) (string, error) {
	root, err := os.OpenRoot(w.Root)
	if err != nil {
		return "", err
	}
	defer root.Close()
	dir := path.Join(cases.FrozenDir, a.Name)
	entries, err := fs.ReadDir(root.FS(), dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("numbering the case: %w", err)
	}
	next := 1
	for _, entry := range entries {
		digits := strings.TrimSuffix(entry.Name(), strings.TrimLeft(entry.Name(), "0123456789"))
		if n, err := strconv.ParseInt(digits, 10, 32); err == nil {
			next = max(next, int(n)+1)
		}
	}
	for ; ; next++ {
		name := path.Join(dir, fmt.Sprintf("%03d-%s.yml", next, slug))
		if err := input.Create(root, name, []byte(text)); !errors.Is(err, fs.ErrExist) {
			return name, err
		}
	}
}
