package pipeline_test

import (
	"fmt"
	"net"
	"os"
	"slices"
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

// onePort returns a project whose cases each hold the same port for a while.
func onePort(t *testing.T, settings string) *testkit.Project {
	t.Helper()
	testkit.Program(t, "python3")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil || listener.Close() != nil {
		t.Fatal(err)
	}
	p := testkit.NewProject(t, map[string]string{
		".earnedpass/config.yml": "version: 1\nartifacts: [{name: app, paths: [app.py, unused.py]}]\n" + settings,
		"app.py": fmt.Sprintf("import socket, time\nwith socket.create_server(('127.0.0.1', %d)):\n"+
			"    time.sleep(0.2)\n", listener.Addr().(*net.TCPAddr).Port),
		"unused.py": "def unused(a, b):\n    if a < b:\n        return a + 1\n    return b - 1\n",
	})
	for i := range 3 {
		p.Write(fmt.Sprintf(".earnedpass/cases/app/00%d-a.yml", i),
			fmt.Sprintf("why: serves\nrun: python3 app.py %d\nexpect: {exit: 0}\n", i))
	}
	return p
}

func TestCasesThatShareAPortPass(t *testing.T) {
	t.Parallel()
	p := onePort(t, "jobs: 3\n")
	p.Run("verify").Want(t, 0, "3 passed")
	p.Run("verify", "--jobs", "1").Want(t, 0, "3 passed")
	p.Run("verify", "--jobs", "0").Want(t, 3, "from 1 to")
}

func TestAClashOverAPortCatchesNoDefect(t *testing.T) {
	t.Parallel()
	onePort(t, "").Run("plant", "--jobs", "3", "--max", "3", "unused.py").Want(t, 1, "0 caught")
}

// TestALeftoverClearsNoFailure runs once with a private /tmp, and once inside a case, where there can be none.
func TestALeftoverClearsNoFailure(t *testing.T) {
	t.Parallel()
	for name, files := range map[string]map[string]string{
		"case": {
			".earnedpass/config.yml":          "version: 1\nartifacts: [{name: app, paths: [t.sh]}]\n",
			".earnedpass/cases/app/001-a.yml": "why: starts\nrun: sh t.sh\nexpect: {exit: 0}\n",
		},
		"suite": {".earnedpass/config.yml": "version: 1\nsuites: [{name: s, run: sh t.sh, format: tap}]\n"},
	} {
		dir, err := os.MkdirTemp("/tmp", "first-start-") //nolint:usetesting // it must be /tmp itself
		if err != nil {
			t.Skip("needs to write /tmp")
		}
		t.Cleanup(func() { _ = os.RemoveAll(dir) })
		if err := os.Chmod(dir, 0o777); err != nil {
			t.Fatal(err)
		}
		files["t.sh"] = fmt.Sprintf("echo 1..1; if mkdir %s/db; then echo not ok 1 a; exit 1; fi; echo ok 1 a\n", dir)
		p := testkit.NewProject(t, files)
		p.Run("verify").Want(t, 1)
		if slices.Contains(p.Results().Gaps, "shared-tmp") {
			continue
		}
		p.Remove(results.DefaultFile)
		outer := testkit.NewProject(t, map[string]string{
			".earnedpass/config.yml": "version: 1\nartifacts: [{name: inner, paths: [inner]}]\n",
			".earnedpass/cases/inner/001-a.yml": "why: a " + name + " stays failed\nexpect: {exit: 0}\nrun: |\n" +
				"  cd inner; earnedpass verify >out; test $? = 1 &&\n" +
				"    grep -q shared-tmp results.json && grep -q 'proves nothing' results.json\n",
		})
		if err := os.CopyFS(outer.Dir+"/inner", os.DirFS(p.Dir)); err != nil {
			t.Fatal(err)
		}
		outer.Run("run").Want(t, 0)
	}
}
