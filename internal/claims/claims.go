// Package claims reads someone else's results file, and turns its rows into cases.
//
// Nothing in such a file is evidence. A row proposes a case, and says what
// happened to it; only a replay shows whether that is so.
package claims

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"

	"github.com/earnedpass/earnedpass/internal/input"
)

// File is what a results file claims.
type File struct {
	Name string
	Rows []*Row
	// Digests are of the files that the rows were run against, by path from the root.
	Digests map[string]string
}

// Read reads the file at path, which errors call name.
func Read(path, name string) (*File, error) {
	switch info, err := os.Lstat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, &input.Error{
			File:    name,
			Problem: "there is no such file",
			Fix:     "have the verifier run its cases and write them there",
		}
	case err == nil && info.Mode()&fs.ModeSymlink != 0:
		return nil, &input.Error{
			File:    name,
			Problem: "this is a link, which is never followed",
			Fix:     "name the file itself",
		}
	}
	data, err := input.ReadFile(path, name, input.MaxResultsBytes)
	if err != nil {
		return nil, err
	}
	return Parse(name, data)
}

// Parse reads an object with `cases`, `results` or `tests`, a list, one row, or
// JSON Lines. It refuses a file with no rows. A row's own faults wait for Row.Case,
// so that one bad row does not hide the failure of another.
func Parse(name string, data []byte) (*File, error) {
	values, err := input.ParseJSONLines(name, data)
	if err != nil {
		return nil, err
	}
	if len(values) == 0 {
		return nil, &input.Error{File: name, Problem: "the file is empty", Fix: rowFix}
	}
	file := &File{Name: name, Digests: map[string]string{}}
	form := &input.Form{File: name}
	for _, value := range values {
		rows, wrapped := rowsOf(value)
		if wrapped {
			file.readDigests(form, value)
		}
		for _, node := range rows {
			file.Rows = append(file.Rows, newRow(name, strconv.Itoa(len(file.Rows)+1), node))
		}
	}
	switch {
	case form.Err() != nil:
		return nil, form.Err()
	case len(file.Rows) > input.MaxCases:
		return nil, input.TooManyCases(name)
	case len(file.Rows) == 0:
		return nil, &input.Error{File: name, Problem: "the file has no rows", Fix: rowFix}
	}
	return file, nil
}

// rowsOf returns the rows in a top-level value, and whether an object wraps them.
func rowsOf(value *input.Node) (rows []*input.Node, wrapped bool) {
	if value.Kind == input.List {
		return value.Items, false
	}
	has := func(key string) bool { return value.Get(key) != nil }
	for _, key := range []string{"cases", "results", "tests"} {
		if list := value.Get(key); list != nil && list.Kind == input.List && !has("expected") {
			rows, wrapped = append(rows, list.Items...), true
		}
	}
	rowKeys := []string{"case", "test", "expected", "run", "command", "test_id", "actual"}
	if !wrapped && slices.ContainsFunc(rowKeys, has) {
		return []*input.Node{value}, false
	}
	return rows, true
}

func (f *File) readDigests(form *input.Form, wrapper *input.Node) {
	holders := []*input.Node{wrapper}
	if artifacts := wrapper.Get("artifacts"); artifacts != nil {
		holders = append(holders, artifacts.Items...)
	}
	for _, holder := range holders {
		if digests := holder.Get("digests"); digests != nil && !isNull(digests) {
			for _, p := range form.Pairs(digests) {
				f.Digests[form.Path(p.Line, p.Key)] = form.Text(p.Value)
			}
		}
	}
}

func isNull(n *input.Node) bool { return n.Kind == input.Scalar && !n.Quoted && n.Text == "null" }
