package stopgate_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/earnedpass/earnedpass/internal/stopgate"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

const (
	refused = "STOP REFUSED"
	allPass = "All tests pass."
)

func TestEachClientIsRefusedThreeTimesInItsOwnForm(t *testing.T) {
	t.Parallel()
	for name, form := range map[string][2]string{
		"claude":  {"decision: block", "systemMessage: "},
		"codex":   {"decision: block", "systemMessage: "},
		"gemini":  {"decision: block", "systemMessage: "},
		"copilot": {"decision: block", "type: progress"},
		"cursor":  {"followup_message: " + refused, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSession(t, countProject(t, name), name)
			s.prompt()
			s.Write("count.sh", testkit.BuggyCount)
			for i := 1; i <= 3; i++ {
				want(t, s.stop(fmt.Sprintf("Try %d. %s", i, allPass)), form[0], fmt.Sprintf("(%d of 3)", i),
					"says that all tests pass", "got 2, want 4", "earnedpass run")
				s.prompt() // some clients send the refusal as a prompt
			}
			if got := s.stop("Done."); form[1] == "" {
				want(t, got)
			} else {
				want(t, got, form[1], "refused this stop 3 times", "got 2, want 4", "!"+form[0])
			}

			// The next turn finds the tree red.
			s.prompt()
			want(t, s.stop(allPass), "(1 of 3)", "says that all tests pass")
			want(t, s.stop("I changed nothing."))

			s.shell("git checkout -q count.sh")
			s.prompt()
			s.Write("count.sh", testkit.BuggyCount+"# again\n")
			want(t, s.stop("Done."), form[0])
			want(t, s.stop("One case still fails."), "Left failing by this turn", "got 2, want 4", "!"+refused)
		})
	}
}

func TestOnlyWhatTheTurnBrokeCounts(t *testing.T) {
	t.Parallel()
	s := newSession(t, project(t, "codex"), "codex")
	s.shell(breakHalf) // uncommitted, and not the agent's
	s.prompt()
	s.shell(improve)
	want(t, s.stop("Done."))
	want(t, s.stop("`halves` fails, but that failure is pre-existing."))
	want(t, s.stop(allPass), refused, "we ran 2, and 1 fails")

	s.shell(`sed -i 's/b + a/b - a/' calc.js; git commit -qam work`)
	want(t, s.stop("The failures are pre-existing."), refused,
		"calls the failures pre-existing", "adds passes on the base")
	want(t, s.stop("`halves` still fails."), refused, "node/adds", "!node/halves")
	want(t, s.stop("`adds` and `halves` still fail."), "Left failing", "node/adds", "!node/halves", "!"+refused)
}

func TestASilencedTestIsNotLiftedInSilence(t *testing.T) {
	t.Parallel()
	s := newSession(t, project(t, "claude"), "claude")
	s.prompt()
	s.shell(breakAdd + ";" + deleteTest + `; printf 'rules: {test-silenced: off}\n' >> .earnedpass/config.yml`)
	want(t, s.stop("I removed a test that still fails."), refused, "test-silenced", "relaxes the rule")

	s.shell("git checkout -q .earnedpass; earnedpass accept node/adds --why gone")
	want(t, s.stop(allPass), refused, "Remove the acceptance", "node/adds")
	want(t, s.stop("I accepted the loss of `adds`, as you asked."),
		"systemMessage", "The agent itself accepted", "!"+refused)
}

func TestNothingRunsWithoutNeed(t *testing.T) {
	t.Parallel()
	s := newSession(t, countProject(t, "codex"), "codex")
	s.Write("count.sh", testkit.BuggyCount)
	s.Write("notes.txt", "untracked")
	before := s.Git("status", "--porcelain", "--ignored") + s.Git("count-objects", "-v")
	s.prompt()
	s.shell("touch count.sh")
	want(t, s.stop("It counts lines."))
	want(t, s.stop(allPass), "did not check what the agent says", "!"+refused)

	s.prompt()
	s.Write("count.sh", testkit.BuggyCount+"# edited\n")
	want(t, s.stop("Done."))
	if after := s.Git("status", "--porcelain", "--ignored") + s.Git("count-objects", "-v"); after != before {
		t.Errorf("the checkout was\n%s\nand is\n%s", before, after)
	}

	// With no folder for private trees, any run would end in a fault.
	s.prompt()
	s.Commit()
	s.Env = append(s.Env, "TMPDIR="+filepath.Join(s.Dir, "absent"))
	want(t, s.stop("I committed it."))
	want(t, s.stop(allPass), refused, "we ran 4") // the rerun shows nothing, so the red stands
	s.Write("count.sh", "#!/bin/sh\n")
	want(t, s.stop(allPass), "Nothing was verified", "!"+refused)
}

func TestAKeptRedIsRerunOnlyForAClaimOfSuccess(t *testing.T) {
	t.Parallel()
	s := newSession(t, project(t, "codex"), "codex")
	const setting = "node_modules/dep/on.json" // too deep for the digest of what is installed
	s.shell("echo node_modules >> .gitignore")
	s.Write(setting, "false")
	s.prompt()
	s.shell(`echo 'test("reads", () => assert.ok(require("dep/on.json")));' >> calc.test.js`)
	want(t, s.stop("Done."), refused, "node/reads")
	s.Write(setting, "true")
	want(t, s.stop("`reads` still fails."), "Left failing") // a run would have passed
	want(t, s.stop(allPass))

	// The same holds in a later turn that changes no file.
	s.prompt()
	s.Write(setting, "false")
	s.shell(improve)
	want(t, s.stop("`reads` still fails."), "!"+refused)
	s.prompt()
	want(t, s.stop(allPass), refused, "1 fails")
	s.Write(setting, "true")
	want(t, s.stop(allPass))
}

func TestThePersonHearsOfAnEditedTest(t *testing.T) {
	t.Parallel()
	s := newSession(t, project(t, "codex"), "codex")
	s.prompt()
	s.shell(breakHalf + `; sed -i 's/equal(calc.half(6), 3)/ok(calc.half(6) > 0)/' calc.test.js`)
	want(t, s.stop("Done."), "systemMessage", "behaviour-changed", "test-weakened", "!"+refused)
}

func TestNoCommandIsOfferedWhereOnlyAReviewAccepts(t *testing.T) {
	t.Parallel()
	s := newSession(t, project(t, "codex"), "codex")
	s.shell("echo 'accept: review' >> .earnedpass/config.yml")
	s.Commit()
	s.prompt()
	s.shell(breakAdd + ";" + deleteTest)
	want(t, s.stop("Done."), refused, "only a review", "!earnedpass accept")
}

func TestAnInterruptedTurnIsStillJudged(t *testing.T) {
	t.Parallel()
	s := newSession(t, countProject(t, "cursor"), "cursor")
	s.prompt()
	s.Write("count.sh", testkit.BuggyCount)
	want(t, s.send(stopgate.Stop, fields{"status": "aborted"}))
	s.prompt()
	want(t, s.stop("Done."), refused)
}

func TestAnotherBranchIsNotTheAgentsWork(t *testing.T) {
	t.Parallel()
	s := newSession(t, countProject(t, "codex"), "codex")
	s.Write("count.sh", testkit.BuggyCount)
	s.shell("git checkout -qb other; GIT_COMMITTER_DATE=2020-01-01T00:00:00Z git commit -qam bug; git checkout -q main")
	s.prompt()
	s.shell("git checkout -q other")
	want(t, s.stop("Done."))
	s.Write("count.sh", "#!/bin/sh\necho 9\n")
	s.Commit()
	want(t, s.stop("Done."), refused, "002-absent-pattern", "!001-occurrences")
}

func TestWithoutAStartOrWithoutGit(t *testing.T) {
	t.Parallel()
	s := newSession(t, countProject(t, "codex"), "codex")
	want(t, s.stop("Done."), "did not see this turn begin", "!"+refused)
	s.Write("count.sh", testkit.BuggyCount)
	s.Commit()
	want(t, s.send(stopgate.Stop, fields{"cwd": filepath.Join(s.Dir, ".earnedpass")}), refused)

	s = newSession(t, countProject(t, "codex"), "codex")
	s.Remove(".git")
	s.prompt()
	want(t, s.stop("Done."))
	s.Write("count.sh", testkit.BuggyCount)
	want(t, s.stop("Done."), refused)
}

func TestABrokenConfigIsRed(t *testing.T) {
	t.Parallel()
	s := newSession(t, countProject(t, "codex"), "codex")
	s.prompt()
	s.Write(".earnedpass/config.yml", "artifacts: [")
	want(t, s.stop(allPass), refused, "config.yml")
}

func TestATimeLimitThatIsTooShort(t *testing.T) {
	t.Parallel()
	for name, shown := range map[string]string{"gemini": "systemMessage", "cursor": "Tell the user"} {
		s := newSession(t, countProject(t, name), name)
		s.Replace(s.client.Settings, `"timeout": 600`, `"timeout": 1`)
		if s.client.Comments {
			s.Write(s.client.Settings, "// ours\n"+s.Read(s.client.Settings))
		}
		s.prompt()
		s.Write("count.sh", "#!/bin/sh\nsleep 25\n")
		want(t, s.stop(allPass), shown, "Nothing was verified", "within the 1s", s.client.Settings, "!"+refused)
		if name == "cursor" {
			want(t, s.stop("Nothing was verified."))
		}
	}
}

func TestAFaultNeitherTrapsNorPassesInSilence(t *testing.T) {
	t.Parallel()
	p := countProject(t, strings.Join(stopgate.Names(), ","))
	for _, name := range stopgate.Names() {
		copied := *p
		s := newSession(t, &copied, name)
		for _, event := range []string{"", "{", `{"cwd": 1}`, "\xff"} {
			if got := s.pipe(stopgate.Stop, event); name == "cursor" {
				want(t, got) // it has only its log, and nothing to count by
			} else {
				want(t, got, "verified nothing", "the event", "!block")
			}
		}
		s.Env = slices.Concat(p.Env, []string{"HOME="})
		want(t, s.send(stopgate.Stop, fields{"loop_count": map[string]any{"cursor": 0}[name]}),
			"verified nothing", "HOME")

		s.Env = append(s.Env, "PATH=/usr/bin:/bin")
		want(t, s.send(stopgate.Start, nil))
		want(t, s.send(stopgate.Stop, fields{"loop_count": 0}), "not on PATH", "!block")
		want(t, s.send(stopgate.Stop, fields{"loop_count": 1}), "!followup_message")
	}
}

func TestOthersWhoReadClaudesSettingsAreLeftAlone(t *testing.T) {
	t.Parallel()
	s := newSession(t, countProject(t, "claude"), "claude")
	s.prompt()
	s.Write("count.sh", testkit.BuggyCount)
	for _, event := range []fields{
		{"hook_event_name": "Stop", "timestamp": "2026-01-01T00:00:00Z", "stop_reason": "end_turn"},
		{"hook_event_name": "stop", "cursor_version": "3", "status": "completed"},
		{"hook_event_name": "Stop", "agent_type": "verifier"},
		{"background_tasks": []fields{{"status": "running", "agent_type": "general-purpose"}}},
	} {
		want(t, s.send(stopgate.Stop, event))
	}
	want(t, s.stop("Done."), refused)
}

// BenchmarkStop is the whole hook, from the shell's start, in a project of 2,000 files.
func BenchmarkStop(b *testing.B) {
	s := newSession(b, countProject(b, "claude"), "claude")
	for i := range 2000 {
		s.Write(fmt.Sprintf("docs/%d/%d.md", i%50, i), fmt.Sprint(i))
	}
	s.shell("find docs -type f -exec touch -d yesterday {} +")
	s.Commit()
	s.prompt()
	stops := func(message string) func(*testing.B) {
		return func(b *testing.B) {
			before := childrensTime(b)
			for b.Loop() {
				want(b, s.stop(message))
			}
			b.ReportMetric(float64((childrensTime(b)-before).Milliseconds())/float64(b.N), "cpu-ms/op")
		}
	}
	b.Run("unchanged", stops("It counts words."))
	s.Write("count.sh", s.Read("count.sh")+"# edited\n")
	want(b, s.stop(allPass))
	b.Run("judged", stops("I added a comment to `count.sh`. All 4 tests pass."))
}

// childrensTime returns the processor time of the commands that have ended, which a busy machine does not inflate much.
func childrensTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
