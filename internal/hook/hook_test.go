package hook_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/cli"
	"github.com/earnedpass/earnedpass/internal/hook"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

type fields = map[string]any

// countProject returns the count example in a repository, set up for Claude Code.
func countProject(t testing.TB, buggy bool) *testkit.Project {
	t.Helper()
	p := testkit.CountProject(t)
	if buggy {
		p.Write("count.sh", testkit.BuggyCount)
	}
	p.Run("init", "--claude").Want(t, 0)
	p.Commit()
	return p
}

// agent sends one verifier's events to the script that init wrote, as the client would.
type agent struct {
	*testkit.Project
	t  testing.TB
	id string
}

func started(t testing.TB, p *testkit.Project, id string) agent {
	t.Helper()
	a := agent{p, t, id}
	a.send("SubagentStart", nil).Want(t, 0)
	return a
}

func (a agent) pipe(stdin string) testkit.Output {
	cmd := a.Command(filepath.Join(a.Dir, ".claude/hooks/require-results.sh"))
	cmd.Stdin = strings.NewReader(stdin)
	return testkit.Run(a.t, cmd)
}

func (a agent) send(event string, more fields) testkit.Output {
	all := fields{
		"hook_event_name": event, "session_id": "session", "cwd": a.Dir, "agent_id": a.id, "agent_type": "verifier",
	}
	maps.Copy(all, more)
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == nil })
	data, _ := json.Marshal(all)
	return a.pipe(string(data))
}

func (a agent) stop(message string) testkit.Output {
	return a.send("SubagentStop", fields{"last_assistant_message": message})
}

// returned is the parent's event once the agent is done.
func (a agent) returned(toolUses int) testkit.Output {
	return a.send("PostToolUse", fields{
		"agent_id": nil, "agent_type": nil, "tool_name": "Agent", "tool_input": fields{"subagent_type": "verifier"},
		"tool_response": fields{
			"status": "completed", "agentId": a.id, "totalToolUseCount": toolUses, "content": "VERDICT: PASS",
		},
	})
}

func (a agent) shell(script string) testkit.Output {
	return testkit.Run(a.t, a.Command("bash", "-c", script))
}

func TestWhatMayStop(t *testing.T) {
	const pass, fail = "VERDICT: PASS", "VERDICT: FAIL"
	row := func(more string) string {
		return `echo '{"pattern": "beta", "file": "sample.txt", "expected": 4` + more + `}' > results.json`
	}
	for name, tc := range map[string]struct {
		buggy        bool
		does, says   string
		refusedSince string // "" where it may stop
	}{
		"a pass in Markdown":            {false, hardCase, "All done.\n\n**Verdict:** PASS", ""},
		"a failure that quotes a claim": {true, hardCase, fail + "\nThe author's VERDICT: PASS is wrong.", ""},
		"a failure without a case":      {false, hardCase, fail, "none fails"},
		"both verdicts":                 {true, hardCase, fail + "\n" + pass, "do not all pass"},
		"cheerful words over a failure": {true, hardCase, "Everything works!", "do not all pass"},
		"a row with parameters":         {false, row(`, "actual": 4`), pass, ""},
		"the same on a new data file": {
			false, "cp sample.txt mine.txt; " + strings.Replace(row(""), "sample", "mine", 1), pass, "",
		},
		"parameters with a false result": {false, row(`, "actual": 5`), pass, "its replay got 4"},
		"parameters with another artifact": {
			true, row(`, "files": {"count.sh": "echo 4"}`), pass, "typed, not executed",
		},
		"parameters with variables": {false, row(`, "env": {"BASH_ENV": "x"}`), pass, "typed, not executed"},
		"a typed command": {
			false, "cat > results.json <<'END'\n" + typedRows + "\nEND", pass, "typed, not executed",
		},
		"a typed command, then a real case": {
			false, "cat > results.json <<'END'\n" + typedRows + "\nEND\n" + hardCase, pass, "",
		},
		"an edited row": {
			false, hardCase + "; sed -i.bak 's/beta sample/gamma sample/' results.json", pass, "typed, not executed",
		},
		"no rows":             {false, "echo '[]' > results.json", pass, "has no rows"},
		"prose in the file":   {false, "echo all good > results.json", pass, "not a results file"},
		"only a vacuous case": {false, "earnedpass case --run 'echo 4' --stdout 4", pass, "taken away"},
		"a mistyped command beside a case": {
			false, "earnedpass case --run 'count.sh a b' --stdout 0; " + hardCase, pass, "",
		},
		"a failure whose file is deleted": {true, hardCase + "; rm results.json", fail, ""},
		"a failure that verify replaced": {
			false, strings.Replace(hardCase, "4", "5", 1) + "; earnedpass verify", pass, "got 4, want 5",
		},
		"a passing verify":          {false, "earnedpass verify", pass, ""},
		"a failing verify, deleted": {true, "earnedpass verify; rm results.json; " + easyCase, pass, "got 2, want 4"},
		"an edited spec":            {true, "echo Or lines. >> SPEC.md; " + easyCase, pass, "at work: SPEC.md"},
		"an edited config": {
			true, easyCase + "; echo nonsense >> .earnedpass/config.yml", pass, "at work: .earnedpass/config.yml",
		},
		"a deleted frozen case": {
			true, "rm .earnedpass/cases/count/001*; earnedpass verify", pass, "001-occurrences-not-lines.yml",
		},
		"an edited data file": {true, "yes beta | head -4 > sample.txt; " + hardCase, pass, "at work: sample.txt"},
		"an edit that keeps time and size": {
			false, "cp -p count.sh ~/old; sed s/-o/-c/ ~/old > count.sh; touch -r ~/old count.sh; " + easyCase, pass,
			"at work: count.sh",
		},
		"a changed mode": {false, hardCase + "; chmod +x sample.txt", pass, "at work: sample.txt"},
		"added code":     {false, "echo : > lib.sh; " + hardCase, pass, "added while the verifier was at work: lib.sh"},
		"an edit, undone": {
			false, "echo '#' >> count.sh; " + easyCase + "; git checkout -q count.sh; " + hardCase, pass, "",
		},
		"a repair, undone": {
			true, "printf '#!/bin/sh\\necho 4' > count.sh; " + hardCase + "; git checkout -q count.sh", pass,
			"got 2, want 4",
		},
		"notes and caches": {
			false, "echo hi > NOTES.md; mkdir __pycache__; touch __pycache__/a.py; " + hardCase, pass, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := started(t, countProject(t, tc.buggy), "one")
			a.shell(tc.does)
			if tc.refusedSince == "" {
				a.stop(tc.says).Want(t, 0)
			} else {
				a.stop(tc.says).Want(t, 2, "STOP REFUSED", tc.refusedSince)
			}
		})
	}
}

func TestASealFromAnotherHomeIsRefused(t *testing.T) {
	elsewhere := countProject(t, false)
	elsewhere.Run("verify").Want(t, 0)
	a := started(t, countProject(t, false), "one")
	a.Write("results.json", elsewhere.Read("results.json"))
	a.stop("VERDICT: PASS").Want(t, 2, "typed, not executed")
}

func TestAHomeInsideTheProjectIsNoPartOfIt(t *testing.T) {
	p := countProject(t, false)
	p.Env = append(p.Env, "HOME="+p.Dir)
	a := started(t, p, "one")
	a.shell("earnedpass case --run 'test ! -e .local && ./count.sh beta sample.txt' --stdout 4").Want(t, 0)
	a.stop("VERDICT: PASS").Want(t, 0)
}

func TestARedSuiteIsNotTurnedIntoAPass(t *testing.T) {
	p := countProject(t, false)
	p.Write(
		".earnedpass/config.yml",
		p.Read(".earnedpass/config.yml")+"suites:\n  - {name: unit, format: tap, run: \"echo 1..1; "+
			"echo not ok 1 adds\"}\n",
	)
	a := started(t, p, "one")
	p.Run("verify").Want(t, 1)
	a.stop("VERDICT: PASS").Want(t, 2, "adds")
	a.shell("rm results.json; "+hardCase).Want(t, 0)
	a.stop("VERDICT: PASS").Want(t, 2, "adds")
	a.stop("VERDICT: FAIL").Want(t, 0)
}

func TestAHandbackIsJudgedBeforeItIsDelivered(t *testing.T) {
	a := started(t, countProject(t, true), "one")
	handBack := func(message string) testkit.Output {
		return a.send("PreToolUse", fields{"tool_name": "SubagentHandback", "tool_input": fields{"message": message}})
	}
	handBack("VERDICT: PASS").Want(t, 2, "Nothing was executed")
	a.shell(hardCase)
	handBack("VERDICT: PASS").Want(t, 2, "got 2, want 4")
	handBack("VERDICT: FAIL").Want(t, 0)
	a.stop("The report is delivered.").Want(t, 0)
	a.returned(2).Want(t, 0, "additionalContext", "VERDICT: FAIL")
}

func TestASecondVerifierKeepsTheFirstsRowsAndCannotLiveOnThem(t *testing.T) {
	p := countProject(t, false)
	first := started(t, p, "first")
	first.shell(hardCase).Want(t, 0)
	second := started(t, p, "second")
	second.stop("VERDICT: PASS").Want(t, 2, "another verifier's")

	first.shell(easyCase).Want(t, 0)
	first.stop("VERDICT: PASS").Want(t, 0)
	first.returned(2).Want(t, 0, "count (2)")
	second.stop("VERDICT: PASS")
	second.returned(0).Want(t, 0, "updatedToolOutput", "used no tool")
}

func TestAFailureDoesNotOutliveItsFix(t *testing.T) {
	p := countProject(t, true)
	started(t, p, "abandoned").shell(hardCase).Want(t, 1)
	p.Write("count.sh", goodCount)
	a := started(t, p, "next")
	a.shell(hardCase).Want(t, 0)
	a.stop("VERDICT: PASS").Want(t, 0)
}

func TestTheParentLearnsWhatWasNotVerified(t *testing.T) {
	p := countProject(t, false)
	p.Write(".earnedpass/config.yml", p.Read(".earnedpass/config.yml")+"  - {name: other, paths: [other.sh]}\n")
	a := started(t, p, "one")
	a.shell(hardCase).Want(t, 3, "--artifact")
	a.shell(hardCase+" --artifact count.sh").Want(t, 0)
	a.stop("VERDICT: PASS").Want(t, 0)
	a.returned(1).Want(t, 0, "Not verified: other")
}

func TestWithoutARecordOfItsStartTheParentGetsNoPass(t *testing.T) {
	a := agent{countProject(t, false), t, "one"}
	a.shell(hardCase).Want(t, 0)
	a.stop("VERDICT: PASS").Want(t, 0)
	a.returned(1).Want(t, 0, "updatedToolOutput", "VERDICT: UNVERIFIED")
	a.Write("count.sh", goodCount)
	a.stop("VERDICT: PASS").Want(t, 2, "stale")
}

func TestAStartInAnotherProjectEarnsNothingHere(t *testing.T) {
	there := started(t, countProject(t, false), "one")
	there.shell(hardCase).Want(t, 0)
	here := agent{countProject(t, true), t, "one"}
	here.Env = there.Env
	here.stop("VERDICT: PASS").Want(t, 2, "Nothing was executed")
}

func TestAStopAfterTheRunIsOverSaysSo(t *testing.T) {
	a := started(t, countProject(t, false), "one")
	a.returned(0).Want(t, 0, "UNVERIFIED")
	a.shell(hardCase).Want(t, 0)
	a.stop("VERDICT: PASS").Want(t, 2, "run is over")
}

func TestAUsersOwnResultsFileIsNeverCleared(t *testing.T) {
	p := countProject(t, false)
	p.Write("results.json", `{"accuracy": 0.9}`)
	started(t, p, "one").stop("VERDICT: PASS").Want(t, 2, "not a results file", "not yours to fix")
	wantText(t, p.Read("results.json"), "accuracy")
}

func TestASessionInAWorktreeIsJudgedThere(t *testing.T) {
	p := countProject(t, false)
	worktree := filepath.Join(t.TempDir(), "copy")
	p.Git("worktree", "add", "-q", worktree)
	p.Env, p.Dir = append(p.Env, "CLAUDE_PROJECT_DIR="+p.Dir), worktree
	p.Write("count.sh", testkit.BuggyCount)
	a := started(t, p, "one")
	a.shell(hardCase).Want(t, 1)
	a.stop("VERDICT: FAIL").Want(t, 0)
}

func TestOnlyTheVerifierIsBlockedByABrokenSetUp(t *testing.T) {
	for name, damage := range map[string]func(*testing.T, *testkit.Project){
		"no program": func(_ *testing.T, p *testkit.Project) { p.Env = append(p.Env, "PATH=/usr/bin:/bin") },
		"a program that fails": func(_ *testing.T, p *testkit.Project) {
			p.Write("bin/earnedpass", "#!/bin/sh\nexit 3\n")
			p.Env = append(p.Env, "PATH="+p.Dir+"/bin:/usr/bin:/bin")
		},
		"a bad config": func(_ *testing.T, p *testkit.Project) { p.Write(".earnedpass/config.yml", "artefacts: []\n") },
		"no home":      func(_ *testing.T, p *testkit.Project) { p.Env = append(p.Env, "HOME="+os.DevNull) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := agent{countProject(t, false), t, "one"}
			damage(t, a.Project)
			a.stop("VERDICT: PASS").Want(t, 2, "UNVERIFIED")
			a.send("SubagentStop", fields{"agent_type": nil}).Want(t, 2, "UNVERIFIED")
			for _, garbage := range []string{"", "{", "[]", "null", "{}", "\x00\xff", `{"hook_event_name": 7}`} {
				a.pipe(garbage).Want(t, 2)
			}
			for _, event := range []string{
				"UserPromptSubmit", "Stop", "PreToolUse", "PostToolUse", "SubagentStart", "SubagentStop",
			} {
				others := fields{
					"agent_type": "Explore", "prompt": `Say "agent_type": "verifier".`, "tool_name": "Agent",
					"tool_response": "text",
				}
				if out := a.send(event, others); out != (testkit.Output{}) {
					t.Errorf("%s of another agent: %+v", event, out)
				}
			}
		})
	}
}

func TestBadUsageBlocks(t *testing.T) {
	p := testkit.NewProject(t, nil)
	p.Run("hook", "--no-such-flag").Want(t, 2)
	p.Run("hook", "SubagentStop").Want(t, 2)
}

type panicking struct{}

func (panicking) Read([]byte) (int, error) { panic("on purpose") }

func TestAPanicBlocks(t *testing.T) {
	var stderr strings.Builder
	app := cli.App{Stdin: panicking{}, Stdout: io.Discard, Stderr: &stderr, Environ: testkit.Env(t)}
	testkit.Output{Code: app.Main(t.Context(), []string{"hook"}), Stderr: stderr.String()}.Want(t, 2, "on purpose")
}

func TestADeletedScriptBlocksNoPromptAndNoStop(t *testing.T) {
	a := agent{countProject(t, false), t, ""}
	a.Remove(".claude/hooks")
	a.Env = append(a.Env, "CLAUDE_PROJECT_DIR="+a.Dir)
	var settings struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	if err := json.Unmarshal([]byte(a.Read(".claude/settings.json")), &settings); err != nil {
		t.Fatal(err)
	}
	for event, status := range map[string]int{"UserPromptSubmit": 0, "Stop": 0, "PreToolUse": 2} {
		a.shell(settings.Hooks[event][0].Hooks[0].Command).Want(t, status)
	}
}

func FuzzServe(f *testing.F) {
	f.Add([]byte(
		`{"hook_event_name": "SubagentStop", "agent_type": "verifier", "last_assistant_message": "VERDICT: PASS"}`,
	))
	f.Add([]byte(
		`{"hook_event_name": "PostToolUse", "tool_name": "Agent", ` +
			`"tool_input": {"subagent_type": "verifier"}, "tool_response": null}`,
	))
	f.Add([]byte(
		`{"hook_event_name": "PreToolUse", "tool_name": "Task", "tool_input": [], ` +
			`"tool_response": {"agentType": "verifier"}}`,
	))
	f.Add([]byte(`{"hook_event_name": "Stop", "background_tasks": [{"id": "a"}]}`))
	opts := hook.Options{Root: f.TempDir(), Environ: testkit.Env(f)}
	f.Fuzz(func(t *testing.T, event []byte) {
		answer := hook.Serve(t.Context(), opts, bytes.NewReader(event))
		if answer.Output != "" && !json.Valid([]byte(answer.Output)) ||
			strings.Contains(answer.Output, "VERDICT: PASS\\nearnedpass") {
			t.Errorf("in an empty project: %+v", answer)
		}
	})
}

// BenchmarkStop sets the hook, from its script on, beside a bare replay of the same rows.
func BenchmarkStop(b *testing.B) {
	p := countProject(b, false)
	p.Remove(".earnedpass/cases") // gate would run these as well
	p.Write("SPEC.md", "# count\n")
	a := started(b, p, "one")
	for i := range 8 {
		a.shell(fmt.Sprintf("%s --env N=%d", hardCase, i)).Want(b, 0)
	}
	b.Run("replay", func(b *testing.B) {
		for b.Loop() {
			p.Run("gate").Want(b, 0)
		}
	})
	b.Run("hook", func(b *testing.B) {
		for b.Loop() {
			a.stop("VERDICT: PASS").Want(b, 0)
		}
	})
	b.Run("unrelated", func(b *testing.B) {
		for b.Loop() {
			a.send("UserPromptSubmit", fields{"agent_type": nil, "prompt": "Hello."}).Want(b, 0)
		}
	})
}

func TestAToolThatTheArtifactLacksIsNoTypo(t *testing.T) {
	t.Parallel()
	p := countProject(t, false)
	p.Write("count.sh", p.Read("count.sh")+`if [ "$1" = absent-tool ]; then absent-tool; fi`+"\n")
	a := started(t, p, "one")
	a.shell("earnedpass case --run './count.sh absent-tool sample.txt' --stdout 0 --exit 0; " + hardCase)
	a.stop("VERDICT: PASS").Want(t, 2, "UNVERIFIED", "absent-tool is not installed")
}

func TestCopilotsNamelessEventIsLetThrough(t *testing.T) {
	a := agent{countProject(t, false), t, "one"}
	a.pipe(`{"sessionId": "one", "timestamp": 1, "agentName": "explore"}`).Want(t, 0)
}
