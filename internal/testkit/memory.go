package testkit

import (
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"syscall"
)

// MeasureMemory is called before a command starts. Once that has ended, peakMB
// returns the most memory that one of its processes held.
func MeasureMemory(cmd *exec.Cmd) (peakMB func() float64) {
	// On Linux a child starts with its parent's peak, so bring ours down.
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
	return func() float64 {
		peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
		if runtime.GOOS == "linux" {
			peak <<= 10
		}
		return float64(peak) / 1e6
	}
}
