package supervisor

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// noSetuidFixup is SECBIT_NO_SETUID_FIXUP. Without it, access(2) ignores a capability that open(2) honours.
const noSetuidFixup = 1 << 2

// Probe finds what this machine supports. Where Landlock cannot guard our process,
// it has the kernel refuse jobs our memory and environment in another way.
func Probe() Support {
	found := make(chan Support)
	go func() {
		runtime.LockOSThread() // never unlocked, so that the thread is thrown away
		s := Support{ABI: tryLandlock(), ChangeUser: os.Geteuid() == 0 && canBecomeNobody()}
		s.Override = s.Landlock() && s.ChangeUser && holds(unix.CAP_DAC_OVERRIDE) && keepCapabilities() == nil
		found <- s
	}()
	s := <-found
	if !s.Landlock() {
		_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	}
	return s
}

func canBecomeNobody() bool {
	if !holds(unix.CAP_SETUID, unix.CAP_SETGID, unix.CAP_CHOWN, unix.CAP_KILL, unix.CAP_FOWNER, unix.CAP_DAC_OVERRIDE) {
		return false
	}
	// A user namespace may lack the ids, or forbid dropping groups. Both calls affect this thread alone.
	ends, err := pipe()
	if err != nil {
		return false
	}
	defer unix.Close(ends[0])
	defer unix.Close(ends[1])
	return unix.Fchown(ends[0], Nobody, Nobody) == nil && unix.Setgroups(nil) == nil
}

func capabilities() (*unix.CapUserHeader, *[2]unix.CapUserData) {
	header, data := &unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, new([2]unix.CapUserData)
	_ = unix.Capget(header, &data[0])
	return header, data
}

func holds(wanted ...int) bool {
	_, data := capabilities()
	for _, capability := range wanted {
		if data[0].Effective&(1<<capability) == 0 {
			return false
		}
	}
	return true
}

func keepCapabilities() error { return unix.Prctl(unix.PR_SET_SECUREBITS, noSetuidFixup, 0, 0, 0) }

// dropCapabilities leaves this thread no power, but for root's to ignore file modes.
func dropCapabilities() error {
	var kept uint32
	if os.Geteuid() == 0 {
		kept = 1 << unix.CAP_DAC_OVERRIDE
	}
	header, data := capabilities()
	*data = [2]unix.CapUserData{
		{
			Effective:   data[0].Effective & kept,
			Permitted:   data[0].Permitted & kept,
			Inheritable: data[0].Inheritable & kept,
		},
	}
	return unix.Capset(header, &data[0])
}

func (j Jail) startAttributes() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setsid: true}
	if len(j.Masked)+len(j.Private) == 0 {
		return attr
	}
	attr.Cloneflags = unix.CLONE_NEWNS
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		// An overlay works with the powers of whoever mounted it. Here they reach only our own files.
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN}
	}
	return attr
}

func (j Jail) jobAttributes() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setpgid: true}
	if j.ChangeUser {
		attr.Credential = &syscall.Credential{Uid: Nobody, Gid: Nobody}
	}
	if j.OverrideModes {
		attr.AmbientCaps = []uintptr{unix.CAP_DAC_OVERRIDE}
	}
	return attr
}

// enter confines the calling thread, and so all that it starts.
// It returns the folders in which writes to the private ones gather.
func (j Jail) enter() (writes []*os.File, err error) {
	if err := giveUpPrivileges(); err != nil || j.Rules == nil {
		return nil, err
	}
	rules, writes, err := mask(j.Rules, j.Masked, j.Private)
	if err != nil {
		return nil, err
	}
	if err := restrict(rules, j.ABI); err != nil {
		return nil, fmt.Errorf("applying Landlock: %w", err)
	}
	switch {
	case j.OverrideModes:
		return writes, keepCapabilities()
	case j.ChangeUser:
		return writes, nil // changing user drops them
	}
	return writes, dropCapabilities()
}

func giveUpPrivileges() error {
	setTimerSlack(usualSlack)
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("adopting orphans: %w", err)
	}
	// Whoever started earnedpass may have left descriptors open. Old kernels lack this call.
	_ = unix.CloseRange(requestsFD, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)
	// A job must not trace this thread, and through it drive the unconfined ones.
	noDumps := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	noNewPrivileges := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	if err := errors.Join(noDumps, noNewPrivileges); err != nil {
		return fmt.Errorf("giving up privileges: %w", err)
	}
	return nil
}
