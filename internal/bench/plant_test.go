package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

// mutationPeer is another tool that plants defects.
type mutationPeer struct {
	program string
	args    []string
	files   map[string]string
	tried   *regexp.Regexp // the groups of its last match add up to the defects that it ran
}

func mutationPeers() map[string]mutationPeer {
	return map[string]mutationPeer{
		"go": {
			program: "gremlins", args: []string{"unleash", "--timeout-coefficient=20"},
			tried: regexp.MustCompile(`Killed: (\d+), Lived: (\d+),.*\nTimed out: (\d+), Not viable: (\d+)`),
		},
		"pytest": {
			program: "mutmut", args: []string{"run"},
			files: map[string]string{"setup.cfg": "[mutmut]\nsource_paths=lib/\nalso_copy=pytest.ini\n"},
			tried: regexp.MustCompile(`(\d+)/\d+ `),
		},
		"vitest": {
			program: "stryker", args: []string{"run", "--testRunner=vitest", "--reporters=clear-text"},
			tried: regexp.MustCompile(`with (\d+) mutant`),
		},
	}
}

// inNewFolder returns a command in a copy of the project, where no cache has seen its files.
func inNewFolder(b *testing.B, p *testkit.Project, program string, args ...string) *exec.Cmd {
	b.Helper()
	cmd := p.Command(program, args...)
	cmd.Dir = b.TempDir()
	testkit.Run(b, p.Command("cp", "-a", ".", cmd.Dir)).Want(b, 0)
	return cmd
}

// cpuOf runs a command, and returns its output and the CPU seconds of all its processes.
func cpuOf(b *testing.B, cmd *exec.Cmd) (testkit.Output, float64) {
	b.Helper()
	out := testkit.Run(b, cmd)
	return out, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
}

// BenchmarkEachDefect reports the CPU time for each defect in one module, with the baseline, beside a peer's.
func BenchmarkEachDefect(b *testing.B) {
	for _, l := range languages() {
		b.Run(l.name, func(b *testing.B) {
			l.rounds = 1000
			p, binary, peer := l.generate(b), testkit.Binary(b), mutationPeers()[l.name]
			for m := 1; m < modules; m++ {
				p.Remove(fill(l.codeFile, m, 0, 0))
				p.Remove(fill(l.testFile, m, 0, 0))
			}
			// How soon a tool gives up on a loop with no end is a matter of its settings.
			code := fill(l.codeFile, 0, 0, 0)
			p.Write(code, strings.ReplaceAll(p.Read(code), "let i = 0; i < n; i++", "const i of Array(n).keys()"))
			var ours, theirs []float64
			for b.Loop() {
				out, cpu := cpuOf(b, inNewFolder(b, p, binary, "plant", "--json"))
				var planting results.Planting
				if err := json.Unmarshal([]byte(out.Stdout), &planting); err != nil || len(planting.Defects) == 0 {
					b.Fatalf("%v: %+v", err, out)
				}
				ours = append(ours, cpu/float64(len(planting.Defects)))
				theirs = append(theirs, peer.costOfEach(b, p)...)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ours), "s-cpu/defect")
			if len(theirs) > 0 {
				b.ReportMetric(ratio(ours, theirs), "x-"+peer.program)
			}
		})
	}
}

// costOfEach returns the peer's CPU seconds for each defect, or nothing if it is not installed.
func (peer mutationPeer) costOfEach(b *testing.B, p *testkit.Project) []float64 {
	b.Helper()
	program, err := exec.LookPath(peer.program)
	if err != nil {
		b.Logf("%s is not on PATH, and is skipped", peer.program)
		return nil
	}
	cmd := inNewFolder(b, p, program, peer.args...)
	for name, text := range peer.files {
		err = os.WriteFile(filepath.Join(cmd.Dir, name), []byte(text), 0o644)
	}
	if own := filepath.Join(cmd.Dir, "node_modules"); os.Remove(own) == nil { // Stryker's holds its runner for vitest
		err = os.Symlink(filepath.Dir(filepath.Dir(program)), own)
	}
	out, cpu := cpuOf(b, cmd)
	matches := peer.tried.FindAllStringSubmatch(out.Stdout, -1)
	if err != nil || out.Code != 0 || matches == nil {
		b.Fatalf("%v: %+v", err, out)
	}
	tried := 0
	for _, number := range matches[len(matches)-1][1:] {
		n, _ := strconv.Atoi(number)
		tried += n
	}
	return []float64{cpu / float64(tried)}
}

// BenchmarkAction reports the Action's CPU time as a multiple of the project's own test command. The push that it
// verifies adds four functions, in two modules.
func BenchmarkAction(b *testing.B) {
	for _, l := range languages() {
		b.Run(l.name, func(b *testing.B) {
			p, binary := l.generate(b), testkit.Binary(b)
			changed := map[string]string{}
			for _, m := range []int{0, modules - 1} {
				name := fill(l.codeFile, m, 0, 0)
				changed[name] = p.Read(name)
				p.Replace(name, fill(l.function, m, 0, 0)+fill(l.function, m, 1, 0), "")
			}
			base := p.Commit()
			for name, text := range changed {
				p.Write(name, text)
			}
			action := pushed(b, p, binary, base, p.Commit())
			var ours, plain []float64
			for b.Loop() {
				out, cpu := cpuOf(b, inNewFolder(b, p, "bash", "-c", l.plain))
				out.Want(b, 0)
				plain = append(plain, cpu)
				out, cpu = cpuOf(b, action())
				out.Want(b, 0, "planted defect")
				ours = append(ours, cpu)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(plain), "s-cpu-plain")
			b.ReportMetric(ratio(ours, plain), "x-plain")
			b.ReportMetric(float64(len(p.Results().Defects)), "defects")
			b.ReportMetric(float64(p.Results().Untried), "untried")
		})
	}
}

// pushed returns the Action's command for a push. It has no token, and so posts nothing.
func pushed(b *testing.B, p *testkit.Project, binary, before, after string) func() *exec.Cmd {
	b.Helper()
	event := filepath.Join(b.TempDir(), "event.json")
	if err := os.WriteFile(event, fmt.Appendf(nil, `{"before": %q, "after": %q}`, before, after), 0o644); err != nil {
		b.Fatal(err)
	}
	return func() *exec.Cmd {
		cmd := p.Command(binary, "action")
		cmd.Env = slices.Concat(cmd.Env, []string{
			"GITHUB_EVENT_NAME=push", "GITHUB_EVENT_PATH=" + event, "GITHUB_SHA=" + after, "GITHUB_WORKSPACE=" + p.Dir,
		})
		return cmd
	}
}
