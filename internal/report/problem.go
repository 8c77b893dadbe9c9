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
	effect  effect
}

// problems returns the rows' problems and then the other findings, blocking ones first.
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
	rank := func(p problem) int {
		if p.weakensTest() {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(all, func(a, b problem) int {
		return cmp.Or(cmp.Compare(a.effect, b.effect), rank(a)-rank(b))
	})
	return all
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

func (p problem) changesBehaviour() bool {
	kinds := []rules.Kind{rules.BehaviourChanged, rules.Regression, rules.IntentContradicted, rules.NewCrash}
	return p.finding != nil && slices.Contains(kinds, p.finding.Kind) && !p.isFolded()
}

func (p problem) weakensTest() bool { return p.finding != nil && p.finding.Kind == rules.TestWeakened }

// message is the problem in one sentence.
func (p problem) message() string {
	if p.row == nil {
		return p.finding.Message
	}
	return outcome(p.row)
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

// facts explains a problem, in the order that every format shows. dir is the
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
	if f != nil && p.effect != accepted {
		add("fix", f.Fix, sentence)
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
