package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
)

// File is the place of a results file.
type File struct {
	Root string
	Name string // absolute, or from the root
}

// Path returns the file's absolute path.
func (f File) Path() string {
	if filepath.IsAbs(f.Name) {
		return filepath.Clean(f.Name)
	}
	return filepath.Join(f.Root, f.Name)
}

// InTree returns the file's path from the root, if it is below it.
func (f File) InTree() (string, bool) {
	name, err := filepath.Rel(f.Root, f.Path())
	return filepath.ToSlash(name), err == nil && filepath.IsLocal(name)
}

// Is reports whether two names are of one file, also by way of a link.
func (f File) Is(other File) bool {
	own, _ := os.Stat(f.Path()) // one that is missing is the same as no other
	others, _ := os.Stat(other.Path())
	return f.Path() == other.Path() || own != nil && others != nil && os.SameFile(own, others)
}

// CheckReplaceable refuses a place that holds anything but an earlier results file.
func (f File) CheckReplaceable() error {
	info, err := os.Lstat(f.Path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("looking at %s: %w", f.Name, err)
	}
	fault := &input.Error{
		File:    f.Name,
		Problem: "this is not a results file, so it is not replaced",
		Fix:     "move it, or choose another place with --results (in the Action, `results`)",
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		fault.Problem = "this is a link, which is never followed"
	}
	if !info.Mode().IsRegular() {
		return fault
	}
	data, err := input.ReadFile(f.Path(), f.Name, input.MaxResultsBytes)
	if err == nil {
		data, err = input.Text(f.Name, data)
		if err != nil {
			return fault
		}
		err = input.CheckJSONLimits(f.Name, data)
	}
	if pastLimit, ok := errors.AsType[*input.Error](err); ok {
		pastLimit.Fix = fault.Fix
	}
	if err == nil && !looksLikeResults(data) {
		return fault
	}
	return err
}

// Write stores the results whole or not at all. The caller has checked the place.
func (f File) Write(r *Results) error {
	data, err := encode(*r)
	if err != nil {
		return fmt.Errorf("writing %s: %w", f.Name, err)
	}
	// Below the root, a folder on the way may be a link that the change put there.
	dir := f.Root
	name, inside := f.InTree()
	if !inside {
		dir, name = filepath.Split(f.Path())
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return fmt.Errorf("writing %s: %w", f.Name, err)
		}
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return fmt.Errorf("writing %s: %w", f.Name, err)
	}
	defer root.Close()
	return input.Replace(root, name, data)
}

// encode takes the rows one at a time. All at once, the encoder would hold several copies of a large suite.
func encode(r Results) ([]byte, error) {
	const list, usualRow = "\n  \"cases\": [", 300
	rows := r.Cases
	// Lists are never null, for the sake of jq and of the schema.
	r.Artifacts, r.Cases, r.Findings = orEmpty(r.Artifacts), []Row{}, orEmpty(r.Findings)
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(&r); err != nil || len(rows) == 0 {
		return data.Bytes(), err
	}
	before, after, _ := strings.Cut(data.String(), list)
	data.Truncate(len(before) + len(list))
	data.Grow(len(rows) * usualRow)
	encoder.SetIndent("    ", "  ")
	for i := range rows {
		if i > 0 {
			data.WriteByte(',')
		}
		data.WriteString("\n    ")
		if err := encoder.Encode(&rows[i]); err != nil {
			return nil, err
		}
		data.Truncate(data.Len() - len("\n"))
	}
	data.WriteString("\n  " + after)
	return data.Bytes(), nil
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// Read returns the results that this program wrote to the file. Their verdict is only a claim.
func (f File) Read() (*Results, error) {
	if info, err := os.Lstat(f.Path()); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return nil, &input.Error{
			File:    f.Name,
			Problem: "this is a link, which is never followed",
			Fix:     "name the file itself",
		}
	}
	data, err := input.ReadFile(f.Path(), f.Name, input.MaxResultsBytes)
	if err != nil {
		return nil, err
	}
	return Parse(f.Name, data)
}

// Parse reads the content of a results file that this program wrote.
func Parse(name string, data []byte) (*Results, error) {
	var r Results
	if err := input.DecodeJSON(name, data, &r); err != nil {
		return nil, err
	}
	if problem := r.flaw(); problem != "" {
		return nil, &input.Error{File: name, Problem: problem}
	}
	return &r, nil
}

func (r *Results) flaw() string {
	switch s := r.Shard; {
	case r.Version > Version:
		return fmt.Sprintf("format version %d is newer than this release reads; upgrade earnedpass", r.Version)
	case r.Version < 1:
		return "earnedpass did not write this file; replay someone else's with earnedpass gate"
	case s != nil && (s.Index < 1 || s.Index > s.Count || s.Count > maxShards):
		return fmt.Sprintf("%s is not a shard", s)
	}
	for i := range r.Cases {
		switch row := &r.Cases[i]; {
		case row.ID == "" || !slices.Contains([]Status{Passed, Failed, NotRun, Flaky, Vacuous}, row.Status):
			return fmt.Sprintf("row %d has no id, or the unknown status %q", i+1, row.Status)
		case row.Status == Passed && len(row.Mismatches) > 0:
			return fmt.Sprintf("row %d is marked PASS, but records a missed expectation", i+1)
		}
	}
	return ""
}
