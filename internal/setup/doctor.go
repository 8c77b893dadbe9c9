package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/workspace"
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

// DoctorOptions says what Doctor audits.
type DoctorOptions struct {
	Root     string
	Environ  []string
	NoRun    bool               // run none of the project's code
	Progress workspace.Progress // may be nil
}

// Doctor audits a project's gates, whoever wrote them. It reads their scripts, and runs none but our own.
// It does run the detected suites, in private trees.
func Doctor(ctx context.Context, opts DoctorOptions) (*Diagnosis, error) {
	p, err := openProject(ctx, opts.Root, opts.Environ)
	if err != nil {
		return nil, err
	}
	d := &doctor{project: p}
	hasHooks := d.checkClaude(ctx)
	gates, allRead := d.checkWorkflows()
	files, planned, planErr := d.plan(ctx)
	if len(gates) > 0 || d.exists(config.Dir) {
		if planErr != nil {
			d.unreadable(config.Dir, planErr)
		} else {
			d.checkPlan(planned)
			d.checkImage(gates, toolchainsOf(files.HeadFiles, planned))
		}
		d.checkOwners(gates)
	}
	if planErr == nil && !opts.NoRun {
		if err := d.checkSuites(ctx, planned, opts.Progress); err != nil {
			d.warn("suite-not-run", place{".", 1}, "The suites could not be run: "+err.Error()+".",
				"Remove that cause, or pass --no-run.")
		}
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

// checkPlan finds a config that gives nothing to run.
func (d *doctor) checkPlan(planned *plan.Plan) {
	if len(planned.Artifacts)+len(planned.Suites) == 0 {
		d.warn("nothing-to-verify", place{config.Dir + "/config.yml", 1},
			"There is no artifact and no suite, so every change to code is UNVERIFIED.",
			"Add a SPEC.md with a `console` example, or list artifacts or suites in the config.")
		return
	}
	d.checked("the checks: %s and %s", count(len(planned.Artifacts), "artifact"), count(len(planned.Suites), "suite"))
}

// checkImage only warns, because a copy of the action may have an image of its own.
func (d *doctor) checkImage(gates []*gate, tools *toolchains) {
	for _, g := range gates {
		if problem := tools.imageProblem(g); problem != "" {
			d.warn("image-lacks-tool", place{g.file, lineOf(g.step, "uses")}, problem, useHostAction)
		}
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
