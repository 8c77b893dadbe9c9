package report

import (
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/results"
)

// acceptLine splits a finding's fix into its advice, and the start, the ids and the end of the line that accepts it.
var acceptLine = regexp.MustCompile(`(?s)^(.*?)(/?earnedpass accept )(.+?)( --why "REASON"| REASON)$`)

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
				ids = append(ids, own[3])
			}
		}
	}
	line = lead[2] + strings.Join(slices.Compact(ids), " ") + lead[4]
	return oneLine(strings.TrimSpace(lead[1]), sentenceBytes), strings.ReplaceAll(visible(line), "\n", " ")
}

// fixFact is fix as one fact of plain text, or none.
func (e entry) fixFact() []fact {
	advice, line := e.fix()
	if text := strings.TrimSpace(advice + " " + line); text != "" {
		return []fact{{"fix", text, sentence}}
	}
	return nil
}
