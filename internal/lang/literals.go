package lang

import (
	"regexp"
	"strings"
)

var (
	rustChar    = regexp.MustCompile(`^'(?:\\.[^'\n]*|[^'\\\n])'`)
	rustRaw     = regexp.MustCompile(`^[bc]?r(#*)"`)
	cRaw        = regexp.MustCompile(`^(?:u8|[uUL])?R"([^\s()\\]{0,16})\(`)
	pythonQuote = regexp.MustCompile(`^(?i:[rbuft]{0,2})("""|'''|"|')`)
	markupStart = regexp.MustCompile(`^<(?:>|[A-Za-z][\w.:-]*(?:\s+[^\se,]|\s+e[^x]|\s+ex[^t]|\s*[/>]|<))`)
	heredoc     = regexp.MustCompile("^(?:<<<[ \t]*|<<[-~]?)(?:['\"`]([^'\"`\n]+)['\"`]|([A-Za-z_]\\w*))")
	rubySymbol  = regexp.MustCompile(`^:(?:[@$]*[A-Za-z_]\w*[?!]?|\[\]=?|[-+*/%<=>!~^&|` + "`" + `]+)`)
	rubyChar    = regexp.MustCompile(`^\?(?:\\.|[^\w\s]|\w\b)`)
	rubyPercent = regexp.MustCompile(`^%[qQwWiIrsx]?[^\w\s=]`)
	perlQuote   = regexp.MustCompile(`^(q[qwr]?|m|s|tr|y)[/({\[<|!#~'"]`)
)

func (l *lexer) scanLiteral() bool {
	switch l.syntax {
	case SyntaxPython:
		return strings.ContainsAny(l.source[l.at:min(l.at+3, len(l.source))], `"'`) && l.scanPythonString()
	case SyntaxRuby:
		return l.scanRubyLiteral()
	case SyntaxPerl:
		return l.scanPerlLiteral()
	case SyntaxJavaScript, SyntaxTypeScript, SyntaxTSX:
		return l.scanScriptLiteral()
	case SyntaxRust:
		// Any other ' starts a lifetime.
		return l.scanRaw(rustRaw, `"`, "") || l.scanQuoted(`"`, "") || l.sees("'") && l.match(rustChar)
	case SyntaxC:
		return l.scanRaw(cRaw, ")", `"`) || l.scanPlainString()
	case SyntaxGo:
		return l.scanVerbatim("`", "`") || l.scanPlainString()
	case SyntaxCSharp:
		return l.scanVerbatim(`"""`, `"""`) || l.scanVerbatim(`@"`, `"`) || l.scanPlainString()
	case SyntaxKotlin:
		return l.scanVerbatim(`"""`, `"""`) || l.scanVerbatim("`", "`") || l.scanQuoted(`"`, "${") ||
			l.scanPlainString()
	case SyntaxPHP:
		return l.sees("<<<") && l.scanHeredocStart() || l.scanPlainString()
	}
	return l.scanQuoted(`"""`, "") || l.scanPlainString()
}

func (l *lexer) scanPlainString() bool { return l.scanQuoted(`"`, "") || l.scanQuoted("'", "") }

func (l *lexer) scanQuoted(quote, hole string) bool {
	found := l.skip(quote)
	if found {
		l.skipQuoted(quote, hole)
	}
	return found
}

func (l *lexer) scanVerbatim(opening, closing string) bool {
	found := l.skip(opening)
	if found {
		l.skipPast(closing)
	}
	return found
}

func (l *lexer) scanScriptLiteral() bool {
	switch {
	case l.scanPlainString(), l.scanQuoted("`", "${"):
		return true
	case !l.sees("<") && !l.sees("/"), l.syntax.EndsOperand(l.previous):
		return false
	case l.syntax != SyntaxTypeScript && markupStart.MatchString(l.ahead()):
		l.skipMarkup()
		return true
	}
	return l.scanRegex()
}

// scanRegex scans a regular expression between slashes on one line.
func (l *lexer) scanRegex() bool {
	if !l.sees("/") || l.at < l.noRegexBefore {
		return false
	}
	at, inClass := l.at+1, false
	for ; at < len(l.source) && l.source[at] != '\n'; at++ {
		switch next := l.source[at]; {
		case next == '\\':
			at++
		case next == '[', next == ']':
			inClass = next == '['
		case next == '/' && !inClass:
			l.at = at + 1
			l.skipFlags()
			return true
		}
	}
	l.noRegexBefore = at
	return false
}

func (l *lexer) skipFlags() {
	for l.at < len(l.source) && isLetter(l.source[l.at]) {
		l.at++
	}
}

// expectsValue reports whether a sign starts a value in Ruby or Perl, as in `x = /a/` and `puts /a/`.
func (l *lexer) expectsValue() bool {
	if among(l.previous.Text, "def . }") {
		return false
	}
	gap := l.source[min(l.previous.End(), l.at):l.at]
	isArgument := l.previous.Kind == Word && gap != "" && len(l.rest()) > 1 && l.rest()[1] > ' ' && l.rest()[1] != '='
	return isArgument || !l.syntax.EndsOperand(l.previous) || strings.Contains(gap, "\n")
}

func (l *lexer) scanRubyLiteral() bool {
	switch next := l.source[l.at]; {
	case l.scanQuoted(`"`, "#{"), l.scanQuoted("'", ""):
		return true
	case next == ':':
		return l.match(rubySymbol)
	case strings.IndexByte("`/%<?", next) < 0, !l.expectsValue():
		return false
	case next == '%' && l.match(rubyPercent):
		l.skipDelimited(l.source[l.at-1])
		return true
	case l.scanQuoted("/", "#{"):
		l.skipFlags()
		return true
	}
	return l.scanQuoted("`", "#{") || l.previous.Text != "class" && l.scanHeredocStart() || l.match(rubyChar)
}

func (l *lexer) scanPerlLiteral() bool {
	if m := perlQuote.FindStringSubmatch(l.ahead()); m != nil && !among(l.previous.Text, "-> sub % & -") {
		l.at += len(m[0])
		opening := l.source[l.at-1]
		l.skipDelimited(opening)
		if among(m[1], "s tr y") {
			if strings.IndexByte("([{<", opening) >= 0 {
				l.skipPast(string(opening))
			}
			l.skipDelimited(opening)
		}
		l.skipFlags()
		return true
	}
	return l.scanPlainString() || l.expectsValue() && (l.scanHeredocStart() || l.scanRegex())
}

// skipDelimited skips to the end of a text that a sign of the writer's choice has opened.
func (l *lexer) skipDelimited(opening byte) {
	closing := opening
	if at := strings.IndexByte("([{<", opening); at >= 0 {
		closing = ")]}>"[at]
	}
	for open := 1; open > 0 && l.at < len(l.source); l.advance(1) {
		switch l.source[l.at] {
		case '\\':
			l.advance(1)
		case closing:
			open--
		case opening:
			open++
		}
	}
}

func (l *lexer) scanHeredocStart() bool {
	m := heredoc.FindStringSubmatch(l.ahead())
	if m != nil {
		l.at += len(m[0])
		l.heredocs = append(l.heredocs, m[1]+m[2])
	}
	return m != nil
}

// skipHeredocs stops after the last closing word. In PHP code may follow it on its line.
func (l *lexer) skipHeredocs() {
	for len(l.heredocs) > 0 && l.at < len(l.source) {
		line, _, _ := strings.Cut(l.rest(), "\n")
		after, found := strings.CutPrefix(strings.TrimLeft(line, " \t"), l.heredocs[0])
		if found && (strings.TrimSpace(after) == "" || l.syntax == SyntaxPHP && !isLetter(after[0])) {
			l.heredocs = l.heredocs[1:]
			if len(l.heredocs) == 0 {
				l.at += len(line) - len(after)
				return
			}
		}
		l.advance(len(line) + 1)
	}
}

func (l *lexer) scanRaw(opening *regexp.Regexp, before, after string) bool {
	if !strings.ContainsAny(l.source[l.at:min(l.at+4, len(l.source))], `"#`) {
		return false
	}
	m := opening.FindStringSubmatch(l.ahead())
	if m != nil {
		l.at += len(m[0])
		l.skipPast(before + m[1] + after)
	}
	return m != nil
}

func (l *lexer) scanPythonString() bool {
	m := pythonQuote.FindStringSubmatch(l.ahead())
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
	spansLines := len(quote) > 1 || quote == "`" || among(string(l.syntax), "rust ruby php perl")
	for l.at < len(l.source) && !l.skip(quote) {
		switch {
		case l.skipJoin(), hole == "{" && l.skip("{{"):
		case l.source[l.at] == '\\' && (hole != "{" || !l.sees(`\{`)):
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
	l.previous = Token{Text: "{"}
	for open := 1; open > 0; {
		switch l.next().Text {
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
		switch text := l.next().Text; {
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
		case l.skip("<"): // type arguments
			l.skipDelimited('<')
		case l.skip("//"):
			l.skipLine()
		case l.skip("/*"):
			l.skipComment()
		case l.skip(`"`), l.skip("'"):
			l.skipPast(next)
		default:
			l.at++
		}
	}
	return 1
}
