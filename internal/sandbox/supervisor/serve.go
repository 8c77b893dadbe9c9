package supervisor

import (
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
)

const (
	processName = "earnedpass-supervisor"
	requestsFD  = 3
	reportsFD   = 4
)

// Any program that imports this package, a test binary included, can be its own supervisor.
func init() {
	if len(os.Args) != 1 || os.Args[0] != processName {
		return
	}
	// Only the serving thread is confined. The main thread, which signals to our
	// process id are checked against, stays out of the jobs' reach.
	go func() {
		runtime.LockOSThread()
		serve()
		syscall.Exit(0)
	}()
	select {}
}

func serve() {
	requests := gob.NewDecoder(os.NewFile(requestsFD, "requests"))
	reports := gob.NewEncoder(os.NewFile(reportsFD, "reports"))
	syscall.CloseOnExec(requestsFD)
	syscall.CloseOnExec(reportsFD)
	syscall.Umask(0o022)
	// Jobs inherit an ignored signal, as under nohup, but not a handled one.
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGHUP} {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}

	var jail Jail
	var writes []*os.File
	err := requests.Decode(&jail)
	if err == nil {
		writes, err = jail.enter()
	}
	buffer := make([]byte, chunk)
	for last := (report{}); ; {
		last.Done = true
		if err != nil {
			last.Fault = err.Error()
		}
		var job Job
		if reports.Encode(last) != nil || err != nil || requests.Decode(&job) != nil {
			return
		}
		r := run{job: job, jail: jail, reports: reports, buffer: buffer, private: writes, meter: newMeter()}
		err = r.complete()
		last = r.pending
		last.Result.LeftFiles = slices.ContainsFunc(writes, holdsFiles)
	}
}

func holdsFiles(dir *os.File) bool {
	if _, err := dir.Seek(0, io.SeekStart); err != nil {
		return true
	}
	_, err := dir.Readdirnames(1)
	return !errors.Is(err, io.EOF)
}
