package report

import (
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
)

// test returns the verifier's native test that a problem is about, or nil.
func (p problem) test() *results.NativeTest {
	if p.row == nil {
		return nil
	}
	return p.row.Test
}

// isFolded reports whether a warning about a native test says little against the change.
func (p problem) isFolded() bool {
	if p.test() == nil || p.effect != warns {
		return false
	}
	if p.finding == nil {
		return true
	}
	kind := p.finding.Kind
	isIntended := kind == rules.Regression && p.test().Intended != ""
	return kind == rules.AlreadyOnBase || kind == rules.CaseDisputed || isIntended
}

// testFacts explains a native test's failure.
func testFacts(row *results.Row) []fact {
	t := row.Test
	facts := []fact{{"why", t.Why, sentence}}
	if t.Origin != nil {
		where := t.Origin.Where
		if t.Origin.ByChange {
			where += ", written by this change"
		}
		facts = append(facts, fact{"intent", `"` + t.Quote + `" (` + where + ")", sentence})
	}
	if t.Opinion != nil {
		facts = append(facts, fact{"opinion", t.Opinion.Reason, sentence})
	}
	if t.Intended != "" {
		facts = append(facts, fact{"judge", "It looks intended: " + t.Intended, sentence})
	}
	if t.Before != "" {
		after := "fails: " + row.Message
		facts = append(facts, fact{beforeLabel, t.Before, sentence}, fact{afterLabel, after, sentence})
	}
	source := t.Source
	if file := lang.ReadTests(t.Path, t.Source); file.Named(t.Name) != nil {
		source = file.Alone(file.Named(t.Name))
	}
	return append(facts, fact{"test", strings.TrimSpace(source), listing})
}

// Markdown sets these two facts side by side.
const (
	beforeLabel = "before"
	afterLabel  = "after"
)
