package native

import (
	"context"
	"slices"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

// trial works out the result of one test function.
type trial struct {
	*fileRun
	*Result
	function *lang.TestFunction
	onHead   ending
}

const runsNoChange = "it executes no changed line; call the changed code itself, and check what it gives"

// decide sets the result. onHead is a run of this test, which isShared with the file's other tests.
func (t *trial) decide(ctx context.Context, isShared bool) (err error) {
	if name := t.code.mocked(t.file.Alone(t.function)); name != "" {
		t.Status, t.Message = results.Vacuous, "it replaces "+name+", which is the code under test"
		return nil
	}
	if isShared {
		if t.passesWithOthers() {
			return nil
		}
		t.onHead, err = t.run(ctx, t.measured(t.function))
		if err != nil {
			return err
		}
	}
	if t.onHead.how != passed && !t.onHead.fails() {
		t.Message, t.Detail = t.onHead.message, t.onHead.detail
		return nil
	}
	if overwrites, err := t.overwritesCode(ctx); overwrites || err != nil {
		t.Status, t.Message = results.Vacuous, "it overwrites "+t.onHead.run.Rewritten+", which is the code under test"
		return err
	}
	if t.onHead.how == passed {
		return t.decidePass(ctx)
	}
	return t.decideFailure(ctx)
}

// passesWithOthers sets the result if the shared run settles it.
func (t *trial) passesWithOthers() bool {
	own, ok := t.within(t.onHead, t.function)
	if !ok || own.how != passed || own.run.Rewritten != "" {
		return false
	}
	code, record := t.code, own.run.Coverage
	if at, ok := code.surelyRun(record, t.loaded.Coverage, t.function.Title); ok {
		t.count(results.Passed, at)
		return true
	}
	if code.mayDependOn(record) {
		return false
	}
	t.Status, t.Message = results.Vacuous, runsNoChange
	return true
}

func (t *trial) count(status results.Status, at place) {
	t.Status, t.Path, t.Line, t.coverage = status, at.path, at.line, t.onHead.run.Coverage
}

// overwritesCode reports whether the test wrote a changed file. A formatter in the command may do so too.
func (t *trial) overwritesCode(ctx context.Context) (bool, error) {
	if t.onHead.run.Rewritten == "" || t.loaded.Rewritten == "" {
		return t.onHead.run.Rewritten != "", nil
	}
	request := t.measured()
	request.File, request.Measure = &lang.TestFile{Path: t.file.Path}, nil
	without, err := t.apart.Run(ctx, request)
	return err == nil && without.Rewritten == "", err
}

func (t *trial) decidePass(ctx context.Context) error {
	at, reached, err := t.reach(ctx)
	if err == nil && !reached && t.base != nil && t.code.leavesOpen(t.onHead.run.Coverage, lang.Of(t.file.Path)) {
		var base ending
		base, err = t.onBase(ctx, t.function)
		// That a name or a file is new shows nothing of what the code does.
		reached = base.how == failed && !base.brokeItself() && !base.raised.MissingAPI
	}
	if reached {
		t.count(results.Passed, at)
	} else {
		t.Status, t.Message = results.Vacuous, runsNoChange
	}
	return err
}

func (t *trial) decideFailure(ctx context.Context) error {
	if t.base != nil {
		base, err := t.onBase(ctx, t.function)
		if err != nil {
			return err
		}
		t.onHead, t.failure.OnBase, t.Test.Before = t.onHead.against(base)
	}
	t.Message, t.Detail = t.onHead.message+t.onHead.subtest(), t.onHead.detail
	passedBefore := t.failure.OnBase == verdict.BasePasses
	if t.onHead.brokeItself() && !passedBefore {
		t.Message = "it breaks in its own code: " + t.Message
		return nil
	}
	at, reached, err := t.reach(ctx)
	differs := passedBefore && t.code.mayDependOn(t.onHead.run.Coverage) && !t.onHead.raised.MissingAPI
	switch {
	case err != nil:
		return err
	case reached || differs:
		t.count(results.Failed, at)
	case t.required:
		t.count(results.Failed, at)
		t.missesChange = true
	case t.onHead.brokeItself():
		t.Message = "it calls what the change removed, or in a way that no longer fits: " + t.Message
		return nil
	default:
		t.Status, t.Message = results.Vacuous, "it fails ("+t.Message+"), but "+runsNoChange
		return nil
	}
	t.failure.Crashed = t.onHead.crashed()
	t.failure.Deliberate = t.failure.Crashed && t.isDeliberate()
	if t.failure.Crashed && passedBefore && !t.failure.Deliberate && !t.required {
		return t.confirmBase(ctx)
	}
	return nil
}

func (t *trial) isDeliberate() bool {
	if t.code.callsUnfit(t.file.Alone(t.function)) {
		return true
	}
	frames := []place{{t.onHead.raised.File, t.onHead.raised.Line}}
	if t.onHead.shown != nil { // a throw may have its error made by a function
		for file, line := range t.onHead.run.Source.Frames(t.onHead.shown) {
			frames = append(frames, place{file, line})
		}
	}
	return slices.ContainsFunc(frames, func(at place) bool {
		return slices.Contains(t.code.files, at.path) && t.code.wroteRaise(at)
	})
}

// confirmBase makes sure that a crash, which blocks, is not one that the base has only some of the time.
func (t *trial) confirmBase(ctx context.Context) error {
	again, err := t.onBase(ctx, t.function)
	if err != nil {
		return err
	}
	if _, onBase, _ := t.onHead.against(again); onBase != verdict.BasePasses {
		t.Status, t.Message = results.Flaky, "it both passed and failed on the base: "+again.message
	}
	// A test that was slow before has not begun to hang. This run of the base had little left to build.
	if t.onHead.how == hung && again.run.Duration > t.limit/2+2*t.startUp {
		t.failure.Crashed = false
	}
	return nil
}

// reach returns the changed line on which the test crashes, or else the first that it executes.
// Where coverage cannot tell, traps do.
func (t *trial) reach(ctx context.Context) (at place, reached bool, err error) {
	code, language := t.code, lang.Of(t.file.Path)
	if crash := (place{t.onHead.raised.File, t.onHead.raised.Line}); t.onHead.crashed() && code.isChanged(crash) {
		return crash, true, nil
	}
	if at, ok := code.firstRun(t.onHead.run.Coverage, t.loaded.Coverage); ok {
		return at, true, nil
	}
	if at, ok := code.firstCalled(t.onHead.run.Coverage, t.file.Body(t.function)); ok {
		return at, true, nil
	}
	functions := code.unmeasured(t.onHead.run.Coverage, language)
	trapped := withTraps(t.head, functions)
	if trapped == nil {
		return code.first(language), false, nil
	}
	request := t.request(trapped, t.function)
	request.Timeout += loadTimeout / 5 // the traps must be built
	e, err := t.run(ctx, request)
	for id, f := range functions {
		if err != nil || !e.prints(lang.TrapMark(id)) {
			continue
		}
		if _, known := t.calledOnLoad[f]; !known {
			request.Running = nil
			loading, err := t.run(ctx, request)
			if err != nil {
				return place{}, false, err
			}
			for id, other := range functions {
				t.calledOnLoad[other] = loading.prints(lang.TrapMark(id))
			}
		}
		return place{f.code.Path, f.shown}, !t.calledOnLoad[f], nil
	}
	return code.first(language), false, err
}

// withTraps returns a revision in which each function fails at once, or nil if none can be made to.
func withTraps(files *snapshot.Snapshot, functions []*changedFunction) *snapshot.Snapshot {
	traps := map[*lang.Code][]lang.Edit{}
	for id, f := range functions {
		if trap, ok := f.code.Trap(f.shown, id); ok {
			traps[f.code] = append(traps[f.code], trap)
		}
	}
	if len(traps) == 0 {
		return nil
	}
	edits := map[string]*snapshot.Content{}
	for code, list := range traps {
		mode, _ := files.Mode(code.Path) // it has just been read
		edits[code.Path] = snapshot.Bytes(mode, []byte(code.Apply(list...)))
	}
	return files.With(edits)
}
