package testkit

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
)

// BuggyCount is examples/count's script with its known bug: it counts lines.
const BuggyCount = "#!/usr/bin/env bash\ngrep -c \"$1\" \"$2\"\n"

// Project is a temporary folder that stands for a user's project.
type Project struct {
	Dir string
	Env []string
	t   testing.TB
}

// NewProject returns a folder that holds the files, without git.
func NewProject(t testing.TB, files map[string]string) *Project {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	p := &Project{Dir: dir, Env: Env(t), t: t}
	for name, content := range files {
		p.Write(name, content)
	}
	return p
}

// CountProject returns a copy of examples/count, without git.
func CountProject(t testing.TB) *Project {
	t.Helper()
	p := NewProject(t, nil)
	if err := os.CopyFS(p.Dir, os.DirFS(filepath.Join(Root(t), "examples", "count"))); err != nil {
		t.Fatal(err)
	}
	p.Remove(results.DefaultFile)
	return p
}

// Write puts a file in place, executable if it starts with #!.
func (p *Project) Write(name, content string) {
	p.t.Helper()
	path, mode := filepath.Join(p.Dir, name), os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		p.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), mode); err != nil {
		p.t.Fatal(err)
	}
}

// Read returns a file's content.
func (p *Project) Read(name string) string {
	p.t.Helper()
	data, err := os.ReadFile(filepath.Join(p.Dir, name))
	if err != nil {
		p.t.Fatal(err)
	}
	return string(data)
}

// Replace edits a file, which must hold the old text.
func (p *Project) Replace(name, old, replacement string) {
	p.t.Helper()
	content := p.Read(name)
	if !strings.Contains(content, old) {
		p.t.Fatalf("%s does not hold %q", name, old)
	}
	p.Write(name, strings.ReplaceAll(content, old, replacement))
}

// Remove deletes a file or a folder.
func (p *Project) Remove(name string) {
	p.t.Helper()
	if err := os.RemoveAll(filepath.Join(p.Dir, name)); err != nil {
		p.t.Fatal(err)
	}
}

// Command prepares a program to run in the project, with its environment.
func (p *Project) Command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = p.Dir, p.Env
	return cmd
}

// Git runs git, which must succeed, and returns its trimmed output.
func (p *Project) Git(args ...string) string {
	p.t.Helper()
	out := Run(p.t, p.Command("git", args...))
	out.Want(p.t, 0)
	return strings.TrimSpace(out.Stdout)
}

// Commit commits everything, in a new repository if need be, and returns the commit's id.
func (p *Project) Commit() string {
	p.t.Helper()
	p.Git("init", "-q", "-b", "main")
	p.Git("add", "-A")
	p.Git("commit", "-q", "--allow-empty", "-m", "change")
	return p.Git("rev-parse", "HEAD")
}

// Run runs the real binary in the project.
func (p *Project) Run(args ...string) Output {
	p.t.Helper()
	return Run(p.t, p.Command(Binary(p.t), args...))
}

// Results reads the project's results.json.
func (p *Project) Results() *results.Results {
	p.t.Helper()
	var r results.Results
	if err := json.Unmarshal([]byte(p.Read(results.DefaultFile)), &r); err != nil {
		p.t.Fatal(err)
	}
	return &r
}
