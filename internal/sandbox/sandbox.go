// Package sandbox runs a change's code in private trees, away from the checkout and our secrets.
//
// A Sandbox has one temporary folder. In it, each Tree has a numbered folder that
// holds the project's files, a home, a TMPDIR and a scratch folder. Package mirror
// keeps that folder pristine, and package supervisor runs and confines the commands.
package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/earnedpass/earnedpass/internal/sandbox/mirror"
	"github.com/earnedpass/earnedpass/internal/sandbox/supervisor"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// Options says what a sandbox shows to commands, and what it keeps from them.
type Options struct {
	Root    string   // the project's folder in the checkout
	Git     *Git     // nil without git
	Share   []string // ignored folders and files that trees get
	PassEnv []string // further variables to hand on
	Environ []string // our own environment
	Hide    []string // further paths to keep from commands
	Jobs    int      // the most commands at one time; 0: any number
}

// Git locates the repository that holds the root.
type Git struct {
	Prefix, Head                string
	ObjectDirs                  []string
	GitDir, CommonDir, TopLevel string
	IsPast                      bool // Head is not the commit that is checked out
}

// Sandbox owns the trees of one run. It is safe for concurrent use.
type Sandbox struct {
	opts      Options
	environ   environ
	root, top string // the real paths of the project and of the checkout around it
	treeName  string // the project's place in a tree's folder
	bash      string

	temp     *tempDir
	policy   *policy
	tools    environ // variables that locate toolchains and caches
	owner    int     // of the trees' files
	watches  *mirror.Budget
	gitFiles func() (overlay, error)
	python   func() *farm
	ignored  func() []string
	turns    *turns
	spent    atomic.Int64 // CPU time, in nanoseconds

	noMasks        atomic.Bool // this machine refused a mount namespace
	sharedTemp     atomic.Bool // a command has had the real /tmp
	overridesModes atomic.Bool // a command has had CAP_DAC_OVERRIDE

	mu    sync.Mutex
	pools map[*Pool]bool
	first *snapshot.Snapshot

	// A tree that has held a build is no longer watched, so it is slow to reset between cases.
	spare, spareForBuilds spareTrees

	farmsMu sync.Mutex
	farms   map[string]*farm

	written  sync.Map   // the groups of farms in which a command was refused a write
	copiesMu sync.Mutex // guards each layout's next
}

// Open prepares a sandbox. It copies no file of the project.
func Open(opts Options) (*Sandbox, error) { return open(opts, supervisor.Probe()) }

func open(opts Options, support supervisor.Support) (*Sandbox, error) {
	root, err := realPath(opts.Root)
	if err != nil {
		return nil, fmt.Errorf("opening the sandbox: %w", err)
	}
	s := &Sandbox{
		opts: opts, environ: parseEnviron(opts.Environ), root: root, top: root, treeName: treeDir,
		owner: mirror.Us, watches: mirror.NewBudget(), pools: map[*Pool]bool{}, farms: map[string]*farm{},
	}
	if opts.Git != nil {
		s.treeName = path.Join(treeDir, opts.Git.Prefix)
		for prefix := path.Clean(opts.Git.Prefix); prefix != "." && prefix != "/"; prefix = path.Dir(prefix) {
			s.top = filepath.Dir(s.top)
		}
	}
	s.gitFiles, s.python = sync.OnceValues(s.describeGit), sync.OnceValue(s.describeUserSite)
	s.ignored = sync.OnceValue(s.findIgnored)
	s.turns = newTurns(opts.Jobs)
	s.spare.limit, s.spareForBuilds.limit = 2*opts.Jobs, opts.Jobs
	s.bash = s.findProgram("bash")
	s.temp, err = newTempDir(s.environ["TMPDIR"], support.Landlock())
	if err != nil {
		return nil, fmt.Errorf("making a temporary folder: %w", err)
	}
	s.policy = s.newPolicy(support)
	if err := s.prepareToolchains(); err != nil {
		return nil, errors.Join(fmt.Errorf("preparing the toolchains' caches: %w", err), s.temp.remove())
	}
	s.keepShared()
	return s, nil
}

// Close ends what still runs and removes every tree.
func (s *Sandbox) Close() error {
	s.mu.Lock()
	pools := slices.Collect(maps.Keys(s.pools))
	s.mu.Unlock()
	return errors.Join(closeAll(pools, (*Pool).Close), s.spare.close(), s.spareForBuilds.close(), s.temp.remove())
}

// Private makes a folder that is kept from commands, unlike one in /tmp. It goes when the sandbox closes.
func (s *Sandbox) Private() (string, error) { return os.MkdirTemp(s.temp.path, "private-") }

// Confinement names what keeps commands in: landlock, uid or none.
func (s *Sandbox) Confinement() string {
	switch {
	case s.policy.support.Landlock():
		return "landlock"
	case s.owner != mirror.Us:
		return "uid"
	}
	return "none"
}

// Gaps names what did not hold for the commands so far, though Confinement might suggest it.
func (s *Sandbox) Gaps() []string {
	var gaps []string
	if s.overridesModes.Load() {
		gaps = append(gaps, "dac-override")
	}
	if s.sharedTemp.Load() {
		gaps = append(gaps, "shared-tmp")
	}
	return gaps
}

// tracked reports whether a revision has files at or below a real path. What one
// revision has must not reach another's trees by way of the checkout.
func (s *Sandbox) tracked(file string) bool {
	name, ok := below(file, s.root)
	if !ok {
		return false
	}
	has := func(files *snapshot.Snapshot) bool { return files.Has(name) || len(files.Below(name)) > 0 }
	s.mu.Lock()
	defer s.mu.Unlock()
	for pool := range s.pools {
		if pool.files != nil && has(pool.files) {
			return true
		}
	}
	return name == "." || has(s.first)
}

// inCheckout reports whether a path lies in the checkout, or leads through it.
func (s *Sandbox) inCheckout(file string) bool {
	resolved, _ := realPath(file)
	return supervisor.Within(resolved, s.top) || supervisor.Within(filepath.Clean(file), s.top)
}

// throughTrackedLink reports whether a change could have chosen where a path leads.
func (s *Sandbox) throughTrackedLink(file string) bool {
	for file = filepath.Clean(file); supervisor.Within(file, s.root) && file != s.root; file = filepath.Dir(file) {
		if _, err := os.Readlink(file); err == nil && s.tracked(file) {
			return true
		}
	}
	return false
}

// findProgram looks on PATH, but never in the checkout.
func (s *Sandbox) findProgram(name string) string {
	for _, dir := range s.environ.path() {
		file := filepath.Join(dir, name)
		if _, err := exec.LookPath(file); err == nil && filepath.IsAbs(dir) && !s.inCheckout(dir) {
			return file
		}
	}
	return "/bin/" + name
}

func closeAll[T any](items []T, closeOne func(T) error) error {
	errs := make([]error, len(items))
	var wg sync.WaitGroup
	for i, item := range items {
		wg.Go(func() { errs[i] = closeOne(item) })
	}
	wg.Wait()
	return errors.Join(errs...)
}

func realPath(name string) (string, error) {
	abs, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(abs)
}

// below returns a path relative to a folder that holds it.
func below(file, dir string) (string, bool) {
	if !supervisor.Within(file, dir) {
		return "", false
	}
	name, err := filepath.Rel(dir, file)
	return name, err == nil
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

func isDir(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.IsDir()
}
