// Package testkit gives tests the real binary, real git repositories and a cleared environment.
package testkit

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// Root returns the module's folder.
func Root(t testing.TB) string {
	t.Helper()
	root, err := moduleRoot()
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func moduleRoot() (string, error) {
	dir, err := os.Getwd()
	for ; err == nil && dir != "/"; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.Join(errors.New("no go.mod above the working folder"), err)
}

// built is the outcome of building the program, which each test process does once.
var built = sync.OnceValues(func() (string, error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	return build(root)
})

// Binary returns the path of the program, built from the present source.
func Binary(t testing.TB) string {
	t.Helper()
	binary, err := built()
	if err != nil {
		t.Fatalf("building the binary: %v", err)
	}
	return binary
}

func build(root string) (string, error) {
	// go test reuses a result until a file that the test looked at changes.
	for _, dir := range []string{"action", "cmd", "internal"} {
		_ = filepath.WalkDir(filepath.Join(root, dir), func(path string, _ fs.DirEntry, _ error) error {
			_, _ = os.Stat(path)
			return nil
		})
	}
	binary := filepath.Join(root, ".build", "earnedpass")
	if err := os.MkdirAll(filepath.Dir(binary), 0o755); err != nil {
		return "", err
	}
	// Packages are tested in parallel, and share one binary.
	lock, err := os.Open(filepath.Dir(binary))
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "./cmd/earnedpass")
	cmd.Dir, cmd.Env = root, append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", errors.Join(err, errors.New(string(out)))
	}
	return binary, nil
}

// Env returns a cleared environment: the toolchains, a fresh home, and API
// addresses on loopback that nothing answers. A later entry overrides an earlier one.
func Env(t testing.TB, extra ...string) []string {
	t.Helper()
	env := []string{
		"PATH=" + filepath.Join(Root(t), ".build") + ":" + os.Getenv("PATH"),
		"HOME=" + t.TempDir(),
		"TMPDIR=" + os.TempDir(),
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
		"GITHUB_API_URL=http://127.0.0.1:1", "ANTHROPIC_BASE_URL=http://127.0.0.1:1",
		"OPENAI_BASE_URL=http://127.0.0.1:1",
		"GOTOOLCHAIN=local", "GOPROXY=off",
	}
	home, _ := os.UserHomeDir()
	cache, _ := os.UserCacheDir()
	for name, usual := range map[string]string{
		"GOCACHE": filepath.Join(cache, "go-build"), "GOPATH": filepath.Join(home, "go"),
		"CARGO_HOME": filepath.Join(home, ".cargo"), "RUSTUP_HOME": filepath.Join(home, ".rustup"),
		"PYENV_ROOT": filepath.Join(home, ".pyenv"),
	} {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		} else if _, err := os.Stat(usual); err == nil {
			env = append(env, name+"="+usual)
		}
	}
	return append(env, extra...)
}

// Output is how a command ended.
type Output struct {
	Code           int
	Stdout, Stderr string
}

// Run runs a command to its end. It fails the test only if the command cannot start.
func Run(t testing.TB, cmd *exec.Cmd) Output {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatalf("starting %v: %v", cmd.Args, err)
	}
	return Output{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// Want fails the test unless the command had this status and printed each text.
func (o Output) Want(t testing.TB, code int, texts ...string) {
	t.Helper()
	all := o.Stdout + o.Stderr
	if o.Code != code {
		t.Fatalf("exit %d, want %d:\n%s", o.Code, code, all)
	}
	for _, text := range texts {
		if !strings.Contains(all, text) {
			t.Fatalf("the output lacks %q:\n%s", text, all)
		}
	}
}
