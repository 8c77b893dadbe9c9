// Package spec takes the examples out of a Markdown spec.
package spec

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

var prompt = regexp.MustCompile(`(?m)^\s*\$(\s|$)`)

// Load returns the examples of an artifact's spec.
func Load(files *snapshot.Snapshot, artifact, name string) ([]cases.Entry, error) {
	data, err := files.Read(name, input.MaxSpecBytes)
	if err != nil {
		return nil, err
	}
	return Examples(artifact, name, data)
}

// LoadSince is Load, without the blocks that have no command and that the base's spec has too.
// Such a block is an error only in the change that writes it.
func LoadSince(files, base *snapshot.Snapshot, artifact, name, nameOnBase string) ([]cases.Entry, error) {
	blocks, err := loadBlocks(files, name)
	if err != nil {
		return nil, err
	}
	hasNoCommand := func(b block) bool { return !prompt.MatchString(b.text) }
	if slices.ContainsFunc(blocks, hasNoCommand) {
		old, _ := loadBlocks(base, nameOnBase) // a spec that cannot be read excuses nothing
		isOld := make(map[string]bool)
		for _, b := range old {
			isOld[b.text] = true
		}
		blocks = slices.DeleteFunc(blocks, func(b block) bool { return isOld[b.text] && hasNoCommand(b) })
	}
	return examplesIn(artifact, name, blocks)
}

func loadBlocks(files *snapshot.Snapshot, name string) ([]block, error) {
	data, err := files.Read(name, input.MaxSpecBytes)
	if err != nil {
		return nil, err
	}
	return blocksIn(name, data)
}

func blocksIn(name string, data []byte) ([]block, error) {
	source, err := input.Text(name, data)
	if err != nil {
		return nil, err
	}
	return consoleBlocks(name, source)
}

// Examples makes a case of each console block. An id comes from the block's
// heading and commands, so it survives edits elsewhere in the spec.
func Examples(artifact, name string, data []byte) ([]cases.Entry, error) {
	blocks, err := blocksIn(name, data)
	if err != nil {
		return nil, err
	}
	return examplesIn(artifact, name, blocks)
}

func examplesIn(artifact, name string, blocks []block) ([]cases.Entry, error) {
	if len(blocks) > input.MaxCases {
		return nil, input.TooManyCases(name)
	}
	var entries []cases.Entry
	uses := map[string]int{}
	for _, b := range blocks {
		c, err := cases.FromTranscript(b.text)
		if fault, ok := errors.AsType[*input.Error](err); ok {
			fault.File, fault.Line = name, b.line+fault.Line
		}
		if err != nil {
			return nil, err
		}
		c.Why = "An example in " + name
		if b.heading != "" {
			c.Why += `, under "` + b.heading + `"`
		}
		if dir := path.Dir(name); dir != "." {
			c.Dir = dir
		}
		sum := sha256.Sum256([]byte(c.Run))
		id := fmt.Sprintf("%s/%s-%x", artifact, cases.Slug(b.heading, "example"), sum[:3])
		uses[id]++
		if uses[id] > 1 {
			id = fmt.Sprintf("%s-%d", id, uses[id])
		}
		preamble, _, _ := strings.Cut(b.text, "$")
		line := b.line + 1 + strings.Count(preamble, "\n")
		entries = append(entries, cases.Entry{ID: id, Path: name, Line: line, Case: c})
	}
	return entries, nil
}
