package testrunner

import (
	"cmp"
	"go/doc"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
)

// Reach says which tests an edit to a test file can affect.
type Reach int

// From the widest to the narrowest.
const (
	WholeProcess Reach = iota // any test that runs in the same process
	OwnFile                   // only the file's own
	NewTests                  // none that the base has
)

var (
	// steersOthers matches words by which a test or a helper may change how other tests end.
	steersOthers = regexp.MustCompile(`(?i)autouse|pytest_|set_?up|tear_?down|load_tests|func init\(|func \(|` +
		`TestMain|\.only\b|\b(?:before|after)(?:Each|All)?\(|mock|patch|stub|spy|setattr|delattr|\bglobal|` +
		`\bnonlocal\b|environ|setenv|chdir|\bmodules\b|sys\.path|require\.cache|__dict__|\bexec\(|\beval\(|` +
		`reload|Object\.(?:assign|define)|Reflect\.|\bdel(?:ete)?[ (]|fakeTimers|go:|\+build|-environment`)
	// opensGroup matches the first line of a group of tests that has no settings of its own.
	opensGroup = regexp.MustCompile(`^(?:class Test\w*(?:\((?:unittest\.)?TestCase\))?:|package \w+|import \(|` +
		`(?:describe|context|suite)\(\s*(?:'[^']*'|"[^"]*"),\s*(?:\(\) =>|function ?\(\)) \{)$`)
	assignment = regexp.MustCompile(`^(?:[-+*/%|&^]?=|\+\+|--|\|\|=|&&=|\?\?=)$`)
)

// ReachOfEdit reads two versions of a test file. Any doubt gives a wider reach, which only costs a larger run.
// For NewTests, it also returns the tests that the head adds.
func ReachOfEdit(base, head *Files, name string) (Reach, []Written) {
	if !slices.Contains([]lang.Language{lang.Go, lang.Python, lang.JavaScript}, lang.Of(name)) {
		return WholeProcess, nil
	}
	old, now := splitTestFile(base, name), splitTestFile(head, name)
	removed, added := old.without(now), now.without(old)
	isUsed := old.words()
	if lang.Of(name) == lang.Go { // a name belongs to the whole package
		isElsewhere := func(f string) bool { return path.Dir(f) != path.Dir(name) || lang.Of(f) != lang.Go }
		for _, other := range slices.DeleteFunc(slices.Clone(base.Below(path.Dir(name))), isElsewhere) {
			for function := range base.Declared(other) {
				isUsed[function] = true
			}
		}
	}
	for _, p := range removed {
		if p.kind != testPart && p.kind != groupPart || !old.keepsToItself(p) {
			return WholeProcess, nil
		}
	}
	reach, tests := NewTests, []Written(nil)
	for _, p := range added {
		isNameFree := !isUsed[p.name] && (lang.Of(name) != lang.Go || !doc.IsPredeclared(p.name))
		switch {
		case p.kind == otherPart, !now.keepsToItself(p), p.kind == helperPart && !isNameFree:
			return WholeProcess, nil
		case !isNameFree, p.kind == helperPart && strings.HasPrefix(p.text, "@"): // it may take the place of something
			reach = OwnFile
		case p.source != "" && !isUsed[p.source]: // loading it may have an effect
			reach = OwnFile
		case p.kind == testPart:
			tests = append(tests, p.test)
		}
	}
	if len(removed) > 0 || !old.isInOrderIn(now) {
		reach = OwnFile
	}
	return reach, tests
}

// MayPatchOnLoad reports whether a new file of code may replace something of another file's.
func (f *Files) MayPatchOnLoad(name string) bool {
	code := lang.Read(name, f.text(name))
	return strings.Contains(code.Text, "setattr") || writesElsewhere(code.Language, code.Steps())
}

type partKind int

const (
	otherPart  partKind = iota // a line that is none of the others
	testPart                   // a whole test
	helperPart                 // a whole function at the top
	importPart                 // one name that is imported
	groupPart                  // a comment, or a line that opens or closes a group of tests
)

// part is a piece of a test file that is added or removed as one.
type part struct {
	kind        partKind
	text, name  string
	source      string // of an import, unless it is plainly Go's own
	first, last int
	test        Written
}

type splitFile struct {
	code  *lang.Code
	steps map[int][]lang.Step // by their first lines
	parts []part
}

func splitTestFile(files *Files, name string) splitFile {
	lines := files.Lines(name)
	f := splitFile{code: lang.Read(name, files.text(name)), steps: make(map[int][]lang.Step)}
	for _, step := range f.code.Steps() {
		f.steps[step.Terms[0].First] = append(f.steps[step.Terms[0].First], step)
	}
	whole := make(map[int]part) // by its first line
	for _, function := range f.code.Functions {
		if !strings.Contains(function.Name, ".") {
			whole[function.First] = part{kind: helperPart, name: function.Name, last: function.Last}
		}
	}
	for _, w := range files.Written(name) {
		whole[w.First] = part{kind: testPart, name: w.Name, last: w.Last, test: w}
	}
	for line := 1; line <= len(lines); line++ {
		p, isWhole := whole[line]
		text := strings.TrimSpace(lines[line-1])
		switch {
		case isWhole:
			p.first, p.last = line, min(max(p.last, line), len(lines))
			p.text, line = strings.Join(lines[line-1:p.last], "\n"), p.last
			f.parts = append(f.parts, p)
		case text == "":
		case opensGroup.MatchString(text):
			f.parts = append(f.parts, part{kind: groupPart, text: lines[line-1], name: className(text)})
		case f.code.Language == lang.Go && goImportLine.MatchString(text):
			// A second import of one name does not compile, so a new one needs no name to check.
			p := part{kind: importPart, text: strings.TrimPrefix(text, "import ")}
			if strings.Contains(text, "/") {
				p.source = p.text
			}
			f.parts = append(f.parts, p)
		case f.code.Role(line) == lang.Declares && !hasAnyPrefix(text, "export", "class", "module."):
			_, last := f.code.StatementAt(line)
			last = min(max(last, line), len(lines))
			f.parts, line = append(f.parts, importedNames(name, strings.Join(lines[line-1:last], "\n"))...), last
		case f.code.Role(line) == lang.Inert && isCommentOrClosing(text):
			f.parts = append(f.parts, part{kind: groupPart, text: text})
		default:
			f.parts = append(f.parts, part{text: lines[line-1]})
		}
	}
	return f
}

func isCommentOrClosing(text string) bool {
	return hasAnyPrefix(text, "#", "//", "/*", "*", `"""`) || strings.Trim(text, "});") == ""
}

// className returns the name that a Python class's heading declares, or "".
func className(heading string) string {
	name, isClass := strings.CutPrefix(heading, "class ")
	if !isClass {
		return ""
	}
	return name[:strings.IndexAny(name, "(:")]
}

var goImportLine = regexp.MustCompile(`^(?:import )?(?:[a-zA-Z]\w* )?"[^"]*"$`)

// importedNames returns a part for each name of an import, which also says where the name comes from.
func importedNames(file, statement string) []part {
	var source, original string
	var parts []part
	tokens := lang.Lex(lang.SyntaxOf(file, statement), statement)
	for i, t := range tokens {
		isPythonSource := tokens[0].Text == "from" && !slices.ContainsFunc(tokens[:i+1], isImportWord)
		switch {
		case t.Kind == lang.Literal || isPythonSource:
			source += t.Text
		case t.Text == "*" && lang.Of(file) == lang.Python:
			return []part{{text: statement}}
		case t.Text == "as" || t.Text == ":": // the next word is the name that is bound
			original = "*"
			if last := len(parts) - 1; last >= 0 && tokens[i-1].Kind == lang.Word {
				original, parts = parts[last].name, parts[:last]
			}
		case t.Kind == lang.Word && !slices.Contains([]string{"import", "from", "const", "require"}, t.Text):
			parts = append(parts, part{kind: importPart, text: original + " as " + t.Text, name: t.Text})
			original = ""
		}
	}
	if len(parts) == 0 || lang.Of(file) == lang.Go { // it is loaded only for its effect
		return []part{{text: statement}}
	}
	for i, p := range parts {
		parts[i].text, parts[i].source = p.text+" from "+source, cmp.Or(source, p.text)
	}
	return parts
}

func isImportWord(t lang.Token) bool { return t.Text == "import" }

// without returns the parts that another version does not have.
func (f splitFile) without(other splitFile) []part {
	left := make(map[string]int)
	for _, p := range other.parts {
		left[p.text]++
	}
	return slices.DeleteFunc(slices.Clone(f.parts), func(p part) bool {
		left[p.text]--
		return left[p.text] >= 0
	})
}

// isInOrderIn reports whether another version has the same parts in the same order, apart from imports.
func (f splitFile) isInOrderIn(other splitFile) bool {
	rest := other.parts
	for _, p := range f.parts {
		if p.kind == importPart {
			continue
		}
		at := slices.IndexFunc(rest, func(o part) bool { return o.text == p.text })
		if at < 0 {
			return false
		}
		rest = rest[at+1:]
	}
	return true
}

// words returns the names, the titles and the sources of imports that the file has.
func (f splitFile) words() map[string]bool {
	words := make(map[string]bool)
	for _, t := range lang.Lex(lang.SyntaxOf(f.code.Path, f.code.Text), f.code.Text) {
		words[t.Text] = true
	}
	for _, p := range f.parts {
		words[p.name], words[p.source] = true, true
	}
	delete(words, "")
	return words
}

func (f splitFile) keepsToItself(p part) bool {
	var steps []lang.Step
	for line := p.first; line <= p.last; line++ {
		steps = append(steps, f.steps[line]...)
	}
	return !steersOthers.MatchString(p.text) && !writesElsewhere(f.code.Language, steps)
}

// writesElsewhere reports whether some steps assign to a variable that they do not declare, or to a part of one.
func writesElsewhere(language lang.Language, steps []lang.Step) bool {
	isOwn := map[string]bool{"_": true, "self": true, "this": true, "for": true, "if": true}
	for _, step := range steps {
		for i, term := range step.Terms {
			isOwn[term.Text] = isOwn[term.Text] || term.IsDeclared || i > 0 && declares(step.Terms[i-1])
		}
	}
	isOthers := func(name string) bool { return !isOwn[name] }
	for _, step := range steps {
		for i, term := range step.Terms {
			isAssignment := term.Kind == lang.Symbol && assignment.MatchString(term.Text)
			if isAssignment && slices.ContainsFunc(assignedVariables(language, step.Terms[:i]), isOthers) {
				return true
			}
		}
	}
	return false
}

func declares(term lang.Term) bool {
	return term.Text == "const" || term.Text == "let" || term.Text == "var"
}

// assignedVariables returns the variables that start the targets before an assignment: a and d in a.b[c], d.
func assignedVariables(language lang.Language, before []lang.Term) []string {
	if language == lang.Go && len(before) > 0 && before[0].IsDeclared { // its var is not among the terms
		return nil
	}
	var names []string
	depth := 0
	for _, term := range slices.Backward(before) {
		switch {
		case term.Text == ")" || term.Text == "]" || term.Text == "}":
			depth++
		case depth > 0 && (term.Text == "(" || term.Text == "[" || term.Text == "{"):
			depth--
		case depth > 0:
		case declares(term), term.Text == "(" && language == lang.Python: // a keyword argument
			return nil
		case slices.Contains([]string{"(", "{", ";", "=>"}, term.Text):
			return names
		case term.IsVariable:
			names = append(names, term.Text)
		}
	}
	return names
}
