// Package codediff finds the lines of a change that a run could execute.
package codediff

import (
	"errors"
	"fmt"
	"slices"

	"github.com/earnedpass/earnedpass/internal/change"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// File is a source file of the head, with those of its changed lines that count.
type File struct {
	*lang.Code
	Lines []int // in order, and never empty
}

const maxSourceBytes = 1 << 20

// version is a changed file in one revision.
type version struct {
	*lang.Code
	syntax     lang.Syntax
	functions  []*unit
	statements []*unit // those outside any function

	// These are set in the head's version.
	old     *version     // the base's, perhaps under another name; nil for a new file
	edited  map[int]bool // the lines whose text differs from it
	differs map[int]bool // those of them whose meaning may differ
}

// Find returns, in order, the files for which isCode holds and that have a changed line that counts.
func Find(c *change.Change, isCode func(name string) bool) ([]*File, error) {
	names := c.Matching(isCode)
	head, err := readAll(c.HeadFiles, names, generatedByChange(c))
	if err != nil || len(head) == 0 {
		return nil, err
	}
	var base []*version
	if c.HasBase() {
		base, err = readAll(c.BaseFiles, names, lang.IsGenerated)
		if err != nil {
			return nil, err
		}
	}
	pairFiles(base, head, c.HeadFiles.Has)
	for _, v := range head {
		if err := v.findEdited(c.HeadFiles); err != nil {
			return nil, err
		}
	}
	compare(base, head)
	var found []*File
	for _, v := range head {
		if lines := v.counted(); len(lines) > 0 {
			found = append(found, &File{Code: v.Code, Lines: lines})
		}
	}
	return found, nil
}

// mayBeSource reports whether a file is there, is no link, and has a language's ending or none.
func mayBeSource(files *snapshot.Snapshot, name string) bool {
	mode, err := files.Mode(name)
	return files.Has(name) && (lang.IsSource(name) || lang.Ending(name) == "") && err == nil && mode != snapshot.Link
}

func isTooLarge(err error) bool {
	_, is := errors.AsType[*input.Error](err)
	return is
}

// readAll reads those of the files that are hand-written source code.
func readAll(files *snapshot.Snapshot, names []string, isGenerated func(name, text string) bool) ([]*version, error) {
	var versions []*version
	for _, name := range names {
		if !mayBeSource(files, name) {
			continue
		}
		data, err := files.Read(name, maxSourceBytes)
		if isTooLarge(err) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("finding the changed code: %w", err)
		}
		text := string(data)
		if lang.OfText(name, text) != lang.None && !isGenerated(name, text) {
			v := &version{Code: lang.Read(name, text), edited: map[int]bool{}, differs: map[int]bool{}}
			v.syntax = lang.SyntaxOf(name, text)
			v.splitUnits()
			versions = append(versions, v)
		}
	}
	return versions, nil
}

func (v *version) findEdited(head *snapshot.Snapshot) error {
	pair := change.Change{HeadFiles: head}
	if v.old != nil {
		old := snapshot.Bytes(snapshot.Regular, []byte(v.old.Text))
		pair.BaseFiles = snapshot.New("", nil).With(map[string]*snapshot.Content{v.Path: old})
	}
	lines, err := pair.Lines(v.Path)
	for _, line := range lines {
		v.edited[line] = true
	}
	return err
}

// counted chooses among the lines that differ by their roles.
func (v *version) counted() []int {
	byRole, hasStatement := map[lang.Role][]int{}, map[*lang.Function]bool{}
	for line := range v.differs {
		role := v.Role(line)
		byRole[role] = append(byRole[role], line)
		if role == lang.Statement {
			hasStatement[v.FunctionAt(line)] = true
		}
	}
	headings := slices.DeleteFunc(byRole[lang.Heading], func(line int) bool { return hasStatement[v.FunctionAt(line)] })
	lines := slices.Concat(byRole[lang.Statement], headings)
	if len(lines) == 0 && v.old == nil && v.onlyLoads() {
		lines = byRole[lang.Declares]
	}
	slices.Sort(lines)
	return lines
}

// onlyLoads reports whether loading the file is a thing that a run does, and all that it can do with the file.
func (v *version) onlyLoads() bool {
	isCompiled := slices.Contains([]lang.Language{lang.Go, lang.Rust, lang.Java, lang.C, lang.CSharp}, v.Language)
	// TypeScript drops the imports of a file that has only types.
	isErased := v.syntax == lang.SyntaxTypeScript || v.syntax == lang.SyntaxTSX
	for _, u := range v.statements {
		for _, step := range u.steps {
			isErased = isErased && step.Terms[0].Text == "import" && len(step.Terms) > 2
			if v.Role(step.Terms[0].First) == lang.Statement {
				return false // code that was moved here
			}
		}
	}
	return len(v.Functions) == 0 && !isCompiled && !isErased
}
