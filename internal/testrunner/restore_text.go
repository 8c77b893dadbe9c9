package testrunner

import (
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
)

// Restore puts the test back beside its neighbours, as for Ruby and PHP.
func (npm) Restore(r *Restoration, t *Test) bool { return r.putBack(t) }

func (ruby) Restore(r *Restoration, t *Test) bool { return r.putBack(t) }

func (phpunit) Restore(r *Restoration, t *Test) bool { return r.putBack(t) }

// Restore adds the commands that name the test and that the head has dropped, with the test's deleted sources.
func (ctest) Restore(r *Restoration, t *Test) bool {
	file, _ := r.base.Declaration(t)
	if !r.head.Has(file) {
		return false
	}
	kept := r.head.cmakeBody(t.Name)
	text := r.text(file) + "\n"
	for _, m := range r.base.cmakeMentions(t.Name) {
		isKept := func(now cmakeMention) bool { return now.String() == m.String() }
		if m.file == file && !slices.ContainsFunc(r.head.cmakeMentions(t.Name), isKept) {
			text += cmakeText(r.base.Lines(file)[m.Line-1:])
		}
	}
	if len(kept) > 0 {
		text = r.text(file) + "\nset_tests_properties(" + t.Name + " PROPERTIES DISABLED FALSE)\n"
	}
	for _, name := range r.base.Select(r.base.TestFiles.Match) {
		if !r.head.Has(name) && lang.IsSource(name) {
			r.texts[name] = r.base.text(name)
		}
	}
	r.texts[file], r.homes[t.Family] = text, file
	return true
}

// cmakeText returns the command that the lines start with.
func cmakeText(lines []string) string {
	depth := 0
	for i, line := range lines {
		depth += strings.Count(line, "(") - strings.Count(line, ")")
		if depth <= 0 {
			return strings.Join(lines[:i+1], "\n") + "\n"
		}
	}
	return ""
}

// putBack copies a test's lines into the head's version of its file, in the group that held them.
func (r *Restoration) putBack(t *Test) bool {
	file, line := r.base.Declaration(t)
	written := r.base.Written(file)
	at := slices.IndexFunc(written, func(w Written) bool { return w.Line == line })
	if file != "" && !r.head.Has(file) {
		return r.addDeleted(t, file)
	} else if at < 0 {
		return false
	}
	old := written[at]
	lines := strings.Split(r.text(file), "\n")
	imports := r.droppedImports(file, old.Lines, r.text(file))
	from, found := groupStart(r.base.Lines(file), old.Line, lines)
	if !found {
		return false
	}
	// The head's own version, which is skipped or emptied, gives up its place.
	first, last := -1, -1
	for _, now := range NewFiles(r.Files()).Written(file) {
		if now.First > from && indentOf(now.Lines[0]) < indentOf(old.Lines[0]) {
			break
		}
		isSibling := now.First > from && indentOf(now.Lines[0]) == indentOf(old.Lines[0])
		if isSibling && now.Name == old.Name {
			first, last = now.First-1, now.Last
			break
		}
		if isSibling && first < 0 {
			first, last = now.First-1, now.First-1
		}
	}
	if indentOf(old.Lines[0]) == 0 && first == last {
		first, last = len(lines), len(lines)
	} else if first < 0 {
		first, last = from, from
	}
	r.texts[file] = strings.Join(slices.Concat(lines[:first], old.Lines, lines[last:]), "\n") + "\n" + imports
	r.homes[t.Family] = file
	return true
}

// groupStart returns the index in other of the first line within the groups that enclose a line.
func groupStart(lines []string, line int, other []string) (from int, found bool) {
	var openings []string
	depth := indentOf(lines[line-1])
	for _, text := range slices.Backward(lines[:line-1]) {
		if trimmed := strings.TrimSpace(text); len(trimmed) > 1 && indentOf(text) < depth {
			openings, depth = append(openings, trimmed), indentOf(text)
		}
	}
	for _, opening := range slices.Backward(openings) {
		at := slices.IndexFunc(other[from:], func(text string) bool { return strings.TrimSpace(text) == opening })
		if at < 0 {
			return 0, false
		}
		from += at + 1
	}
	if from < len(other) && strings.TrimSpace(other[from]) == "{" {
		from++
	}
	return from, true
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
