// Package report renders results as text, Markdown, JUnit and annotations.
//
// Nearly every string in a result was written by the change under test, so each
// passes through this package's escaping before it is shown.
package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/results"
)

// Headline is the verdict and its tally on one short line of plain text.
func Headline(r *results.Results) string {
	return defuse(oneLine(headline(r, entries(r)), nameBytes))
}

// Title is the headline behind the verdict's sign, for a place that shows nothing else of the report.
func Title(r *results.Results) string {
	all := entries(r)
	text := sign(r, all) + " " + headline(r, all)
	if e := r.Execution; e != nil && e.Total > 0 && r.Verdict == results.Pass && !unsettled(r) {
		text += "; " + linesRan(e)
	}
	return defuse(oneLine(text, nameBytes))
}

// sign is a green tick only for a pass in which nothing needs a look.
func sign(r *results.Results, all []entry) string {
	switch {
	case unsettled(r):
		return icon("")
	case r.Verdict == results.Pass && needsLook(r, all):
		return icon("WARN")
	}
	return icon(string(r.Verdict))
}

func icon(word string) string {
	switch word {
	case "PASS":
		return "✅"
	case "FAIL":
		return "❌"
	case "UNVERIFIED":
		return "❓"
	case "ERROR":
		return "⛔"
	case "WARN":
		return "⚠️"
	}
	return "⚪"
}

// headline counts blocking findings and warnings as a report lists them: one for each cause.
func headline(r *results.Results, all []entry) string {
	word := string(r.Verdict)
	if unsettled(r) {
		word = "Shard " + r.Shard.String()
	}
	var parts []string
	switch {
	case r.Verdict == results.Error:
		return word + ": the run stopped before a verdict"
	case r.Verdict == results.Skipped && r.Execution.NothingRan():
		parts = append(parts, noneRan(r))
	case r.Verdict == results.Skipped:
		parts = append(parts, "nothing to verify")
	case r.Verdict == results.Unverified && !unsettled(r):
		parts = append(parts, "not enough evidence")
	}
	if c := r.Count(); c.Passed+c.Failed > 0 && r.Verdict != results.Skipped {
		parts = append(parts, tally(results.Counts{Passed: c.Passed, Failed: c.Failed}))
	}
	var blocking, warnings int
	for _, e := range all {
		if p := e[0]; p.effect == warns {
			warnings++
		} else if p.effect == blocks && (p.row == nil || !p.row.Blocks()) {
			blocking++
		}
	}
	if r.Verdict != results.Unverified {
		parts = appendCount(parts, blocking, "blocking finding")
	}
	parts = appendCount(parts, warnings, "warning")
	files, reviewers := whoAccepted(r)
	parts = appendCount(parts, files, "acceptance")
	if len(reviewers) > 0 {
		parts = append(parts, "findings accepted by "+someOf(reviewers, plainName))
	}
	if len(parts) == 0 {
		parts = append(parts, "no case ran")
	}
	return word + ": " + strings.Join(parts, ", ")
}

func appendCount(parts []string, n int, noun string) []string {
	if n == 0 {
		return parts
	}
	return append(parts, count(n, noun))
}

// unsettled reports whether only the merge of the shards can give the verdict.
func unsettled(r *results.Results) bool { return r.Shard != nil && r.ExitCode() == 0 }

const decidedOnMerge = "The verdict is decided on the merge of all shards."

// tally reads "2 passed, 1 failed", and goes on with any other status that occurs.
func tally(c results.Counts) string {
	parts := []string{fmt.Sprintf("%d passed, %d failed", c.Passed, c.Failed)}
	for _, other := range []struct {
		n    int
		word string
	}{{c.Waived, "waived"}, {c.Flaky, "flaky"}, {c.Vacuous, "vacuous"}, {c.Skipped, "skipped"}} {
		if other.n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", other.n, other.word))
		}
	}
	return strings.Join(parts, ", ")
}

// owner is the artifact or suite that a row belongs to.
type owner struct {
	name  string
	suite bool
}

func ownerOf(row *results.Row) owner {
	if row.Source == results.FromSuite {
		return owner{row.Suite, true}
	}
	return owner{row.Artifact, false}
}

// byOwner splits the rows.
func byOwner(r *results.Results) map[owner]*results.Results {
	parts := map[owner]*results.Results{}
	for from, to := 0, 0; from < len(r.Cases); from = to {
		o := ownerOf(&r.Cases[from])
		for to < len(r.Cases) && ownerOf(&r.Cases[to]) == o {
			to++
		}
		if parts[o] == nil { // an owner's rows are mostly adjacent, and then need no copy
			parts[o] = &results.Results{Cases: r.Cases[from:to:to]}
		} else {
			parts[o].Cases = append(parts[o].Cases, r.Cases[from:to]...)
		}
	}
	return parts
}

// shortener returns a function that drops the artifact from an id, where the rest names one case.
func shortener(ids []string) func(id, artifact string) string {
	named := map[string]int{}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		for more := true; more; _, id, more = strings.Cut(id, "/") {
			named[id]++
		}
	}
	return func(id, artifact string) string {
		if short := strings.TrimPrefix(id, artifact+"/"); short != "" && named[short] == 1 {
			return short
		}
		return id
	}
}

// namer returns a function that gives a row's name in a report.
func namer(r *results.Results) func(*results.Row) string {
	ids := make([]string, len(r.Cases))
	for i := range r.Cases {
		ids[i] = r.Cases[i].ID
	}
	short := shortener(ids)
	return func(row *results.Row) string {
		if row.Source == results.FromSuite {
			return row.ID
		}
		return short(row.ID, row.Artifact)
	}
}

// describeVerifier sums up one verifier's work. quote marks up a name.
func describeVerifier(v results.VerifierRun, quote func(string) string) string {
	var parts []string
	for _, name := range []string{v.Model, v.Command} {
		if name != "" {
			parts = append(parts, quote(name))
		}
	}
	if v.Reused {
		parts = append(parts, "an earlier run's cases replayed, no model called")
	} else {
		parts = appendCount(parts, v.Turns, "turn")
		if v.CostUSD > 0 {
			parts = append(parts, fmt.Sprintf("%.4f USD", v.CostUSD))
		}
		parts = appendCount(parts, v.Tokens, "token")
		if v.Ending != "" && v.Ending != "completed" {
			parts = append(parts, "ended by "+quote(v.Ending))
		}
	}
	text := "Verifier: " + strings.Join(parts, ", ")
	if v.Artifact != "" {
		text = "Verifier on " + quote(v.Artifact) + ": " + strings.Join(parts, ", ")
	}
	if len(v.Unreached) == 0 {
		return text
	}
	const mostNamed = 10
	var names []string
	for _, name := range v.Unreached[:min(len(v.Unreached), mostNamed)] {
		names = append(names, quote(name))
	}
	if more := len(v.Unreached) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return text + ". Its tests did not reach " + strings.Join(names, ", ")
}

// defectTally reads "5 planted defects: 4 caught, 1 survived".
func defectTally(defects []results.Defect, untried int) string {
	n := map[results.DefectStatus]int{}
	for _, d := range defects {
		n[d.Status]++
	}
	text := fmt.Sprintf("%s: %d caught, %d survived",
		count(len(defects), "planted defect"), n[results.Caught], n[results.Survived])
	if n[results.TimedOut] > 0 {
		text += fmt.Sprintf(", %d timed out", n[results.TimedOut])
	}
	if n[results.Invalid] > 0 {
		text += fmt.Sprintf(", %d invalid", n[results.Invalid])
	}
	if untried > 0 {
		text += fmt.Sprintf("; %d more not tried", untried)
	}
	return text
}
