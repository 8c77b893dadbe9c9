package report

import (
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

// acceptLine splits a finding's fix into its advice, and the start, the ids and the end of the line that accepts it.
var acceptLine = regexp.MustCompile(`(?s)^(.*?)(/?earnedpass accept )(.+?)( --why "REASON"| REASON)$`)

// whoAccepted counts the change's own acceptances, and names the reviewers whose lines lift something.
func whoAccepted(r *results.Results) (files int, reviewers []string) {
	for _, a := range r.Accepted {
		if a.By == "" {
			files++
		} else if lifting, _ := lifts(r, a); len(lifting) > 0 && !slices.Contains(reviewers, a.By) {
			reviewers = append(reviewers, a.By)
		}
	}
	return files, reviewers
}

// lifts splits a review's ids into those that lift a finding and those that do not.
// A shard sees too few findings to tell, and a file's ids are shown as it gives them.
func lifts(r *results.Results, a results.Acceptance) (lifting, idle []string) {
	if a.By == "" || r.Shard != nil {
		return a.IDs, nil
	}
	return verdict.Lifts(r, a)
}

const noSuchFinding = "This run has no such finding to lift:"

// fix returns what to do about an entry, and the one line that accepts all of it. Either may be "".
func (e entry) fix() (advice, line string) {
	if e[0].finding == nil || e[0].effect == accepted {
		return "", ""
	}
	lead := acceptLine.FindStringSubmatch(e[0].finding.Fix)
	if lead == nil {
		return oneLine(e[0].finding.Fix, sentenceBytes), ""
	}
	var ids []string
	for _, p := range e {
		for _, f := range []*results.Finding{p.finding, p.twin} {
			if f == nil {
				continue
			}
			if own := acceptLine.FindStringSubmatch(f.Fix); own != nil {
				ids = append(ids, keepEnd(own[3]))
			}
		}
	}
	line = lead[2] + strings.Join(slices.Compact(ids), " ") + lead[4]
	return oneLine(strings.TrimSpace(lead[1]), sentenceBytes), strings.ReplaceAll(visible(line), "\n", " ")
}

// keepEnd quotes an id that ends in punctuation, which a review's line would drop.
// Such an id needs no escaping, or it would end in a quote already.
func keepEnd(id string) string {
	if strings.TrimRight(id, ",:.") != id {
		return "'" + id + "'"
	}
	return id
}

// fixFact is fix as one fact of plain text, or none.
func (e entry) fixFact() []fact {
	advice, line := e.fix()
	if text := strings.TrimSpace(advice + " " + line); text != "" {
		return []fact{{"fix", text, sentence}}
	}
	return nil
}
