package results

// Planting is what the plant command found: each defect against each check.
type Planting struct {
	Checks  []Check        `json:"checks"`
	Defects []TestedDefect `json:"defects"`
	// Notes say where nothing was planted, and why. NotRun counts the changed lines that no check runs.
	Notes  []string `json:"notes,omitempty"`
	NotRun int      `json:"lines_not_run,omitempty"`
	// Verifiers is set where the verifier was the check.
	Verifiers []VerifierRun `json:"verifiers,omitempty"`
}

// Check is a case or a whole suite that defects were tried against.
type Check struct {
	ID       string `json:"id"`
	Artifact string `json:"artifact,omitempty"`
	Tried    int    `json:"tried"` // defects that it ran against
	Caught   int    `json:"caught"`
	Alone    int    `json:"caught_alone"`
}

// TestedDefect is a defect with what each check made of it.
type TestedDefect struct {
	Defect
	Note string `json:"note,omitempty"` // why it is TIMEOUT or INVALID
	// Outcomes has no entry for a check that did not run.
	Outcomes map[string]DefectStatus `json:"-"`
	// CutShort is set where checks that cover the defect were not run.
	CutShort bool `json:"-"`
}

// Tally fills in each check's counts from the defects.
func (p *Planting) Tally() {
	for i := range p.Checks {
		c := &p.Checks[i]
		for _, t := range p.Defects {
			outcome, tried := t.Outcomes[c.ID]
			if tried {
				c.Tried++
			}
			if outcome == Caught {
				c.Caught++
			}
			if t.SoleCatcher() == c.ID {
				c.Alone++
			}
		}
	}
}

// SoleCatcher returns the check without which the defect would not have been caught, or "".
func (t *TestedDefect) SoleCatcher() string {
	sole := ""
	for id, outcome := range t.Outcomes {
		if outcome != Caught {
			continue
		}
		if sole != "" || t.CutShort {
			return ""
		}
		sole = id
	}
	return sole
}
