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

func processes(except map[int]bool) []process {
	const clockTick = 10 * time.Millisecond // the unit of /proc, whatever the kernel's own is
	entries, _ := os.ReadDir("/proc")
	var all []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || except[pid] {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		var field [15]int // counted from the state, which follows the name
		words := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(words) < len(field) {
			continue
		}
		for i := range field {
			field[i], _ = strconv.Atoi(string(words[i]))
		}
		all = append(all, process{
			pid: pid, parent: field[1], group: field[2], session: field[3],
			cpu: time.Duration(field[11]+field[12]+field[13]+field[14]) * clockTick,
		})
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
