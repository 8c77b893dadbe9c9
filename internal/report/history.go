package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
)

const notCounted = "NOT COUNTED"

// PastCommit writes a replayed commit's line, and below it what there is to say.
func PastCommit(w io.Writer, c *results.PastCommit, options TextOptions) error {
	const subjectBytes, indent = 100, "         "
	t := &terminal{color: options.Color}
	status := string(c.Verdict)
	if c.NotCounted != "" {
		status = notCounted
	}
	t.line(fmt.Sprintf("%.7s  %s%s  %s",
		c.Commit, t.status(status), pad(status, len(notCounted)), oneLine(c.Subject, subjectBytes)))
	if c.Reason != "" {
		t.line(indent + oneLine(c.Reason, lineBytes))
	}
	var kinds []string
	for _, kind := range c.Findings {
		switch {
		case slices.Contains(c.Blocking, kind):
			kinds = slices.Insert(kinds, 0, t.paint(red, string(kind))+" (blocks)")
		case slices.Contains(c.Accepted, kind):
			kinds = append(kinds, string(kind)+" (accepted)")
		default:
			kinds = append(kinds, t.paint(yellow, string(kind)))
		}
	}
	if len(kinds) > 0 && c.NotCounted == "" {
		t.line(indent + strings.Join(kinds, ", "))
	}
	return t.flush(w)
}

// History writes what follows the commits' lines: the counts, the cost, and the rules that could block.
func History(w io.Writer, h *results.History, options TextOptions) error {
	t := &terminal{color: options.Color}
	if len(h.Commits) == 0 {
		t.line("No commit was replayed.")
		return t.flush(w)
	}
	t.line("")
	t.historyCounts(h)
	t.ruleTable(h.Rules)
	if tested := h.Tested(); len(tested) > 0 {
		t.historyCost(tested, h.Planted)
		t.stricterRules(h, len(tested))
	}
	return t.flush(w)
}

func (t *terminal) historyCounts(h *results.History) {
	var red, byRule, passed, skipped int
	left := map[results.Obstacle]int{}
	for _, c := range h.Commits {
		switch {
		case c.NotCounted != "":
			left[c.NotCounted]++
		case c.IsRed() && slices.ContainsFunc(c.Blocking, rules.Kind.IsAdjustable):
			red, byRule = red+1, byRule+1
		case c.IsRed():
			red++
		case c.Verdict == results.Pass:
			passed++
		default:
			skipped++
		}
	}
	headline := fmt.Sprintf("The gate would have stopped %d of %s.", red, count(red+passed+skipped, "commit"))
	if red+passed+skipped == 0 {
		headline = "No commit could be judged."
	}
	t.line(t.paint(bold, headline))
	for _, part := range []struct {
		n    int
		what string
	}{
		{passed, "passed"},
		{skipped, "skipped: no check ran the change"},
		{byRule, "stopped by a rule, which an acceptance can lift"},
		{red - byRule, "stopped because the project's own checks failed or gave no evidence"},
		{left[results.UnfitDependencies], "not counted: the dependencies no longer fit"},
		{left[results.NoParent], "not counted: no parent to compare with"},
		{left[results.NotReplayable], "not counted: could not be replayed"},
	} {
		if part.n > 0 {
			t.line(fmt.Sprintf("%5d %s", part.n, part.what))
		}
	}
	if left[results.UnfitDependencies] > 0 && len(h.Tested()) == 0 {
		t.line("No commit's tests could run. Install the project's dependencies, so that its own tests pass.")
	}
}

func (t *terminal) ruleTable(tallies []results.RuleTally) {
	t.gap()
	if len(tallies) == 0 {
		t.line("No rule blocked or warned.")
		return
	}
	const row = "%-24s %8v %7v  %s"
	t.line(t.paint(faint, fmt.Sprintf(row, "Commits, by rule", "blocked", "warned", "what it means")))
	for _, tally := range tallies {
		t.line(fmt.Sprintf(row, tally.Kind, tally.Blocked, tally.Warned, meaning(tally.Kind)))
	}
	t.line("--results DIR keeps the findings, and `earnedpass report DIR/COMMIT.json` shows them.")
}

func (t *terminal) historyCost(tested []results.PastCommit, planted bool) {
	var times []float64
	var total, cpu float64
	for _, c := range tested {
		times, total, cpu = append(times, c.Seconds), total+c.Seconds, cpu+c.CPUSeconds
	}
	slices.Sort(times)
	t.gap()
	const cost = "Cost: %s for the median commit, %s for the slowest, and %s (%s of CPU) for the %d that ran checks."
	t.line(fmt.Sprintf(cost,
		duration(times[len(times)/2]), duration(times[len(times)-1]), duration(total), duration(cpu), len(tested)))
	if !planted {
		t.line("The Action also plants defects, which takes longer and can warn more. --plant replays that too.")
	}
}

func duration(seconds float64) time.Duration {
	d := time.Duration(seconds * float64(time.Second))
	if d < 10*time.Second {
		return d.Round(100 * time.Millisecond)
	}
	return d.Round(time.Second)
}

// stricterRules prints a whole `rules:` block, so that it can replace the one in the config.
func (t *terminal) stricterRules(h *results.History, tested int) {
	const fewCommits = 20
	t.gap()
	if len(h.Affordable) == 0 {
		t.line("This history gives no ground for making another rule block.")
		return
	}
	t.line("This history could afford these rules, in .earnedpass/config.yml:")
	t.gap()
	t.line("rules:")
	for _, kind := range h.Affordable {
		t.line(fmt.Sprintf("  %-32s# %s", fmt.Sprintf("%s: %s", kind, rules.Block), meaning(kind)))
	}
	for _, kind := range slices.Sorted(maps.Keys(h.Settings)) {
		if !slices.Contains(h.Affordable, kind) {
			t.line(fmt.Sprintf("  %-32s# as it is now", fmt.Sprintf("%s: %s", kind, h.Settings[kind])))
		}
	}
	if tested < fewCommits {
		t.gap()
		t.line("That rests on only " + count(tested, "commit") + ". Replay more with -n before you rely on it.")
	}
}
