package supervisor

import (
	"os"
	"slices"
	"syscall"
	"time"
)

// Usage is what a job has used so far.
type Usage struct {
	// CPU is the user and system time of all its processes. On macOS, one counts only once it has ended.
	CPU time.Duration
	// LeftBehind is set while a process has outlived its parent, or a private folder holds files.
	LeftBehind bool
}

// meter measures one job.
type meter struct {
	before    time.Duration // the CPU time of earlier jobs
	strangers map[int]bool  // the processes that were not the job's at first sight, which need not be read again
}

func newMeter() meter { return meter{before: reapedCPU()} }

// reapedCPU returns the time of the processes that have ended below this one.
func reapedCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage) // it fails only on a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// members returns the job's processes.
func (m *meter) members() []process {
	all := processes(m.strangers)
	members := family(os.Getpid(), all)
	if m.strangers == nil {
		m.strangers = map[int]bool{}
		for _, p := range all {
			m.strangers[p.pid] = !slices.Contains(members, p)
		}
	}
	return members
}

// cpu returns the time of the job's processes: those that have ended, and the living members.
func (m *meter) cpu(members []process) time.Duration {
	total := reapedCPU() - m.before
	for _, p := range members {
		total += p.cpu
	}
	return total
}

// measure notes what the job has used, and whether that is past a limit.
func (r *run) measure() {
	members, result := r.meter.members(), &r.pending.Result
	isOrphan := func(p process) bool { return p.parent == os.Getpid() && p.pid != r.pid }
	r.pending.Usage = Usage{
		CPU:        r.meter.cpu(members),
		LeftBehind: slices.ContainsFunc(members, isOrphan) || slices.ContainsFunc(r.private, holdsFiles),
	}
	result.OutOfMemory = resident(members) > r.job.MemoryLimit
	result.TimedOut = r.job.CPULimit > 0 && r.pending.Usage.CPU > r.job.CPULimit
	r.measured = time.Now()
}
