package supervisor

import (
	"os"
	"os/exec"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// adoptsOrphans is false because macOS hands every orphan to launchd.
const adoptsOrphans = false

func executable() (string, error) { return os.Executable() }

func start(cmd *exec.Cmd) error { return cmd.Start() }

// pipe need not be atomic: a supervisor forks from this thread alone.
func pipe() (ends [2]int, err error) {
	err = unix.Pipe(ends[:])
	if err == nil {
		unix.CloseOnExec(ends[0])
		unix.CloseOnExec(ends[1])
	}
	return ends, err
}

func exitNotice(int) int32 { return -1 }

func processes(except map[int]bool) []process {
	const zombie = 5
	infos, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var all []process
	for i := range infos {
		info := &infos[i]
		if pid := int(info.Proc.P_pid); pid > 0 && info.Proc.P_stat != zombie && !except[pid] {
			session, _ := unix.Getsid(pid)
			all = append(all, process{
				pid:     pid,
				parent:  int(info.Eproc.Ppid),
				group:   int(info.Eproc.Pgid),
				session: session,
			})
		}
	}
	return all
}

// resident returns the bytes of memory that the processes hold.
func resident(members []process) (total int64) {
	pids := make([]string, len(members))
	for i, p := range members {
		pids[i] = strconv.Itoa(p.pid)
	}
	out, _ := exec.Command("/bin/ps", "-o", "rss=", "-p", strings.Join(pids, ",")).Output()
	for field := range strings.FieldsSeq(string(out)) {
		kib, _ := strconv.ParseInt(field, 10, 64)
		total += kib << 10
	}
	return total
}
