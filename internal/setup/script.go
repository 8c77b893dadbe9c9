package setup

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// script is what can be read off a hook's command line or file, without running it.
type script struct {
	file string
	text string // without a shell script's comments

	exitTwo   []int // the lines that exit 2
	exitOther []int // those that exit with a status that neither passes nor blocks
	// exitUnknown is set where the status is computed, or is that of another program.
	exitUnknown bool
	fileTest    int // the line of a test that a file is there
	doesMore    bool
	calls       []call
}

// call is a program that a shell script starts. A word that cannot be known is "".
type call struct {
	words []string
	line  int
}

var (
	hookCall    = regexp.MustCompile(`(?m)^[^#\n]*\bearnedpass"?\s+(-C\s+\S+\s+)?hook\b`)
	shellFile   = regexp.MustCompile(`^#!.*\b(ba|da|z|k)?sh\b`)
	foreignExit = regexp.MustCompile(`(?:\b[Ee]xit|SystemExit)(?:\s*\(\s*|\s+|Code\s*=\s*)(\w+)`)
	decides     = regexp.MustCompile(`permissionDecision|\bdecision\W+block|\bcontinue\W+(?i:false)`)
	soundsFinal = regexp.MustCompile(`(?i)\bblock|refus|\bden(y|ied)|forbid|not allowed|reject|results\.json`)
)

func callsHook(text string) bool { return hookCall.MatchString(text) }

// readScript reads a file in any language. vars are the variables that a shell script may rely on.
func readScript(file, text string, vars []string) *script {
	if shellFile.MatchString(text) || !strings.HasPrefix(text, "#!") && slices.Contains([]string{".sh", ".bash", ""}, path.Ext(file)) {
		return readShell(file, text, vars)
	}
	s := &script{file: file, text: text, doesMore: true}
	for i, line := range strings.Split(text, "\n") {
		if trimmed := strings.TrimSpace(line); strings.HasPrefix(trimmed, "#") || strings.HasPrefix(trimmed, "//") {
			continue
		}
		for _, match := range foreignExit.FindAllStringSubmatch(line, -1) {
			s.noteExit(match[1], i+1)
		}
	}
	return s
}

func readShell(file, text string, vars []string) *script {
	s := &script{file: file, text: text}
	parsed, err := syntax.NewParser().Parse(strings.NewReader(text), file)
	if err != nil {
		s.exitUnknown, s.doesMore = true, true
		return s
	}
	var code strings.Builder
	if syntax.NewPrinter().Print(&code, parsed) == nil {
		s.text = code.String()
	}
	syntax.Walk(parsed, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CallExpr:
			if len(n.Args) > 0 {
				s.noteCall(call{literals(n.Args, vars), int(n.Pos().Line())})
			}
		case *syntax.BinaryCmd:
			// In `cd x || exit 1`, the exit is housekeeping and no verdict.
			if first, ok := n.X.Cmd.(*syntax.CallExpr); ok && n.Op == syntax.OrStmt && len(first.Args) > 0 && first.Args[0].Lit() == "cd" {
				return false
			}
		case *syntax.UnaryTest:
			if isFileTest(n.Op.String()) {
				s.fileTest = int(n.Pos().Line())
			}
		}
		return true
	})
	if len(parsed.Stmts) > 0 && endsInTest(parsed.Stmts[len(parsed.Stmts)-1]) {
		s.exitOther = append(s.exitOther, int(parsed.Stmts[len(parsed.Stmts)-1].Pos().Line()))
	}
	return s
}

func isFileTest(operator string) bool {
	return slices.Contains([]string{"-f", "-e", "-s", "-r"}, operator)
}

// endsInTest reports whether a script's status is that of a bare test, which is 1 when it fails.
func endsInTest(last *syntax.Stmt) bool {
	if c, ok := last.Cmd.(*syntax.CallExpr); ok && len(c.Args) > 0 {
		return slices.Contains([]string{"[", "test", "false"}, c.Args[0].Lit())
	}
	_, ok := last.Cmd.(*syntax.TestClause)
	return ok
}

func (s *script) noteCall(c call) {
	switch c.words[0] {
	case "exit":
		s.noteExit(strings.Join(c.words[1:], ""), c.line)
	case "[", "test":
		if slices.ContainsFunc(c.words, isFileTest) {
			s.fileTest = c.line
		}
	case "echo", "printf", "cd", "set", "cat", "read", "dirname", "pwd", "true", "false", ":":
	default:
		s.doesMore, s.calls = true, append(s.calls, c)
	}
}

func (s *script) noteExit(status string, line int) {
	switch {
	case status == "0":
	case status == "2":
		s.exitTwo = append(s.exitTwo, line)
	case status != "" && strings.Trim(status, "0123456789") == "":
		s.exitOther = append(s.exitOther, line)
	default:
		s.exitUnknown = true
	}
}

// literals expands words with the given variables. It runs no command, and gives "" for a word that needs more.
func literals(args []*syntax.Word, vars []string) []string {
	known := &expand.Config{Env: expand.ListEnviron(vars...), NoUnset: true}
	words := make([]string, len(args))
	for i, arg := range args {
		plain := true
		syntax.Walk(arg, func(node syntax.Node) bool {
			switch n := node.(type) {
			case nil, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
			case *syntax.ParamExp:
				plain = plain && n.Param != nil && known.Env.Get(n.Param.Value).IsSet() && n.Slice == nil && n.Repl == nil && n.Index == nil
			default:
				plain = false
			}
			return plain
		})
		if plain {
			words[i], _ = expand.Literal(known, arg)
		}
	}
	return words
}

// target returns the file or program that a call starts, and whether an interpreter is given it.
func (c call) target() (name string, interpreted bool) {
	words := c.words
	for len(words) > 1 && slices.Contains([]string{"exec", "env", "command"}, words[0]) && !strings.HasPrefix(words[1], "-") && !strings.Contains(words[1], "=") {
		words = words[1:]
	}
	if slices.Contains([]string{"bash", "sh", "zsh", "python", "python3", "node", "ruby", "perl", "uv", "bun", "deno", "source", "."}, path.Base(words[0])) {
		for _, word := range words[1:] {
			if slices.Contains([]string{"-c", "-e", "-m", ""}, word) {
				break
			}
			if !strings.HasPrefix(word, "-") && strings.ContainsAny(word, "./") {
				return word, true
			}
		}
	}
	return words[0], false
}

// findProgram returns the path of a program on the user's PATH, or "".
func (p *project) findProgram(name string) string {
	for _, dir := range filepath.SplitList(p.getenv("PATH")) {
		candidate := filepath.Join(dir, name)
		if info, err := os.Stat(candidate); err == nil && filepath.IsAbs(dir) && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return candidate
		}
	}
	return ""
}
