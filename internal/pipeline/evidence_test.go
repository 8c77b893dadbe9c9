package pipeline_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/earnedpass/earnedpass/internal/pipeline"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

func TestWithoutEvidenceThereIsNoPass(t *testing.T) {
	t.Parallel()
	withoutCases := func(p *testkit.Project) {
		p.Remove(casesDir)
		p.Write("SPEC.md", "# count\n")
	}
	for name, test := range map[string]struct {
		edit  func(*testkit.Project)
		cause string
	}{
		"no cases": {withoutCases, "has no cases"},
		"only echo 4": {func(p *testkit.Project) {
			withoutCases(p)
			p.Write(keyCase, "why: x\nrun: echo 4\nexpect: {stdout: 4}\n")
		}, "still pass with it taken away"},
		"a case that brings its own artifact": {func(p *testkit.Project) {
			withoutCases(p)
			p.Write(keyCase, "why: x\nrun: bash count.sh\nfiles: {count.sh: echo 4}\nexpect: {stdout: 4}\n")
		}, "still pass with it taken away"},
		"no artifact and no suite": {
			func(p *testkit.Project) { p.Remove(".earnedpass"); p.Remove("SPEC.md") }, "no artifact and no suite",
		},
		"a missing tool": {
			func(p *testkit.Project) { p.Replace("count.sh", "awk", "no-such-awk") }, "no-such-awk is not installed",
		},
		"a missing interpreter": {
			func(p *testkit.Project) { p.Replace("count.sh", "env bash", "env no-such-shell") }, "host action",
		},
		"an interpreter by path": {
			func(p *testkit.Project) { p.Replace("count.sh", "/usr/bin/env bash", "/usr/bin/no-such-shell -e") },
			"/usr/bin/no-such-shell is not installed",
		},
		"a tool by path": {
			func(p *testkit.Project) { p.Replace("count.sh", "awk", "/usr/bin/no-such-awk") },
			"/usr/bin/no-such-awk is not installed",
		},
		"a missing build tool": {
			func(p *testkit.Project) { p.Write(configFile, p.Read(configFile)+"    build: no-such-make\n") },
			"no-such-make is not installed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := testkit.CountProject(t)
			test.edit(p)
			p.Run("verify").Want(t, 2, test.cause, "VERDICT: UNVERIFIED")
		})
	}
}

func TestADeletedArtifactIsAFailureNotAMissingTool(t *testing.T) {
	t.Parallel()
	p := testkit.CountProject(t)
	base := p.Commit()
	p.Remove("count.sh")
	p.Run("verify", "--base", base).Want(t, 1, "exit 127, want 0", keyCase+":1")
}

func TestAScriptSavedWithCRLFIsAFailureNotAMissingTool(t *testing.T) {
	t.Parallel()
	p := testkit.CountProject(t)
	p.Write("count.sh", "#!/bin/sh\r\necho 4\r\n")
	p.Run("verify").Want(t, 1)
}

// counter answers each request with how many came before it. Cases share nothing else.
func counter(t *testing.T) (script string, calls *atomic.Int64) {
	calls = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, calls.Add(1)-1)
	}))
	t.Cleanup(server.Close)
	port := server.URL[len("http://127.0.0.1:"):]
	return `exec 3<>/dev/tcp/127.0.0.1/` + port + `; printf 'GET / HTTP/1.0\r\n\r\n' >&3; n=$(tail -n 1 <&3)`, calls
}

func toolProject(t *testing.T, script string) *testkit.Project {
	return testkit.NewProject(t, map[string]string{
		"SPEC.md":                            "# tool\n",
		"tool.sh":                            "#!/usr/bin/env bash\n" + script + "\n",
		".earnedpass/cases/root/001-one.yml": "why: x\nrun: ./tool.sh\ntimeout: 20s\nexpect: {stdout: 1}\n",
	})
}

func TestAFailureRunsThreeTimes(t *testing.T) {
	t.Parallel()
	count, calls := counter(t)
	toolProject(t, count+"; echo 0").Run("verify").Want(t, 1)
	if calls.Load() != 3 {
		t.Errorf("it ran %d times", calls.Load())
	}
}

func TestAFlakyCaseIsBlamedOnTheChangeOnlyIfTheBaseIsSteady(t *testing.T) {
	t.Parallel()
	count, calls := counter(t)
	p := toolProject(t, count+"; echo 1")
	p.Write("SPEC.md", "# tool\n```console\n$ test -x tool.sh\n```\n")
	base := p.Commit()
	p.Replace("tool.sh", "echo 1", "echo $((n % 2))")
	p.Run("verify", "--base", base).Want(t, 2, "FLAKY", "UNVERIFIED  001-one") // one problem, not also a warning
	wantKinds(t, p, rules.FlakyCase)

	base = p.Commit()
	calls.Store(0)
	p.Write("tool.sh", p.Read("tool.sh")+"# a comment\n")
	p.Run("verify", "--base", base).Want(t, 0, "FLAKY")
	wantKinds(t, p, rules.AlreadyOnBase)
}

func TestABuildRunsOnceAndEveryCaseStartsFromIt(t *testing.T) {
	t.Parallel()
	count, calls := counter(t)
	p := testkit.NewProject(t, map[string]string{
		"build.sh": count + "; tr a-z A-Z <word.txt >built.txt\n",
		"word.txt": "hello\n",
		configFile: "artifacts: [{name: word, paths: word.txt, watch: build.sh, build: bash -e build.sh}]\n",
	})
	for i := range 6 {
		p.Write(fmt.Sprintf(".earnedpass/cases/word/%03d.yml", i),
			"why: x\nrun: cat built.txt && rm built.txt\nexpect: {stdout: HELLO}\n")
	}
	p.Run("verify").Want(t, 0, "6 passed")
	if _, err := os.Stat(filepath.Join(p.Dir, "built.txt")); calls.Load() != 1 || err == nil {
		t.Errorf("%d builds; the checkout has the build's output: %t", calls.Load(), err == nil)
	}
	p.Write("build.sh", "echo no rule for that >&2; exit 7\n")
	p.Run("verify").Want(t, 1, "status 7", "no rule for that")
	wantKinds(t, p, rules.BuildFailed)
}

func TestEveryPartOfACase(t *testing.T) {
	t.Parallel()
	p := toolProject(t,
		`read -r line; echo "{\"in\": \"$line\", \"n\": 1.50}"; echo "$WHO in ${PWD##*/}" >&2; cat given >made; exit 3`)
	p.Write(".earnedpass/cases/root/001-one.yml", `
why: x
run: ../tool.sh
dir: sub
stdin: "007"
env: {WHO: no}
files: {sub/given: null}
expect:
  exit: [3, 4]
  stdout_json: {n: 1.5, in: "007"}
  stderr: no in sub
  stderr_matches: '^no .* sub$'
  files: {sub/made: null}
`)
	p.Write(
		"SPEC.md",
		"# Shell\n```console\n$ cd \"$(dirname tool.sh)\"; x=1\n$ echo $x; echo oops >&2; false\n1\noops\n[1]\n"+
			"$ echo $?; seq 3 |\n> cat\n1\n...\n3\n```\n",
	)
	p.Run("verify").Want(t, 0, "2 passed")
	p.Replace("SPEC.md", "[1]\n", "")
	p.Run("verify").Want(t, 1, "exit 1, want 0", "SPEC.md:3")
}

func TestATimeOutFails(t *testing.T) {
	t.Parallel()
	p := toolProject(t, "echo 1; sleep 600")
	p.Replace(".earnedpass/cases/root/001-one.yml", "20s", "100ms")
	p.Run("verify").Want(t, 1, "timed out after 100ms")
}

func TestAnInterruptedRunReplacesAnEarlierPass(t *testing.T) {
	t.Parallel()
	started := make(chan struct{}, 8)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { started <- struct{}{} }))
	defer server.Close()
	p := toolProject(t, "echo 1")
	p.Run("verify").Want(t, 0)
	p.Replace("tool.sh", "echo 1",
		`printf 'GET / HTTP/1.0\r\n\r\n' >/dev/tcp/127.0.0.1/`+server.URL[len("http://127.0.0.1:"):]+"; sleep 600")

	var stdout bytes.Buffer
	cmd := p.Command(testkit.Binary(t), "verify")
	cmd.Stdout = &stdout
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	<-started
	_ = cmd.Process.Signal(syscall.SIGINT)
	_ = cmd.Wait()
	testkit.Output{Code: cmd.ProcessState.ExitCode(), Stdout: stdout.String()}.Want(t, 2, "interrupted")
	wantKinds(t, p, rules.Interrupted)
}

func TestShardsMergeIntoTheWholeRun(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"", testkit.BuggyCount} {
		p := testkit.CountProject(t)
		if script != "" {
			p.Write("count.sh", script)
		}
		whole, want := p.Run("verify"), p.Results()
		var files []string
		failed := 0
		for i := 1; i <= 3; i++ {
			files = append(files, filepath.Join(t.TempDir(), "shard.json"))
			failed += p.Run("verify", "--shard", fmt.Sprintf("%d/3", i), "--results", files[i-1]).Code
		}
		if failed != whole.Code {
			t.Errorf("the shards' statuses add up to %d, want %d", failed, whole.Code)
		}
		got := pipeline.Load(p.Dir, files, nil)
		if got.Verdict != want.Verdict || !reflect.DeepEqual(got.Cases, want.Cases) ||
			!reflect.DeepEqual(got.Artifacts, want.Artifacts) {
			t.Errorf("merged:\n%+v\nwhole:\n%+v", got, want)
		}
		if want.Verdict != results.Pass {
			continue
		}
		p.Run("report", files[0], files[2]).Want(t, 2, "Shard 2/3 is missing")
		p.Run("report", files[0], files[1], files[2], files[1]).Want(t, 2, "Shard 2/3 is repeated")
		p.Write("count.sh", p.Read("count.sh")+"# another revision\n")
		p.Run("verify", "--shard", "2/3", "--results", files[1]).Want(t, 0)
		p.Run("report", files[0], files[1], files[2]).Want(t, 2, "foreign")
	}
}

func TestAnEarlierShardsFileIsNoPartOfTheChange(t *testing.T) {
	t.Parallel()
	p := testkit.CountProject(t)
	p.Write(configFile, p.Read(configFile)+"  - {name: other, paths: other.sh}\n")
	p.Write("other.sh", "echo 1\n")
	p.Write(".earnedpass/cases/other/001-one.yml", "why: x\nrun: sh other.sh\nexpect: {stdout: 1}\n")
	base := p.Commit()
	p.Write("count.sh", p.Read("count.sh")+"# a comment\n")
	p.Run("verify", "--base", base, "--shard", "1/2", "--results", "one.json").Want(t, 0)
	p.Run("verify", "--base", base, "--shard", "2/2", "--results", "out/two.json").Want(t, 0)
	p.Run("report", "one.json", "out/two.json").Want(t, 0, "4 passed")
}

func TestAFlakyReplayContradictsAClaimedPass(t *testing.T) {
	t.Parallel()
	count, _ := counter(t)
	p := testkit.CountProject(t)
	p.Write("flaky.sh", count+"; echo $n\n")
	p.Write(
		"rows.json",
		`[{"run": "./count.sh beta sample.txt", "expected": 4}, {"run": "bash flaky.sh", "expected": 1, `+
			`"status": "PASS"}]`,
	)
	p.Run("gate", "rows.json").Want(t, 2, "row 2 says that it passed, but its replay is flaky")
}

func TestReportRefusesAPassThatRecordsAMiss(t *testing.T) {
	t.Parallel()
	p := testkit.CountProject(t)
	p.Write("count.sh", testkit.BuggyCount)
	p.Run("verify").Want(t, 1)
	p.Replace(results.DefaultFile, `"FAIL"`, `"PASS"`)
	p.Run("report").Want(t, 2, "row 1 is marked PASS")
}

func TestTheReplayLineWorksFromWhereVerifyWasCalled(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, map[string]string{
		"my tool/SPEC.md": "```console\n$ sh a.sh\n4\n```\n", "my tool/a.sh": "echo 2\n",
	})
	_, replay, _ := strings.Cut(p.Run("verify", "-C", "my tool").Stdout, "replay")
	replay, _, _ = strings.Cut(replay, "\n")
	testkit.Run(t, p.Command("bash", "-c", replay)).Want(t, 1, "got 2, want 4")
}
