// Package supervisor runs programs under a small parent process of their own.
//
// A supervisor is this same executable, started once per tree with an empty
// environment. It confines itself, and then runs one job at a time. Orphans are
// handed to it by the kernel, so its descendants are exactly what the job
// started. It ends them when the job ends, and also when we die.
package supervisor

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// maxDelay is how long a supervisor may be late before it is killed.
const maxDelay = 10 * time.Second

// Job is one program to run.
type Job struct {
	Args, Env   []string
	Dir, Stdin  string
	Timeout     time.Duration // 0: none
	MemoryLimit int64         // 0: none, and its Usage is reported only at its end
	CPULimit    time.Duration // 0: none; it needs a MemoryLimit
	MaxStdout   int           // 0: none
	MaxStderr   int
}

// Result is how a job ended.
type Result struct {
	Exit                            int
	TimedOut, Overflow, OutOfMemory bool
	Duration, CPU                   time.Duration
	LeftFiles                       bool // in a private folder, where this supervisor's next job would see them
}

// report is one message from a supervisor. The last about a job is Done.
type report struct {
	Stdout, Stderr []byte
	Usage          Usage
	Done           bool
	Result         Result
	Fault          string
}

// Supervisor is a running supervisor. It is not safe for concurrent use.
type Supervisor struct {
	cmd               *exec.Cmd
	requests, reports *os.File
	encoder           *gob.Encoder
	decoder           *gob.Decoder
	closed            bool
}

// Start starts a supervisor, and returns once the jail holds.
func Start(jail Jail) (*Supervisor, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	theirRequests, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	reports, theirReports, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, requests.Close(), theirRequests.Close())
	}
	cmd := &exec.Cmd{
		Path: self, Args: []string{processName}, Env: []string{"GOMAXPROCS=1"}, Dir: "/",
		ExtraFiles: []*os.File{theirRequests, theirReports}, SysProcAttr: jail.startAttributes(),
	}
	if err := errors.Join(start(cmd), theirRequests.Close(), theirReports.Close()); err != nil {
		return nil, errors.Join(fmt.Errorf("starting a supervisor: %w", err), requests.Close(), reports.Close())
	}
	s := &Supervisor{
		cmd:      cmd,
		requests: requests,
		reports:  reports,
		encoder:  gob.NewEncoder(requests),
		decoder:  gob.NewDecoder(reports),
	}
	var ready report
	err = s.encoder.Encode(jail)
	if err == nil {
		err = s.decoder.Decode(&ready)
	}
	if ready.Fault != "" {
		err = errors.New(ready.Fault)
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("confining a supervisor: %w", err)
	}
	return s, nil
}

// Closed reports whether the supervisor has ended, and can run nothing more.
func (s *Supervisor) Closed() bool { return s.closed }

// Run runs a job. When it returns, nothing that the job started is alive.
// After an error, or a job that killed its supervisor, s is closed. used is called with each report on the job.
func (s *Supervisor) Run(ctx context.Context, job Job, stdout, stderr io.Writer, used func(Usage)) (Result, error) {
	began := time.Now()
	stop := context.AfterFunc(ctx, func() { _ = s.reports.Close() })
	result, err := s.exchange(job, stdout, stderr, used)
	if stop() && err == nil {
		return result, nil
	}
	s.Close()
	if ctx.Err() != nil {
		return Result{}, ctx.Err()
	}
	if errors.Is(err, errLost) {
		// Only a job that shares our user, without Landlock's signal scope, can do this.
		_, err = fmt.Fprintln(stderr, "earnedpass:", errLost)
		return Result{Exit: 128 + int(syscall.SIGKILL), Duration: time.Since(began)}, err
	}
	return Result{}, err
}

var errLost = errors.New("the command's parent process was killed or stopped")

func (s *Supervisor) exchange(job Job, stdout, stderr io.Writer, used func(Usage)) (Result, error) {
	if err := s.encoder.Encode(job); err != nil {
		return Result{}, fmt.Errorf("reaching the supervisor: %w", err)
	}
	for {
		var deadline time.Time
		if job.Timeout > 0 {
			deadline = time.Now().Add(job.Timeout + maxDelay)
		}
		var r report
		if s.reports.SetReadDeadline(deadline) != nil || s.decoder.Decode(&r) != nil {
			return Result{}, errLost
		}
		if err := errors.Join(forward(stdout, r.Stdout), forward(stderr, r.Stderr)); err != nil {
			return Result{}, fmt.Errorf("passing on the command's output: %w", err)
		}
		if r.Fault != "" {
			return Result{}, errors.New(r.Fault)
		}
		used(r.Usage)
		if r.Done {
			r.Result.CPU = r.Usage.CPU
			return r.Result, nil
		}
	}
}

func forward(w io.Writer, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	_, err := w.Write(data)
	return err
}

// Close ends the supervisor and whatever runs under it.
func (s *Supervisor) Close() {
	if s.closed {
		return
	}
	s.closed = true
	_ = s.requests.Close()
	_ = s.reports.Close()
	overdue := time.AfterFunc(maxDelay, func() { _ = s.cmd.Process.Kill() })
	defer overdue.Stop()
	if s.cmd.Wait() != nil {
		// It could not clean up. Its session's id stays taken while a member lives.
		killFamily(s.cmd.Process.Pid)
	}
}
