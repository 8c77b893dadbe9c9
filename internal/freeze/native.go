package freeze

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/earnedpass/earnedpass/internal/claims"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verifier/native"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// freezeTest writes a row's test into the project's own tests, without the other tests of its file.
func freezeTest(ctx context.Context, w *workspace.Workspace, row *claims.Row, why string) (*Written, error) {
	kept, err := row.Test()
	if err != nil {
		return nil, err
	}
	why = cmp.Or(why, strings.TrimSpace(kept.Why))
	if why == "" {
		return nil, errNoReason()
	}
	t := native.TestOf(kept)
	t.Path = strings.TrimPrefix(t.Path, "./")
	file := lang.ReadTests(t.Path, t.Source)
	forms := []string{t.Source}
	if function := file.Named(kept.Name); function != nil {
		forms = []string{file.Alone(function), file.Running(function)}
	}
	if err := checkNotFrozen(w, lang.ReadTests(t.Path, forms[0])); err != nil {
		return nil, err
	}
	for n := 1; w.Change.HeadFiles.Has(t.Path); n++ {
		t.Path = native.OtherName(file.Path, n)
	}
	var outcome *native.Result
	for _, form := range forms {
		t.Source = lang.WithHeader(t.Path, form, why)
		outcome, err = native.NewSet(w).Try(ctx, t, "")
		if err != nil {
			return nil, err
		}
		if outcome.Status != results.NotRun {
			name, err := createTest(w, t)
			return &Written{Path: name, Status: outcome.Status, Message: outcome.Message}, err
		}
	}
	return nil, &input.Error{
		File: w.Gate, Line: row.Line, Problem: "its test would not run in the project: " + outcome.Message,
		Fix: "copy it from the row's `source` by hand",
	}
}

// checkNotFrozen refuses a test that a file in the same folder has already. Go also refuses one of the same name.
func checkNotFrozen(w *workspace.Workspace, file *lang.TestFile) error {
	files, dir := w.Change.HeadFiles, path.Dir(file.Path)
	for _, name := range files.Below(dir) {
		if path.Dir(name) != dir || lang.Of(name) != lang.Of(file.Path) {
			continue
		}
		text, _ := files.Read(name, maxCopiedBytes) // a larger file is none of ours
		other := lang.ReadTests(name, string(text))
		for _, test := range file.Tests {
			twin := other.Named(test.Name)
			if twin != nil && (lang.Of(name) == lang.Go || other.Body(twin) == file.Body(test)) {
				return &input.Error{
					File: name, Problem: "the test " + test.Name + " is already frozen, or another has its name",
					Fix: "edit that file if there is more to say",
				}
			}
		}
	}
	return nil
}

// createTest takes another name where a file that git ignores has the first.
func createTest(w *workspace.Workspace, t native.Test) (string, error) {
	root, err := os.OpenRoot(w.Root)
	if err != nil {
		return "", err
	}
	defer root.Close()
	for name, n := t.Path, 1; ; name, n = native.OtherName(t.Path, n), n+1 {
		if err := input.Create(root, name, []byte(t.Source)); !errors.Is(err, fs.ErrExist) {
			return name, err
		}
	}
}
