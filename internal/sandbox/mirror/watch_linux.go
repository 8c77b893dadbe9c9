package mirror

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// Every file is watched as well as every folder: a folder gets no event for a write
// through a hard link from elsewhere. A write through mmap shows as IN_CLOSE_WRITE.
const (
	fileEvents = unix.IN_DONT_FOLLOW | unix.IN_ATTRIB | unix.IN_MODIFY | unix.IN_CLOSE_WRITE
	dirEvents  = unix.IN_DONT_FOLLOW | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE
)

// Budget is the number of inotify watches that mirrors may still take. A nil Budget has none.
type Budget struct{ left atomic.Int64 }

// NewBudget returns half of the user's allowance, since commands need watches too.
func NewBudget() *Budget {
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	allowed, _ := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	b := new(Budget)
	b.left.Store(allowed / 2)
	return b
}

type watcher struct {
	fd     int
	names  map[int32]string
	budget *Budget
	buffer []byte
}

func newWatcher(budget *Budget) *watcher {
	if budget == nil {
		return nil
	}
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	return &watcher{fd: fd, names: map[int32]string{}, budget: budget, buffer: make([]byte, 16<<10)}
}

func (w *watcher) add(file, name string, isDir bool) (int32, bool) {
	events := uint32(fileEvents)
	if isDir {
		events = dirEvents
	}
	if w.budget.left.Load() <= 0 {
		return 0, false
	}
	id, err := unix.InotifyAddWatch(w.fd, file, events)
	if err != nil {
		return 0, false
	}
	w.budget.left.Add(-1)
	w.names[int32(id)] = name
	return int32(id), true
}

// covers reports whether the folder is the one that the watch was set on.
func (w *watcher) covers(dir string, id int32) bool {
	again, err := unix.InotifyAddWatch(w.fd, dir, dirEvents)
	return err == nil && int32(again) == id
}

func (w *watcher) remove(id int32) {
	_, _ = unix.InotifyRmWatch(w.fd, uint32(id))
	delete(w.names, id)
	w.budget.left.Add(1)
}

// drain names every path touched since the last call. It returns false if events were lost.
func (w *watcher) drain(touched func(name string)) bool {
	for complete := true; ; {
		n, err := unix.Read(w.fd, w.buffer)
		if n <= 0 {
			return complete && errors.Is(err, unix.EAGAIN)
		}
		for events := w.buffer[:n]; len(events) > 0; {
			id, mask := int32(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:])
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
			if mask&unix.IN_Q_OVERFLOW != 0 {
				complete = false
			} else if name, ok := w.names[id]; ok {
				touched(path.Join(name, string(bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00"))))
			}
			events = events[end:]
		}
	}
}

func (w *watcher) close() {
	w.budget.left.Add(int64(len(w.names)))
	go unix.Close(w.fd) // the kernel takes milliseconds over this
}

func changeTime(stat *syscall.Stat_t) int64 { return stat.Ctim.Nano() }
