package mutate

import (
	"regexp"
	"strings"
)

type tokenKind int

const (
	symbol tokenKind = iota
	word
	number
	literal // a string, a character, a regular expression or markup, with any code inside it
)

type token struct {
	kind       tokenKind
	text       string
	start      int
	startsLine bool
}

func (t token) end() int { return t.start + len(t.text) }

var (
	wordToken   = regexp.MustCompile(`^[A-Za-z_$\x{80}-\x{10FFFF}][\w$\x{80}-\x{10FFFF}]*`)
	numberToken = regexp.MustCompile(`^(?:\d[\d_]*(?:\.\d*)?[eE][+-]\d+\w*|\d\w*(?:'\d\w*)*(?:\.\d\w*(?:[+-]\d+)?)?)`)
	symbolToken = regexp.MustCompile(
		`^(?:>>>=?|===|!==|\.\.\.|\.\.=?|<=>|(?:<<|>>|\*\*|//|&&|\|\||\?\?)=?|->|=>|::|\?\.|\+\+|--|[-+*/%&|^<>=!:]=)`)
	regexToken  = regexp.MustCompile(`^/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\[\n])+/\w*`)
	rustChar    = regexp.MustCompile(`^'(?:\\.[^'\n]*|[^'\\\n])'`)
	rustRaw     = regexp.MustCompile(`^[bc]?r(#*)"`)
	cRaw        = regexp.MustCompile(`^(?:u8|[uUL])?R"([^\s()\\]{0,16})\(`)
	pythonQuote = regexp.MustCompile(`^(?i:[rbuft]{0,2})("""|'''|"|')`)
	cConstant   = regexp.MustCompile(`^#\s*define[ \t]+\w+[ \t]+\(?\d`)
	markupStart = regexp.MustCompile(`^<(?:>|[A-Za-z][\w.:-]*(?:\s+[^\se,]|\s+e[^x]|\s*[/>]))`)
)

// maxDepth bounds strings inside code inside strings.
const maxDepth = 100

// lexer splits the languages that are not parsed into tokens. It leaves out comments.
type lexer struct {
	lang     language
	source   string
	at       int
	previous token
	depth    int
}

func lex(lang language, source string) []token {
	l := &lexer{lang: lang, source: source}
	l.skip("\ufeff")
	if strings.HasPrefix(l.rest(), "#!") && lang != rust {
		l.skipLine()
	}
	var tokens []token
	for t := l.next(); t.text != ""; t = l.next() {
		tokens = append(tokens, t)
	}
	return tokens
}

func (l *lexer) rest() string { return l.source[l.at:] }

func (l *lexer) advance(n int) { l.at = min(l.at+n, len(l.source)) }

func (l *lexer) skip(text string) bool {
	found := strings.HasPrefix(l.rest(), text)
	if found {
		l.at += len(text)
	}
	return found
}

func (l *lexer) match(pattern *regexp.Regexp) bool {
	n := len(pattern.FindString(l.rest()))
	l.at += n
	return n > 0
}

func (l *lexer) skipPast(text string) {
	_, after, _ := strings.Cut(l.rest(), text)
	l.at = len(l.source) - len(after)
}

// skipLine stops before the line's end. In C a backslash joins the next line.
func (l *lexer) skipLine() {
	for l.at < len(l.source) && l.source[l.at] != '\n' {
		if l.lang != c || !l.skipJoin() {
			l.at++
		}
	}
}

func (l *lexer) skipJoin() bool { return l.skip("\\\n") || l.skip("\\\r\n") }

// next returns the next token, or one with no text at the end.
func (l *lexer) next() token {
	startsLine := l.skipSpace() || l.previous.text == ""
	start := l.at
	kind := l.scan()
	l.previous = token{kind, l.source[start:l.at], start, startsLine}
	return l.previous
}

// skipSpace skips space and comments, and reports whether a line ended in them.
func (l *lexer) skipSpace() (lineEnded bool) {
	for l.at < len(l.source) {
		switch next := l.source[l.at]; {
		case next <= ' ':
			lineEnded = lineEnded || next == '\n'
			l.at++
		case l.skipJoin():
		case l.lang == python && next == '#', l.lang != python && l.skip("//"):
			l.skipLine()
		case l.lang != python && l.skip("/*"):
			l.skipComment()
		case l.lang == c && next == '#':
			l.skipDirective()
		default:
			return lineEnded
		}
	}
	return lineEnded
}

func (l *lexer) skipComment() {
	for open := 1; open > 0 && l.at < len(l.source); {
		switch {
		case l.skip("*/"):
			open--
		case l.lang == rust && l.skip("/*"):
			open++
		default:
			l.at++
		}
	}
}

// skipDirective skips a preprocessor line, but for the value of a numeric constant.
func (l *lexer) skipDirective() {
	if l.match(cConstant) {
		for l.at--; l.source[l.at-1] == '('; {
			l.at--
		}
		return
	}
	for l.at < len(l.source) && l.source[l.at] != '\n' {
		switch {
		case l.skipJoin():
		case l.skip("//"):
			l.skipLine()
		case l.skip("/*"):
			l.skipComment()
		case l.skip(`"`):
			l.skipQuoted(`"`, "")
		default:
			l.at++
		}
	}
}

func (l *lexer) scan() tokenKind {
	switch {
	case l.scanLiteral():
		return literal
	case l.match(wordToken):
		return word
	case l.match(numberToken):
		return number
	case !l.match(symbolToken):
		l.advance(1)
	}
	return symbol
}

func (l *lexer) scanLiteral() bool {
	switch {
	case l.lang == python:
		return l.scanPythonString()
	case l.lang == rust && l.scanRaw(rustRaw, `"`, ""), l.lang == c && l.scanRaw(cRaw, ")", `"`):
	case l.lang == java && l.skip(`"""`):
		l.skipQuoted(`"""`, "")
	case l.skip(`"`):
		l.skipQuoted(`"`, "")
	case l.lang == rust:
		return l.match(rustChar) // any other ' starts a lifetime
	case l.skip("'"):
		l.skipQuoted("'", "")
	case !l.lang.isScript():
		return false
	case l.skip("`"):
		l.skipQuoted("`", "${")
	case endsOperand(l.lang, l.previous):
		return false
	case l.lang != typescript && markupStart.MatchString(l.rest()):
		l.skipMarkup()
	default:
		return l.match(regexToken)
	}
	return true
}

func (l *lexer) scanRaw(opening *regexp.Regexp, before, after string) bool {
	m := opening.FindStringSubmatch(l.rest())
	if m != nil {
		l.at += len(m[0])
		l.skipPast(before + m[1] + after)
	}
	return m != nil
}

func (l *lexer) scanPythonString() bool {
	m := pythonQuote.FindStringSubmatch(l.rest())
	if m == nil {
		return false
	}
	l.at += len(m[0])
	if strings.ContainsAny(m[0], "fFtT") {
		l.skipQuoted(m[1], "{")
	} else {
		l.skipQuoted(m[1], "")
	}
	return true
}

// skipQuoted skips to the end of a string. hole opens code inside it.
func (l *lexer) skipQuoted(quote, hole string) {
	spansLines := len(quote) > 1 || quote == "`" || l.lang == rust
	for l.at < len(l.source) && !l.skip(quote) {
		switch {
		case l.skipJoin(), hole == "{" && l.skip("{{"):
		case l.source[l.at] == '\\' && (hole != "{" || !strings.HasPrefix(l.rest(), `\{`)):
			l.advance(2)
		case l.source[l.at] == '\n' && !spansLines:
			return
		case hole == "{" && l.skip(hole):
			l.skipPythonHole()
		case hole != "" && l.skip(hole):
			l.skipHole()
		default:
			l.at++
		}
	}
}

// skipHole skips code up to the brace that closes it.
func (l *lexer) skipHole() {
	l.depth++
	if l.depth > maxDepth {
		l.at = len(l.source)
	}
	l.previous = token{text: "{"}
	for open := 1; open > 0; {
		switch l.next().text {
		case "{":
			open++
		case "}", "":
			open--
		}
	}
	l.depth--
}

// skipPythonHole skips a field of an f-string, whose format after the colon is not code.
func (l *lexer) skipPythonHole() {
	l.depth++
	if l.depth > maxDepth {
		l.at = len(l.source)
	}
	for open := 1; open > 0; {
		switch text := l.next().text; {
		case text == "{", text == "(", text == "[":
			open++
		case text == "}", text == ")", text == "]", text == "", open == 1 && text[0] == ':':
			open--
		}
	}
	l.depth--
}

// skipMarkup skips a JSX element with its children.
func (l *lexer) skipMarkup() {
	for open := 0; l.at < len(l.source); {
		switch {
		case l.skip("{"):
			l.skipHole()
			continue
		case l.skip("</"):
			l.skipPast(">")
			open--
		case l.skip("<"):
			open += l.skipTag()
		default:
			l.at++
		}
		if open <= 0 {
			return
		}
	}
}

// skipTag skips an opening tag, and returns how many elements it leaves open.
func (l *lexer) skipTag() int {
	for l.at < len(l.source) && !l.skip(">") {
		switch next := l.source[l.at : l.at+1]; {
		case l.skip("/>"):
			return 0
		case l.skip("{"):
			l.skipHole()
		case l.skip(`"`), l.skip("'"):
			l.skipPast(next)
		default:
			l.at++
		}
	}
	return 1
}

// endsOperand reports whether an operator after the token has a left side.
func endsOperand(lang language, t token) bool {
	switch t.kind {
	case symbol:
		closes := t.text == ")" || t.text == "]"
		postfix := t.text == "++" || t.text == "--" || lang == rust && t.text == "?"
		return closes || postfix
	case word:
		return !isKeyword(lang, t.text)
	}
	return true
}

// isKeyword knows the words that can stand before an operand or start a declaration.
func isKeyword(lang language, text string) bool {
	words := " if else while for return break continue "
	switch {
	case lang == python:
		words += "and or not in is elif lambda yield await assert del raise import from as with except " +
			"def class global nonlocal "
	case lang.isScript():
		words += "do switch case default catch throw new typeof void delete in of instanceof yield " +
			"await async function import export const let var class extends "
	case lang == rust:
		words += "loop match in as let mut const static move ref fn impl dyn use pub "
	case lang == java:
		words += "do switch case catch throw new instanceof assert yield import package synchronized "
	default:
		words += "do switch case goto sizeof typedef const volatile void char short int long float " +
			"double signed unsigned auto operator throw new delete "
	}
	for known := range strings.FieldsSeq(words) {
		if known == text {
			return true
		}
	}
	return false
}
