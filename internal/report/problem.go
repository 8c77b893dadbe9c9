package report

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
)

// effect is what a problem does to the verdict.
type effect int

const (
	blocks effect = iota
	warns
	accepted
)

// problem is one thing that a reader must look at: a row that went wrong, a
// finding, or a row together with the finding that explains it.
type problem struct {
	row     *results.Row
	finding *results.Finding
	twin    *results.Finding // says less than finding about the same test
	effect  effect
	rank    int // among the problems that have the same effect; the lowest is the worst
}

// problems returns each row that went wrong and each other finding, worst first.
func problems(r *results.Results) []problem {
	findings := make(map[string]*results.Finding, len(r.Findings))
	for i := range r.Findings {
		findings[r.Findings[i].ID] = &r.Findings[i]
	}
	var all []problem
	shown := map[*results.Finding]bool{}
	for i := range r.Cases {
		row := &r.Cases[i]
		if row.Status != results.Failed && row.Status != results.Flaky {
			continue
		}
		p := problem{row: row, finding: findings[row.Finding]}
		p.effect = effectOf(p.finding)
		if row.Blocks() {
			p.effect = blocks
		}
		if shown[p.finding] {
			p.finding = nil
		}
		shown[p.finding] = true
		all = append(all, p)
	}
	for i := range r.Findings {
		if f := &r.Findings[i]; !shown[f] {
			all = append(all, problem{finding: f, effect: effectOf(f)})
		}
	}
	return worstFirst(all)
}

func worstFirst(all []problem) []problem {
	for i, p := range all {
		all[i].rank = rankOf(p)
	}
	slices.SortStableFunc(all, func(a, b problem) int { return cmp.Or(cmp.Compare(a.effect, b.effect), a.rank-b.rank) })
	return all
}

// distinctProblems is problems, with one for a test that the results mention twice.
func distinctProblems(r *results.Results) []problem {
	all := problems(r)
	byID := map[string]*problem{}
	for i := range all {
		byID[all[i].id()] = &all[i]
	}
	joined := map[*results.Finding]bool{}
	for _, p := range all {
		if p.row != nil {
			continue
		}
		subject := p.finding.Subject()
		flaky, weakened := byID[subject], byID[string(rules.TestWeakened)+":"+subject]
		switch {
		case p.kind() == rules.FlakyTest && flaky != nil && flaky.finding == nil && flaky.effect == warns:
			flaky.finding, flaky.effect, joined[p.finding] = p.finding, p.effect, true
		case p.kind() == rules.BehaviourChanged && weakened != nil && weakened.effect == p.effect:
			weakened.twin, joined[p.finding] = p.finding, true
		}
	}
	return worstFirst(slices.DeleteFunc(all, func(p problem) bool { return p.row == nil && joined[p.finding] }))
}

func rankOf(p problem) int {
	// What keeps the tests from running comes first, and then what a plain test run would not show.
	order := [][]rules.Kind{
		{rules.BuildFailed, rules.SuiteFailed},
		{rules.TestSilenced, rules.OutcomeMasked, rules.CaseChanged, rules.PlanNarrowed},
		{rules.ClaimContradicted, rules.IntentContradicted, rules.Regression, rules.NewCrash, rules.TestWeakened},
		{"", rules.VerifierCaseFailed},
		{rules.BehaviourChanged},
		{rules.NotChecked, rules.DefectSurvived, rules.NotExecuted},
	}
	rank := slices.IndexFunc(order, func(kinds []rules.Kind) bool { return slices.Contains(kinds, p.kind()) })
	switch {
	case p.isFolded():
		return len(order) + 2
	case p.label() == string(results.Unverified), p.effect == warns && p.finding == nil:
		return len(order) + 1
	case rank < 0, p.cause().OnBase:
		return len(order)
	}
	return rank
}

// kind is "" for a row that no finding explains.
func (p problem) kind() rules.Kind {
	if p.finding == nil {
		return ""
	}
	return p.finding.Kind
}

func (p problem) cause() results.Cause {
	switch {
	case p.row != nil && p.row.Cause != nil:
		return *p.row.Cause
	case p.finding != nil && p.finding.Cause != nil:
		return *p.finding.Cause
	}
	return results.Cause{}
}

func (p problem) suspects() []results.Suspect {
	if p.cause().OnBase {
		return nil
	}
	return p.cause().Suspects
}

func effectOf(f *results.Finding) effect {
	switch {
	case f != nil && f.Accepted:
		return accepted
	case f != nil && f.Blocks:
		return blocks
	}
	return warns
}

func (p problem) id() string {
	if p.row != nil {
		return p.row.ID
	}
	return p.finding.ID
}

// name is what a report calls the problem. ofRow gives a row's name.
func (p problem) name(ofRow func(*results.Row) string) string {
	if p.row != nil {
		return oneLine(ofRow(p.row), sentenceBytes)
	}
	return oneLine(p.finding.ID, sentenceBytes)
}

// label is the word that a problem is listed under.
func (p problem) label() string {
	switch {
	case p.effect == accepted:
		return "ACCEPTED"
	case p.effect == warns:
		return "WARN"
	case p.row != nil && p.row.Blocks(), p.finding != nil && !p.finding.Kind.MeansUnknown():
		return string(results.Fail)
	}
	return string(results.Unverified)
}

// message is the problem in one sentence.
func (p problem) message() string {
	if p.row == nil {
		return p.finding.Message
	}
	return outcome(p.row)
}

// words splits the message into our own words and the failure's, which hold the wanted and the received values.
func (p problem) words() (ours, failure string) {
	if p.row != nil {
		return "", oneLine(outcome(p.row), sentenceBytes)
	}
	ours, found := strings.CutSuffix(p.finding.Message, p.cause().Failure)
	if !found {
		return oneLine(ours, sentenceBytes), ""
	}
	return strings.TrimSpace(oneLine(ours, sentenceBytes)), oneLine(p.cause().Failure, sentenceBytes)
}

// sentence is the message, ready to print. A long start cannot push the values out of it.
func (p problem) sentence() string {
	ours, failure := p.words()
	return strings.TrimSpace(ours + " " + failure)
}

// outcome is what a row's line says after its name.
func outcome(row *results.Row) string {
	switch {
	case row.Message != "" && row.Status != results.Passed:
		return row.Message
	case row.Status == results.Vacuous:
		return "passes without the artifact too, so it is not counted"
	case row.Status == results.Flaky:
		return "passed and failed on the same code"
	case row.Status == results.Failed && row.Expected+row.Actual != "":
		return cases.Mismatch{What: "stdout", Want: row.Expected, Got: row.Actual}.String()
	case row.Status == results.Failed:
		return "failed"
	case row.Actual == "":
		return ""
	}
	return cases.Brief(row.Actual)
}

// location returns the problem's path from the root, and its line.
func (p problem) location() (string, int) {
	if p.row != nil && (p.row.Path != "" || p.finding == nil) {
		return p.row.Path, p.row.Line
	}
	return p.finding.Path, p.finding.Line
}

// inRepository turns a path from the root into one from the repository's top.
// It returns "" for one that is not known to be inside.
func inRepository(dir, name string) string {
	joined := path.Join(dir, name)
	inside := joined != "." && filepath.IsLocal(joined) && !strings.ContainsRune(joined, 0)
	if name == "" || path.IsAbs(name) || !inside {
		return ""
	}
	return joined
}

func place(name string, line int) string {
	if name == "" || line < 1 {
		return name
	}
	return fmt.Sprintf("%s:%d", name, line)
}

// form says how a fact is laid out.
type form int

const (
	sentence form = iota
	command
	difference
	output
	listing // source code, which is quoted at greater length
)

// fact is one labelled part of a problem's explanation. Its text is already visible.
type fact struct {
	label, text string
	form        form
}

const quotedLines = 30

// facts explains a problem, in the order that every format shows, up to its fix. dir is the
// root's path from where the reader will run the replay line.
func (p problem) facts(dir string) []fact {
	var all []fact
	add := func(label, text string, form form) {
		switch {
		case strings.TrimSpace(text) == "":
			return
		case form == sentence:
			text = oneLine(text, sentenceBytes)
		case form == listing:
			text = excerpt(readable(text), 3*quotedLines)
		case form == difference:
			text = excerpt(visible(strings.TrimRight(text, "\n")), quotedLines)
		default:
			text = excerpt(readable(text), quotedLines)
		}
		all = append(all, fact{label, text, form})
	}
	row, f := p.row, p.finding
	if row != nil {
		if f != nil {
			add("finding", string(f.Kind)+": "+f.Message, sentence)
		}
		if c := row.Case; c != nil {
			add("why", c.Why, sentence)
			add("spec", c.Quote, sentence)
			add("command", inFolder(c.Dir, c.Run), command)
			add("stdin", c.Stdin, output)
		}
		if row.Test == nil {
			add("diff", wantedAgainstGot(row), difference)
		} else {
			for _, f := range testFacts(row) {
				add(f.label, f.text, f.form)
			}
		}
		add("output", row.Detail, output)
		add("stderr", uncheckedStderr(row), output)
	}
	if f != nil && (row == nil || f.Detail != row.Detail) {
		if isDiff(f.Detail) {
			add("diff", f.Detail, difference)
		} else {
			add("output", f.Detail, output)
		}
	}
	if row != nil && row.Replay != "" {
		// A shortened command would not replay anything.
		const longestReplay = 4000
		if replay := visible(inFolder(dir, row.Replay)); len(replay) <= longestReplay {
			all = append(all, fact{"replay", replay, command})
		} else {
			add("replay", "left out for its length; it is this row's `replay` in the results file", sentence)
		}
	}
	if p.twin != nil {
		add("also", p.twin.ID, sentence)
	}
	return all
}

func inFolder(dir, script string) string {
	if dir == "" || dir == "." {
		return script
	}
	if strings.HasPrefix(dir, "-") {
		dir = "./" + dir
	}
	quoted, err := syntax.Quote(dir, syntax.LangBash)
	if err != nil {
		return script // no folder has such a name
	}
	return "cd " + quoted + " && " + script
}

// uncheckedStderr returns what a failing command complained of, unless the diff shows it.
func uncheckedStderr(row *results.Row) string {
	isStderr := func(m cases.Mismatch) bool { return strings.HasPrefix(m.What, "stderr") }
	if row.Got == nil || slices.ContainsFunc(row.Mismatches, isStderr) {
		return ""
	}
	return row.Got.Stderr
}

func isDiff(text string) bool {
	hasFileHeader := strings.HasPrefix(text, "--- ") && strings.Contains(text, "\n+++ ")
	return hasFileHeader || strings.HasPrefix(text, "@@ ") || strings.HasPrefix(text, "diff --git ")
}

// plain lays the facts out as labelled lines without markup.
func plain(facts []fact) string {
	var b strings.Builder
	for _, f := range facts {
		separator := " "
		if f.form == difference || strings.Contains(f.text, "\n") {
			separator = "\n"
		}
		b.WriteString(f.label + ":" + separator + f.text + "\n")
	}
	return b.String()
}
