package suite_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

func TestAVariableThatWeClear(t *testing.T) {
	const passes, needs = "; echo 1..1; echo ok", "Add it to `pass_env`"
	for name, tc := range map[string]struct {
		format, run, config string
		exit                int
		says                string
	}{
		"a complaint":      {"tap", "echo 1..1; echo not ok; echo '# DB_URL is not set'", "", 2, needs},
		"a silent step":    {"tap", `test -n "$DB_URL" || exit 1` + passes, "", 2, needs},
		"no report":        {"none", `test -n "$DB_URL"`, "", 2, needs},
		"a token":          {"none", `: "${DB_TOKEN:?}"`, "", 2, "never hands on"},
		"handed on":        {"tap", `test -n "$DB_URL" || exit 1` + passes, "pass_env: [DB_URL]\n", 0, "1 passed"},
		"the job lacks it": {"none", `test -n "$OTHER_URL"`, "", 1, "FAIL"},
		"the change":       {"none", `echo "$DB_URL"; grep -q old data`, "", 1, "FAIL"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := testkit.NewProject(t,
				map[string]string{configFile: tc.config + suiteConfig(tc.format, tc.run, ""), "data": "old"})
			base := p.Commit()
			p.Write("data", "new")
			p.Env = append(p.Env, "DB_URL=db.invalid", "DB_TOKEN=made-up")
			out := p.Run("verify", "--base", base)
			out.Want(t, tc.exit, tc.says)
			if strings.Contains(out.Stdout, "db.invalid") {
				t.Errorf("the value is shown:\n%s", out.Stdout)
			}
		})
	}
}

func TestATestThatExpectsFileModesToRefuseIt(t *testing.T) {
	const refused, fix = "touch shut; chmod 0 shut; ! cat shut 2>/dev/null", "Run earnedpass as an ordinary user"
	for name, tc := range map[string]struct {
		check, complaint string
		mode             os.FileMode // of the folder that holds a program of PATH
		exit             int
		says             string
	}{
		"modes are overridden": {refused, "DID NOT RAISE PermissionError", 0o700, 2, fix},
		"in Node's words":      {refused, "Missing expected exception: EACCES", 0o700, 2, fix},
		"in Go's words":        {refused, "got nil, want permission denied", 0o700, 2, fix},
		"modes apply":          {refused, "DID NOT RAISE PermissionError", 0o755, 0, "1 passed"},
		"a failure of its own": {"false", "DID NOT RAISE PermissionError", 0o755, 1, "FAIL"},
		"another failure":      {"false", "wrong permission for an admin", 0o700, 1, "FAIL"},
		"the change":           {"grep -q old data", "DID NOT RAISE PermissionError", 0o700, 1, "FAIL"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := "echo 1..1; " + tc.check + " && echo ok || { echo not ok; echo '# " + tc.complaint + "'; }"
			p := testkit.NewProject(t, map[string]string{configFile: suiteConfig("tap", run, ""), "data": "old"})
			base := p.Commit()
			p.Write("data", "new")
			tools := testkit.NewProject(t, map[string]string{"bin/tool": ""})
			for _, dir := range []string{tools.Dir, p.Dir, filepath.Dir(p.Dir)} {
				if err := os.Chmod(dir, tc.mode); err != nil {
					t.Fatal(err)
				}
			}
			// Only this folder may be out of reach, so no toolchain or cache of the machine is named.
			p.Env = slices.DeleteFunc(p.Env, func(pair string) bool {
				name, _, _ := strings.Cut(pair, "=")
				return slices.Contains([]string{"GOCACHE", "GOPATH", "CARGO_HOME", "RUSTUP_HOME", "PYENV_ROOT"}, name)
			})
			p.Env = append(p.Env, "PATH=/usr/bin:/bin:"+tools.Dir+"/bin")
			out := p.Run("verify", "--base", base)
			if os.Geteuid() != 0 || p.Results().Confinement != "landlock" {
				t.Skip("needs root and Landlock")
			}
			out.Want(t, tc.exit, tc.says)
		})
	}
}
