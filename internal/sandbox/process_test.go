package sandbox

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/earnedpass/earnedpass/internal/sandbox/supervisor"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

// stragglers prints, on one line, the ids of processes that try to stay behind.
func stragglers() string {
	script := `sleep 600 & ids=$!
ids="$ids $( (set -m; env -i sleep 600 >/dev/null 2>&1 & echo $!) )"
`
	if runtime.GOOS == "linux" {
		script += `ids="$ids $(setsid -f bash -c 'trap "" TERM HUP; echo $$; exec sleep 600 >&- 2>&-')"` + "\n"
	}
	return script + "echo $ids\n"
}

// living returns those of the listed processes that still exist.
func living(t *testing.T, ids string) (alive []int) {
	t.Helper()
	if len(strings.Fields(ids)) < 2 {
		t.Fatalf("want process ids, got %q", ids)
	}
	for field := range strings.FieldsSeq(ids) {
		pid, err := strconv.Atoi(field)
		check(t, err)
		if !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			alive = append(alive, pid)
		}
	}
	return alive
}

func wantGone(t *testing.T, ids string) {
	t.Helper()
	if alive := living(t, ids); len(alive) > 0 {
		t.Errorf("processes %v outlived their command", alive)
	}
}

// background starts a script that goes on until it is stopped, and returns its first line.
func (r *rig) background(ctx context.Context, script string) (line string, ended <-chan error) {
	reader, writer := io.Pipe()
	result := make(chan error, 1)
	go func() {
		_, err := r.pool.Run(ctx, Command{Script: script + "\nexec sleep 600", Stdout: writer})
		result <- errors.Join(err, writer.Close())
	}()
	line, err := bufio.NewReader(reader).ReadString('\n')
	check(r.t, err)
	return strings.TrimSpace(line), result
}

func TestNothingOutlivesItsCommand(t *testing.T) {
	r := newRig(t, nil).start()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	neighbours, cancelled := r.background(ctx, stragglers())

	out := r.run(Command{Script: stragglers()})
	wantGone(t, out.Stdout)
	if !out.succeeded() {
		t.Errorf("got %+v", out)
	}
	out = r.run(Command{Script: stragglers() + "wait", Timeout: 2 * time.Second})
	wantGone(t, out.Stdout)
	if !out.TimedOut || out.Exit == 0 {
		t.Errorf("got %+v", out)
	}
	if alive := living(t, neighbours); len(alive) != len(strings.Fields(neighbours)) {
		t.Errorf("of another command's processes %s, only %v are left", neighbours, alive)
	}

	cancel()
	if err := <-cancelled; !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled command gave %v", err)
	}
	wantGone(t, neighbours)
	r.want("echo again", "again")

	ids, closed := r.background(t.Context(), stragglers())
	check(t, r.box.Close())
	wantGone(t, ids)
	if <-closed == nil {
		t.Error("a command that Close ended gave no error")
	}
}

func TestSignalsAndOrphans(t *testing.T) {
	r := newRig(t, nil).start()
	if out := r.run(Command{Script: "kill 0"}); out.Exit != 128+int(syscall.SIGTERM) {
		t.Errorf("got %+v", out)
	}
	r.want(`pid=$(sleep 0.05 >&- & echo $!); while kill -0 $pid; do sleep 0.01; done; echo reaped`, "reaped")
	r.want(`yes | head -1; echo ${PIPESTATUS[0]}`, "y\n141")
}

func TestCommandThatKillsItsParentFails(t *testing.T) {
	r := newRig(t, nil)
	r.support = supervisor.Support{}
	if out := r.start().run(Command{Script: "kill -9 $PPID; sleep 600"}); out.succeeded() || out.TimedOut {
		t.Errorf("got %+v", out)
	}
	r.want("echo again", "again")
}

type counter int

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

func TestOutputLimit(t *testing.T) {
	r := newRig(t, nil).start()
	for _, script := range []string{"yes", "yes >&2", "head -c 16777217 /dev/zero"} {
		if out := r.run(Command{Script: script}); !out.Overflow || out.TimedOut ||
			len(out.Stdout+out.Stderr) != keptOverflow {
			t.Errorf("%s: overflow %v with %d bytes kept", script, out.Overflow, len(out.Stdout+out.Stderr))
		}
	}
	if out := r.run(Command{Script: "head -c 16777216 /dev/zero"}); out.Overflow || len(out.Stdout) != MaxOutput {
		t.Errorf("at the limit: overflow %v with %d bytes", out.Overflow, len(out.Stdout))
	}
	var streamed counter
	if out := r.run(Command{Script: "head -c 20000000 /dev/zero", Stdout: &streamed}); !out.succeeded() ||
		streamed != 20000000 {
		t.Errorf("streamed %d bytes, %+v", streamed, out)
	}
}

func TestMemoryLimit(t *testing.T) {
	r := newRig(t, nil).start()
	if out := r.run(Command{
		Script:      `v=$(head -c 60000000 /dev/zero | tr '\0' x); sleep 600; echo ${#v}`,
		MemoryLimit: 32 << 20,
	}); !out.OutOfMemory || out.Exit == 0 {
		t.Errorf("got %+v", out)
	}
	testkit.Program(t, "node") // which reserves far more than it uses
	wantOutput(t, r.run(Command{
		Script:      `node -e 'setTimeout(() => console.log("fine"), 300)'`,
		MemoryLimit: 128 << 20,
	}), "fine")
}

// TestKilledRun starts this test binary again, to be the run that is killed.
func TestKilledRun(t *testing.T) {
	if root := os.Getenv("KILLED_RUN_ROOT"); root != "" {
		box, err := Open(Options{Root: root, Environ: os.Environ()})
		check(t, err)
		_, err = box.Pool(snapshot.New(root, []string{"a"})).Run(t.Context(), Command{
			Script: "echo changed >a\n" + stragglers() + "wait",
			Stdout: os.Stdout,
		})
		t.Fatalf("the command ended: %v", err)
	}
	for _, signal := range []os.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		p := testkit.NewProject(t, map[string]string{"a": "a"})
		before := describe(t, p.Dir)
		cmd := exec.Command(testBinary(t), "-test.run=^TestKilledRun$")
		cmd.Env = testkit.Env(t, "KILLED_RUN_ROOT="+p.Dir, "TMPDIR="+t.TempDir())
		stdout, err := cmd.StdoutPipe()
		check(t, errors.Join(err, cmd.Start()))
		ids, err := bufio.NewReader(stdout).ReadString('\n')
		check(t, errors.Join(err, cmd.Process.Signal(signal)))
		_ = cmd.Wait()
		for end := time.Now().Add(time.Minute); len(living(t, ids)) > 0 && time.Now().Before(end); {
			time.Sleep(10 * time.Millisecond)
		}
		wantGone(t, ids)
		if describe(t, p.Dir) != before {
			t.Errorf("%v left the checkout changed", signal)
		}
	}
}

func testBinary(t *testing.T) string {
	t.Helper()
	self, err := os.Executable()
	check(t, err)
	return self
}
