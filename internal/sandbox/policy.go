package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/earnedpass/earnedpass/internal/sandbox/supervisor"
)

var (
	// Folders in which programs make files whatever TMPDIR says.
	sharedTemp = []string{"/tmp", "/dev/shm"}
	devices    = []string{
		"null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "mqueue", "dri", "kfd", "nvidia*",
	}
	// Whoever can connect to one of these can start a process outside any confinement.
	serviceSockets = []string{
		"/run/docker.sock", "/var/run/docker.sock", "/run/docker", "/run/containerd", "/run/podman", "/run/crio",
		"/run/buildkit", "/run/dbus", "/run/systemd/private", "/run/user",
	}
	// Only file modes protect these, so they are hidden from a command that can override file modes.
	rootsSecrets = []string{
		"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private",
		"/etc/kubernetes",
		"/var/lib/docker", "/var/lib/containers", "/var/lib/kubelet", "/var/lib/cloud",
	}
)

// policy decides what commands may reach: the system to read, the temporary folders
// to write, and of the checkout, the home and the runner's files only what is opened by name.
type policy struct {
	support    supervisor.Support
	rules      supervisor.Rules
	guarded    []string // hidden paths in which nothing is opened for writing
	gitDirs    []string // hidden paths in which nothing is opened
	sockets    []string
	barred     bool // file modes keep Nobody from something that commands need
	changeUser bool
}

func (s *Sandbox) newPolicy(support supervisor.Support) *policy {
	p := &policy{support: support, rules: supervisor.Rules{"/": supervisor.Read, "/dev": supervisor.Hidden}}
	for _, name := range glob("/dev", devices...) {
		p.set("/dev/"+name, supervisor.Write)
	}
	for _, dir := range sharedTemp {
		p.set(dir, supervisor.Write)
	}
	p.hide(s.environ.home())
	if os.Geteuid() == 0 {
		p.hide("/root", "/home")
	}
	p.sockets = p.hide(s.socketsToHide()...)
	p.guarded = append(p.hide(s.secretPlaces()...), s.top)
	p.rules[s.top], p.rules[s.root] = supervisor.Hidden, supervisor.Hidden
	if g := s.opts.Git; g != nil {
		p.gitDirs = p.hide(g.GitDir, g.CommonDir)
		if filepath.Base(g.CommonDir) == ".git" { // of a linked worktree, the main one
			p.guarded = append(p.guarded, p.hide(filepath.Dir(g.CommonDir))...)
		}
		for _, dir := range g.ObjectDirs {
			p.openObjects(dir)
		}
	}
	if !supervisor.Within(s.temp.path, "/var/tmp") && !p.hidesBelow("/var/tmp") {
		p.open("/var/tmp", supervisor.Write)
	}
	temp, err := realPath(s.environ["TMPDIR"])
	if err == nil && s.environ["TMPDIR"] != "" && p.rules.At(temp) == supervisor.Read {
		p.rules[temp] = supervisor.Write
	}
	p.rules[s.temp.path] = supervisor.Hidden
	p.need(filepath.Dir(s.temp.path), supervisor.Read)
	if !support.Landlock() {
		p.need(s.root, supervisor.Read) // for its shared folders, which are not known yet
	}
	return p
}

// openObjects also opens the objects that a clone made with --reference borrows.
func (p *policy) openObjects(dir string) {
	dir = p.set(dir, supervisor.Read)
	p.need(dir, supervisor.Read)
	alternates, _ := os.ReadFile(filepath.Join(dir, "info", "alternates"))
	for line := range strings.Lines(string(alternates)) {
		p.open(strings.TrimSpace(line), supervisor.Read)
	}
}

func (s *Sandbox) secretPlaces() []string {
	places := append([]string{
		"/github", "/run/secrets", "/var/run/secrets", s.environ["GITHUB_WORKSPACE"],
	}, s.opts.Hide...)
	for _, name := range runnerFiles {
		places = append(places, s.environ[name])
	}
	if temp := s.environ["RUNNER_TEMP"]; temp != "" {
		// A self-hosted runner keeps its own keys two folders up.
		runner := filepath.Dir(filepath.Dir(temp))
		places = append(places, temp, runner+"/.credentials", runner+"/.credentials_rsaparams")
	}
	return places
}

// socketsToHide leaves out the container engine that DOCKER_HOST names, if `pass_env` lists that variable.
func (s *Sandbox) socketsToHide() []string {
	socket, local := strings.CutPrefix(s.environ["DOCKER_HOST"], "unix://")
	if !local {
		return serviceSockets
	}
	if !slices.Contains(s.opts.PassEnv, "DOCKER_HOST") {
		return append(slices.Clone(serviceSockets), socket)
	}
	wanted, _ := realPath(socket)
	return slices.DeleteFunc(slices.Clone(serviceSockets), func(place string) bool {
		resolved, err := realPath(place)
		return err == nil && supervisor.Within(wanted, resolved)
	})
}

// set returns the real path, or "" if there is none.
func (p *policy) set(place string, access supervisor.Access) string {
	resolved, err := realPath(place)
	if place == "" || err != nil {
		return ""
	}
	p.rules[resolved] = access
	return resolved
}

// hide returns the real paths of what it hid. It spares folders that no command can do without.
func (p *policy) hide(places ...string) []string {
	var hidden []string
	for _, place := range places {
		resolved, err := realPath(place)
		essential := resolved == "/" || p.rules[resolved] == supervisor.Write
		if place != "" && err == nil && !essential {
			hidden = append(hidden, p.set(resolved, supervisor.Hidden))
		}
	}
	return hidden
}

func (p *policy) hidesBelow(dir string) bool {
	for place, access := range p.rules {
		if access == supervisor.Hidden && supervisor.Within(place, dir) {
			return true
		}
	}
	return false
}

func withinAny(place string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return supervisor.Within(place, dir) })
}

func (p *policy) guards(place string) bool { return withinAny(place, p.guarded) }

// hidesByName reports whether a real path is one that nothing may open, not even `share`.
func (p *policy) hidesByName(place string) bool {
	rule, ruled := p.rules[place]
	return ruled && rule == supervisor.Hidden || withinAny(place, p.gitDirs)
}

// open gives commands at least this access to a path, and reports whether it could.
// It opens a part of a hidden folder, but never the folder itself.
func (p *policy) open(place string, access supervisor.Access) bool {
	if !filepath.IsAbs(place) {
		return false
	}
	resolved, err := realPath(place)
	writesGuarded := access == supervisor.Write && p.guards(resolved)
	if err != nil || writesGuarded || p.hidesByName(resolved) {
		return false
	}
	if p.rules.At(resolved) < access || access == supervisor.Write { // a rule keeps a cache out of a private /tmp
		p.rules[resolved] = access
		p.hide(filepath.Join(resolved, ".git", "config")) // another checkout has its own token
	}
	p.need(resolved, access)
	return true
}

func (p *policy) openProgramFolder(dir string) {
	if min(p.rules.At(dir), p.rules.At(installation(dir))) != supervisor.Hidden && dir != "/usr/local/bin" {
		p.need(dir, supervisor.Read)
		return // it is not worth following the thousand links in /usr/bin
	}
	for _, needed := range installations(dir) {
		p.open(needed, supervisor.Read)
	}
}

// need notes whether file modes would bar another user from a path.
func (p *policy) need(place string, access supervisor.Access) {
	p.barred = p.barred || p.bars(place, access)
}

func (p *policy) bars(place string, access supervisor.Access) bool {
	wanted := os.FileMode(0o004)
	if access == supervisor.Write {
		wanted = 0o006
	}
	for place, _ = realPath(place); p.support.ChangeUser && place != "/" && place != ""; {
		info, err := os.Stat(place)
		if err == nil && info.Mode()&wanted != wanted && info.Sys().(*syscall.Stat_t).Uid != supervisor.Nobody {
			return true
		}
		place, wanted = filepath.Dir(place), 0o001
	}
	return false
}

// chooseUser decides whether commands run as Nobody: only if they can then still do their work.
func (p *policy) chooseUser() bool {
	p.changeUser = p.support.ChangeUser && (p.support.Override || !p.barred)
	return p.changeUser
}

// jail returns the confinement of one tree.
func (p *policy) jail(folder string, l *layout) supervisor.Jail {
	if !p.support.Landlock() {
		return supervisor.Jail{ChangeUser: p.changeUser}
	}
	own := *p
	own.rules = maps.Clone(p.rules)
	for _, place := range l.readable {
		own.open(place, supervisor.Read)
	}
	for _, build := range l.builds {
		own.rules[build.folder] = supervisor.Read
	}
	own.rules[folder] = supervisor.Write

	j := supervisor.Jail{
		Rules:         own.rules,
		Private:       p.writableTemp(),
		ABI:           p.support.ABI,
		ChangeUser:    p.changeUser,
		OverrideModes: p.changeUser && p.support.Override && own.barred,
	}
	staysRoot := os.Geteuid() == 0 && !j.ChangeUser
	if j.OverrideModes || staysRoot {
		own.hide(rootsSecrets...)
	} else {
		own.rules["/proc"] = supervisor.Write // file modes leave a command only its own entries
	}
	for _, dir := range sharedTemp {
		if own.hidesBelow(dir) {
			j.Masked = append(j.Masked, dir)
		}
	}
	reachesSockets := !p.support.HidesSockets() && (j.OverrideModes || !j.ChangeUser)
	if reachesSockets && slices.ContainsFunc(p.sockets, isEngine) {
		j.Masked = append(j.Masked, p.sockets...)
	}
	return j
}

func isEngine(socket string) bool { return strings.HasSuffix(socket, ".sock") }

// supervise starts a tree's supervisor, with as much as the kernel allows. Without masks the
// same paths stay hidden, but commands cannot make new files right beside them.
func (s *Sandbox) supervise(folder string, l *layout) (*supervisor.Supervisor, error) {
	jail := s.policy.jail(folder, l)
	if jail.OverrideModes {
		s.overridesModes.Store(true)
	}
	if len(jail.Private) > 0 && !s.noMasks.Load() && !s.sharedTemp.Load() {
		if parent, err := supervisor.Start(jail); err == nil {
			return parent, nil
		}
	}
	jail.Private = nil
	s.sharedTemp.Store(true)
	if len(jail.Masked) > 0 && !s.noMasks.Load() {
		if parent, err := supervisor.Start(jail); err == nil {
			return parent, nil
		}
		s.noMasks.Store(true)
	}
	jail.Masked = nil
	return supervisor.Start(jail)
}
