package plant

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/sandbox"
)

// commentEdit is a file with nothing changed but a comment. A check that fails on it reads the
// code as text, as a checksum does, and so its failing on a defect shows nothing.
type commentEdit struct {
	mu      sync.Mutex
	attempt *attempt        // nil where the language has no comment that we know
	fails   map[string]bool // by the id of each case or test that has been tried
}

// commentEditOf returns the comment edit of a generated defect's file. Its builds last until the sandbox closes.
func (t *Tester) commentEditOf(d *Defect) *commentEdit {
	edit := &commentEdit{fails: map[string]bool{}}
	if text, ok := lang.OfText(d.Path, d.source).Commented(d.source, "A comment."); ok {
		edit.attempt = t.newAttempt(&Defect{texts: map[string]string{d.Path: text}})
	}
	stored, _ := t.commentEdits.LoadOrStore(d.Path, edit)
	return stored.(*commentEdit)
}

// credited returns those of a check's failures that do not also come with an edit to a comment.
func (t *Tester) credited(ctx context.Context, c *Check, d *Defect, failed []string) ([]string, error) {
	if d.known != nil {
		return failed, nil
	}
	edit := t.commentEditOf(d)
	edit.mu.Lock()
	defer edit.mu.Unlock()
	key := func(id string) string { return fmt.Sprint(c.needsWhole.Load(), id) }
	isCleared := func(id string) bool {
		fails, tried := edit.fails[key(id)]
		return tried && !fails
	}
	// One failure that counts is enough to decide the defect.
	if edit.attempt != nil && !slices.ContainsFunc(failed, isCleared) {
		untried := slices.DeleteFunc(slices.Clone(failed), func(id string) bool { return edit.fails[key(id)] })
		got, err := edit.run(ctx, c, untried)
		if err != nil {
			return nil, err
		}
		for _, id := range untried {
			edit.fails[key(id)] = slices.Contains(got.Failed, id)
		}
	}
	return slices.DeleteFunc(slices.Clone(failed), func(id string) bool { return edit.fails[key(id)] }), nil
}

func (edit *commentEdit) run(ctx context.Context, c *Check, only []string) (result, error) {
	if len(only) == 0 {
		return result{}, nil
	}
	if c.needsWhole.Load() {
		only = nil
	}
	got, err := edit.attempt.execute(ctx, c, only)
	if err == nil && len(got.Failed) > 0 && got.Overlapped {
		return edit.attempt.execute(sandbox.Alone(ctx), c, only)
	}
	return got, err
}
