package verifier

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/shell"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

// minQuote is the fewest characters that make a quote: any spec holds "the".
const minQuote = 8

// quotes reports whether the words are in the spec, whatever the line breaks, letter case and emphasis.
func quotes(spec, words string) bool {
	words = strings.Trim(plain(words), `."“”`)
	return utf8.RuneCountInString(words) >= minQuote && strings.Contains(plain(spec), words)
}

func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("*_`", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}

// upheld reports whether the second opinion also demands something that the artifact missed.
func upheld(row *results.Row) bool {
	p := row.Review.Predicted
	if p == nil {
		return false
	}
	settles := func(m cases.Mismatch) bool {
		part, _, _ := strings.Cut(m.What, "_")
		file, isFile := strings.CutPrefix(m.What, "files/")
		_, hasFile := p.Files[file]
		return part == "stdout" && p.Stdout != nil || part == "stderr" && p.Stderr != nil || part == "exit" && p.Exit != nil || isFile && hasFile
	}
	differences := row.Case.Judge(&cases.Got{Stdout: valueOf(p.Stdout), Stderr: valueOf(p.Stderr), Exit: valueOf(p.Exit), Files: p.Files})
	return slices.ContainsFunc(row.Mismatches, func(missed cases.Mismatch) bool {
		if missed.What == "timeout" || missed.What == "overflow" {
			// Any result at all contradicts a command that gave none.
			return p.Stdout != nil || p.Stderr != nil || p.Exit != nil || len(p.Files) > 0
		}
		return settles(missed) && !slices.ContainsFunc(differences, func(d cases.Mismatch) bool { return d.What == missed.What && d.Want == missed.Want })
	})
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

// started reports whether a failed case got the artifact to run. The shell answers
// 126 and 127 for a program that it cannot start.
func (t *Trial) started() bool { return t.Reached && t.Row.Got.Exit != 126 && t.Row.Got.Exit != 127 }

// kind returns what a failed trial is reported as.
func (t *Trial) kind() rules.Kind {
	switch review := t.Row.Review; {
	case review.Withdrawn != "" && !review.Caught && (!t.started() || !upheld(&t.Row)):
		return rules.CaseWithdrawn
	case review.Unquoted, review.Predicted != nil && !upheld(&t.Row):
		return rules.CaseDisputed
	case t.OnBase:
		return rules.AlreadyOnBase
	}
	return rules.VerifierCaseFailed
}

func (t *Trial) stands() bool { return t.kind() == rules.VerifierCaseFailed }

// Conclude returns the trial's row, and the finding that explains it if it needs one.
// spec is the head's.
func (t *Trial) Conclude(spec string) (results.Row, *results.Finding) {
	row := t.Row
	var f results.Finding
	switch {
	case row.Status == results.Failed:
		f = t.explain(spec)
		row.Review.Caught = row.Review.Caught || t.stands()
	case row.Status == results.Flaky && row.Review != nil && row.Review.Caught:
		f = results.NewFinding(rules.FlakyCase, row.ID, "A case that caught a bug earlier now fails only some of the time.")
		f.Fix = "Make the artifact give the same result every time. " + verdict.WayOut(f.ID)
	default:
		return row, nil
	}
	row.Finding, f.Artifact, f.Path, f.Line = f.ID, row.Artifact, row.Path, row.Line
	return row, &f
}

func (t *Trial) explain(spec string) results.Finding {
	row, review := &t.Row, t.Row.Review
	f := results.NewFinding(t.kind(), row.ID, "")
	f.Fix = "If the case is right, fix the artifact, and keep the case with: earnedpass freeze " + shell.Quote(row.ID) + ` --why "REASON"`
	switch {
	case f.Kind == rules.CaseWithdrawn:
		f.Message = fmt.Sprintf("The verifier withdrew this failing case: %q", review.Withdrawn)
	case f.Kind == rules.CaseDisputed && review.Unquoted:
		f.Message = "The verifier's case failed, but it quotes no words of the spec."
	case f.Kind == rules.CaseDisputed:
		f.Message = fmt.Sprintf("The verifier's case failed, but a second reading of the spec does not bear it out: %q", review.Predicted.Reason)
	case f.Kind == rules.AlreadyOnBase:
		f.Message = "The verifier's case fails the same way on the base."
	default:
		f.Message = "The verifier's case failed." + t.caveat(spec)
		f.Fix = "Fix the artifact. If the case is wrong or no longer applies: " + verdict.AcceptCommand(f.ID)
	}
	return f
}

// caveat returns what a reader should know before trusting a failure that stands.
func (t *Trial) caveat(spec string) string {
	switch review := t.Row.Review; {
	case review.Withdrawn != "":
		return fmt.Sprintf(" It was withdrawn (%q), but a second reading of the spec expects the same of that command.", review.Withdrawn)
	case (review.Predicted != nil || review.Pending) && !quotes(spec, t.Row.Case.Quote):
		return " An earlier run caught it, and the words that it quotes have left the spec since."
	case review.Pending:
		return " The call for a second opinion gave no answer, so it stands unconfirmed."
	}
	return ""
}
