package verifier

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verifier/native"
)

const (
	// maxMemoryBytes bounds a memory before compression.
	maxMemoryBytes = 4 << 20
	maxLost        = 50
	// moreLost stands for the lost cases past maxLost. No case can ever make up for it.
	moreLost = "and-more"
)

// Memory is what one run on a pull request hands to the next, by artifact.
// It holds cases, never results: every case in it is executed again.
type Memory map[string]*Record

// NoArtifact is the name under which a memory holds the native tests, and under which their verifier runs.
const NoArtifact = ""

// Record is the memory of one artifact.
type Record struct {
	Failed []FailedCase `json:"failed,omitempty"`
	// Lost has the fingerprints of the caught cases for which there was no room.
	Lost []string `json:"lost,omitempty"`

	// Key identifies what Model was shown when it proposed Passed.
	Key    string        `json:"key,omitempty"`
	Model  string        `json:"model,omitempty"`
	Passed []*cases.Case `json:"passed,omitempty"`

	// FailedTests and PassedTests are Failed and Passed for native tests.
	FailedTests []results.NativeTest `json:"failed_tests,omitempty"`
	PassedTests []results.NativeTest `json:"passed_tests,omitempty"`
}

// FailedCase is a case that has failed in some run.
type FailedCase struct {
	Case   *cases.Case    `json:"case"`
	Review results.Review `json:"review"`
}

// Of returns an artifact's record, which may be empty.
func (m Memory) Of(artifact string) *Record {
	if record := m[artifact]; record != nil {
		return record
	}
	return &Record{}
}

// HasCaught reports whether one of the cases has caught a bug.
func (r *Record) HasCaught() bool {
	return len(r.Lost) > 0 || slices.ContainsFunc(r.Failed, func(f FailedCase) bool { return f.Review.Caught })
}

// DataOf returns the data files that a case first failed on, or nil.
func (r *Record) DataOf(c *cases.Case) map[string]string {
	for _, failed := range r.Failed {
		if failed.Case.Run == c.Run && failed.Case.Fingerprint() == c.Fingerprint() {
			return failed.Review.Data
		}
	}
	return nil
}

func (r *Record) cases() []*cases.Case {
	all := slices.Clone(r.Passed)
	for _, failed := range r.Failed {
		all = append(all, failed.Case)
	}
	return all
}

// After returns the memory with a run's cases added. It forgets no failure, so
// a run that ends early or skips an artifact wipes nothing.
func (m Memory) After(r *results.Results) Memory {
	next := m.clone()
	modelRan := map[string]bool{}
	for _, run := range r.Verifiers {
		if run.Key != "" {
			record := next.Of(run.Artifact)
			record.Key, record.Model, record.Passed, record.PassedTests = run.Key, run.Model, nil, nil
			next[run.Artifact], modelRan[run.Artifact] = record, true
		}
	}
	places := map[[2]string]int{}
	for name, record := range next {
		for i, failed := range record.Failed {
			places[[2]string{name, failed.Case.Fingerprint()}] = i
		}
	}
	for i := range r.Cases {
		row := &r.Cases[i]
		if row.Source == results.FromVerifier && row.Test != nil {
			next.addTest(row, modelRan[NoArtifact])
		}
		if row.Source != results.FromVerifier || row.Case == nil {
			continue
		}
		record, id := next.Of(row.Artifact), row.Case.Fingerprint()
		switch place, known := places[[2]string{row.Artifact, id}]; {
		case row.Review != nil && known:
			record.Failed[place].Case, record.Failed[place].Review = row.Case, *row.Review
		case row.Review != nil:
			record.Failed, next[row.Artifact] = append(record.Failed, FailedCase{row.Case, *row.Review}), record
			record.Lost = slices.DeleteFunc(record.Lost, func(lost string) bool { return lost == id })
		case row.Status == results.Passed && modelRan[row.Artifact]:
			record.Passed = append(record.Passed, row.Case)
		}
	}
	return next
}

func (m Memory) addTest(row *results.Row, modelRan bool) {
	record, test := m.Of(NoArtifact), *row.Test
	test.Before = ""
	switch {
	case test.Found != "":
		isSame := func(kept results.NativeTest) bool { return idOf(&kept) == row.ID }
		record.FailedTests = append(slices.DeleteFunc(record.FailedTests, isSame), test)
		record.Lost = slices.DeleteFunc(record.Lost, func(lost string) bool { return lost == row.ID })
		m[NoArtifact] = record
	case row.Status == results.Passed && modelRan && !test.Required:
		record.PassedTests = append(record.PassedTests, test)
	}
}

func idOf(test *results.NativeTest) string { return native.IDOf(native.TestOf(test), test.Name) }

func (m Memory) clone() Memory {
	copied := make(Memory, len(m))
	for name, r := range m {
		copied[name] = &Record{
			Failed: slices.Clone(r.Failed), Lost: slices.Clone(r.Lost), Key: r.Key, Model: r.Model, Passed: r.Passed,
			FailedTests: slices.Clone(r.FailedTests), PassedTests: r.PassedTests,
		}
	}
	return copied
}

// Encode returns the memory in at most limit bytes, if the names of its
// artifacts allow. It gives up passing cases first, which costs a model call;
// then failures that only warned; and last the largest caught cases, which it lists as lost.
func (m Memory) Encode(limit int) []byte {
	if len(m) == 0 {
		return nil
	}
	m = m.clone()
	for _, drop := range []func(*Record) bool{
		(*Record).dropPassed, (*Record).dropWarnings, (*Record).dropWarningTest, (*Record).dropCaught,
	} {
		for more := true; more; {
			if data, size := m.encode(); len(data) <= limit && size <= maxMemoryBytes {
				return data
			}
			more = slices.ContainsFunc(m.largestFirst(), drop)
		}
	}
	data, _ := m.encode()
	return data
}

func (m Memory) largestFirst() []*Record {
	sizes := map[string]int{}
	for name, record := range m {
		sizes[name] = encodedSize(record)
	}
	names := slices.Sorted(maps.Keys(m))
	slices.SortStableFunc(names, func(a, b string) int { return sizes[b] - sizes[a] })
	records := make([]*Record, len(names))
	for i, name := range names {
		records[i] = m[name]
	}
	return records
}

func encodedSize(value any) int {
	data, _ := json.Marshal(value) // strings and numbers always encode
	return len(data)
}

func (r *Record) dropPassed() bool {
	had := r.Key != ""
	r.Key, r.Model, r.Passed, r.PassedTests = "", "", nil, nil
	return had
}

func (r *Record) dropWarnings() bool {
	had := len(r.Failed) + len(r.FailedTests)
	r.FailedTests = slices.DeleteFunc(r.FailedTests, func(t results.NativeTest) bool { return !t.HasCaught() })
	r.Failed = slices.DeleteFunc(r.Failed, func(f FailedCase) bool { return !f.Review.Caught })
	return len(r.Failed)+len(r.FailedTests) < had
}

// dropWarningTest gives up one test whose finding was shown, and did not block.
func (r *Record) dropWarningTest() bool {
	return r.dropLargestTest(func(t *results.NativeTest) bool { return !t.Blocked() }) != nil
}

func (r *Record) dropLargestTest(match func(*results.NativeTest) bool) *results.NativeTest {
	largest := -1
	for i := range r.FailedTests {
		if t := &r.FailedTests[i]; match(t) && (largest < 0 || len(t.Source) >= len(r.FailedTests[largest].Source)) {
			largest = i
		}
	}
	if largest < 0 {
		return nil
	}
	dropped := r.FailedTests[largest]
	r.FailedTests = slices.Delete(r.FailedTests, largest, largest+1)
	return &dropped
}

// dropCaught gives up the largest quarter, so that a great many cases take few rounds.
func (r *Record) dropCaught() bool {
	sizes := make(map[*cases.Case]int, len(r.Failed))
	for _, failed := range r.Failed {
		sizes[failed.Case] = encodedSize(failed)
	}
	slices.SortStableFunc(r.Failed, func(a, b FailedCase) int { return sizes[a.Case] - sizes[b.Case] })
	keep := len(r.Failed) * 3 / 4
	for _, failed := range r.Failed[keep:] {
		r.Lost = append(r.Lost, failed.Case.Fingerprint())
	}
	test := r.dropLargestTest((*results.NativeTest).Blocked)
	if test != nil {
		r.Lost = append(r.Lost, idOf(test))
	}
	if len(r.Lost) > maxLost {
		r.Lost = append(r.Lost[:maxLost], moreLost)
	}
	r.Failed = r.Failed[:keep]
	return len(sizes) > 0 || test != nil
}

func (m Memory) encode() (compressed []byte, size int) {
	data, _ := json.Marshal(m) // strings and numbers always encode
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, _ = zip.Write(data) // a buffer takes everything
	_ = zip.Close()
	return packed.Bytes(), len(data)
}

// DecodeMemory reads what Encode wrote. Each case gets the checks that a case file gets.
func DecodeMemory(data []byte) (Memory, error) {
	if len(data) == 0 {
		return Memory{}, nil
	}
	var m Memory
	zip, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		err = json.NewDecoder(io.LimitReader(zip, maxMemoryBytes)).Decode(&m)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the carried cases: %w", err)
	}
	for name, record := range m {
		if record == nil || slices.Contains(record.cases(), nil) {
			return nil, fmt.Errorf("reading the carried cases: one of %q is missing", name)
		}
	}
	return m, nil
}
