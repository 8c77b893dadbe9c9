package lang

import (
	"regexp"
	"slices"
	"strings"
)

// maxRustDepth bounds how far modules are followed into each other.
const maxRustDepth = 64

var (
	// rustOpening matches the start of a token: a raw string's opening, a whole string or character, or a word.
	rustOpening = regexp.MustCompile(`^(?s:[bc]?r#*"|[bc]?"(?:[^"\\]|\\.)*"?|b?'(?:[^'\\]|\\.[^'\n]{0,8})'|` +
		`(?:r#)?[\pL\pN_]+|.)`)
	// These match an attribute without its brackets and spaces.
	rustTestAttribute = regexp.MustCompile(`^(\w+::)*(test|\w+_test|rstest|test_case|proptest|quickcheck)($|\()`)
	rustOnlyInTests   = regexp.MustCompile(`^cfg\((test|all\(([^()]*,|\w+\([^()]*\),)*test(,.*)?\))\)$`)
)

// RustItem is a function, a module or another item of a Rust file.
type RustItem struct {
	Keyword string // such as "fn", "mod" or "impl"; for a macro's call, its name
	Name    string // of a function or a module; for any other item, all that stands before its body
	File    string // what a module's path attribute says

	Start, End int // in bytes, with its attributes and documentation
	NameAt     int
	// Items are those in a module, an impl block or a macro's call. HasItems is false for `mod name;`.
	Items    []RustItem
	HasItems bool

	IsTest      bool // it is a test function
	OnlyInTests bool // it is a test function, or is compiled only for tests
}

// ParseRust returns a file as a module with no name. Text that is not Rust gives items that mean nothing.
func ParseRust(text string) RustItem {
	file := RustItem{End: len(text), HasItems: true}
	tokens := rustTokens(text)
	file.readItems(tokens, 0)
	return file
}

// Find returns the item directly within this one that has a keyword and a name.
func (item RustItem) Find(keyword, name string) (RustItem, bool) {
	for _, inner := range item.Items {
		if inner.Keyword == keyword && inner.Name == name {
			return inner, true
		}
	}
	return RustItem{}, false
}

// InTests reports whether a byte of the file is compiled only for tests.
func (item RustItem) InTests(offset int) bool {
	holds := item.Start <= offset && offset < item.End
	return holds && (item.OnlyInTests || slices.ContainsFunc(item.Items, func(inner RustItem) bool {
		return inner.InTests(offset)
	}))
}

type rustToken struct {
	text  string
	start int
	width int // in tokens: for an opening bracket, up to and with the one that closes it; else 1
}

// rustTokens leaves out spaces and comments, except the documentation of the item that follows.
func rustTokens(text string) []rustToken {
	var tokens []rustToken
	var open []int
	for at := len(text) - len(strings.TrimPrefix(text, "\uFEFF")); at < len(text); {
		word := rustTokenAt(text[at:])
		isComment := strings.HasPrefix(word, "//") || strings.HasPrefix(word, "/*")
		if strings.TrimSpace(word) != "" && (!isComment || isRustDocumentation(word)) {
			tokens = append(tokens, rustToken{word, at, 1})
		}
		switch word {
		case "(", "[", "{":
			open = append(open, len(tokens)-1)
		case ")", "]", "}":
			if last := len(open) - 1; last >= 0 {
				tokens[open[last]].width, open = len(tokens)-open[last], open[:last]
			}
		}
		at += len(word)
	}
	return tokens
}

func rustTokenAt(text string) string {
	switch {
	case strings.ContainsRune(" \t\r\n(){}[];,.:", rune(text[0])): // spares most tokens the slower pattern
		return text[:1]
	case strings.HasPrefix(text, "//"):
		line, _, _ := strings.Cut(text, "\n")
		return line
	case strings.HasPrefix(text, "/*"):
		return rustBlockComment(text)
	}
	word := rustOpening.FindString(text)
	if isRaw := strings.HasPrefix(strings.TrimLeft(word, "bc"), "r") && strings.HasSuffix(word, `"`); isRaw {
		_, rest, _ := strings.Cut(text[len(word):], `"`+strings.Repeat("#", strings.Count(word, "#")))
		return text[:len(text)-len(rest)]
	}
	return word
}

// rustBlockComment returns the comment that a text starts with. Such comments nest.
func rustBlockComment(text string) string {
	depth := 0
	for i := 0; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "/*":
			depth, i = depth+1, i+1
		case "*/":
			depth, i = depth-1, i+1
		}
		if depth == 0 {
			return text[:i+1]
		}
	}
	return text
}

func isRustDocumentation(token string) bool {
	isLine := strings.HasPrefix(token, "///") && !strings.HasPrefix(token, "////")
	isBlock := strings.HasPrefix(token, "/**") && !strings.HasPrefix(token, "/***") && token != "/**/"
	return isLine || isBlock
}

// rustReader walks over tokens, and steps over whatever is in brackets.
type rustReader []rustToken

func (r rustReader) peek(n int) string {
	if n >= len(r) {
		return ""
	}
	return r[n].text
}

// take returns the next token, or the next brackets with all that is in them.
func (r *rustReader) take() rustReader {
	n := min((*r)[0].width, len(*r))
	taken := (*r)[:n]
	*r = (*r)[n:]
	return taken
}

func (r rustReader) inside() rustReader { return r[1:max(1, len(r)-1)] }

func (r rustReader) joined() string {
	var text strings.Builder
	for _, token := range r {
		text.WriteString(token.text)
	}
	return text.String()
}

func (item *RustItem) readItems(r rustReader, depth int) {
	for len(r) > 0 {
		if r.peek(0) == "#" && r.peek(1) == "!" && r.peek(2) == "[" {
			r = r[2:]
			item.applyAttribute(r.take().inside().joined())
			continue
		}
		all, inner := r, RustItem{Start: r[0].start}
		inner.readAttributes(&r)
		inner.readRest(&r, depth)
		last := all[len(all)-len(r)-1]
		inner.End = last.start + len(last.text)
		item.Items = append(item.Items, inner)
	}
}

// readAttributes also reads the documentation, and words such as pub and async.
func (item *RustItem) readAttributes(r *rustReader) {
	for len(*r) > 0 {
		word := r.peek(0)
		isConstFunction := word == "const" && slices.Contains([]string{"fn", "unsafe", "async", "extern"}, r.peek(1))
		isQualifier := slices.Contains([]string{"pub", "(", "unsafe", "async", "extern"}, word) || word[0] == '"'
		switch {
		case word == "#" && r.peek(1) == "[":
			r.take()
			item.applyAttribute(r.take().inside().joined())
		case isRustDocumentation(word), isConstFunction, isQualifier:
			r.take()
		default:
			return
		}
	}
}

func (item *RustItem) applyAttribute(text string) {
	item.IsTest = item.IsTest || rustTestAttribute.MatchString(text)
	item.OnlyInTests = item.OnlyInTests || item.IsTest || rustOnlyInTests.MatchString(text)
	if file, ok := strings.CutPrefix(text, "path="); ok {
		item.File = strings.Trim(file, `"`)
	}
}

// readRest reads from an item's keyword to its end.
func (item *RustItem) readRest(r *rustReader, depth int) {
	header := *r
	item.Keyword = r.peek(0)
	endsAtSemicolon := slices.Contains([]string{"use", "const", "static", "type"}, item.Keyword)
	var last rustReader
	for len(*r) > 0 {
		last = r.take()
		isGenericArgument := r.peek(0) == ">" || r.peek(0) == ","
		if last.peek(0) == ";" || last.peek(0) == "{" && !endsAtSemicolon && !isGenericArgument {
			break
		}
	}
	header = header[:len(header)-len(*r)-len(last)]
	item.Name, item.NameAt = header.joined(), item.Start
	if (item.Keyword == "fn" || item.Keyword == "mod") && len(header) > 1 {
		item.Name, item.NameAt = strings.TrimPrefix(header[1].text, "r#"), header[1].start
	}
	holdsItems := item.Keyword == "mod" || item.Keyword == "impl" || strings.HasSuffix(item.Name, "!")
	if holdsItems && last.peek(0) == "{" && len(last) > 1 && depth < maxRustDepth {
		item.HasItems = true
		item.readItems(last.inside(), depth+1)
	}
}
