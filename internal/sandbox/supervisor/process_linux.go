package supervisor

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// adoptsOrphans says that a supervisor without children has no descendants.
const adoptsOrphans = true

func executable() (string, error) { return "/proc/self/exe", nil }

// start gives the supervisor lazy timers. The Go runtime's monitor thread naps for
// 20 microseconds at a time after each system call, which would be half of a
// supervisor's work. The serving thread goes back to the usual slack, for its jobs.
func start(cmd *exec.Cmd) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	setTimerSlack(10 * time.Millisecond)
	defer setTimerSlack(usualSlack)
	return cmd.Start()
}

const usualSlack = 50 * time.Microsecond

func setTimerSlack(slack time.Duration) {
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(slack), 0, 0, 0)
}

func pipe() (ends [2]int, err error) {
	err = unix.Pipe2(ends[:], unix.O_CLOEXEC)
	return ends, err
}

// exitNotice returns a descriptor that is readable once the process has exited, or -1.
func exitNotice(pid int) int32 {
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return -1
	}
	return int32(fd)
}

func processes() []process {
	entries, _ := os.ReadDir("/proc")
	var all []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
		p, state := process{pid: pid}, ""
		if _, err := fmt.Sscan(string(afterName), &state, &p.parent, &p.group, &p.session); err == nil {
			all = append(all, p)
		}
	}
	return all
}

// resident returns the bytes of memory that the processes hold, mapped files aside.
func resident(members []process) (total int64) {
	for _, p := range members {
		var size, held, shared int64
		statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", p.pid))
		_, _ = fmt.Sscan(string(statm), &size, &held, &shared)
		total += (held - shared) * int64(os.Getpagesize())
	}
	return total
}
