package supervisor

import (
	"fmt"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Listing a folder is left free: many tools list every ancestor of the files they read.
const (
	readRights = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	fileRights = readRights | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	dirRights  = fileRights | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO
	neverRights = unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR
)

// ruleset is a Landlock ruleset. It is applied to one thread, which the Go library for Landlock cannot do.
type ruleset struct {
	fd      int
	handled uint64
}

func newRuleset(attr unix.LandlockRulesetAttr) (ruleset, error) {
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)),
		unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return ruleset{}, errno
	}
	return ruleset{fd: int(fd), handled: attr.Handled_access_fs}, nil
}

func (s ruleset) enforce() error {
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(s.fd), 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// tryLandlock restricts the calling thread, and returns Landlock's version or 0. It can
// fail even where Landlock exists, as when we already run inside all the layers that it allows.
func tryLandlock() int {
	s, err := newRuleset(unix.LandlockRulesetAttr{Handled_access_fs: neverRights})
	if err != nil {
		return 0
	}
	defer unix.Close(s.fd)
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 || unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != nil || s.enforce() != nil {
		return 0
	}
	return int(abi)
}

func restrict(rules Rules, abi int) error {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: dirRights | neverRights}
	if abi < abiTruncate {
		attr.Handled_access_fs &^= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if abi < abiSockets {
		attr.Handled_access_fs &^= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	if abi >= abiScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	s, err := newRuleset(attr)
	if err != nil {
		return err
	}
	defer unix.Close(s.fd)
	for path, access := range grants(rules) {
		if err := s.allow(path, access); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return s.enforce()
}

// grants restates the rules for Landlock, which can only add access further down.
// A folder above a stricter rule gets that rule's access, and its other entries get their own.
func grants(rules Rules) Rules {
	granted := Rules{}
	var grant func(path string, access Access)
	grant = func(path string, access Access) {
		least := access
		for below, stricter := range rules {
			if stricter < least && Within(below, path) {
				least = stricter
			}
		}
		if least > Hidden {
			granted[path] = least
		}
		if least == access {
			return
		}
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			child := filepath.Join(path, entry.Name())
			if _, ruled := rules[child]; !ruled && entry.Type()&os.ModeSymlink == 0 {
				grant(child, access)
			}
		}
	}
	for path, access := range rules {
		grant(path, access)
	}
	return granted
}

func (s ruleset) allow(path string, access Access) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil // what we cannot reach, a job cannot reach either
	}
	defer unix.Close(fd)
	rights := uint64(readRights)
	if access == Write {
		var stat unix.Stat_t
		rights = fileRights
		if unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR {
			rights = dirRights
		}
	}
	attr := unix.LandlockPathBeneathAttr{Allowed_access: rights & s.handled, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(s.fd), unix.LANDLOCK_RULE_PATH_BENEATH,
		uintptr(unsafe.Pointer(&attr)), 0, 0, 0)
	if errno != 0 && errno != unix.EBADFD { // the latter: a kernel-internal file, which Landlock does not govern
		return errno
	}
	return nil
}
