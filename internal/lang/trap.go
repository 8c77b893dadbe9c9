package lang

import (
	"fmt"
	"strconv"
	"strings"
)

// site is a place where code can be added. The text from start to end is kept, between infix and suffix.
type site struct {
	start, end            int
	prefix, infix, suffix string
	isValue               bool // the code must be an expression
}

func before(offset int) *site { return &site{start: offset, end: offset, prefix: " "} }

func (s *site) edit(text, code, change string) Edit {
	return Edit{s.start, s.end, s.prefix + code + s.infix + text[s.start:s.end] + s.suffix, change}
}

const markPrefix = "earnedpass-trap-"

// TrapMark is what a trap prints. No trap's own text holds it, so a compiler that quotes one does not print it.
func TrapMark(id int) string { return markPrefix + strconv.Itoa(id) + "-end" }

// Trap returns the edit that makes a run fail, printing TrapMark(id), on its way to a line: at the start
// of the line's function, or before its statement where it has none. The file still builds, and its
// lines keep their numbers. Lines that share a trap get the same Start. ok is false where there is no way.
func (c *Code) Trap(line, id int) (edit Edit, ok bool) {
	at, isConstant := c.statements[c.line(line).statement].trap, false
	if f := c.FunctionAt(line); f != nil {
		at, isConstant = f.entry, f.isConstant
	}
	code := trapCode(c.tokens.Syntax, isConstant)
	if at == nil || code == "" {
		return Edit{}, false
	}
	code = fmt.Sprintf(code, markPrefix, strings.TrimPrefix(TrapMark(id), markPrefix))
	if at.isValue {
		code = strings.TrimSuffix(code, "; ")
	}
	return at.edit(c.Text, code, "fail here"), true
}

// trapCode returns a format that takes the two halves of a mark. No compiler may see that the code after it is dead.
// It ends the process where the mark would still be seen, and otherwise throws what a usual handler does not catch.
func trapCode(syntax Syntax, isConstant bool) string {
	switch syntax {
	case SyntaxGo: // nothing can recover another goroutine's panic
		return `if true { go panic("%s" + "%s"); select {} }; `
	case SyntaxPython: // a runner may hide what a test prints, so the mark is printed again at the exit
		return `exec("import atexit, os; m = '%s' + '%s'; atexit.register(os._exit, 97); ` +
			`atexit.register(os.write, 2, (m + chr(10)).encode()); raise BaseException(m)", {})`
	case SyntaxJavaScript, SyntaxTypeScript, SyntaxTSX: // in a string, it needs no declared types
		return `Object.constructor("m", "try { process.exitCode = 97; process.stderr.write(m + '\\n') } catch (e) {} ` +
			`throw new Error(m)")("%s" + "%s"); `
	case SyntaxRuby:
		return `::STDERR.puts("%[1]s" + "%[2]s"); ::Kernel.raise(::Exception, "%[1]s" + "%[2]s"); `
	case SyntaxShell: // exit alone would end only a subshell
		return `echo "%s""%s" >&2; kill $$; exit 97; `
	case SyntaxRust:
		if isConstant {
			return `if true { panic!("{}", concat!("%s", "%s")); } `
		}
		return `if true { #[allow(unused_extern_crates)] extern crate std as trap; ` +
			`let _ = trap::io::Write::write_all(` +
			`&mut trap::io::stderr(), concat!("%s", "%s\n").as_bytes()); trap::process::exit(97); } `
	case SyntaxJava:
		return `if (true) { System.err.println("%[1]s" + "%[2]s"); throw new java.lang.Error("%[1]s" + "%[2]s"); } `
	case SyntaxKotlin:
		return `if ("".isEmpty()) { throw java.lang.Error("%s" + "%s") }; `
	case SyntaxCSharp:
		return `if ("".Length == 0) { System.Environment.FailFast("%s" + "%s"); } `
	case SyntaxC: // with no header there is no fflush, so spaces push the mark out of the buffer
		if !isConstant {
			return `if (1) { __builtin_printf("%s" "%s\n%%4000s%%4000s", "", ""); __builtin_abort(); } `
		}
	case SyntaxPHP:
		return `\file_put_contents('php://stderr', '%s' . "%s\n"); exit(97); `
	case SyntaxPerl:
		return `print STDERR "%s" . "%s\n"; CORE::exit(97) if $$; `
	}
	return ""
}

// Commented returns the text with each line of note added at its end as a comment, or false if there is no way.
func (l Language) Commented(text, note string) (string, bool) {
	sign := "// "
	switch {
	case l == None, l == Other:
		return text, false
	case l == Python, l == Ruby, l == Shell:
		sign = "# "
	case l == PHP && strings.LastIndex(text, "?>") > strings.LastIndex(text, "<?"),
		l == PHP && !strings.Contains(text, "<?"),
		l == JavaScript && strings.HasPrefix(strings.TrimLeft(text, byteOrderMark+" \t\r\n"), "<"):
		return text, false // it ends in markup
	}
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += newline
	}
	return text + sign + strings.ReplaceAll(strings.TrimSuffix(note, "\n"), "\n", newline+sign) + newline, true
}
