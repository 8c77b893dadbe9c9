package suite

import (
	"context"
	"slices"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// swallowingCrashes returns the suspects whose new versions call the function that crashed, and pass when it does.
// Gutting cannot show that: a handler of crashes still lets a wrong value fail.
func (c *comparison) swallowingCrashes(ctx context.Context, r *run, suspects []*suspect) ([]*suspect, error) {
	var functions []function
	crashed := make(map[*lang.Function]*test)
	suspects = where(suspects, func(s *suspect) bool {
		f, found := c.crashedFunction(r, s.old)
		// One that was about an error all along may honestly accept another.
		if !found || testrunner.HandlesErrors(c.base.Body(s.old)) {
			return false
		}
		if crashed[f.Function] == nil {
			functions, crashed[f.Function] = append(functions, f), s.old
		}
		return true
	})
	if len(suspects) == 0 {
		return nil, nil
	}
	crash := func(f function) []lang.Edit {
		edits := f.trap()
		for i := range edits {
			edits[i] = testrunner.CrashLike(crashed[f.Function], f.code.Language, edits[i])
		}
		return edits
	}
	files, _ := withEdits(c.head.Source, functions, crash, 0)
	crashing := c.newGutting()
	unanswered, err := crashing.try(ctx, files, suspects)
	suspects = where(suspects, func(s *suspect) bool {
		return !crashing.noticed[s] && !slices.Contains(unanswered, s)
	})
	if err != nil || len(suspects) == 0 {
		return nil, err
	}
	// A test that no longer calls the function passes too.
	gutted := c.newGutting()
	_, err = gutted.gut(ctx, functions, suspects)
	return where(suspects, func(s *suspect) bool { return gutted.noticed[s] }), err
}

// crashedFunction returns the head's function in which a test of a run crashed, if a trap can be set there.
func (c *comparison) crashedFunction(r *run, t *test) (f function, found bool) {
	raised := r.Raised(t)
	if t.Assertion || !raised.IsCrashInCode() || raised.Line == 0 || !c.head.Has(raised.File) {
		return f, false
	}
	inRun := r.Code(raised.File).FunctionAt(raised.Line)
	if inRun == nil {
		return f, false
	}
	// Another revision's inline tests may have moved it.
	named := where(functionsIn(c.head.Source, c.head.Code(raised.File)), func(now function) bool {
		return now.Name == inRun.Name && len(now.trap()) > 0
	})
	if len(named) == 0 {
		return f, false
	}
	return named[max(slices.IndexFunc(named, func(now function) bool { return now.Line == inRun.Line }), 0)], true
}
