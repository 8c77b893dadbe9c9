package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Missing skips the test for want of something. Under EARNEDPASS_NO_SKIP, which
// .ci/run sets, it fails the test instead.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("EARNEDPASS_NO_SKIP") != "" {
		t.Fatalf("needs %s, which .ci/install should have installed", what)
	}
	t.Skipf("needs %s (.ci/install installs it)", what)
}

// Program returns the path of a program in .tools/bin or on PATH, or skips the test.
func Program(t testing.TB, name string) string {
	t.Helper()
	for _, candidate := range []string{filepath.Join(Root(t), ".tools", "bin", name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	Missing(t, name)
	return ""
}

// Installed returns a path below .tools, such as "node_modules/jest", or skips the test.
func Installed(t testing.TB, name string) string {
	t.Helper()
	path, err := filepath.EvalSymlinks(filepath.Join(Root(t), ".tools", name))
	if err != nil {
		Missing(t, name)
	}
	return path
}

// Shared returns a path in the folder of outside test data beside the module.
// That data is not ours to ship, so the test skips where it is absent.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(t), "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("needs the outside test data ../shared/%s", name)
	}
	return path
}
