package lang

import (
	"regexp"
	"strings"
)

var (
	numberToken = regexp.MustCompile(`^(?:\d[\d_]*(?:\.\d*)?[eE][+-]\d+\w*|\d\w*(?:'\d\w*)*(?:\.\d\w*(?:[+-]\d+)?)?)`)
	symbolToken = regexp.MustCompile(
		`^(?:>>>=?|===|!==|\.\.\.|\.\.=?|<=>|(?:<<|>>|\*\*|//|&&|\|\||\?\?)=?|->|=>|::|\?\.|\+\+|--|[-+*/%&|^<>=!:]=)`)
)

// maxDepth bounds how deep strings, brackets and blocks are followed into each other.
const maxDepth = 100

const byteOrderMark = "\ufeff"

type lexer struct {
	syntax   Syntax
	source   string
	at       int
	previous Token
	depth    int

	noRegexBefore int      // the end of a line on which a slash was never closed
	heredocs      []string // the closing words of those that start on the next line
	inText        bool     // outside PHP's tags
}

// Lex splits a text into tokens, and leaves out comments.
func Lex(syntax Syntax, source string) []Token {
	l := &lexer{syntax: syntax, source: source, inText: syntax == SyntaxPHP}
	l.skip(byteOrderMark)
	if strings.HasPrefix(l.rest(), "#!") && syntax != SyntaxRust {
		l.skipLine()
	}
	return l.all()
}

func (l *lexer) all() []Token {
	var tokens []Token
	for t := l.next(); t.Text != ""; t = l.next() {
		tokens = append(tokens, t)
	}
	return tokens
}

func (l *lexer) rest() string { return l.source[l.at:] }

func (l *lexer) sees(text string) bool { return strings.HasPrefix(l.rest(), text) }

func (l *lexer) advance(n int) { l.at = min(l.at+n, len(l.source)) }

func (l *lexer) skip(text string) bool {
	found := l.sees(text)
	if found {
		l.at += len(text)
	}
	return found
}

// ahead returns as much of the text as a pattern needs. Patterns are slow on a long one.
func (l *lexer) ahead() string {
	const longest = 200
	return l.source[l.at:min(l.at+longest, len(l.source))]
}

func (l *lexer) match(pattern *regexp.Regexp) bool {
	n := len(pattern.FindString(l.ahead()))
	l.at += n
	return n > 0
}

func (l *lexer) skipPast(text string) {
	_, after, _ := strings.Cut(l.rest(), text)
	l.at = len(l.source) - len(after)
}

// skipLine stops before the line's end. In C a backslash joins the next line, and in PHP a closing tag ends it.
func (l *lexer) skipLine() {
	for l.at < len(l.source) && l.source[l.at] != '\n' && (l.syntax != SyntaxPHP || !l.sees("?>")) {
		if l.syntax != SyntaxC || !l.skipJoin() {
			l.at++
		}
	}
}

func (l *lexer) skipJoin() bool { return l.skip("\\\n") || l.skip("\\\r\n") }

func (l *lexer) atLineStart() bool { return l.at == 0 || l.source[l.at-1] == '\n' }

// next returns the next token, or one with no text at the end.
func (l *lexer) next() Token {
	startsLine := l.skipSpace() || l.previous.Text == "" || l.previous.Kind == Directive
	start, kind := l.at, Literal
	switch {
	case l.at == len(l.source):
	case len(l.heredocs) > 0 && l.atLineStart():
		l.skipHeredocs()
		startsLine = false // the text is part of the statement above it
	default:
		kind = l.scan()
	}
	l.previous = Token{l.source[start:l.at], start, kind, startsLine}
	return l.previous
}

// skipSpace skips space and comments, and reports whether a line ended in them.
func (l *lexer) skipSpace() (lineEnded bool) {
	for l.at < len(l.source) && (len(l.heredocs) == 0 || !l.atLineStart()) {
		switch next := l.source[l.at]; {
		case next <= ' ':
			lineEnded = lineEnded || next == '\n'
			l.at++
		case l.inText:
			if !l.skip("<?php") && !l.skip("<?") {
				return lineEnded
			}
			l.inText = false
		case l.skipJoin(), l.skipDocumentation():
		case next == '#' && l.syntax.hasHashComments() && (l.syntax != SyntaxPHP || !l.sees("#[")),
			next == '/' && l.syntax.hasSlashComments() && l.skip("//"):
			l.skipLine()
		case next == '/' && l.syntax.hasSlashComments() && l.skip("/*"):
			l.skipComment()
		default:
			return lineEnded
		}
	}
	return lineEnded
}

// skipDocumentation skips Ruby's and Perl's =begin blocks, and the data after their code.
func (l *lexer) skipDocumentation() bool {
	switch {
	case l.syntax != SyntaxRuby && l.syntax != SyntaxPerl, !l.atLineStart():
		return false
	case l.sees("__END__"), l.sees("__DATA__"):
		l.at = len(l.source)
	case l.syntax == SyntaxRuby && l.sees("=begin"):
		l.skipPast("\n=end")
	case l.syntax == SyntaxPerl && l.sees("=") && len(l.rest()) > 1 && isLetter(l.rest()[1]):
		l.skipPast("\n=cut")
	default:
		return false
	}
	return true
}

func (l *lexer) skipComment() {
	for open := 1; open > 0 && l.at < len(l.source); {
		switch {
		case l.skip("*/"):
			open--
		case (l.syntax == SyntaxRust || l.syntax == SyntaxKotlin) && l.skip("/*"):
			open++
		default:
			l.at++
		}
	}
}

func (l *lexer) skipDirective() {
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

func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' || b == '_' || b >= 0x80 }

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func (l *lexer) scan() TokenKind {
	switch next := l.source[l.at]; {
	case l.inText:
		text, _, _ := strings.Cut(l.rest(), "<?")
		l.at += len(strings.TrimRight(text, " \t\r\n"))
		return Literal
	case next == '#' && (l.syntax == SyntaxC || l.syntax == SyntaxCSharp):
		l.skipDirective()
		return Directive
	case strings.IndexByte("()[]{},;", next) >= 0:
		l.at++
	case l.scanLiteral():
		return Literal
	case l.scanWord():
		return Word
	case isDigit(next) && l.match(numberToken):
		return Number
	case l.syntax == SyntaxPHP && l.skip("?>"):
		l.inText = true
	case l.syntax == SyntaxRuby && l.skip("&."):
	case len(l.rest()) == 1, l.rest()[1] == ' ', isLetter(l.rest()[1]), !l.match(symbolToken):
		l.at++
	}
	return Symbol
}

func (l *lexer) scanWord() bool {
	start := l.at
	hasSigils := l.syntax == SyntaxRuby || l.syntax == SyntaxPerl
	switch {
	case hasSigils && l.sees("$") && len(l.rest()) > 1 && strings.IndexByte("#'\"`/\\?!;,&@]", l.rest()[1]) >= 0:
		l.at += 2
	case hasSigils && (l.skip("@@") || l.skip("@")), l.syntax.IsScript() && l.skip("#"):
	case isDigit(l.source[l.at]):
		return false
	}
	for l.at < len(l.source) && (isLetter(l.source[l.at]) || isDigit(l.source[l.at]) || l.source[l.at] == '$') {
		l.at++
	}
	if l.syntax == SyntaxRuby && l.at > start {
		if !l.sees("!=") && !l.skip("!") {
			l.skip("?")
		}
		if !l.sees("::") {
			l.skip(":") // a key, which may be spelled like a keyword
		}
	}
	return l.at > start
}
