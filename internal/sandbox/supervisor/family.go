package supervisor

import (
	"errors"
	"os"
	"syscall"
	"time"
)

type process struct {
	pid, parent, group, session int
	cpu                         time.Duration // with that of the children that it has waited for
}

// family returns the members of a supervisor's session and all their descendants,
// without the supervisor itself.
func family(supervisor int, all []process) []process {
	var found []process
	children := map[int][]process{}
	for _, p := range all {
		switch {
		case p.pid == supervisor:
		case p.session == supervisor || p.parent == supervisor:
			found = append(found, p)
		default:
			children[p.parent] = append(children[p.parent], p)
		}
	}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].pid]...)
		delete(children, found[i].pid)
	}
	return found
}

// killFamily reports whether it found anything to kill.
func killFamily(supervisor int) bool {
	members := family(supervisor, processes(nil))
	for _, p := range members {
		// A group never spans sessions, so it is all the job's. Unlike a list of
		// processes, it cannot be outrun by forking.
		if p.group > 1 && p.group != supervisor {
			_ = syscall.Kill(-p.group, syscall.SIGKILL)
		}
		_ = syscall.Kill(p.pid, syscall.SIGKILL)
	}
	return len(members) > 0
}

// endDescendants kills and reaps all that is below this process.
func endDescendants() error {
	for deadline := time.Now().Add(maxDelay / 2); ; {
		pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		childless := errors.Is(err, syscall.ECHILD)
		switch {
		case childless && adoptsOrphans:
			return nil
		case time.Now().After(deadline):
			return errors.New("the command left a process that cannot be ended")
		case pid > 0:
			continue
		case !killFamily(os.Getpid()) && childless:
			return nil
		}
		time.Sleep(time.Millisecond)
	}
}
