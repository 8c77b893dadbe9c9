package workspace

import (
	"slices"
	"unicode/utf8"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// ReadData returns the data files that a case's command names, as far as they are text and fit in room bytes.
func (w *Workspace) ReadData(c *cases.Case, room int64) (data map[string]string, leftOut []string) {
	data = map[string]string{}
	for _, name := range w.dataFiles(c) {
		content, err := w.Change.HeadFiles.Read(name, room)
		if err != nil || !utf8.Valid(content) || slices.Contains(content, 0) {
			leftOut = append(leftOut, name)
			continue
		}
		data[name], room = string(content), room-int64(len(content))
	}
	return data, leftOut
}

// dataFiles leaves out code, since a copy of that would hide the next change to it from the case.
func (w *Workspace) dataFiles(c *cases.Case) []string {
	files, mentions := w.Change.HeadFiles, c.Mentions()
	isCode := func(name string) bool {
		mode, _ := files.Mode(name)
		return lang.IsSource(name) || mode == snapshot.Executable || config.IsOurs(name) ||
			slices.ContainsFunc(w.Plan.Artifacts, func(a *plan.Artifact) bool { return a.Paths.Match(name) })
	}
	onlyData := map[string]bool{"": false}
	return files.Select(func(name string) bool {
		if _, given := c.Files[name]; given {
			return false
		}
		folder := mentions.Folder(name)
		if _, known := onlyData[folder]; !known {
			onlyData[folder] = !slices.ContainsFunc(files.Below(folder), isCode)
		}
		return onlyData[folder] || mentions.File(name) && !isCode(name)
	})
}
