package hook_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

func statuses(p *testkit.Project) (all []results.Status) {
	for _, row := range p.Results().Cases {
		all = append(all, row.Status)
	}
	slices.Sort(all)
	return all
}

func TestCaseTakesAllThatACaseFileDoesAndItsRowReplays(t *testing.T) {
	a := started(t, countProject(t, false), "one")
	a.Run("case", "--why", "Commas, = and CRLF survive.", "--quote", "occurrences", "--dir", "in", "--timeout", "5s",
		"--run", `../count.sh "$WORD" a.txt | tee n.txt; cat >&2; exit 7`, "--env", "WORD=a,b", "--stdin", `{"k": [1]}`,
		"--file", "in/a.txt=a,b=a,b\r\n", "--expect-file", "in/n.txt=2", "--exit", "3", "--exit", "7",
		"--stdout", "2", "--stdout-contains", "2", "--stdout-matches", `^\d`, "--stdout-json", "2.0",
		"--stderr-contains", "k", "--stderr-contains", "[1]", "--stderr-matches", "k", "--stderr-json", `{"k":[1]}`,
	).Want(t, 0, "PASS  count/")
	a.stop("VERDICT: PASS").Want(t, 0)

	row := a.Results().Cases[0]
	a.Remove("results.json")
	a.shell(row.Replay).Want(t, 0, row.ID)
}

func TestCaseRefusesWhatIsNoCase(t *testing.T) {
	p := testkit.CountProject(t)
	for want, args := range map[string][]string{
		"has no --run":         {"--stdout", "1"},
		"cannot fail":          {"--run", "true", "--exit", "any"},
		"not an exit status":   {"--run", "true", "--exit", "256"},
		"has no =":             {"--run", "true", "--exit", "0", "--file", "a.txt"},
		"../a":                 {"--run", "true", "--exit", "0", "--file", "../a=1"},
		`gives "A" twice`:      {"--run", "true", "--exit", "0", "--env", "A=1", "--env", "A=2"},
		"is given 2 times":     {"--run", "true", "--stdout", "1", "--stdout", "2"},
		"not UTF-8":            {"--run", "true", "--stdout", "\xff"},
		"regular expression":   {"--run", "true", "--stdout-matches", "("},
		`did you mean "count"`: {"--run", "true", "--exit", "0", "--artifact", "cont"},
	} {
		p.Run(append([]string{"case"}, args...)...).Want(t, 3, want)
	}
	if _, err := os.Stat(filepath.Join(p.Dir, "results.json")); err == nil {
		t.Error("a refused case left a results file")
	}
	p.Write("results.json", `{"accuracy": 0.9}`)
	p.Run("case", "--run", "true", "--exit", "0").Want(t, 3, "--results")
}

func TestCaseKeepsEveryFailureAndNoStalePass(t *testing.T) {
	a := agent{countProject(t, true), t, ""}
	a.Write("results.json",
		`[{"pattern": "alpha", "file": "sample.txt", "expected": 9, "actual": 1, "status": "FAIL"}, `+inventedRow+`]`)
	a.shell(easyCase).Want(t, 0)
	a.shell(hardCase).Want(t, 1, "got 2, want 4")
	if got := fmt.Sprint(statuses(a.Project)); got != "[FAIL FAIL PASS]" {
		t.Errorf("rows %s, want the other file's failure and our two", got)
	}

	a.Write("count.sh", goodCount)
	a.shell(hardCase).Want(t, 0, "failed earlier")
	if got := fmt.Sprintf("%s %s", statuses(a.Project), a.Results().Verdict); got != "[FAIL FAIL] FAIL" {
		t.Errorf("after the fix: %s, want both failures and no pass of the old code", got)
	}
}

func TestCasesAtOnceLoseNoRows(t *testing.T) {
	const n = 8
	p := countProject(t, false)
	var group sync.WaitGroup
	for i := range n {
		cmd := p.Command(testkit.Binary(t), "case", "--run", "./count.sh beta sample.txt", "--stdout", "4", "--env",
			"N="+strconv.Itoa(i))
		group.Go(func() {
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	group.Wait()
	if r := p.Results(); len(r.Cases) != n || r.Verdict != results.Pass {
		t.Errorf("%d rows and %s, want %d and PASS", len(r.Cases), r.Verdict, n)
	}
}

func TestShardsSealAsAWholeRunDoes(t *testing.T) {
	p := countProject(t, false)
	seals := func(args ...string) (all []string) {
		p.Run(append([]string{"verify"}, args...)...).Want(t, 0)
		for _, row := range p.Results().Cases {
			all = append(all, row.Seal)
		}
		return all
	}
	whole, sharded := seals(), append(seals("--shard", "1/2"), seals("--shard", "2/2")...)
	slices.Sort(whole)
	slices.Sort(sharded)
	if !slices.Equal(whole, sharded) || whole[0] == "" {
		t.Errorf("whole: %q\nsharded: %q", whole, sharded)
	}
}

func TestWithoutAHomeRowsAreOnlyUnsealed(t *testing.T) {
	a := agent{countProject(t, false), t, ""}
	a.Env = append(a.Env, "HOME="+os.DevNull)
	a.Run("verify").Want(t, 0, "VERDICT: PASS")
	a.shell(hardCase).Want(t, 0, "XDG_STATE_HOME")
}

func TestACaseCannotReadTheKey(t *testing.T) {
	p := countProject(t, false)
	state := t.TempDir()
	p.Env = append(p.Env, "XDG_STATE_HOME="+state)
	p.Run("verify")
	if p.Results().Confinement == "none" {
		t.Skip("needs Landlock")
	}
	key := filepath.Join(state, "earnedpass", "key")
	if info, err := os.Stat(key); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the key: %v, %v", info, err)
	}
	p.Run("case", "--run", "./count.sh beta sample.txt && ! cat "+key+" >/dev/null", "--stdout", "4").Want(t, 0)
}
