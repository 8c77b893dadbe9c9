package sandbox

import (
	"time"

	"github.com/earnedpass/earnedpass/internal/sandbox/supervisor"
)

// Spent returns the CPU time that all commands have used. One with no MemoryLimit counts only once it has ended.
func (s *Sandbox) Spent() time.Duration { return time.Duration(s.spent.Load()) }

// counter returns a function that adds one command's reports to what has been spent.
func (s *Sandbox) counter() func(supervisor.Usage) {
	var counted time.Duration
	return func(usage supervisor.Usage) {
		s.spent.Add(int64(max(0, usage.CPU-counted)))
		counted = max(counted, usage.CPU)
	}
}
