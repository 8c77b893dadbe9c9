package suite

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

// notTheProjectsFault returns a finding where a run failed only because of its tree or its machine.
// Such a run says nothing about the change, so it is neither rerun nor compared.
func (e *executor) notTheProjectsFault(r *run) []results.Finding {
	var f results.Finding
	if name := strings.TrimSuffix(r.IgnoredCause(e.tree.Ignored), "/"); name != "" {
		f = e.aboutSuite(rules.SuiteUnverified, "needs %s, which git ignores, so the private tree does not hold it.",
			name)
		f.Fix = "If a build makes it, have the test command run that build first. " +
			"Otherwise add it to `share` in .earnedpass/config.yml."
	} else if what := r.Missing(); what != "" && r.AskedVariable(e.tree.Cleared()) == "" {
		f = e.aboutSuite(rules.ToolMissing, "needs something that is not installed: %s", testreport.FirstLine(what))
		f.Fix = "Install the runner and the project's dependencies before this step. " +
			"In a workflow, action/host runs with the job's own toolchains."
	} else if complaint := r.RefusedAccess(); complaint != "" {
		f = e.aboutSuite(rules.SuiteUnverified, "was refused a file outside its private tree: %s", complaint)
		f.Fix = "Have the tests write only in the project, in $HOME or in $TMPDIR."
	} else {
		return nil
	}
	f.Detail = r.Output
	if failed := r.failed(); len(failed) > 0 {
		f.Detail = failed[0].Detail
	}
	return []results.Finding{f}
}

// lacksVariable returns a finding where a run may have failed only because we cleared one of the job's variables.
// Where no failure says so, the base decides: if it passes without the variable, the change is at fault.
func (e *executor) lacksVariable(ctx context.Context, r *run, base *snapshot.Snapshot) ([]results.Finding, error) {
	if r.Exit == 0 && len(r.failed()) == 0 || r.outcome.TimedOut {
		return nil, nil
	}
	cleared := e.tree.Cleared()
	name := r.AskedVariable(cleared)
	isCertain := name != ""
	name = cmp.Or(name, r.ReadVariable(cleared))
	if name == "" {
		return nil, nil
	}
	if !isCertain && base != nil {
		before, err := e.run(ctx, base, selection{})
		if err != nil || before.Exit == 0 || r.failsWhatPassed(before) {
			return nil, err
		}
	}
	f := e.aboutSuite(rules.SuiteUnverified, "failed without %s, which it reads and which commands are not given.",
		name)
	f.Detail, f.Fix = r.Output, "Add it to `pass_env` in .earnedpass/config.yml."
	if !cleared[name] {
		f.Fix = "`pass_env` never hands on a key or a token. Have the suite skip what needs it."
	}
	if failed := r.failed(); len(failed) > 0 {
		f.Detail = failed[0].Detail
	}
	return []results.Finding{f}, nil
}

// lacksFileModes returns a finding where tests that expect "permission denied" fail because we override file modes.
// Such tests often skip themselves as root. That does not work here, since commands run as another user.
func (e *executor) lacksFileModes(ctx context.Context, r *run, base *snapshot.Snapshot) ([]results.Finding, error) {
	if !e.tree.OverridesModes() || len(r.failed()) == 0 || !r.IsAboutFileModes() {
		return nil, nil
	}
	if base != nil {
		before, err := e.run(ctx, base, selection{})
		if err != nil || r.failsWhatPassed(before) {
			return nil, err
		}
	}
	first := r.failed()[0]
	f := e.aboutSuite(rules.SuiteUnverified,
		"cannot test file permissions here: under root, commands were allowed to ignore file modes. %s failed.",
		first.ID)
	f.Detail = first.Detail
	f.Fix = "Run earnedpass as an ordinary user. Under root, modes are ignored if no other user can use " +
		"the checkout, a toolchain or a cache, as in /root."
	return []results.Finding{f}, nil
}

// failsWhatPassed reports whether a test that fails here passed on the base. The machine is then not the cause.
func (r *run) failsWhatPassed(before *run) bool {
	return slices.ContainsFunc(r.failed(), func(t *test) bool { return before.ByID[t.ID].Passed() })
}

// wrongTree reports the ways by which a run reached code other than its tree's.
func (e *executor) wrongTree(r *run) []results.Finding {
	if e.suite.Traits.StaysInTree {
		return nil
	}
	ways, covers := slices.Clone(r.Strays), e.suite.Paths.Match
	for _, escape := range e.tree.Escapes() {
		if covers(escape.Target) || slices.ContainsFunc(r.Below(escape.Target), covers) {
			ways = append(ways, fmt.Sprintf("%s leads to the checkout's %s", escape.Via, escape.Target))
		}
	}
	if len(ways) == 0 {
		return nil
	}
	f := e.aboutSuite(rules.WrongTree, "did not test the code of its own tree: %s.", ways[0])
	f.Detail = testreport.Excerpt(strings.Join(ways[1:], "\n"))
	f.Fix = "Install the project as editable (pip install -e .) or not at all, and keep links to its code relative. " +
		"To go on regardless: " + acceptCommand(f)
	return []results.Finding{f}
}
