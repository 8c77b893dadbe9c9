package plant

import (
	"context"
	"slices"
	"sync"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/sandbox"
)

// commentEdit is a file with nothing changed but a comment. A check that fails on it reads the
// code as text, as a checksum does, and so its failing on a defect shows nothing.
type commentEdit struct {
	mu      sync.Mutex
	attempt *attempt // nil where the language has no comment that we know
	fails   map[control]bool
	passes  map[*Check]bool // the suites that have passed on it whole
}

// control is a case or a test that has been run on a comment edit, and how.
type control struct {
	id    string
	whole bool
	warm  *warmSuite
}

// commentEditOf returns the comment edit of a generated defect's file. Its builds last until the sandbox closes.
func (t *Tester) commentEditOf(d *Defect) *commentEdit {
	edit := &commentEdit{fails: map[control]bool{}, passes: map[*Check]bool{}}
	if text, ok := lang.OfText(d.Path, d.source).Commented(d.source, "A comment."); ok {
		edit.attempt = t.newAttempt(&Defect{texts: map[string]string{d.Path: text}})
	}
	stored, _ := t.commentEdits.LoadOrStore(d.Path, edit)
	return stored.(*commentEdit)
}

// credited returns those of a check's failures that do not also come with an edit to a comment, when run in a manner.
func (t *Tester) credited(ctx context.Context, c *Check, d *Defect, failed []string, how manner) ([]string, error) {
	if d.known != nil {
		return failed, nil
	}
	edit := t.commentEditOf(d)
	edit.mu.Lock()
	defer edit.mu.Unlock()
	isWhole := how.only == nil && how.warm == nil
	if isWhole && edit.passes[c] {
		return failed, nil
	}
	key := func(id string) control { return control{id, how.only == nil, how.warm} }
	isCleared := func(id string) bool {
		fails, tried := edit.fails[key(id)]
		return tried && !fails
	}
	// One failure that counts is enough to decide the defect.
	if edit.attempt != nil && !slices.ContainsFunc(failed, isCleared) {
		untried := slices.DeleteFunc(slices.Clone(failed), func(id string) bool { return edit.fails[key(id)] })
		got, err := edit.run(ctx, c, untried, how)
		if err != nil {
			return nil, err
		}
		if isWhole && len(untried) > 0 {
			edit.passes[c] = got.passed()
		}
		for _, id := range untried {
			edit.fails[key(id)] = slices.Contains(got.Failed, id) || how.failFast && !got.passed()
		}
	}
	return slices.DeleteFunc(slices.Clone(failed), func(id string) bool { return edit.fails[key(id)] }), nil
}

func (edit *commentEdit) run(ctx context.Context, c *Check, untried []string, how manner) (result, error) {
	if len(untried) == 0 {
		return result{}, nil
	}
	if how.only != nil {
		how.only = untried
	}
	got, err := edit.attempt.execute(ctx, c, how)
	if err == nil && len(got.Failed) > 0 && got.Overlapped {
		return edit.attempt.execute(sandbox.Alone(ctx), c, how)
	}
	return got, err
}
