package plant

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

func TestTheAllowanceFollowsTheSuitesCost(t *testing.T) {
	tester, _ := scriptedTester(t, nil)
	for name, c := range map[string]struct {
		cost, want time.Duration
		plan       plan.Plan
	}{
		"a short suite":   {cost: time.Second, want: 20 * time.Second},
		"a long suite":    {cost: 30 * time.Second, want: time.Minute},
		"a budget":        {cost: time.Second, plan: plan.Plan{Plant: config.Plant{BudgetIsSet: true}}},
		"a blocking rule": {cost: time.Second, plan: plan.Plan{Rules: rules.Set{rules.DefectSurvived: rules.Block}}},
	} {
		ran := &Ran{
			project: project{&workspace.Workspace{Sandbox: tester.Sandbox, Plan: &c.plan}},
			passing: map[string]*Check{"unit": {cpu: c.cost}},
		}
		if got := ran.newAllowance(); (got == nil) != (c.want == 0) || got != nil && got.end != c.want {
			t.Errorf("%s: got %+v, want %v", name, got, c.want)
		}
	}
}

func TestTheAllowanceEndsARunThatIsUnderWay(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows the CPU time of a running command")
	}
	tester, _ := scriptedTester(t, nil)
	limit := &allowance{box: tester.Sandbox, end: time.Minute}
	ctx, stop := limit.until(t.Context(), func() time.Duration { return time.Minute - 200*time.Millisecond })
	defer stop()
	spin := sandbox.Command{Script: "while :; do :; done", MemoryLimit: caseMemory, Timeout: time.Minute}
	if out, err := tester.Head.Unbuilt().Run(ctx, spin); !errors.Is(err, context.Canceled) {
		t.Errorf("got %+v and %v", out, err)
	}
}

func TestNoRunStartsThatTheAllowanceWouldCutShort(t *testing.T) {
	tester, defects := scriptedTester(t, nil)
	suite, runs := tester.Checks[0], 0
	suite.cpu = 10 * time.Second
	suite.run = func(context.Context, setting) (result, error) {
		runs++
		return result{}, nil
	}
	a := tester.attemptOn(defects[0])
	a.record(suite, result{InDoubt: true})

	tester.allowance = &allowance{box: tester.Sandbox, end: 9 * time.Second}
	if err := tester.settle(t.Context(), []*attempt{a}); !errors.Is(err, errAllowance) || runs != 0 {
		t.Errorf("with 9 s left: %d runs, and %v", runs, err)
	}
	tester.allowance.end = 11 * time.Second
	if err := tester.settle(t.Context(), []*attempt{a}); err != nil || runs != 1 {
		t.Errorf("with 11 s left: %d runs, and %v", runs, err)
	}
}
