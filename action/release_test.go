package action_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

// copySource returns a copy of what the actions and a release are built from.
func copySource(t *testing.T) string {
	p := testkit.NewProject(t, nil)
	root := testkit.Root(t)
	for _, dir := range []string{"action", "cmd", "internal", "scripts"} {
		must(t, os.CopyFS(filepath.Join(p.Dir, dir), os.DirFS(filepath.Join(root, dir))))
	}
	for _, name := range []string{"action.yml", "Dockerfile", ".dockerignore", "go.mod", "go.sum", "LICENSE"} {
		p.Write(name, read(t, filepath.Join(root, name)))
	}
	return p.Dir
}

func TestRelease(t *testing.T) {
	t.Parallel()
	if testing.Short() || runtime.GOOS != "linux" {
		t.Skip("links the program again, and needs GNU tar")
	}
	testkit.Program(t, "curl")
	const version = "v9.8.7"
	archive := "earnedpass_" + version + "_linux_" + runtime.GOARCH + ".tar.gz"
	source := testkit.NewProject(t, nil)
	source.Dir = copySource(t)
	script := func(args ...string) testkit.Output { return testkit.Run(t, source.Command("bash", args...)) }
	script("scripts/archive", version, "dist", "linux/"+runtime.GOARCH).Want(t, 0)

	t.Run("the archive runs the main job", func(t *testing.T) {
		unpacked, project := t.TempDir(), testkit.CountProject(t)
		script("-ec", `cd dist; sha256sum -c checksums.txt; tar -xvzf "$0" -C "$1"`, archive, unpacked).
			Want(t, 0, "OK", "LICENSE", "completions/earnedpass.zsh")
		binary := filepath.Join(unpacked, "earnedpass")
		testkit.Run(t, project.Command(binary, "--version")).Want(t, 0, version)
		testkit.Run(t, project.Command(binary, "verify")).Want(t, 0, "VERDICT: PASS")
		project.Write("count.sh", testkit.BuggyCount)
		testkit.Run(t, project.Command(binary, "verify")).Want(t, 1, "got 2, want 4")
	})

	downloads := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(source.Dir, "dist"))))
	defer downloads.Close()
	script("scripts/pin", "registry.example/earnedpass@sha256:0", "dist/checksums.txt", downloads.URL).Want(t, 0)
	contains(t, "action.yml", source.Read("action.yml"), "\n  image: docker://registry.example/earnedpass@sha256:0\n")

	// install returns how the host action's first step ended, and the version of what it installed.
	install := func(t *testing.T) (testkit.Output, string) {
		temp := t.TempDir()
		cmd := source.Command("bash", "action/host/install")
		cmd.Env = append(cmd.Env, "RUNNER_TEMP="+temp, "GITHUB_OUTPUT="+temp+"/output", "GOOS=plan9",
			"GOFLAGS=-mod=vendor", "VERSION=theirs")
		out := testkit.Run(t, cmd)
		output, err := os.ReadFile(temp + "/output")
		if err != nil {
			return out, ""
		}
		return out, testkit.Run(t,
			source.Command(strings.TrimSpace(strings.TrimPrefix(string(output), "binary=")), "--version")).Stdout
	}
	t.Run("the host action takes it", func(t *testing.T) {
		out, installed := install(t)
		out.Want(t, 0)
		contains(t, "the version", installed, version)
	})
	t.Run("the host action refuses another digest", func(t *testing.T) {
		source.Write("dist/"+archive, source.Read("dist/"+archive)+"\x00")
		out, installed := install(t)
		out.Want(t, 3, "digest")
		equal(t, "the version", installed, "")
	})
	t.Run("the host action builds what it cannot download", func(t *testing.T) {
		source.Remove("dist/" + archive)
		out, installed := install(t)
		out.Want(t, 0, "built instead")
		contains(t, "the version", installed, "devel")
	})
}
