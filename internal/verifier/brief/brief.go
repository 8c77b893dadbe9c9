// Package brief is all that a model may see of a change that has no spec: its intent, its outline, its diff, and
// read-only tools.
package brief

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/intent"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testrunner"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// The sizes of the parts. A prompt is paid for again on each turn.
const (
	maxFunctions   = 30
	statementBytes = 16 << 10
	signatureBytes = 16 << 10
	documentBytes  = 10 << 10
	outlineBytes   = 6 << 10
	sampleBytes    = 4 << 10
)

// Brief is one change, as a model is shown it.
type Brief struct {
	Intent intent.Intent
	// Blind has the base's version of all that the change touches, but for its documents. Head is the change itself.
	Blind, Head *View

	w         *workspace.Workspace
	functions []*Function // riskiest first
	shown     []*Function
}

// New prepares a brief about some functions, riskiest first. statements are its description, issues and commits.
func New(w *workspace.Workspace, functions []*Function, statements []intent.Passage) *Brief {
	c := w.Change
	// Someone's notes or credentials can lie in a checkout without being ignored.
	private := map[string]*snapshot.Content{}
	for _, name := range c.Untracked() {
		if !lang.IsSource(name) && !intent.IsDocument(name) {
			private[name] = nil
		}
	}
	head := c.HeadFiles.With(private)
	blind := head.Taking(c.BaseFiles, func(name string) bool { return c.Changed(name) && !intent.IsDocument(name) })
	b := &Brief{
		w: w, functions: functions, shown: functions[:min(len(functions), maxFunctions)],
		Blind: &View{blind}, Head: &View{head},
	}

	var signatures []intent.Passage
	var names []string
	for _, f := range b.shown {
		before := intent.TextOf(c.BaseFiles, f.Code.Path)
		signatures = append(signatures, intent.OfFunction(f.Code, f.Function.Function, before))
		names = append(names, f.Name)
	}
	readable := *c
	readable.HeadFiles = blind // a document can be a link to new code
	b.Intent = slices.Concat(
		intent.Within(statementBytes, statements...),
		intent.Within(signatureBytes, signatures...),
		intent.Within(documentBytes, intent.OfDocuments(&readable, b.files(), names)...),
	)
	return b
}

// files returns the files of the functions that are shown, riskiest first.
func (b *Brief) files() []string {
	var names []string
	for _, f := range b.shown {
		if !slices.Contains(names, f.Code.Path) {
			names = append(names, f.Code.Path)
		}
	}
	return names
}

// Section marks a text off from our own words. The text cannot end the section.
func Section(tag, attributes, text string) string {
	text = strings.ReplaceAll(strings.TrimRight(text, "\n"), "</"+tag, `<\/`+tag)
	return fmt.Sprintf("<%s>\n%s\n</%s>\n\n", strings.TrimSpace(tag+" "+attributes), text, tag)
}

// Purpose returns the intent.
func (b *Brief) Purpose() string {
	var text strings.Builder
	for _, p := range b.Intent {
		text.WriteString(Section("passage", fmt.Sprintf("from=%q", p.Where), p.Text))
	}
	return Section("intent", "", text.String())
}

// Opening returns what both stages are shown. It has no line of a changed function's body.
func (b *Brief) Opening() string {
	return b.Purpose() + Section("changed_functions", "", b.listFunctions()) + Section("outline", "", b.outline()) +
		Section("how_tests_run", "", b.howTestsRun()) + b.samples()
}

func (b *Brief) listFunctions() string {
	var text strings.Builder
	for i, f := range b.shown {
		fmt.Fprintf(&text, "%d. %s in %s: %s\n", i+1, f.Name, f.Code.Path, f.describe())
	}
	if more := len(b.functions) - len(b.shown); more > 0 {
		fmt.Fprintf(&text, "%d more are of lower risk, and are left out.\n", more)
	}
	return text.String()
}

// outline lists each function of the changed files by the first line of its signature.
func (b *Brief) outline() string {
	var text strings.Builder
	var listed []string
	for _, changed := range b.shown {
		code := changed.Code
		if slices.Contains(listed, code.Path) {
			continue
		}
		listed = append(listed, code.Path)
		var file strings.Builder
		for _, f := range code.Functions {
			if file.Len() > outlineBytes {
				break
			}
			lines := strings.Split(intent.Signature(code, f), "\n")
			heading := strings.TrimSpace(lines[min(f.Line-f.First, len(lines)-1)])
			fmt.Fprintf(&file, "  %s: %s\n", f.Name, clip(heading, 160))
		}
		fmt.Fprintf(&text, "%s\n%s\n", code.Path, clip(file.String(), max(outlineBytes/len(b.files()), 400)))
	}
	return text.String()
}

func (b *Brief) howTestsRun() string {
	var text strings.Builder
	for _, s := range b.w.Plan.Suites {
		fmt.Fprintf(&text, "The project runs its tests in the folder %q with: %s\n",
			path.Clean(s.Dir), clip(s.Run, 300))
	}
	if len(b.w.Plan.Suites) == 0 {
		text.WriteString("The project has no test command. Use the language's own: unittest, node:test or go test.\n")
	}
	fmt.Fprintf(&text, "At its root: %s\n", clip(strings.Join(b.Blind.entries(""), " "), 1000))
	return text.String()
}

// samples returns, for each language, the start of the existing test file that is nearest to its riskiest function.
func (b *Brief) samples() string {
	var text strings.Builder
	var seen []lang.Language
	for _, f := range b.shown {
		if slices.Contains(seen, f.Code.Language) {
			continue
		}
		seen = append(seen, f.Code.Language)
		tests := b.Blind.files.Select(func(name string) bool {
			return lang.Of(name) == f.Code.Language && testrunner.IsNewTestName(name)
		})
		slices.SortStableFunc(tests, func(x, y string) int {
			return nearness(y, f.Code.Path) - nearness(x, f.Code.Path)
		})
		for _, name := range tests {
			if source := intent.TextOf(b.Blind.files, name); len(lang.ReadTests(name, source).Tests) > 0 {
				text.WriteString(Section("existing_test", fmt.Sprintf("path=%q", name), clip(source, sampleBytes)))
				break
			}
		}
	}
	return text.String()
}

// nearness is higher for a test that is named after a source file, and for each folder that they share.
func nearness(test, source string) (score int) {
	stem, _, _ := strings.Cut(path.Base(source), ".")
	if strings.Contains(path.Base(test), strings.Trim(stem, "_")) {
		score += 3
	}
	for dir := path.Dir(source); dir != "."; dir = path.Dir(dir) {
		if strings.HasPrefix(test, dir+"/") {
			score += 2
		}
	}
	if path.Dir(test) == path.Dir(source) {
		score += 4
	}
	return score
}

// Hider takes the change's new lines out of a runner's output, where a traceback may quote them.
func (b *Brief) Hider() *strings.Replacer {
	const shortest = 6 // a shorter line, such as "else:", gives nothing away
	var pairs []string
	for _, target := range b.w.Coverage.Targets {
		lines := strings.Split(target.Text, "\n")
		for _, number := range target.Lines {
			if line := strings.TrimSpace(lines[number-1]); len(line) >= shortest {
				pairs = append(pairs, line, "[new code]")
			}
		}
	}
	return strings.NewReplacer(pairs...)
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + " […]"
}
