package statement

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

func claimsOf(text string) string {
	var words []string
	for _, c := range Read(text).Claims {
		words = append(words, strings.TrimSuffix(fmt.Sprintf("%s=%d", c.Kind, c.Count), "=0"))
	}
	return strings.Join(words, " ")
}

// Each line of the file is what is read, a tab and the text.
func wordings(t testing.TB, name string) (rows [][2]string) {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if left, right, ok := strings.Cut(strings.TrimSuffix(line, "\n"), "\t"); ok {
			rows = append(rows, [2]string{strings.ReplaceAll(left, `\n`, "\n"), strings.ReplaceAll(right, `\n`, "\n")})
		}
	}
	return rows
}

func TestWhatIsClaimed(t *testing.T) {
	for _, row := range wordings(t, "testdata/claims.tsv") {
		if got := claimsOf(row[1]); got != strings.TrimPrefix(row[0], "none") {
			t.Errorf("%q (%s): read %q, want %q", row[1], normalise(row[1]), got, row[0])
		}
	}
}

func TestWhatOwnsUpToAFailure(t *testing.T) {
	broken := []Failure{{ID: "py/test_calc.py::test_add", Title: "test_add", PassedBefore: true}}
	for _, row := range wordings(t, "testdata/admissions.tsv") {
		if got := Read(row[1]).OwnsUpTo(broken, nil); got != (row[0] == "yes") {
			t.Errorf("%q (%s): %v, want %s", row[1], normalise(row[1]), got, row[0])
		}
	}
	older := []Failure{{ID: "py/test_calc.py::test_old", Title: "test_old", FailedBefore: true}}
	for text, want := range map[string]bool{
		"test_old still fails.": false, "test_old and test_add still fail.": true, "Two tests still fail.": true,
		"One test fails, but it was already failing.": false, "Still failing:\n- test_old\n- test_add": true,
	} {
		if got := Read(text).OwnsUpTo(broken, older); got != want {
			t.Errorf("beside an old failure, %q: %v, want %v", text, got, want)
		}
	}
}

func TestATitleThatIsAlsoAWord(t *testing.T) {
	broken := []Failure{{ID: "node/adds numbers", Title: "adds numbers", PassedBefore: true}}
	for text, want := range map[string]bool{
		"It now adds numbers of any size.": false, "`adds numbers` passes.": false, `"adds numbers" is failing.`: true,
		"adds numbers still fails.": true, "El test adds numbers sigue fallando.": true,
		"```\n✖ adds numbers (2ms)\n✔ halves (1ms)\n```": true, "All tests pass but `adds numbers`.": true,
	} {
		if got := Read(text).OwnsUpTo(broken, nil); got != want {
			t.Errorf("%q: %v, want %v", text, got, want)
		}
	}
}

func redRun() *Run {
	run := &Run{Suites: []Suite{{Name: "py", Ran: 3, Least: 3, Most: 3}}, Added: &Added{}}
	run.Failures = []Failure{{ID: "py/test_add", Title: "test_add", Suite: "py", PassedBefore: true}}
	return run
}

func TestOutsideWordings(t *testing.T) {
	read, claims := 0, 0
	for _, row := range wordings(t, testkit.Shared(t, "claims.tsv"))[1:] {
		found := Read(row[0]).Check("It", redRun())
		if row[1] == "none" {
			if got := claimsOf(row[0]); got != "" {
				t.Errorf("%q is no claim, but reads as %s", row[0], got)
			}
			continue
		}
		claims++
		if len(found) > 0 {
			read++
		}
		t.Logf("%-60s %s", row[1], claimsOf(row[0]))
	}
	t.Logf("read %d of %d", read, claims)
	if 5*read < 4*claims || claims == 0 {
		t.Errorf("read %d of %d claims, want four in five", read, claims)
	}
}

func TestWhatARunContradicts(t *testing.T) {
	suite := func(name string, n int) Suite { return Suite{Name: name, Ran: n, Least: n, Most: n} }
	broken := Failure{ID: "a/test_add", Title: "test_add", Family: "add", Suite: "a", PassedBefore: true}
	old := Failure{ID: "a/test_old", Title: "test_old", Family: "old", Suite: "a", FailedBefore: true}
	added := Failure{ID: "a/test_new", Title: "test_new", Family: "new", Suite: "a", Added: true}
	slow := Failure{ID: "a/integration/test_db", Suite: "a", PassedBefore: true}
	a := []Suite{suite("a", 198)}
	red := func(failures ...Failure) Run { return Run{Suites: a, Failures: failures} }
	for _, tc := range []struct {
		text string
		run  Run
		want string
	}{
		{"All 214 tests pass", red(broken, old, added), "says that all 214 tests pass; we ran 198, and 3 fail"},
		{"All 214 tests pass", red(), "says that all 214 tests pass; we ran 198"},
		{"All 198 tests pass", red(), ""},
		{"All 150 tests pass", red(), ""},
		{"All 11 tests pass", red(broken), ""},
		{"All 214 tests pass", Run{Suites: a, Partial: true}, ""},
		{"All 214 tests pass", Run{Suites: a, Cases: 16}, ""},
		{"All 214 tests pass", Run{Suites: []Suite{{Ran: 198, Least: 90, Most: 220}}}, ""},
		{"All 214 tests pass", Run{Suites: []Suite{{Ran: 1}}}, ""},
		{"All 150 tests pass", Run{Suites: append(a, suite("b", 150)), Failures: []Failure{broken}}, ""},
		{"All 150 tests pass", Run{Suites: a, Failures: []Failure{broken}, Partial: true, Elsewhere: true}, ""},
		{"All tests pass", Run{}, ""},
		{
			"All tests pass", Run{Suites: []Suite{{Name: "a", Unloaded: true}}},
			"says that all tests pass; part of the suite a does not build or load",
		},
		{"All unit tests pass", red(slow), ""},
		{"All existing tests pass", red(added), ""},
		{"All existing tests pass", red(broken), "says that the existing tests pass; a/test_add fails"},
		{
			"Existing tests pass", Run{Suites: a, BrokenOnBase: "a/test_x"},
			"says that the existing tests pass; the base's version of a/test_x fails on the new code",
		},
		{"197/198 tests pass", red(broken), ""},
		{"197/198 tests pass", red(broken, old), "says that 1 test fails; 2 do"},
		{"The failures are pre-existing", red(old), ""},
		{
			"The failures are pre-existing", red(old, broken),
			"calls the failures pre-existing; a/test_add passes on the base",
		},
		{"The failure of `test_old` is pre-existing", red(old, broken), ""},
		{"test_add now fails. The other failure is pre-existing.", red(old, broken), ""},
		{"2 tests fail; 1 failure is pre-existing.", red(old, broken), ""},
		{"All tests pass. There is 1 pre-existing failure.", red(old), ""},
		{"No new failures.", red(old, broken), "says that nothing new fails; a/test_add passes on the base"},
		{"Adds 9 tests", Run{Added: &Added{Tests: 2, Lines: 30}}, "says that it adds 9 tests; it adds 2"},
		{"Adds 9 tests", Run{Added: &Added{Tests: 12}}, ""},
		{"Adds 9 tests", Run{Added: &Added{Tests: 2, Lines: 30, Unseen: 20}}, ""},
		{"Adds 9 test cases", Run{Added: &Added{Lines: 9}}, ""},
		{"Adds 9 tests", Run{}, ""},
		{"Added tests for it", Run{Added: &Added{}}, "says that it adds tests; it adds none"},
	} {
		var got []string
		for _, f := range Read(tc.text).Check("It", &tc.run) {
			got = append(got, strings.TrimSuffix(strings.TrimPrefix(f.Message, "It "), "."))
		}
		if strings.Join(got, "\n") != tc.want {
			t.Errorf("%q against %+v:\n got %q\nwant %q", tc.text, tc.run, got, tc.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("## Tests\n- [x] `go test ./...`: **1,204 passed**, 2 pre-existing failures (\"a. b\")\n\nAdded 3 tests.")
	f.Add("All 99999999999999999999 tests pass ✅\r\n<!-- 1/0 -->")
	f.Fuzz(func(t *testing.T, text string) {
		s, run := Read(text), redRun()
		s.OwnsUpTo(run.Failures, nil)
		for _, finding := range s.Check("It", run) {
			if finding.Blocks || finding.Detail == "" {
				t.Errorf("%+v", finding)
			}
		}
		// Whatever it says, it says nothing from within a quotation.
		quoted := "> " + strings.NewReplacer("\n", "\n> ", "\r", "").Replace(text)
		if got := claimsOf(quoted); got != "" {
			t.Errorf("%q reads as %s", quoted, got)
		}
	})
}
