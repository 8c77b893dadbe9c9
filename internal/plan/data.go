package plan

import (
	"fmt"
	"path"
	"slices"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/lang"
)

// editedData returns the data files that the change adds, edits or removes.
// An edited link to a folder stands for each file that it led to.
func (b *builder) editedData() []string {
	var edited []string
	base := b.change.BaseFiles
	for _, name := range b.change.Matching(b.isData) {
		if !base.Has(name) || b.baseReads(name) {
			edited = append(edited, name)
		} else if folder, _ := base.Resolve(name); folder != "." {
			for _, file := range base.Below(folder) {
				if b.isData(file) && b.baseReads(file) {
					edited = append(edited, name+file[len(folder):])
				}
			}
		}
	}
	return edited
}

// baseReads reports whether a path leads to a file on the base.
func (b *builder) baseReads(name string) bool {
	file, inside := b.change.BaseFiles.Resolve(name)
	return inside && b.change.BaseFiles.Has(file)
}

// isData reports whether a file is something other than an artifact's code.
// The base decides, so that a change cannot declare a data file to be code.
func (b *builder) isData(name string) bool {
	if !b.change.BaseFiles.Has(name) && lang.IsSource(name) {
		return false // new code, which the change's other files may need
	}
	names := b.change.Names(name)
	return !slices.ContainsFunc(b.base.Artifacts, func(a *config.Artifact) bool {
		isWatchedCode := !b.base.Detected && lang.IsSource(name) && a.Watch.Match(name)
		return isWatchedCode || slices.ContainsFunc(names, a.Paths.Match)
	})
}

// dataFiles returns those of the edited files that the case's command names.
func (b *builder) dataFiles(c *cases.Case, edited []string) []string {
	if len(edited) == 0 {
		return nil
	}
	mentions := c.Mentions()
	isNamed := func(name string) bool {
		// A new file that the command names outright is one that the base's case lacked, or writes.
		if !b.baseReads(name) && slices.Contains(mentions, name) {
			return false
		}
		if _, own := c.Files[name]; own || mentions.File(name) {
			return !own
		}
		// A folder that holds the artifact is named as a place to work, not as data.
		folder := mentions.Folder(name)
		if folder == "" {
			return false
		}
		folder, _ = b.change.BaseFiles.Resolve(folder)
		held := b.change.BaseFiles.Below(folder)
		return len(held) > 0 && !slices.ContainsFunc(held, func(file string) bool { return !b.isData(file) })
	}
	return slices.DeleteFunc(slices.Clone(edited), func(name string) bool {
		return !slices.ContainsFunc(b.change.Names(name), isNamed)
	})
}

// withBaseFiles returns the case with the named files as the base has them, or lacks them.
func (b *builder) withBaseFiles(c *cases.Case, names []string) (*cases.Case, error) {
	with := c.WithFiles(nil)
	for _, name := range names {
		if !b.baseReads(name) {
			with.Absent = append(with.Absent, name)
			continue
		}
		data, err := b.change.BaseFiles.Read(name, input.MaxResultsBytes)
		if err != nil {
			return nil, fmt.Errorf("a case reads the base's version of a data file: %w", err)
		}
		with.Files[name] = string(data)
	}
	// The change may have put a file or a link where the base has their folder.
	for name := range with.Files {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if b.change.HeadFiles.Has(dir) && b.change.Changed(dir) {
				with.Absent = append(with.Absent, dir)
			}
		}
	}
	return with, nil
}
