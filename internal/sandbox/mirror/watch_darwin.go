package mirror

import "syscall"

// Budget is the number of watches that mirrors may take: on macOS, none.
type Budget struct{}

// NewBudget returns the budget of a run.
func NewBudget() *Budget { return nil }

// watcher is never made on macOS, where every reset compares every file.
type watcher struct{}

func newWatcher(*Budget) *watcher                       { return nil }
func (*watcher) add(string, string, bool) (int32, bool) { return 0, false }
func (*watcher) covers(string, int32) bool              { return false }
func (*watcher) remove(int32)                           {}
func (*watcher) drain(func(string)) bool                { return false }
func (*watcher) close()                                 {}

func changeTime(stat *syscall.Stat_t) int64 { return stat.Ctimespec.Nano() }
