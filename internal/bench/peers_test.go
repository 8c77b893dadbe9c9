package bench

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

const caseCount = 500

// TestMain lets this binary also be the testscript peer, which is a library.
func TestMain(m *testing.M) {
	if dir := os.Getenv("BENCH_TESTSCRIPTS"); dir != "" {
		params := testscript.Params{Dir: dir, Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, caseEnv()...)
			return nil
		}}
		scripts := testing.InternalTest{Name: "Scripts", F: func(t *testing.T) { testscript.Run(t, params) }}
		testing.Main(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{scripts}, nil, nil)
	}
	m.Run()
}

// BenchmarkCases races earnedpass and a peer, on every core, against the floor: starting the
// same commands, with no isolation and no checks.
func BenchmarkCases(b *testing.B) {
	for _, tool := range []struct {
		name    string
		prepare func(*testing.B) *contender
	}{
		{"shelltestrunner", shelltestrunner}, {"testscript", testscripts}, {"cram", cram}, {"bats", bats},
	} {
		b.Run(tool.name, func(b *testing.B) {
			peer, ours, floor := tool.prepare(b), earnedpassRun(b, caseCount, 0), floor(b)
			race(b, peer, ours, floor)
			b.ReportMetric(median(floor.wall), "floor-s")
			b.ReportMetric(ratio(ours.wall, floor.wall), "earnedpass/floor")
			b.ReportMetric(ratio(peer.wall, floor.wall), "peer/floor")
			b.ReportMetric(ratio(ours.wall, peer.wall), "earnedpass/peer")
		})
	}
}

func shell(p *testkit.Project, prints, script string) *contender {
	return &contender{prints: prints, command: func() *exec.Cmd {
		return p.Command("bash", "-c", fmt.Sprintf("cores=%d; %s", runtime.NumCPU(), script))
	}}
}

// peer skips even under EARNEDPASS_NO_SKIP: nothing installs the peers.
func peer(b *testing.B, names ...string) string {
	for _, name := range names {
		if _, err := exec.LookPath(name); err == nil {
			return name
		}
	}
	b.Skipf("needs %s", names[0])
	return ""
}

func floor(b *testing.B) *contender {
	p := countProject(b, 0, 0)
	var commands strings.Builder
	for _, c := range countCases(caseCount) {
		commands.WriteString(c.run + "\x00")
	}
	p.Write("commands", commands.String())
	return shell(p, "4\n", "xargs -0 -n1 -P$cores bash -c <commands")
}

// shelltestrunner runs every case in the same folder.
func shelltestrunner(b *testing.B) *contender {
	program, p := peer(b, "shelltest"), countProject(b, 0, 0)
	var tests strings.Builder
	for _, c := range countCases(caseCount) {
		fmt.Fprintf(&tests, "$ %s\n%s\n>= 0\n\n", c.run, c.want)
	}
	p.Write("all.test", tests.String())
	return shell(p, fmt.Sprint("Passed  ", caseCount), program+" -j$cores all.test")
}

// testscripts gives each case a folder of its own.
func testscripts(b *testing.B) *contender {
	p := countProject(b, 0, 0)
	for _, c := range countCases(caseCount) {
		p.Write("scripts/"+c.name+".txtar",
			fmt.Sprintf("chmod 755 count.sh\nexec bash -c '%s'\nstdout '^%s$'\n-- count.sh --\n%s-- sample.txt --\n%s",
				c.run, c.want, p.Read("count.sh"), p.Read("sample.txt")))
	}
	self, err := os.Executable()
	if err != nil {
		b.Fatal(err)
	}
	p.Env = append(p.Env, "BENCH_TESTSCRIPTS=scripts")
	return &contender{prints: "PASS", command: func() *exec.Cmd { return p.Command(self) }}
}

// cram gives each file an empty folder, so each case is a file that copies the project in.
func cram(b *testing.B) *contender {
	program, p := peer(b, "cram", "cram3"), countProject(b, 0, 0)
	for _, c := range countCases(caseCount) {
		p.Write(c.name+".t", fmt.Sprintf("  $ cp \"$TESTDIR\"/count.sh \"$TESTDIR\"/sample.txt .\n  $ %s\n  %s\n",
			c.run, c.want))
	}
	return shell(p, " 0 skipped, 0 failed",
		fmt.Sprintf("echo *.t | xargs -n$((%d / cores + 1)) -P$cores %s --preserve-env --shell=/bin/bash",
			caseCount, program))
}

// bats runs every case in the same folder. It gets one file for each core.
func bats(b *testing.B) *contender {
	program, p := peer(b, "bats"), countProject(b, 0, 0)
	files := map[string]string{}
	for i, c := range countCases(caseCount) {
		files[fmt.Sprint(i%runtime.NumCPU(),
			".bats")] += fmt.Sprintf("@test %q {\n  run %s\n  [ \"$output\" = %s ]\n}\n", c.name, c.run, c.want)
	}
	for name, tests := range files {
		p.Write(name, tests)
	}
	return shell(p, "ok 1 ", "echo *.bats | xargs -n1 -P$cores "+program)
}
