package results

import "github.com/earnedpass/earnedpass/internal/rules"

// History is what the gate would have done to past commits.
type History struct {
	Version     int          `json:"version"`
	Commits     []PastCommit `json:"commits"` // newest first
	Interrupted bool         `json:"interrupted,omitempty"`
	Rules       []RuleTally  `json:"rules"`
	// Affordable are the rules that only warn today, and that these commits would have let block.
	Affordable []rules.Kind `json:"affordable"`
	// Settings are today's `rules:`.
	Settings rules.Set `json:"-"`
	// Planted is set where defects were planted, as the Action does.
	Planted bool `json:"planted"`
}

// PastCommit is the outcome of one commit, compared with its first parent.
type PastCommit struct {
	Commit   string       `json:"commit"`
	Subject  string       `json:"subject"`
	Verdict  Verdict      `json:"verdict"`
	Findings []rules.Kind `json:"findings"`
	Blocking []rules.Kind `json:"blocking,omitempty"` // those of Findings that block
	Accepted []rules.Kind `json:"accepted,omitempty"` // those of Findings that an acceptance lifts in full
	Failed   int          `json:"failed,omitempty"`   // its own tests and cases that fail
	Reason   string       `json:"reason,omitempty"`   // why it is red, or is not counted
	// NotCounted is set where the replay cannot tell what the gate would have said then.
	NotCounted Obstacle `json:"not_counted,omitempty"`
	// Ran is set where a test or a case was executed.
	Ran        bool    `json:"ran"`
	Seconds    float64 `json:"seconds"`
	CPUSeconds float64 `json:"cpu_seconds"`
}

// Obstacle is what kept a past commit from being judged.
type Obstacle string

// The obstacles.
const (
	NoParent          Obstacle = "no-parent"
	UnfitDependencies Obstacle = "dependencies"
	NotReplayable     Obstacle = "not-replayable"
)

// IsRed reports whether the gate would have stopped the commit.
func (c *PastCommit) IsRed() bool { return c.NotCounted == "" && c.Verdict.ExitCode() != 0 }

// RuleTally counts the commits in which a kind of finding blocked, or only warned.
type RuleTally struct {
	Kind    rules.Kind `json:"kind"`
	Blocked int        `json:"blocked"`
	Warned  int        `json:"warned"`
}

// Tested returns the commits that count, and in which a check ran.
func (h *History) Tested() []PastCommit {
	var tested []PastCommit
	for _, c := range h.Commits {
		if c.Ran && c.NotCounted == "" {
			tested = append(tested, c)
		}
	}
	return tested
}
