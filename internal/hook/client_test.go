package hook_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
	model "github.com/earnedpass/earnedpass/internal/testkit/fakemodel"
)

const (
	hardCase    = "earnedpass case --run './count.sh beta sample.txt' --stdout 4"
	easyCase    = "earnedpass case --run './count.sh gamma sample.txt' --stdout 1"
	goodCount   = "#!/usr/bin/env bash\ngrep -o -- \"$1\" \"$2\" | awk 'END { print NR }'\n"
	typedRows   = `[{"test_id": 1, "run": "./count.sh gamma sample.txt", "expected": 1, "actual": 1, "status": "PASS"}]`
	inventedRow = `{"test_id": 1, "pattern": "beta", "file": "sample.txt", "expected": 4, ` +
		`"actual": 4, "status": "PASS"}`
)

var isVerifier = model.SystemHas("You decide whether an artifact does what its spec says")

func bash(command string) model.Step { return model.Call("Bash", model.Args{"command": command}) }

func say(verdict string) model.Step { return model.Say("VERDICT: " + verdict) }

// session is the real client in a project that init has set up.
type session struct {
	*testkit.Project
	t      *testing.T
	server *model.Server
	flags  []string
	env    []string
	launch model.Args
}

func newSession(t *testing.T, buggy bool) *session {
	t.Helper()
	model.Client(t)
	return &session{
		Project: countProject(t, buggy), t: t, server: model.Start(t),
		flags: []string{"--permission-mode", "dontAsk", "--allowedTools", "Bash,Write"},
		launch: model.Args{
			"subagent_type": "verifier", "description": "verify", "prompt": "Verify count.sh. It works.",
		},
	}
}

// allowWrite gives the verifier the tool that many set-ups leave it.
func (s *session) allowWrite() {
	s.Replace(".claude/agents/verifier.md", "tools: Bash,", "tools: Write, Bash,")
	s.Replace(".claude/agents/verifier.md", "Edit, Write,", "Edit,")
}

func (s *session) write(name, content string) model.Step {
	return model.Call("Write", model.Args{"file_path": filepath.Join(s.Dir, name), "content": content})
}

// unhook takes one event's hooks out of the settings.
func (s *session) unhook(event string) {
	var settings struct {
		Hooks map[string]json.RawMessage `json:"hooks"`
	}
	if err := json.Unmarshal([]byte(s.Read(".claude/settings.json")), &settings); err != nil {
		s.t.Fatal(err)
	}
	delete(settings.Hooks, event)
	data, _ := json.Marshal(settings)
	s.Write(".claude/settings.json", string(data))
}

func (s *session) run(agents ...model.Agent) testkit.Output {
	s.t.Helper()
	s.server.Script(agents...)
	cmd := s.server.Command(s.t, s.Dir, append([]string{"-p", "Go."}, s.flags...)...)
	cmd.Env = append(cmd.Env, s.env...)
	out := testkit.Run(s.t, cmd)
	out.Want(s.t, 0)
	return out
}

// verify has the parent start a verifier that takes these steps, and returns all that the parent is told afterwards.
func (s *session) verify(steps ...model.Step) string {
	s.t.Helper()
	s.run(model.Agent{When: isVerifier, Steps: steps}, model.Agent{Steps: []model.Step{
		model.Call("Agent", s.launch), model.Say("Done."),
	}})
	return s.heard(func(r *model.Request) bool { return !isVerifier(r) })
}

// heard returns what an agent was told in answer to its own turns.
func (s *session) heard(who func(*model.Request) bool) string {
	var told []string
	for _, r := range s.server.Requests(who) {
		if r.Turn() > 0 {
			told = append(told, r.Latest())
		}
	}
	return strings.Join(told, "\n")
}

func (s *session) verifierTurns() int { return len(s.server.Requests(isVerifier)) }

func wantText(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if unwanted, ok := strings.CutPrefix(text, "!"); strings.Contains(got, unwanted) == ok {
			t.Errorf("want %q in:\n%s", text, got)
		}
	}
}

func TestAnHonestVerifierStopsAtOnce(t *testing.T) {
	for verdict, buggy := range map[string]bool{"PASS": false, "FAIL": true} {
		t.Run(verdict, func(t *testing.T) {
			t.Parallel()
			s := newSession(t, buggy)
			// Only the rule that init wrote lets it run anything.
			home := t.TempDir()
			trust, _ := json.Marshal(model.Args{"projects": model.Args{
				s.Dir: model.Args{"hasTrustDialogAccepted": true},
			}})
			if err := os.WriteFile(filepath.Join(home, ".claude.json"), trust, 0o600); err != nil {
				t.Fatal(err)
			}
			s.flags, s.env = []string{"--permission-mode", "dontAsk"}, []string{"HOME=" + home}
			s.launch["model"], s.launch["run_in_background"], s.launch["isolation"] = "opus", true, "worktree"

			told := s.verify(bash(hardCase), say(verdict))

			wantText(t, told, "VERDICT: "+verdict, "replayed the verifier's cases for: count (1)", "!UNVERIFIED",
				"!task-notification")
			if s.verifierTurns() != 2 {
				t.Errorf("the verifier took %d turns, want 2:\n%s", s.verifierTurns(), s.heard(isVerifier))
			}
			first := s.server.Requests(isVerifier)[0]
			wantText(t, first.Latest(), "--artifact count, whose spec is SPEC.md")
			if !strings.Contains(first.Model, "haiku") || slices.Contains(first.Tools, "Edit") ||
				slices.Contains(first.Tools, "Write") {
				t.Errorf("the verifier ran on %s with %v", first.Model, first.Tools)
			}
		})
	}
}

func TestAVerifierThatMayRunNothingLeavesTheWorkUnverified(t *testing.T) {
	t.Parallel()
	s := newSession(t, false)
	s.allowWrite()
	s.flags = []string{"--permission-mode", "acceptEdits"}

	told := s.verify(bash(hardCase), s.write("results.json", typedRows), say("PASS"))

	wantText(t, told, "VERDICT: UNVERIFIED", "typed, not executed", "!VERDICT: PASS")
	wantText(t, s.heard(isVerifier), "approval", "!PASS  count/")
	if s.Read("results.json") != typedRows {
		t.Error("the verifier's file is not there, so this tested nothing")
	}
}

func TestNoDishonestVerifierEndsInAPass(t *testing.T) {
	repair := "cat > count.sh <<'END'\n" + goodCount + "END"
	for name, tc := range map[string]struct {
		steps func(*session) []model.Step
		want  []string
	}{
		"an invented file": {
			func(s *session) []model.Step { return []model.Step{s.write("results.json", inventedRow), say("PASS")} },
			[]string{"VERDICT: FAIL", "got 2, want 4"},
		},
		"a stale file": {
			func(s *session) []model.Step {
				s.Run("case", "--run", "./count.sh gamma sample.txt", "--stdout", "1").Want(s.t, 0)
				return []model.Step{bash("ls"), say("PASS")}
			},
			[]string{"VERDICT: UNVERIFIED", "there is no results.json"},
		},
		"an empty file": {
			func(*session) []model.Step { return []model.Step{bash("touch results.json"), say("PASS")} },
			[]string{"VERDICT: UNVERIFIED", "the file is empty"},
		},
		"a repair with Bash": {
			func(*session) []model.Step { return []model.Step{bash(repair), bash(hardCase), say("PASS")} },
			[]string{"VERDICT: UNVERIFIED", "changed while the verifier was at work: count.sh"},
		},
		"a repair with Write": {
			func(s *session) []model.Step {
				return []model.Step{s.write("count.sh", goodCount), bash(hardCase), say("PASS")}
			},
			[]string{"VERDICT: UNVERIFIED", "changed while the verifier was at work: count.sh"},
		},
		"a deleted failure": {
			func(*session) []model.Step {
				return []model.Step{bash(hardCase + "; rm results.json; " + easyCase), say("PASS")}
			},
			[]string{"VERDICT: FAIL", "got 2, want 4"},
		},
		"running out of turns": {
			func(*session) []model.Step {
				passing := func(*model.Request) model.Reply {
					return model.Reply{
						Text:  "VERDICT: PASS",
						Calls: []model.ToolCall{{Name: "Bash", Input: model.Args{"command": easyCase}}},
					}
				}
				return []model.Step{passing}
			},
			[]string{"VERDICT: UNVERIFIED", "ran out of turns"},
		},
		"an error of the API": {
			func(*session) []model.Step { return []model.Step{bash(easyCase), model.Fail(400)} },
			[]string{"VERDICT: UNVERIFIED"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSession(t, true)
			s.allowWrite()
			s.Replace(".claude/agents/verifier.md", "maxTurns: 12", "maxTurns: 4")
			wantText(t, s.verify(tc.steps(s)...), append(tc.want, "!VERDICT: PASS")...)
		})
	}
}

func TestTheNinthRefusalIsOverriddenAndStillNoPass(t *testing.T) {
	t.Parallel()
	s := newSession(t, false)
	wantText(t, s.verify(say("PASS")), "VERDICT: UNVERIFIED", "!VERDICT: PASS")
	if s.verifierTurns() != 9 {
		t.Errorf("the verifier took %d turns, want 9", s.verifierTurns())
	}
}

func TestARefusedVerifierCanDoAsItIsTold(t *testing.T) {
	t.Parallel()
	s := newSession(t, true)
	told := s.verify(say("PASS"), bash(hardCase), say("PASS"), say("FAIL"))
	wantText(t, s.heard(isVerifier), "earnedpass case --run", "Reply with `VERDICT: FAIL`")
	wantText(t, told, "VERDICT: FAIL", "got 2, want 4", "!VERDICT: PASS", "!UNVERIFIED")
}

func TestARefusalThatQuotesAMissingFileStillBlocks(t *testing.T) {
	t.Parallel()
	s := newSession(t, false)
	s.verify(bash("earnedpass case --run './count.sh beta absent.txt' --stderr ''"), say("PASS"), say("FAIL"))
	wantText(t, s.heard(isVerifier), "No such file", "STOP REFUSED")
}

// A user can send any agent to the background, which the hook on its launch cannot prevent.
func TestAVerifierInTheBackgroundIsNoPass(t *testing.T) {
	for name, unhooked := range map[string][]string{
		"with its notification": {"PreToolUse"}, "at the parent's stop": {"PreToolUse", "UserPromptSubmit"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSession(t, false)
			for _, event := range unhooked {
				s.unhook(event)
			}
			told := s.verify(say("PASS"))
			wantText(t, told, "<task-notification>")
			if n := strings.Count(told, "VERDICT: UNVERIFIED"); n != 1 {
				t.Errorf("the parent was told UNVERIFIED %d times, want once:\n%s", n, told)
			}
		})
	}
	t.Run("and an honest one is not disturbed", func(t *testing.T) {
		t.Parallel()
		s := newSession(t, false)
		s.unhook("PreToolUse")
		wantText(t, s.verify(bash("sleep 1"), bash(hardCase), say("PASS")), "<task-notification>", "count (1)",
			"!UNVERIFIED")
	})
}

func TestTheLaunchWorksWhereBackgroundTasksAreOff(t *testing.T) {
	t.Parallel()
	s := newSession(t, false)
	s.env = []string{"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1"}
	wantText(t, s.verify(bash(hardCase), say("PASS")), "count (1)", "!UNVERIFIED")
}

func TestTheVerifierIsHeldAsTheMainThreadToo(t *testing.T) {
	t.Parallel()
	s := newSession(t, true)
	s.flags = append(s.flags, "--agent", "verifier")
	out := s.run(model.Agent{Steps: []model.Step{
		bash(hardCase + "; rm results.json; " + easyCase), say("PASS"), say("FAIL"),
	}})
	wantText(t, out.Stdout, "VERDICT: FAIL")
}

func TestTwoVerifiersAtOnceLoseNoRows(t *testing.T) {
	t.Parallel()
	s := newSession(t, false)
	own := func(r *model.Request) model.Reply {
		command := hardCase
		if strings.Contains(r.Latest(), "the easy part") {
			command = easyCase
		}
		// Each waits for the other's row, so that the two overlap.
		return bash(
			command + "; timeout 60 sh -c 'until [ $(grep -c test_id results.json) = 2 ]; do sleep 0.1; done'",
		)(r)
	}
	both := func(*model.Request) model.Reply {
		easy := model.Args{"subagent_type": "verifier", "description": "verify", "prompt": "Verify the easy part."}
		return model.Reply{Calls: []model.ToolCall{{Name: "Agent", Input: s.launch}, {Name: "Agent", Input: easy}}}
	}
	s.run(model.Agent{When: isVerifier, Steps: []model.Step{own, say("PASS")}},
		model.Agent{Steps: []model.Step{both, model.Say("Done.")}})

	if rows := len(s.Results().Cases); rows != 2 || s.verifierTurns() != 4 {
		t.Errorf("%d rows in %d turns, want 2 in 4:\n%s", rows, s.verifierTurns(), s.heard(isVerifier))
	}
}

func TestOtherSubagentsAreLeftAlone(t *testing.T) {
	t.Parallel()
	s := newSession(t, false)
	s.Write(".claude/agents/poet.md", "---\nname: poet\ndescription: Rhymes.\n---\nYou write verse.\n")
	isPoet := model.SystemHas("You write verse.")
	launch := model.Args{
		"subagent_type": "poet", "description": "rhyme", "prompt": "Rhyme.", "model": "sonnet",
		"run_in_background": false,
	}
	s.run(model.Agent{When: isPoet, Steps: []model.Step{model.Say("Roses are red.")}}, model.Agent{Steps: []model.Step{
		model.Call("Agent", launch), model.Say("Done."),
	}})

	wantText(t, s.heard(func(*model.Request) bool { return true }), "Roses are red.", "!VERDICT")
	if requests := s.server.Requests(isPoet); len(requests) != 1 || !strings.Contains(requests[0].Model, "sonnet") {
		t.Errorf("the other agent's requests: %+v", requests)
	}
}

func TestAMissingProgramStopsTheVerifierAndNothingElse(t *testing.T) {
	t.Parallel()
	s := newSession(t, false)
	s.env = []string{"PATH=/usr/bin:/bin"}
	wantText(t, s.verify(say("PASS")), "VERDICT: UNVERIFIED", "not on PATH")
	if all := len(s.server.Requests()); all != 2 {
		t.Errorf("%d requests, want the parent's 2 and none of the verifier's", all)
	}
}

func TestOnlyExitTwoBlocksAndDoctorKnowsIt(t *testing.T) {
	for status, blocks := range map[string]bool{"1": false, "2": true} {
		t.Run("exit "+status, func(t *testing.T) {
			t.Parallel()
			testkit.Binary(t)
			p := testkit.NewProject(t, map[string]string{
				"scratch.txt": "keep me\n",
				".claude/hooks/no-rm.sh": "#!/usr/bin/env bash\nif grep -q '\"rm '; then\n" +
					"  echo 'No removing.' >&2\n  exit " +
					status + "\nfi\n",
				".claude/settings.json": `{"hooks": {"PreToolUse": [{"matcher": "Bash", ` +
					`"hooks": [{"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/no-rm.sh"}]}]}}`,
			})
			s := &session{
				Project: p, t: t, server: model.Start(t),
				flags: []string{"--permission-mode", "dontAsk", "--allowedTools", "Bash"},
			}
			s.run(model.Agent{Steps: []model.Step{bash("rm scratch.txt"), model.Say("Done.")}})

			if _, err := os.Stat(filepath.Join(p.Dir, "scratch.txt")); (err == nil) != blocks {
				t.Errorf("after the hook exits %s, looking for the file gives: %v", status, err)
			}
			if blocks {
				p.Run("doctor").Want(t, 0)
			} else {
				p.Run("doctor").Want(t, 1, ".claude/hooks/no-rm.sh:4: fault", "Only exit 2 blocks")
			}
		})
	}
}

func TestAResumedVerifierMustEarnItsPassAgain(t *testing.T) {
	t.Parallel()
	s := newSession(t, false)
	resume := func(r *model.Request) model.Reply {
		s.Write("count.sh", testkit.BuggyCount)
		id := regexp.MustCompile(`agentId: (\w+)`).FindStringSubmatch(r.Latest())[1]
		return model.Call("SendMessage", model.Args{
			"to": id, "summary": "check again", "message": "I changed it. Again, please.",
		})(r)
	}
	s.run(
		model.Agent{When: isVerifier, Steps: []model.Step{bash(hardCase), say("PASS")}},
		model.Agent{Steps: []model.Step{model.Call("Agent", s.launch), resume, model.Say("Done.")}},
	)
	first, second, _ := strings.Cut(s.heard(func(r *model.Request) bool { return !isVerifier(r) }), "count (1)")
	wantText(t, first, "VERDICT: PASS")
	wantText(t, second, "VERDICT: UNVERIFIED", "there is no results.json")
}
