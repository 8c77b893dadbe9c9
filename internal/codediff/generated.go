package codediff

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/earnedpass/earnedpass/internal/change"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

var buildFolder = regexp.MustCompile(`^(.*/)?(dist|build|out|lib)/(?:(?:esm?|cjs|src|lib)/)?(.+)$`)

// generatedByChange returns a test for the head's generated files. One that was hand-written on the base
// still counts, so that a change cannot take its own code out of the count by marking it.
func generatedByChange(c *change.Change) func(name, text string) bool {
	onHead, onBase := newBuildOutput(c.HeadFiles), newBuildOutput(c.BaseFiles)
	return func(name, text string) bool {
		isGenerated := onHead.holds(name) || lang.IsGenerated(name, text)
		if !isGenerated || !c.HasBase() || !c.BaseFiles.Has(name) {
			return isGenerated
		}
		return onBase.holds(name) || lang.IsGenerated(name, startOf(c.BaseFiles, name))
	}
}

// buildOutput knows generated files by what stands around them.
type buildOutput struct {
	files      *snapshot.Snapshot
	attributes map[string][]attribute // by folder
}

// attribute is a line of .gitattributes that sets or unsets linguist-generated.
type attribute struct {
	pattern     string
	isGenerated bool
}

func newBuildOutput(files *snapshot.Snapshot) *buildOutput {
	return &buildOutput{files, map[string][]attribute{}}
}

func (b *buildOutput) holds(name string) bool {
	for dir := path.Dir(name); ; dir = path.Dir(dir) {
		for _, a := range slices.Backward(b.attributesIn(dir)) {
			if doublestar.MatchUnvalidated(a.pattern, strings.TrimPrefix(name, dir+"/")) {
				return a.isGenerated
			}
		}
		if dir == "." {
			return b.hasSource(name)
		}
	}
}

func (b *buildOutput) attributesIn(dir string) []attribute {
	found, known := b.attributes[dir]
	if name := path.Join(dir, ".gitattributes"); !known && b.files.Has(name) {
		text, _ := b.files.Read(name, maxSourceBytes) // one that cannot be read marks nothing
		for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
			words := strings.Fields(line)
			at := slices.IndexFunc(words, func(w string) bool { return strings.Contains(w, "linguist-generated") })
			if at < 1 || words[0][0] == '#' {
				continue
			}
			pattern := strings.TrimPrefix(words[0], "/")
			if !strings.Contains(words[0], "/") {
				pattern = "**/" + pattern
			}
			found = append(found, attribute{pattern, strings.TrimSuffix(words[at], "=true") == "linguist-generated"})
		}
		b.attributes[dir] = found
	}
	return found
}

// hasSource reports whether a script was built from a file of the same name, beside it or in src.
func (b *buildOutput) hasSource(name string) bool {
	if !slices.Contains([]string{"js", "mjs", "cjs"}, lang.Ending(name)) {
		return false
	}
	stem := strings.TrimSuffix(name, path.Ext(name))
	stems, endings := []string{stem}, []string{".ts", ".tsx", ".mts", ".cts"}
	if m := buildFolder.FindStringSubmatch(stem); m != nil {
		source := m[1] + "src/" + m[3]
		isCopy := b.files.Has(source+".js") || b.files.Has(source+".mjs") || b.files.Has(source+".jsx")
		if isCopy && m[2] != "lib" { // lib is as often written by hand
			return true
		}
		stems = append(stems, source)
	}
	return slices.ContainsFunc(stems, func(stem string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return b.files.Has(stem + ending) })
	})
}
