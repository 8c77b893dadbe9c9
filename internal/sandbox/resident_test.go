package sandbox

import (
	"os"
	"runtime"
	"testing"
	"time"
)

const spin = "while :; do :; done"

func needLiveCPU(t *testing.T) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows the CPU time of a running command")
	}
}

func TestCPULimitCountsGrandchildren(t *testing.T) {
	needLiveCPU(t)
	const limit = 100 * time.Millisecond
	r := newRig(t, nil).start()
	out := r.run(Command{Script: "(" + spin + ") & wait", MemoryLimit: 1 << 30, CPULimit: limit, Timeout: time.Minute})
	if !out.TimedOut || out.CPU < limit || out.Duration >= time.Minute {
		t.Errorf("got %+v", out)
	}
}

func TestResident(t *testing.T) {
	needLiveCPU(t)
	const serve = `while sleep 0.02; do
  [[ -f ../scratch/inbox/work ]] || continue
  work=$(<../scratch/inbox/work)
  [[ $work && ! -f ../scratch/inbox/done ]] && eval "$work" && : >../scratch/inbox/done && echo
done`
	limits := Command{CPULimit: 500 * time.Millisecond, Timeout: time.Minute}
	newRig(t, map[string]string{"a": "old"}).start().with(func(tree *Tree) {
		resident, err := tree.Start(t.Context(), Command{Script: serve, MemoryLimit: 1 << 30})
		check(t, err)
		defer resident.Stop()
		do := func(files map[string]string, work string) Outcome {
			check(t, resident.Reset(files, map[string]string{"work": work}))
			out, err := resident.Await(limits, func() bool {
				_, err := os.Stat(resident.Inbox() + "/done")
				return err == nil
			})
			check(t, err)
			return out
		}
		if do(map[string]string{"a": "new"}, `[[ $(<a) == new ]] && : >litter`).TimedOut ||
			do(nil, `[[ $(<a) == old && ! -e litter ]]`).TimedOut {
			t.Fatal("a piece of work did not get its own tree")
		}
		if do(nil, "(sleep 600 &); sleep 0.2"); !resident.LeftBehind() {
			t.Error("a stray process was not seen")
		}
		if !do(nil, spin).TimedOut || !resident.HasEnded() {
			t.Error("work with no end was not stopped")
		}
	})
}
