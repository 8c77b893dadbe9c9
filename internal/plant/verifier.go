package plant

import (
	"context"
	"slices"

	"github.com/earnedpass/earnedpass/internal/check"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/verifier"
	"github.com/earnedpass/earnedpass/internal/verifier/provider"
)

// verifierCheck names the verifier among the checks.
const verifierCheck = "verifier"

// testVerifier shows the verifier up to n defects, each as if it were the head.
func (w project) testVerifier(ctx context.Context, defects []*Defect, n int) (*results.Planting, error) {
	v := verifier.New(ctx, w.Workspace, verifier.Options{})
	if !v.Exists() {
		return nil, &Unproven{
			"there is no verifier", "set " + provider.AnthropicKey + ", or `verifier.command` in the config",
		}
	}
	defects = slices.DeleteFunc(defects, func(d *Defect) bool { return len(w.artifactsWith(d)) == 0 })
	chosen, invalid, err := w.findableDefects(ctx, defects, n)
	if err != nil {
		return nil, unlessGreen(err)
	}
	p := &results.Planting{Checks: []results.Check{{ID: verifierCheck}}}
	if len(chosen) == 0 {
		p.Defects = invalid
		if len(invalid) == 0 {
			return nil, &Unproven{
				"the defects are in no artifact", "the verifier checks only artifacts, so check their `paths`",
			}
		}
	}
	for _, d := range inOrder(chosen) {
		if err := w.showVerifier(ctx, v, d, p); err != nil {
			return nil, err
		}
	}
	p.Tally()
	return p, nil
}

func (w project) artifactsWith(d *Defect) []*plan.Artifact {
	return slices.DeleteFunc(slices.Clone(w.Plan.Artifacts), func(a *plan.Artifact) bool {
		return !slices.ContainsFunc(d.Paths(), func(name string) bool {
			return a.Paths.Match(name) || a.Watch.Match(name)
		})
	})
}

// findableDefects picks n defects. It prefers those that the project's own checks
// catch, because any other may change no behaviour, and then nothing could find it.
func (w project) findableDefects(
	ctx context.Context, defects []*Defect, n int,
) (chosen []*Defect, invalid []results.TestedDefect, err error) {
	const candidatesEach = 10
	defects = Sample(defects, candidatesEach*min(n, len(defects)))
	tester := w.newTester(defects)
	tester.FirstCatch = true
	if err := w.baseline(ctx, tester, tester.Checks); err != nil {
		return nil, nil, err
	}
	var unseen []*Defect
	for i := 0; i < len(defects) && len(chosen) < n; i++ {
		tested, err := w.tryAll(ctx, tester, defects[i:i+1])
		if err != nil {
			return nil, nil, err
		}
		switch t := tested[0]; t.Status {
		case results.Caught:
			chosen = append(chosen, defects[i])
		case results.Survived:
			unseen = append(unseen, defects[i])
		default:
			invalid = append(invalid, t)
		}
	}
	chosen = append(chosen, unseen...)
	return chosen[:min(n, len(chosen))], invalid, nil
}

func (w project) showVerifier(ctx context.Context, v *verifier.Verifier, d *Defect, p *results.Planting) error {
	files, err := d.Into(w.Change.HeadFiles)
	if err != nil {
		return err
	}
	planted := check.NewRevision(w.Sandbox, files)
	defer planted.Close()
	r, err := v.RunOn(ctx, planted, w.artifactsWith(d))
	if err != nil {
		return err
	}
	t := results.TestedDefect{Defect: d.Record()}
	t.Status, t.Note = results.Survived, "the verifier came back PASS"
	for i := range r.Cases {
		if err := w.creditVerifierRow(ctx, d, &r.Cases[i], &t); err != nil {
			return err
		}
	}
	if t.Status == results.Survived {
		isObstacle := func(f results.Finding) bool { return f.Blocks && f.Kind != rules.VerifierCaseFailed }
		if at := slices.IndexFunc(r.Findings, isObstacle); at >= 0 {
			t.Status, t.Note = results.Invalid, r.Findings[at].Message
		} else if len(r.Verifiers) == 0 {
			t.Status, t.Note = results.Invalid, "the verifier did not run, as the artifact has no spec"
		}
	}
	t.Outcomes = map[string]results.DefectStatus{verifierCheck: t.Status}
	p.Defects, p.Verifiers = append(p.Defects, t), append(p.Verifiers, r.Verifiers...)
	return nil
}

// creditVerifierRow counts a failure as a catch only if the defect caused it.
func (w project) creditVerifierRow(ctx context.Context, d *Defect, row *results.Row, t *results.TestedDefect) error {
	if !row.Blocks() {
		return nil
	}
	without, err := w.OnHead.Case(w.Plan.Artifact(row.Artifact).Build, row.Case).RunWithReruns(ctx)
	if failed := check.FailedBuild(ctx, err); failed != nil {
		return unlessGreen(&NotGreen{ID: row.Artifact, Message: failed.Error()})
	}
	complaint := d.compileError(row.Got.Stderr + "\n" + row.Got.Stdout)
	ranAway := row.Got.TimedOut || row.Got.Overflow
	switch {
	case err != nil:
		return err
	case without.Status == results.Passed && complaint == "" && !ranAway:
		t.Status, t.CaughtBy = results.Caught, append(t.CaughtBy, row.ID)
		t.Note = "the verifier came back FAIL: " + row.Case.Run + ": " + row.Message
	case t.Status == results.Caught:
	case without.Status != results.Passed:
		t.Note = "the verifier came back FAIL, but its case fails without the defect too: " + row.Case.Run + ": " +
			row.Message
	case complaint != "":
		t.Status, t.Note = results.Invalid, complaint
	default:
		t.Status, t.Note = results.TimedOut, row.Message
	}
	return nil
}
