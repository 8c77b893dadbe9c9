package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/earnedpass/earnedpass/internal/sandbox/mirror"
	"github.com/earnedpass/earnedpass/internal/sandbox/supervisor"
)

// writableTemp returns the system's temporary folders that commands can write.
func (p *policy) writableTemp() []string {
	var dirs []string
	for _, dir := range append(slices.Clone(sharedTemp), "/var/tmp") {
		resolved, err := realPath(dir)
		if err == nil && (!p.support.Landlock() || p.rules.At(resolved) == supervisor.Write) {
			dirs = append(dirs, resolved)
		}
	}
	return dirs
}

// keepShared names what stays the real thing in a private /tmp: the sockets of the job's
// services, which do not answer through an overlay, and the paths that pass_env hands on.
func (s *Sandbox) keepShared() {
	table, _ := os.ReadFile("/proc/net/unix")
	var places []string
	for line := range strings.Lines(string(table)) {
		if _, socket, found := strings.Cut(strings.TrimSpace(line), " /"); found {
			places = append(places, "/"+socket)
		}
	}
	entries, _ := os.ReadDir("/tmp") // a service in another container is not in that table
	for _, entry := range entries {
		if entry.Type()&fs.ModeSocket != 0 || entry.Name() == ".X11-unix" || isOthersToWrite(entry) {
			places = append(places, "/tmp/"+entry.Name())
		}
	}
	for _, name := range s.opts.PassEnv {
		if value := s.environ[name]; filepath.IsAbs(value) && !s.environ.withheld(name) {
			places = append(places, value)
		}
	}
	temp := s.policy.writableTemp()
	for _, place := range places {
		resolved, err := realPath(place)
		if err == nil && withinAny(resolved, temp) && s.policy.rules.At(resolved) == supervisor.Write {
			s.policy.rules[resolved] = supervisor.Write
		}
	}
}

// isOthersToWrite reports whether an entry is another user's and open to all. Only root's overlay can write to one.
func isOthersToWrite(entry fs.DirEntry) bool {
	info, err := entry.Info()
	if err != nil || os.Geteuid() == 0 || info.Mode()&fs.ModeSymlink != 0 {
		return false
	}
	return info.Mode().Perm()&0o002 != 0 && int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid()
}

// Leftover returns a file that a command may have left in a shared /tmp since the given time, or "".
// While there is one, a later pass does not show that an earlier failure was chance.
func (s *Sandbox) Leftover(since time.Time) string {
	if !s.sharedTemp.Load() {
		return ""
	}
	// File times come from a clock that lags by a tick.
	search := leftoverSearch{since: since.Add(-20 * time.Millisecond), user: os.Geteuid(), skip: s.temp.path}
	if s.owner != mirror.Us {
		search.user = s.owner
	}
	return search.in(s.policy.writableTemp(), s.policy)
}

// Leftover is Sandbox.Leftover since the tree's last command started.
func (t *Tree) Leftover() string { return t.box.Leftover(t.started) }

type leftoverSearch struct {
	since time.Time
	user  int
	skip  string
}

// in looks at the nearest files first, and at a bounded number.
func (l leftoverSearch) in(dirs []string, p *policy) string {
	const most = 20_000
	for seen := 0; len(dirs) > 0 && seen < most; dirs = dirs[1:] {
		entries, _ := os.ReadDir(dirs[0])
		seen += len(entries)
		for _, entry := range entries {
			file := filepath.Join(dirs[0], entry.Name())
			_, ruled := p.rules[file] // a cache, or hidden
			ruled = ruled && !isOthersToWrite(entry)
			ours := strings.HasPrefix(entry.Name(), "earnedpass-") || supervisor.Within(l.skip, file)
			info, err := entry.Info()
			if err != nil || ruled || ours || strings.HasPrefix(entry.Name(), "hsperfdata_") { // every JVM makes one
				continue
			}
			mayWrite := int(info.Sys().(*syscall.Stat_t).Uid) == l.user || info.Mode().Perm()&0o002 != 0
			if mayWrite && changedSince(file, l.since) {
				return file
			}
			if entry.IsDir() {
				dirs = append(dirs, file)
			}
		}
	}
	return ""
}

// changedSince goes by the time of the last change of status, since tar, unzip and cp -p give a new file an old date.
func changedSince(file string, since time.Time) bool {
	var stat unix.Stat_t
	return unix.Lstat(file, &stat) == nil && time.Unix(stat.Ctim.Unix()).After(since)
}
