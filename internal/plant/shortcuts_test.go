package plant_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

// runnerProject returns a project from testdata, and the status of each of its defects.
// Each start of its runner, or each Go test binary, sends a line of its own to the port.
func runnerProject(t *testing.T, runner string, port int) (p *testkit.Project, want []string) {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", runner+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	p = testkit.NewProject(t, map[string]string{".gitignore": "node_modules\n"})
	for _, file := range archive.Files {
		p.Write(file.Name, strings.ReplaceAll(string(file.Data), "PORT", strconv.Itoa(port)))
	}
	if runner == "go" || runner == "pytest" {
		testkit.Program(t, runner)
	} else if err := os.Symlink(filepath.Dir(testkit.Installed(t, "node_modules/"+runner)),
		filepath.Join(p.Dir, "node_modules")); err != nil {
		t.Fatal(err)
	}
	return p, slices.Sorted(strings.SplitSeq(strings.TrimSpace(string(archive.Comment)), "\n"))
}

func TestShortcutsChangeNoStatus(t *testing.T) {
	for _, runner := range []string{"go", "pytest", "vitest", "mocha"} {
		t.Run(runner, func(t *testing.T) {
			t.Parallel()
			port, connections := listen(t)
			var seen sync.Map
			go func() {
				for conn := range connections {
					line, _ := bufio.NewReader(conn).ReadString('\n')
					seen.Store(line, true)
					_ = conn.Close()
				}
			}()
			p, want := runnerProject(t, runner, port)
			starts := map[string]int{}
			for _, off := range []string{"", "1"} {
				p.Env = append(p.Env, "EARNEDPASS_NO_SHORTCUTS="+off)
				var got []string
				for _, d := range planted(t, p, 1).Defects {
					got = append(got, fmt.Sprintf("%s:%d %s %s", d.Path, d.Line, d.Change, d.Status))
				}
				if slices.Sort(got); !slices.Equal(got, want) {
					t.Errorf("with EARNEDPASS_NO_SHORTCUTS=%s:\n%s", off, strings.Join(got, "\n"))
				}
				for range seen.Range {
					starts[off]++
				}
				seen.Clear()
			}
			if t.Log(starts); starts[""] >= starts["1"] {
				t.Errorf("%d starts with shortcuts, and %d without", starts[""], starts["1"])
			}
		})
	}
}

// waitsWithADefect is a project whose test, once a defect is planted, connects to the port and waits.
func waitsWithADefect(t *testing.T, port int) *testkit.Project {
	t.Helper()
	testkit.Program(t, "pytest")
	return testkit.NewProject(t, map[string]string{
		"pytest.ini": "[pytest]\n",
		"name.py":    "def name():\n    return 'a'\n",
		"test_name.py": "import socket\nfrom name import name\n\ndef test_name():\n" +
			fmt.Sprintf("    name() or socket.create_connection(('127.0.0.1', %d)).recv(1)\n", port),
	})
}

func TestCtrlCLeavesNoWorker(t *testing.T) {
	t.Parallel()
	port, connections := listen(t)
	cmd := waitsWithADefect(t, port).Command(testkit.Binary(t), "plant")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	var conn net.Conn
	select {
	case conn = <-connections:
		defer conn.Close()
	case <-time.After(5 * time.Minute):
	}
	_ = cmd.Process.Signal(os.Interrupt)
	_ = cmd.Wait()
	if conn == nil || cmd.ProcessState.ExitCode() != 2 {
		t.Fatalf("after Ctrl-C: %v, with the connection %v", cmd.ProcessState, conn)
	}
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadAll(conn); err != nil {
		t.Errorf("the test is still running: %v", err)
	}
}
