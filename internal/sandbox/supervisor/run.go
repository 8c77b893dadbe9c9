package supervisor

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	chunk = 64 << 10
	// linger lets a background process, such as the tee in `> >(tee log)`, finish its output.
	linger      = 100 * time.Millisecond
	tick        = 20 * time.Millisecond
	memoryTick  = 100 * time.Millisecond
	cannotStart = 126 // a shell's status for a command that it cannot execute
)

// The descriptors that a run waits on. Each is -1 once it is closed.
const (
	stdin = iota
	stdout
	stderr
	exited
	caller
)

var errAbandoned = errors.New("the caller is gone")

// run is one job in progress. It uses plain system calls on one thread, which
// keeps the cost of a short job close to that of starting it.
type run struct {
	job     Job
	jail    Jail
	reports *gob.Encoder
	buffer  []byte
	private []*os.File // the folders that only this supervisor's jobs see

	meter    meter
	measured time.Time

	fds     [caller + 1]unix.PollFd
	pid     int
	started time.Time
	ended   time.Time // zero while the job's first process lives
	printed [stderr + 1]int
	pending report
}

func (r *run) complete() error {
	for i := range r.fds {
		r.fds[i] = unix.PollFd{Fd: -1, Events: unix.POLLIN}
	}
	r.fds[stdin].Events = unix.POLLOUT
	r.fds[caller].Fd = requestsFD
	defer func() {
		for i := range caller {
			r.close(i)
		}
	}()
	if err := r.start(); err != nil || r.pid == 0 {
		return err
	}
	err := r.watch()
	if r.ended.IsZero() {
		r.ended, r.pending.Result.Exit = time.Now(), 128+int(syscall.SIGKILL)
	}
	r.pending.Result.Duration = r.ended.Sub(r.started)
	err = errors.Join(err, endDescendants())
	for _, stream := range []int{stdout, stderr} {
		for err == nil && r.read(stream) {
			err = r.flush()
		}
	}
	r.pending.Usage = Usage{CPU: r.meter.cpu(nil)}
	return err
}

// start leaves r.pid zero if the program cannot start, which is the job's failure.
func (r *run) start() error {
	theirs := make([]uintptr, 0, stderr+1)
	defer func() {
		for _, fd := range theirs {
			_ = unix.Close(int(fd))
		}
	}()
	for stream := range stderr + 1 {
		ends, err := pipe()
		if err != nil {
			return fmt.Errorf("making a pipe: %w", err)
		}
		ours, other := ends[0], ends[1]
		if stream == stdin {
			ours, other = other, ours
		}
		r.fds[stream].Fd, theirs = int32(ours), append(theirs, uintptr(other))
		if _, err := unix.FcntlInt(uintptr(ours), unix.F_SETFL, unix.O_NONBLOCK); err != nil {
			return fmt.Errorf("making a pipe: %w", err)
		}
		if r.jail.ChangeUser {
			_ = unix.Fchown(other, Nobody, Nobody) // or /dev/stdout could not be opened
		}
	}
	r.write()
	r.started = time.Now()
	pid, err := syscall.ForkExec(r.job.Args[0], r.job.Args, &syscall.ProcAttr{
		Dir: r.job.Dir, Env: r.job.Env, Files: theirs, Sys: r.jail.jobAttributes(),
	})
	if errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.ENOMEM) {
		return fmt.Errorf("starting %s: %w", r.job.Args[0], err)
	}
	if err != nil {
		r.pending.Result.Exit = cannotStart
		r.pending.Stderr = fmt.Appendf(nil, "earnedpass: cannot start %s: %v\n", r.job.Args[0], err)
		return nil
	}
	r.pid, r.fds[exited].Fd = pid, exitNotice(pid)
	return nil
}

// watch returns when the job is over, or must be ended.
func (r *run) watch() error {
	result := &r.pending.Result
	r.measured = r.started
	for {
		wait := tick
		if r.fds[exited].Fd < 0 && r.silent() {
			wait = time.Millisecond // nothing will wake us when it exits
		}
		ready, err := unix.Poll(r.fds[:], int(wait.Milliseconds()))
		if err != nil && !errors.Is(err, unix.EINTR) {
			return fmt.Errorf("waiting for the command: %w", err)
		}
		if err := r.transfer(ready == 0); err != nil {
			return err
		}
		r.reap()
		now := time.Now()
		switch {
		case result.Overflow, result.OutOfMemory, result.TimedOut:
			return nil
		case !r.ended.IsZero():
			if r.silent() || now.Sub(r.ended) > linger {
				return nil
			}
		case r.job.Timeout > 0 && now.Sub(r.started) > r.job.Timeout:
			result.TimedOut = true
			return nil
		case r.job.MemoryLimit > 0 && now.Sub(r.measured) > memoryTick:
			if err := r.flush(); err != nil {
				return err
			}
		}
	}
}

func (r *run) silent() bool { return r.fds[stdout].Fd < 0 && r.fds[stderr].Fd < 0 }

// transfer serves the descriptors that are ready. Output is passed on when there is
// much of it or the job is idle, so that a short job costs one message.
func (r *run) transfer(idle bool) error {
	if r.fds[caller].Revents != 0 {
		return errAbandoned
	}
	if r.fds[stdin].Revents != 0 {
		r.write()
	}
	for _, stream := range []int{stdout, stderr} {
		if r.fds[stream].Revents != 0 {
			r.read(stream)
		}
	}
	if size := len(r.pending.Stdout) + len(r.pending.Stderr); size >= chunk || idle && size > 0 {
		return r.flush()
	}
	return nil
}

// flush sends the output so far. A job with limits is measured whenever it is reported on.
func (r *run) flush() error {
	if r.job.MemoryLimit > 0 && r.ended.IsZero() {
		r.measure()
	}
	err := r.reports.Encode(r.pending)
	r.pending.Stdout, r.pending.Stderr = r.pending.Stdout[:0], r.pending.Stderr[:0]
	return err
}

func (r *run) write() {
	if r.job.Stdin != "" {
		n, err := unix.Write(int(r.fds[stdin].Fd), r.buffer[:copy(r.buffer, r.job.Stdin)])
		switch {
		case err == nil:
			r.job.Stdin = r.job.Stdin[n:]
		case !retry(err):
			r.job.Stdin = ""
		}
	}
	if r.job.Stdin == "" {
		r.close(stdin)
	}
}

// read takes what one stream has, and reports whether there was any.
func (r *run) read(stream int) bool {
	if r.fds[stream].Fd < 0 {
		return false
	}
	n, err := unix.Read(int(r.fds[stream].Fd), r.buffer)
	if n <= 0 {
		if !retry(err) {
			r.close(stream)
		}
		return false
	}
	pending, limit := &r.pending.Stdout, r.job.MaxStdout
	if stream == stderr {
		pending, limit = &r.pending.Stderr, r.job.MaxStderr
	}
	r.printed[stream] += n
	if limit > 0 && r.printed[stream] > limit {
		r.pending.Result.Overflow = true
		return false
	}
	*pending = append(*pending, r.buffer[:n]...)
	return true
}

func retry(err error) bool { return errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) }

// reap also collects orphans: a script that waits with `kill -0` must see them go.
func (r *run) reap() {
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return
		}
		if pid == r.pid && r.ended.IsZero() {
			r.ended, r.pending.Result.Exit = time.Now(), status.ExitStatus()
			if status.Signaled() {
				r.pending.Result.Exit = 128 + int(status.Signal())
			}
			r.close(exited)
		}
	}
}

func (r *run) close(i int) {
	if r.fds[i].Fd >= 0 {
		_ = unix.Close(int(r.fds[i].Fd))
		r.fds[i].Fd, r.fds[i].Revents = -1, 0
	}
}
