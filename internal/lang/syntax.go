package lang

import "strings"

// Syntax is the way in which a file is split into tokens. A language may have several.
type Syntax string

// The syntaxes. In SyntaxPlain only comments and blank lines are known.
const (
	SyntaxPlain      Syntax = ""
	SyntaxC          Syntax = "c"
	SyntaxCSharp     Syntax = "c#"
	SyntaxGo         Syntax = "go"
	SyntaxJava       Syntax = "java"
	SyntaxJavaScript Syntax = "javascript"
	SyntaxKotlin     Syntax = "kotlin"
	SyntaxPerl       Syntax = "perl"
	SyntaxPHP        Syntax = "php"
	SyntaxPython     Syntax = "python"
	SyntaxRuby       Syntax = "ruby"
	SyntaxRust       Syntax = "rust"
	SyntaxShell      Syntax = "shell"
	SyntaxTSX        Syntax = "tsx"
	SyntaxTypeScript Syntax = "typescript"
)

// SyntaxOf returns a file's syntax. That of a .vue or .svelte file is the one of its script blocks.
func SyntaxOf(name, text string) Syntax {
	switch Ending(name) {
	case "ts", "mts", "cts":
		return SyntaxTypeScript
	case "tsx":
		return SyntaxTSX
	case "vue", "svelte":
		if strings.Contains(text, `lang="ts"`) || strings.Contains(text, `lang='ts'`) {
			return SyntaxTypeScript
		}
	case "kt", "kts":
		return SyntaxKotlin
	case "pl", "pm":
		return SyntaxPerl
	case "pyx", "groovy", "scala":
		return SyntaxPlain
	}
	return map[Language]Syntax{
		C: SyntaxC, CSharp: SyntaxCSharp, Go: SyntaxGo, Java: SyntaxJava, JavaScript: SyntaxJavaScript,
		PHP: SyntaxPHP, Python: SyntaxPython, Ruby: SyntaxRuby, Rust: SyntaxRust, Shell: SyntaxShell,
	}[OfText(name, text)]
}

// IsScript reports whether the syntax is JavaScript's or TypeScript's.
func (s Syntax) IsScript() bool { return s == SyntaxJavaScript || s.isTypeScript() }

func (s Syntax) isTypeScript() bool { return s == SyntaxTypeScript || s == SyntaxTSX }

// hasHashComments reports whether # starts a comment.
func (s Syntax) hasHashComments() bool {
	return s == SyntaxPython || s == SyntaxRuby || s == SyntaxPerl || s == SyntaxShell || s == SyntaxPHP
}

// hasSlashComments reports whether // and /* start comments.
func (s Syntax) hasSlashComments() bool { return !s.hasHashComments() || s == SyntaxPHP }

// EndsOperand reports whether an operator after the token has a left side.
func (s Syntax) EndsOperand(t Token) bool {
	switch t.Kind {
	case Symbol:
		closes := t.Text == ")" || t.Text == "]"
		postfix := t.Text == "++" || t.Text == "--" || s == SyntaxRust && t.Text == "?"
		return closes || postfix
	case Word:
		return !s.IsKeyword(t.Text) && !strings.HasSuffix(t.Text, ":")
	}
	return true
}

// IsKeyword knows the words that can stand before an operand or start a declaration.
func (s Syntax) IsKeyword(word string) bool {
	var words string
	switch s {
	case SyntaxPython:
		words = "and or not in is elif lambda yield await assert del raise import from as with except " +
			"def class global nonlocal"
	case SyntaxJavaScript, SyntaxTypeScript, SyntaxTSX:
		words = "do switch case default catch throw new typeof void delete in of instanceof yield " +
			"await async function import export const let var class extends"
	case SyntaxRust:
		words = "loop match in as let mut const static move ref fn impl dyn use pub"
	case SyntaxJava, SyntaxCSharp, SyntaxKotlin, SyntaxPHP:
		words = "do switch case catch throw new instanceof assert yield import package synchronized"
	case SyntaxRuby, SyntaxPerl:
		words = "and or not in do then unless until elsif case when begin ensure rescue next split grep"
	case SyntaxGo:
		words = "switch case go defer range var const func import package type"
	default:
		words = "do switch case goto sizeof typedef const volatile void char short int long float " +
			"double signed unsigned auto operator throw new delete"
	}
	return among(word, "if else while for return break continue") || among(word, words)
}

// among reports whether a text is one of the words in a list that has one space between them.
func among(text, words string) bool {
	for at := 0; text != "" && at < len(words); at++ {
		found := strings.Index(words[at:], text)
		if found < 0 {
			return false
		}
		at += found
		end := at + len(text)
		if (at == 0 || words[at-1] == ' ') && (end == len(words) || words[end] == ' ') {
			return true
		}
	}
	return false
}
