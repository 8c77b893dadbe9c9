package suite_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

const (
	configFile = ".earnedpass/config.yml"
	greenXML   = `<testsuite><testcase name="a"/></testsuite>`
)

func suiteConfig(format, run, more string) string {
	return fmt.Sprintf("suites:\n  - name: unit\n    format: %s\n    run: %q\n    %s\n", format, run, more)
}

func wantSummary(t *testing.T, p *testkit.Project, out testkit.Output, lines ...string) {
	t.Helper()
	if got, want := summary(p.Results()), strings.Join(lines, "\n"); got != want {
		t.Fatalf("got\n%s\nwant\n%s\n\n%s%s", got, want, out.Stdout, out.Stderr)
	}
}

func TestWhatARunMustShow(t *testing.T) {
	for name, tc := range map[string]struct {
		format, run, more string
		exit              int
		says              string
	}{
		"to $REPORT": {"junit", `cp old.xml "$REPORT"`, "", 0, "1 passed"},
		"to stdout":  {"tap", "echo 1..1; echo ok", "", 0, "1 passed"},
		"to files": {
			"junit", "mkdir out; cp old.xml out/a.xml; cp old.xml out/b.xml", "report: out/*.xml", 0, "2 passed",
		},
		"missing":         {"junit", `: "$REPORT"`, "", 2, "it wrote nothing to $REPORT"},
		"no such files":   {"junit", "true", "report: out/*.xml", 2, "nothing that matches out/*.xml"},
		"stale":           {"junit", "true", "report: old.xml", 2, "old.xml is stale"},
		"empty":           {"junit", `: >"$REPORT"`, "", 2, "it is empty"},
		"truncated":       {"junit", `head -c 31 old.xml >"$REPORT"`, "", 2, "cut off"},
		"foreign":         {"tap", "cat old.xml", "", 2, "it is not TAP"},
		"a pipe":          {"junit", `mkfifo "$REPORT"`, "", 2, "no usable report"},
		"a link":          {"junit", `ln -s "$PWD/old.xml" "$REPORT"`, "", 2, "no usable report"},
		"all skipped":     {"tap", "echo 1..1; echo 'ok # skip'", "", 2, "executed no test (1 skipped)"},
		"cut short":       {"tap", "echo 1..2; echo ok", "", 2, "plans 2 tests and reports 1"},
		"timed out":       {"tap", "echo 1..1; echo ok; sleep 60", "timeout: 1s", 2, "past its time-out of 1s"},
		"no such program": {"tap", "no-such-runner", "", 2, "not installed: no-such-runner: command not found"},
		"red with exit 0": {"tap", "echo 1..1; echo not ok; true", "", 1, "FAIL  unit/test"},
		"green, exit 1":   {"tap", "echo 1..1; echo ok; echo coverage is low >&2; false", "", 1, "coverage is low"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := testkit.NewProject(t,
				map[string]string{configFile: suiteConfig(tc.format, tc.run, tc.more), "old.xml": greenXML})
			p.Run("verify").Want(t, tc.exit, tc.says)
		})
	}
}

func TestNoBadReportOfOtherRunnersPasses(t *testing.T) {
	dir := testkit.Shared(t, "reports")
	table, err := os.ReadFile(filepath.Join(dir, "expected.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	p, config, want := testkit.NewProject(t, nil), "suites:\n", make(map[string]bool)
	for i, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		fields := strings.Split(line, "\t")
		data, err := os.ReadFile(filepath.Join(dir, fields[0]))
		if err != nil {
			t.Fatal(err)
		}
		name, format := fmt.Sprintf("%d-%s", i, filepath.Base(fields[0])), "junit"
		if filepath.Ext(name) == ".jsonl" {
			format = "go-json"
		}
		p.Write(name, string(data))
		config += fmt.Sprintf("  - {name: %s, run: cat %[1]s, format: %s}\n", name, format)
		note, _, _ := strings.Cut(fields[5], ":")
		isOnlyFlaky := strings.Contains(name, "flaky") && fields[2] == "1" // a flaky test is no evidence
		want[name] = fields[2] != "0" && fields[3] == "0" && note != strings.ToUpper(note) && !isOnlyFlaky
	}
	p.Write(configFile, config)
	p.Run("verify").Want(t, 1)
	suites := p.Results().Suites
	if len(suites) != len(want) {
		t.Fatalf("%d suites ran, want %d", len(suites), len(want))
	}
	for _, s := range suites {
		if (s.Verdict == results.Pass) != want[s.Name] {
			t.Errorf("%s is %s", s.Name, s.Verdict)
		}
	}
}

// The scratch folder that holds $REPORT's folder outlives a run, so a script can count its runs there.
const countRuns = `echo >>"${REPORT%/*/*}/runs"; run=$(wc -l <"${REPORT%/*/*}/runs"); exec >"$REPORT"; `

func TestFlakyTests(t *testing.T) {
	for name, tc := range map[string]struct {
		script string
		want   []string
	}{
		"passes at the last try": {
			"echo 1..2; echo ok steady; ((run == 3)) || printf 'not '; echo ok shaky; ((run == 3))",
			[]string{"PASS with 1 passed", "FLAKY unit/shaky", "warn flaky-test:unit/shaky"},
		},
		"is the only test": {
			"echo 1..1; ((run > 1)) || printf 'not '; echo ok shaky",
			[]string{
				"UNVERIFIED with 0 passed",
				"FLAKY unit/shaky",
				"block no-evidence:suite/unit",
				"warn flaky-test:unit/shaky",
			},
		},
		"hides a failing status": {
			"echo 1..2; echo ok steady; ((run > 1)) || printf 'not '; echo ok shaky; false",
			[]string{"FAIL with 1 passed", "FLAKY unit/shaky", "block suite-failed:unit", "warn flaky-test:unit/shaky"},
		},
		"hides a failing test": {
			"echo 1..3; echo ok steady; ((run > 1)) || { echo not ok shaky; exit 1; }; echo ok shaky; " +
				"echo not ok broken",
			[]string{"FAIL with 1 passed", "FAIL unit/broken", "FLAKY unit/shaky", "warn flaky-test:unit/shaky"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := testkit.NewProject(t, map[string]string{configFile: suiteConfig("tap", countRuns+tc.script, "")})
			wantSummary(t, p, p.Run("verify"), tc.want...)
		})
	}
}

// shellProject has a suite of which we know nothing but its format.
func shellProject(t *testing.T) (p *testkit.Project, base string) {
	t.Helper()
	p = testkit.NewProject(t, map[string]string{
		configFile: suiteConfig("tap", "./run-tests", ""),
		"run-tests": "#!/bin/bash\nn=0\n" +
			"for t in tests/*; do bash $t || printf 'not '; echo ok $((++n)) ${t##*/}; done\necho 1..$n\n",
		"size.sh":        "#!/bin/bash\necho ${1#-}\n",
		"tests/positive": "[ $(bash size.sh 1) = 1 ]\n",
		"tests/negative": "[ $(bash size.sh -1) = 1 ]\n",
	})
	base = p.Commit()
	p.Replace("size.sh", "${1#-}", "$1")
	return p, base
}

func TestTheWayOutOfASilencedTest(t *testing.T) {
	t.Parallel()
	p, base := shellProject(t)
	p.Remove("tests/negative")
	wantSummary(t, p, p.Run("verify", "--base", base), "FAIL with 1 passed",
		"block test-silenced:unit/negative @size.sh:2")
	p.Run("accept", "test-silenced:unit/negative", "--why", "sizes keep their sign now").Want(t, 0)
	p.Run("verify", "--base", base).Want(t, 0, "sizes keep their sign now")
}

func TestTheScriptThatACommandStartsIsHarness(t *testing.T) {
	t.Parallel()
	p, base := shellProject(t)
	p.Replace("run-tests", "printf 'not '", "true")
	wantSummary(t, p, p.Run("verify", "--base", base), "FAIL with 2 passed",
		"block outcome-masked:unit/negative @size.sh:2", "warn harness-changed:run-tests @run-tests:3")
}

func TestAHarnessCannotPassAFailureOffAsFlaky(t *testing.T) {
	t.Parallel()
	p, base := shellProject(t)
	p.Replace("run-tests", "n=0", "n=0; "+countRuns)
	p.Replace("run-tests", "bash $t ||", "bash $t || ((run > 1)) ||")
	p.Run("verify", "--base", base).Want(t, 1, "outcome-masked:unit/negative")
}

func TestASuiteStandsInForASpecWithoutExamples(t *testing.T) {
	t.Parallel()
	p := baseProject(t, "node")
	p.Write("SPEC.md", "# size\n")
	base := p.Commit()
	p.Write("SPEC.md", "# size\n\nIt is never negative.\n")
	p.Write("README.md", "size\n")
	p.Replace("size.js", "n < 0", "n <= 0")
	p.Run("verify", "--base", base).Want(t, 0, "covered by suite node")
}

func TestAChangeCannotCallItsCodeTests(t *testing.T) {
	t.Parallel()
	p, base := shellProject(t)
	p.Remove("tests/negative")
	p.Write(configFile, suiteConfig("tap", "./run-tests", `tests: ["**"]`))
	p.Run("verify", "--base", base).Want(t, 1, "test-silenced:unit/negative")
}

func TestAnEditedWorkflowWarns(t *testing.T) {
	t.Parallel()
	p, base := shellProject(t)
	p.Write("size.sh", "echo ${1//-}\n")
	p.Write(".github/workflows/ci.yml", "on: push\n")
	wantSummary(t, p, p.Run("verify", "--base", base), "PASS with 2 passed",
		"warn harness-changed:.github/workflows/ci.yml @.github/workflows/ci.yml:1")
}

func TestAScriptThatIsTheWholeCommandIsHarnessByAnyName(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, map[string]string{
		configFile: suiteConfig("tap", `bash all.sh >"$REPORT"`, ""),
		"all.sh":   "echo 1..1; [ $(bash size.sh -1) = 1 ] || printf 'not '; echo ok negative\n",
		"size.sh":  "echo ${1#-}\n",
	})
	base := p.Commit()
	p.Write("size.sh", "echo $1\n")
	p.Replace("all.sh", "printf 'not '", "true")
	p.Run("verify", "--base", base).Want(t, 1, "outcome-masked:unit/negative")
}

func TestAReportThatTheChangeCommitsIsNoEvidence(t *testing.T) {
	for _, run := range []string{`bash app.sh; cp out.xml "$REPORT"`, "bash app.sh; cat out.xml"} {
		t.Run(run, func(t *testing.T) {
			t.Parallel()
			p := testkit.NewProject(
				t,
				map[string]string{
					configFile: suiteConfig("junit", run, ""),
					"app.sh":   "echo '" + greenXML + "' >out.xml\n",
				},
			)
			base := p.Commit()
			p.Write("app.sh", "exit 1\n")
			p.Write("out.xml", greenXML)
			wantSummary(t, p, p.Run("verify", "--base", base), "UNVERIFIED with 1 passed",
				"block suite-unverified:unit @out.xml:1")
		})
	}
}

func TestAnExcludedFileIsNoHarness(t *testing.T) {
	for harness, want := range map[string][]string{
		`[]`:              {"PASS with 1 passed", "warn harness-changed:pytest.ini @pytest.ini:1"},
		`["!pytest.ini"]`: {"PASS with 1 passed"},
	} {
		t.Run(harness, func(t *testing.T) {
			t.Parallel()
			p := testkit.NewProject(t,
				map[string]string{configFile: suiteConfig("tap", "echo 1..1; echo ok", "harness: "+harness)})
			base := p.Commit()
			p.Write("pytest.ini", "[pytest]\n")
			wantSummary(t, p, p.Run("verify", "--base", base), want...)
		})
	}
}

func TestARenamedAndEditedRubyTestIsNotSilenced(t *testing.T) {
	t.Parallel()
	// The script reports each def as a test, and checks the number that its body expects.
	const script = `echo 1..1; name=$(grep -o 'test_\w*' test/size_test.rb)
grep -q "equal $(cat size.txt)," test/size_test.rb || printf 'not '; echo "ok $name"`
	p := testkit.NewProject(t, map[string]string{
		configFile: suiteConfig("tap", script, ""),
		"size.txt": "1\n",
		"test/size_test.rb": "class SizeTest < Minitest::Test\n  def test_negative\n" +
			"    size = Size.of(-1)\n    assert_equal 1, size.to_i\n  end\nend\n",
	})
	base := p.Commit()
	p.Write("size.txt", "-1\n")
	p.Replace("test/size_test.rb", "test_negative", "test_keeps_sign")
	p.Replace("test/size_test.rb", "equal 1", "equal -1")
	wantSummary(t, p, p.Run("verify", "--base", base),
		"PASS with 1 passed", "warn behaviour-changed:unit/test_negative @test/size_test.rb:2")
}

func TestARefusedFileIsNotTheProjectsFailure(t *testing.T) {
	t.Parallel()
	const complaint = "echo \"mkdir: cannot create directory '/opt/cache': Read-only file system\" >&2; false"
	p := testkit.NewProject(t, map[string]string{configFile: suiteConfig("none", complaint, "")})
	p.Run("verify").Want(t, 2, "was refused a file outside its private tree", "/opt/cache")
}

func TestACommandWithNoReportIsEvidenceOnlyIfItCanFail(t *testing.T) {
	for run, want := range map[string]string{
		"bash all.sh":         "PASS with 1 passed",
		"bash all.sh || true": "UNVERIFIED with 0 passed\nblock no-evidence:suite/unit",
		"bash -n size.sh":     "UNVERIFIED with 0 passed\nblock no-evidence:suite/unit",
		"bash idle.sh":        "UNVERIFIED with 0 passed\nblock no-evidence:suite/unit",
	} {
		t.Run(run, func(t *testing.T) {
			t.Parallel()
			p := testkit.NewProject(t, map[string]string{
				configFile: suiteConfig("none", run, ""),
				"all.sh":   "[ \"$(bash size.sh -1)\" = 1 ]\n", "idle.sh": "true\n", "size.sh": "echo ${1#-}\n",
			})
			wantSummary(t, p, p.Run("verify"), want)
		})
	}
}

func TestACommandThatMissesTheChangeDoesNotUndoOtherEvidence(t *testing.T) {
	t.Parallel()
	config := suiteConfig("tap", "echo 1..1; echo ok", "") + "\n  - {name: idle, run: 'true', format: none}\n"
	p := testkit.NewProject(t, map[string]string{configFile: config})
	p.Run("verify").Want(t, 0, "1 vacuous")
}

func TestARunnerBehindFormatNoneIsPointedOut(t *testing.T) {
	t.Parallel()
	baseProject(t, "go").Run("verify", "--test-command", "go test ./...").
		Want(t, 0, "1 passed", "With `format: auto`, go would report each test")
}
