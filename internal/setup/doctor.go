package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
)

// Finding is something wrong with a set-up.
type Finding struct {
	Fault   bool // it lets unverified work through, or blocks honest work for good; otherwise a warning
	Kind    string
	File    string
	Line    int
	Problem string
	Fix     string
}

// Diagnosis is what Doctor looked at, and what it found.
type Diagnosis struct {
	Checked  []string
	Findings []Finding
}

// Faults counts the findings that are more than warnings.
func (d *Diagnosis) Faults() (n int) {
	for _, f := range d.Findings {
		if f.Fault {
			n++
		}
	}
	return n
}

// place is where a finding is.
type place struct {
	file string
	line int
}

type doctor struct {
	*project
	Diagnosis
}

// Doctor audits a project's gates, whoever wrote them. It reads their scripts,
// and runs none but our own.
func Doctor(ctx context.Context, root string, environ []string) (*Diagnosis, error) {
	p, err := openProject(ctx, root, environ)
	if err != nil {
		return nil, err
	}
	d := &doctor{project: p}
	hasHooks := d.checkClaude(ctx)
	gates, allRead := d.checkWorkflows()
	if len(gates) > 0 || d.exists(config.Dir) {
		d.checkPlan(ctx)
		d.checkOwners(gates)
	}
	if len(gates) == 0 && allRead {
		// A hook guards only those who run it, which may be all that its author wants.
		d.add(!hasHooks, "no-gate", place{d.workflows(), 1},
			"No workflow runs earnedpass, so nothing verifies a pull request.", "Run earnedpass init.")
	}
	slices.SortStableFunc(d.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return &d.Diagnosis, ctx.Err()
}

// checkPlan finds a config that cannot be read, or that gives nothing to run.
func (d *doctor) checkPlan(ctx context.Context) {
	switch _, planned, err := d.plan(ctx); {
	case err != nil:
		d.unreadable(config.Dir, err)
	case len(planned.Artifacts)+len(planned.Suites) == 0:
		d.warn("nothing-to-verify", place{config.Dir + "/config.yml", 1},
			"There is no artifact and no suite, so every change to code is UNVERIFIED.",
			"Add a SPEC.md with a `console` example, or list artifacts or suites in the config.")
	default:
		d.checked("the checks: %s and %s",
			count(len(planned.Artifacts), "artifact"), count(len(planned.Suites), "suite"))
	}
}

func (d *doctor) checked(format string, args ...any) {
	d.Checked = append(d.Checked, fmt.Sprintf(format, args...))
}

func (d *doctor) add(fault bool, kind string, where place, problem, fix string) {
	f := Finding{Fault: fault, Kind: kind, File: where.file, Line: max(where.line, 1), Problem: problem, Fix: fix}
	if !slices.Contains(d.Findings, f) {
		d.Findings = append(d.Findings, f)
	}
}

func (d *doctor) fault(kind string, where place, problem, fix string) {
	d.add(true, kind, where, problem, fix)
}

func (d *doctor) warn(kind string, where place, problem, fix string) {
	d.add(false, kind, where, problem, fix)
}

func (d *doctor) unreadable(name string, err error) {
	fault, ok := errors.AsType[*input.Error](err)
	if !ok {
		fault = &input.Error{Problem: err.Error()}
	}
	d.fault("unreadable", place{cmp.Or(fault.File, name), fault.Line}, "Nothing in it applies: "+fault.Problem+".",
		"Fix it: "+cmp.Or(fault.Fix, "see above")+".")
}
