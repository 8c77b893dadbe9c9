package verifier

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/results"
)

// rowOf returns a verifier's row whose case takes about the given number of bytes, even compressed.
func rowOf(name string, size int, review *results.Review) results.Row {
	c := &cases.Case{Run: "./count.sh " + name, Expect: cases.Expect{Stdout: new("4")}}
	for i := range size / sha256.Size {
		c.Stdin += fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, name, i)))
	}
	row := results.Row{Artifact: "count", Source: results.FromVerifier, Status: results.Passed, Case: c, Review: review}
	if review != nil {
		row.Status = results.Failed
	}
	return row
}

func afterRun(key string, rows ...results.Row) *results.Results {
	return &results.Results{Cases: rows, Verifiers: []results.VerifierRun{{Artifact: "count", Key: key}}}
}

func carry(t *testing.T, m Memory, limit int) Memory {
	t.Helper()
	data := m.Encode(limit)
	if len(data) > limit {
		t.Fatalf("%d bytes, past the limit of %d", len(data), limit)
	}
	decoded, err := DecodeMemory(data)
	if err != nil {
		t.Fatal(err)
	}
	return decoded
}

func TestMemoryForgetsNoFailure(t *testing.T) {
	caught := rowOf("caught", 0, &results.Review{Caught: true})
	m := Memory{}.After(afterRun("one", caught, rowOf("old", 0, nil)))
	m = carry(t, m.After(&results.Results{Verdict: results.Error}), 1000)
	if r := m.Of("count"); r.Key != "one" || len(r.Failed) != 1 || len(r.Passed) != 1 {
		t.Fatalf("after a run that ended early: %+v", r)
	}

	caught.Status = results.Passed
	r := carry(t, m.After(afterRun("two", caught, rowOf("new", 0, nil))), 1000).Of("count")
	if r.Key != "two" || len(r.Failed) != 1 || !r.Failed[0].Review.Caught || len(r.Passed) != 1 ||
		r.Passed[0].Run != "./count.sh new" {
		t.Fatalf("after the fix: %+v", r)
	}
}

func TestMemoryShedsWhatMattersLeast(t *testing.T) {
	large := rowOf("large", 2000, &results.Review{Caught: true})
	m := Memory{}.After(afterRun("key", large, rowOf("small", 0, &results.Review{Caught: true}),
		rowOf("warned", 2000, &results.Review{Unquoted: true}), rowOf("passed", 2000, nil)))
	for _, tt := range []struct {
		limit, failed int
		key           string
		lost          []string
	}{
		{9000, 3, "key", nil},
		{6000, 3, "", nil},
		{3500, 2, "", nil},
		{1000, 1, "", []string{large.Case.Fingerprint()}},
	} {
		r := carry(t, m, tt.limit).Of("count")
		if len(r.Failed) != tt.failed || r.Key != tt.key || !slices.Equal(r.Lost, tt.lost) {
			t.Errorf("in %d bytes: %d failed, key %q, lost %v", tt.limit, len(r.Failed), r.Key, r.Lost)
		}
	}
}

func TestMemoryOfThousandsSaysThatSomeAreLost(t *testing.T) {
	var rows []results.Row
	for i := range 3000 {
		rows = append(rows, rowOf(fmt.Sprint(i), 64, &results.Review{Caught: true}))
	}
	r := carry(t, Memory{}.After(afterRun("", rows...)), 20<<10).Of("count")
	if len(r.Failed) < 100 || !slices.Contains(r.Lost, moreLost) {
		t.Errorf("%d kept, lost %v", len(r.Failed), r.Lost)
	}
}

func FuzzDecodeMemory(f *testing.F) {
	f.Add(Memory{}.After(afterRun("key", rowOf("a", 0, &results.Review{}), rowOf("b", 0, nil))).Encode(1000))
	f.Add(Memory{"count": {Failed: []FailedCase{{}}}}.Encode(1000))
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, err := DecodeMemory(data); err == nil {
			carry(t, m.After(&results.Results{}), maxMemoryBytes)
		}
	})
}
