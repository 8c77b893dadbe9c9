package supervisor

import (
	"os"
	"syscall"
)

// Probe finds what this machine supports: on macOS, nothing.
func Probe() Support { return Support{} }

func (Jail) startAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func (Jail) jobAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func (Jail) enter() ([]*os.File, error) { return nil, nil }
