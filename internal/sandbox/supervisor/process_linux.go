package supervisor

import (
	"bytes"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// adoptsOrphans says that a supervisor without children has no descendants.
const adoptsOrphans = true

func executable() (string, error) { return "/proc/self/exe", nil }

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
