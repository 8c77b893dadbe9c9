package plant_test

import (
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

func TestCase001AloneCatchesTheKnownBug(t *testing.T) {
	t.Parallel()
	p := testkit.CountProject(t)
	fixed := p.Read("count.sh")
	p.Write("count.sh", testkit.BuggyCount)
	buggy := p.Commit()
	p.Write("count.sh", fixed)
	p.Write("bug.diff", grepCPatch)

	const id = "count/001-occurrences-not-lines"
	wantDefect(t, planted(t, p, 0, "--patch", "bug.diff"), "bug.diff", results.Caught, id)
	wantDefect(t, planted(t, p, 0, "--from", buggy), "as at "+buggy, results.Caught, id)
	p.Run("plant", "--patch", "bug.diff").Want(t, 0, "count.sh:2", "x  .  .  .  001-occurrences-not-lines alone",
		"001-occurrences-not-lines  catches 1 of 1, and alone catches 1", "002-absent-pattern         catches nothing")
	wantDefect(t, planted(t, p, 0), "drop -o from grep", results.Caught, id)

	p.Remove(case001)
	p.Run("plant").Want(t, 1, "SURVIVED  count.sh:2  drop -o from grep", `  +grep -- "$1"`)
	wantDefect(t, planted(t, p, 1, "--from", buggy), "as at "+buggy, results.Survived)
	p.Run("plant", "--patch", "bug.diff").Want(t, 1, "SURVIVED", `+grep -c "$1" "$2"`, "0 caught, 1 survived")
}

func TestASurvivorsDiffPlantsItAgain(t *testing.T) {
	t.Parallel()
	p := testkit.CountProject(t)
	p.Remove(case001)
	for _, d := range planted(t, p, 1).Defects {
		p.Write("again.diff", d.Diff)
		code := map[results.DefectStatus]int{results.Survived: 1}[d.Status]
		wantDefect(t, planted(t, p, code, "--patch", "again.diff"), "again.diff", d.Status, d.CaughtBy...)
	}
}

func TestARevertedFixKeepsItsCase(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, nil)
	count := testkit.CountProject(t)
	if err := os.CopyFS(filepath.Join(p.Dir, "tools"), os.DirFS(count.Dir)); err != nil {
		t.Fatal(err)
	}
	p.Write("tools/count.sh", testkit.BuggyCount)
	p.Remove("tools/" + case001)
	p.Commit()
	p.Write("tools/count.sh", count.Read("count.sh"))
	p.Write("tools/"+case001, count.Read(case001))
	p.Commit()
	p.Write("tools/revert.diff", p.Git("diff", "-R", "HEAD~1")+"\n")
	wantDefect(t, planted(t, p, 0, "-C", "tools", "--patch", "revert.diff"), "revert.diff", results.Caught,
		"count/001-occurrences-not-lines")
	wantDefect(t, planted(t, p, 0, "-C", "tools", "--from", "HEAD~1"), "as at HEAD~1", results.Caught,
		"count/001-occurrences-not-lines")
}

func TestPlantRefuses(t *testing.T) {
	t.Parallel()
	p := testkit.CountProject(t)
	p.Run("plant", "--from", "HEAD").Want(t, 3, "needs a git repository")
	p.Commit()
	p.Run("plant", "--from", "HEAD").Want(t, 3, "name a revision that had the bug")
	p.Run("plant", "--from", "nowhere").Want(t, 3, "nowhere")
	p.Run("plant", "--patch", "none.diff").Want(t, 3, "none.diff")
	p.Run("plant", "--patch", "SPEC.md").Want(t, 3, "SPEC.md:1: this is not a unified diff")
	p.Run("plant", "--patch", "a", "--from", "b").Want(t, 3, "from")
	p.Run("plant", "--base", "").Want(t, 3, "--base is empty")
	p.Run("plant", "--max", "0").Want(t, 3, "--max")
	p.Run("plant", "cuont.sh").Want(t, 3, `no file matches "cuont.sh"`)
	p.Run("plant", "sample.txt").Want(t, 2, "no artifact or suite has code")
	p.Run("plant", "--verifier").Want(t, 2, "there is no verifier")
	p.Run("plant", "--base", "HEAD").Want(t, 0, "No defect was planted")
	p.Write("count.sh", testkit.BuggyCount)
	p.Run("plant").Want(t, 2, "001-occurrences-not-lines does not pass before any defect is planted: got 2, want 4")
	p.Remove(".earnedpass/cases")
	p.Write("SPEC.md", "# count\n")
	p.Run("plant").Want(t, 2, "there is no case and no suite")
}

func TestOnlyAFailingCheckIsACatch(t *testing.T) {
	t.Parallel()
	const source = "echo 4\n"
	for name, c := range map[string]struct {
		build, defect string
		want          results.DefectStatus
	}{
		"a failed build": {"grep -q 4 tool.sh", "echo 5\n", results.Invalid},
		"a time-out":     {"", "sleep 600\n", results.TimedOut},
		"endless output": {"", "head -c 20000000 /dev/zero\n", results.TimedOut},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := toolProject(t, "tool.sh", c.defect, c.build, "four", frozen("bash tool.sh", "4")+"timeout: 2s\n")
			p.Commit()
			p.Write("tool.sh", source)
			wantDefect(t, planted(t, p, 2, "--from", "HEAD"), "as at HEAD", c.want)
		})
	}
}

// listen returns a loopback port that cases can reach from their trees, and its connections.
func listen(t *testing.T) (int, <-chan net.Conn) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	connections := make(chan net.Conn, 100)
	go func() {
		defer close(connections)
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			connections <- conn
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port, connections
}

func TestAFailureThatDoesNotRepeatIsNoCatch(t *testing.T) {
	t.Parallel()
	const suite = `suites:
  - name: unit
    format: tap
    run: echo 1..1; if [ "$(bash tool.sh)" = 4 ]; then echo ok 1 - four; else echo not ok 1 - four; exit 1; fi
`
	for name, check := range map[string][2]string{
		"a case":  {".earnedpass/cases/tool/four.yml", frozen("bash tool.sh", "4")},
		"a suite": {configFile, suite},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			port, connections := listen(t)
			go func() {
				answer := "5"
				for conn := range connections {
					fmt.Fprintln(conn, answer)
					_ = conn.Close()
					answer = "4"
				}
			}()
			p := toolProject(t, "tool.sh", fmt.Sprintf("cat </dev/tcp/127.0.0.1/%d\n", port), "")
			p.Write(check[0], check[1])
			p.Commit()
			p.Write("tool.sh", "echo 4\n")
			wantDefect(t, planted(t, p, 1, "--from", "HEAD"), "as at HEAD", results.Survived)
		})
	}
}

func TestASuiteThatStopsAtAnotherFailureEachTimeCatches(t *testing.T) {
	t.Parallel()
	p := toolProject(t, "tool.sh", "echo 5\n", "")
	p.Write(configFile, `suites:
  - name: unit
    format: tap
    run: echo 1..1; if [ "$(bash tool.sh)" = 4 ]; then echo ok 1 - all; else echo not ok 1 - in process $$; exit 1; fi
`)
	p.Commit()
	p.Write("tool.sh", "echo 4\n")
	p.Run("plant", "--from", "HEAD").Want(t, 0, "1 caught")
}

// contents describes every file below dir, git's own included.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	all := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		data, _ := os.ReadFile(path) // none for a folder
		all[path] = fmt.Sprint(info.Mode(), info.ModTime(), string(data))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestTheCheckoutIsUntouched(t *testing.T) {
	t.Parallel()
	port, connections := listen(t)
	// With its comparison changed, the tool tells the test and then waits.
	tool := fmt.Sprintf(
		"echo scribble >> tool.sh.log\nif [ 1 -gt 1 ]; then cat </dev/tcp/127.0.0.1/%d; fi\necho 4\n", port,
	)
	p := toolProject(t, "tool.sh", tool, "touch built", "four", frozen("bash tool.sh", "4"))
	changeLinesWith(p, "tool.sh", "echo 4")
	temporary := t.TempDir()
	p.Env = append(p.Env, "TMPDIR="+temporary)
	before := contents(t, p.Dir)

	p.Run("plant", "--base", "HEAD").Want(t, 0, "1 caught")
	if !maps.Equal(before, contents(t, p.Dir)) {
		t.Error("a whole run changed the checkout")
	}

	cmd := p.Command(testkit.Binary(t), "plant")
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	select {
	case conn := <-connections:
		defer conn.Close()
	case <-time.After(time.Minute):
		t.Error("the defect never ran")
	}
	_ = cmd.Process.Signal(syscall.SIGINT)
	_ = cmd.Wait()
	if cmd.ProcessState.ExitCode() != 2 || output.String() != "earnedpass: interrupted\n" {
		t.Errorf("after Ctrl-C: %v, %q", cmd.ProcessState, output.String())
	}
	left, _ := filepath.Glob(filepath.Join(temporary, "*"))
	if len(left) > 0 || !maps.Equal(before, contents(t, p.Dir)) {
		t.Errorf("an interrupted run changed the checkout, or left %q", left)
	}
}

func TestAPatchLeavesTheTestsOfAConfiguredSuite(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, map[string]string{
		configFile: "suites:\n  - name: unit\n    run: go test -json ./...\n    format: go-json\n",
		"go.mod":   "module m\n\ngo 1.22\n",
		"abs.go":   "package m\n\nfunc Abs(n int) int { return max(n, -n) }\n",
		"abs_test.go": "package m\n\nimport \"testing\"\n\nfunc TestAbs(t *testing.T) {\n" +
			"if Abs(-1) != 1 { t.Fail() }\n}\n",
		"revert.diff": `--- a/abs.go
+++ b/abs.go
@@ -3 +3 @@
-func Abs(n int) int { return max(n, -n) }
+func Abs(n int) int { return n }
--- a/abs_test.go
+++ b/abs_test.go
@@ -6 +6 @@
-if Abs(-1) != 1 { t.Fail() }
+if Abs(1) != 1 { t.Fail() }
`,
	})
	wantDefect(t, planted(t, p, 0, "--patch", "revert.diff"), "revert.diff", results.Caught, "unit/TestAbs")
}
