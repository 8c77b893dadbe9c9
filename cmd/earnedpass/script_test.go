package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

// TestScripts runs testdata/*.txtar against the real binary. Each script finds a
// copy of examples/count in ./count, and has two commands of ours:
//
//	exits N ARGS...  runs earnedpass, which must exit with N
//	commit           commits everything, in a new repository if need be
func TestScripts(t *testing.T) {
	binary, example := testkit.Binary(t), filepath.Join(testkit.Root(t), "examples", "count")
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			for _, entry := range testkit.Env(t) {
				name, value, _ := strings.Cut(entry, "=")
				env.Setenv(name, value)
			}
			count := filepath.Join(env.WorkDir, "count")
			return errors.Join(
				os.CopyFS(count, os.DirFS(example)),
				os.RemoveAll(filepath.Join(count, "results.json")),
				os.WriteFile(filepath.Join(env.WorkDir, "buggy.sh"), []byte(testkit.BuggyCount), 0o644),
			)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code := 0
				err := ts.Exec(binary, args[1:]...)
				if exit, ok := errors.AsType[*exec.ExitError](err); ok {
					code, err = exit.ExitCode(), nil
				}
				ts.Check(err)
				if strconv.Itoa(code) != args[0] {
					ts.Fatalf("exit %d, want %s", code, args[0])
				}
			},
			"commit": func(ts *testscript.TestScript, _ bool, _ []string) {
				ts.Check(ts.Exec("bash", "-c",
					"git init -q -b main 2>/dev/null && git add -A && git commit -q --allow-empty -m change"))
			},
		},
	})
}
