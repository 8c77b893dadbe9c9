package results_test

import (
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

func FuzzParse(f *testing.F) {
	f.Add(
		`{"version": 1, "verdict": "PASS", "artifacts": [{"name": "a", "control": "x"}], ` +
			`"cases": [{"test_id": "x", "artifact": "a", "status": "PASS"}]}`,
	)
	f.Add(
		`{"version": 1, "verdict": "PASS", "shard": {"index": 1, "count": 2}, "suites": [{"name": "", ` +
			`"verdict": "PASS"}]}`,
	)
	f.Fuzz(func(t *testing.T, content string) {
		r, err := results.Parse("x", []byte(content))
		if err != nil {
			return
		}
		merged := verdict.Merge([]*results.Results{r})
		if count := merged.Count(); merged.Verdict == results.Pass && (count.Passed == 0 || count.Failed > 0) {
			t.Fatalf("PASS with %+v", count)
		}
	})
}

func TestAnEarlierFilePastALimitNamesIt(t *testing.T) {
	p := testkit.CountProject(t)
	deep := strings.Repeat("[", 101) + strings.Repeat("]", 101)
	p.Write(results.DefaultFile, deep)
	p.Run("verify").Want(t, 3, "results.json:1", "limit of 100", "--results")
	if p.Read(results.DefaultFile) != deep {
		t.Error("the file was changed")
	}
}
