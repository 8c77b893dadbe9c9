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
	checks    []int // those that run tests whose failure ends the script with their status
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
	foreignExit = regexp.MustCompile(`(?:\b[Ee]xit|SystemExit)(?:\s*\(\s*|\s+|Code\s*=\s*)(f?["']|\w+)`)
	foreignTest = regexp.MustCompile(`\b(exists|existsSync|isfile|is_file)\(`)
	foreignWork = regexp.MustCompile(`open\(|read_(text|bytes)|readFile|subprocess|system\(|child_process|` +
		`mtime|[Ss]tat(Sync)?\(`)
	eventField  = regexp.MustCompile(`\.(stop_hook_active|agent_type|agent_id|session_id|hook_event_name|cwd)\b`)
	bareTest    = regexp.MustCompile(`^(\[|test|false|grep -\w*q\w*)( |$)`)
	errExit     = regexp.MustCompile(`^set ([-+]\w*e|.*errexit)`)
	decides     = regexp.MustCompile(`permissionDecision|\bdecision\W+block|\bcontinue\W+(?i:false)`)
	soundsFinal = regexp.MustCompile(`(?i)\bblock|refus|\bden(y|ied)|forbid|not allowed|reject|results\.json`)
)

func callsHook(text string) bool { return hookCall.MatchString(text) }

// readScript reads a file in any language. vars are the variables that a shell script may rely on.
func readScript(file, text string, vars []string) *script {
	namedLikeShell := slices.Contains([]string{".sh", ".bash", ""}, path.Ext(file))
	if shellFile.MatchString(text) || !strings.HasPrefix(text, "#!") && namedLikeShell {
		return readShell(file, text, vars)
	}
	return readForeign(file, text)
}

// readForeign reads by pattern what is not shell.
func readForeign(file, text string) *script {
	s := &script{file: file, text: text, doesMore: foreignWork.MatchString(text)}
	for i, line := range strings.Split(text, "\n") {
		if trimmed := strings.TrimSpace(line); strings.HasPrefix(trimmed, "#") || strings.HasPrefix(trimmed, "//") {
			continue
		}
		for _, match := range foreignExit.FindAllStringSubmatch(line, -1) {
			if status := match[1]; !strings.ContainsAny(status, `"'`) {
				s.noteExit(status, i+1)
			} else if strings.Contains(match[0], "(") {
				s.noteExit("1", i+1) // Python's status for a message
			}
		}
		if foreignTest.MatchString(line) {
			s.fileTest = i + 1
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
				s.noteCall(call{literals(n.Args, vars), int(n.Pos().Line())}, vars)
			}
		case *syntax.BinaryCmd:
			// In `cd x || exit 1`, the exit is housekeeping and no verdict.
			first, ok := n.X.Cmd.(*syntax.CallExpr)
			startsWithCd := ok && len(first.Args) > 0 && first.Args[0].Lit() == "cd"
			if startsWithCd && n.Op == syntax.OrStmt {
				s.noteCall(call{literals(first.Args, vars), int(n.Pos().Line())}, vars)
				return false
			}
		case *syntax.UnaryTest:
			if isFileTest(n.Op.String()) {
				s.fileTest = int(n.Pos().Line())
			}
		}
		return true
	})
	s.noteStatus(parsed.Stmts)
	return s
}

// noteStatus finds the commands whose failure is the script's own: the last, and under `set -e` any.
func (s *script) noteStatus(stmts []*syntax.Stmt) {
	stopsOnError := false
	for i, stmt := range stmts {
		command, line, last := strings.Join(finalCommand(stmt), " "), int(stmt.Pos().Line()), i == len(stmts)-1
		switch {
		case errExit.MatchString(command):
			stopsOnError = strings.HasPrefix(command, "set -")
		case last && bareTest.MatchString(command):
			s.exitOther = append(s.exitOther, line)
		case (last || stopsOnError) && runsChecks.MatchString(command) && !strings.HasPrefix(command, "echo "):
			s.checks = append(s.checks, line)
		}
	}
}

// finalCommand returns the words of the command that ends a statement, such as c in `a && b | c`.
func finalCommand(stmt *syntax.Stmt) []string {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		return finalCommand(cmd.Y)
	case *syntax.TestClause:
		return []string{"test"}
	case *syntax.CallExpr:
		return literals(cmd.Args, nil)
	}
	return nil
}

func isFileTest(operator string) bool {
	return slices.Contains([]string{"-f", "-e", "-s", "-r"}, operator)
}

func (s *script) noteCall(c call, vars []string) {
	if inner := c.inline(s.file, vars); inner != nil {
		s.absorb(inner, c.line)
		return
	}
	switch c.words[0] {
	case "exit":
		s.noteExit(strings.Join(c.words[1:], ""), c.line)
	case "[", "test":
		if slices.ContainsFunc(c.words, isFileTest) {
			s.fileTest = c.line
		}
	case "cd":
		s.calls = append(s.calls, c)
	case "echo", "printf", "set", "cat", "read", "dirname", "pwd", "true", "false", ":":
	default:
		readsEvent := c.words[0] == "jq" && slices.ContainsFunc(c.words, eventField.MatchString)
		s.doesMore, s.calls = s.doesMore || !readsEvent, append(s.calls, c)
	}
}

// inline reads the code that a call is given as text, as by `sh -c` or `trap`, or returns nil.
func (c call) inline(file string, vars []string) *script {
	if len(c.words) < 3 || c.words[2] == "" {
		return nil
	}
	switch path.Base(c.words[0]) + " " + c.words[1] {
	case "sh -c", "bash -c", "bash -lc", "zsh -c":
		return readShell(file, c.words[2], vars)
	case "python -c", "python3 -c", "node -e":
		return readForeign(file, c.words[2])
	}
	if c.words[0] == "trap" {
		return readShell(file, c.words[1], vars)
	}
	return nil
}

// absorb adds what was read from inline code, such as that of `sh -c`, at the line that holds it.
func (s *script) absorb(inner *script, line int) {
	here := func(lines []int) []int { return slices.Repeat([]int{line}, len(lines)) }
	s.exitTwo, s.exitOther = append(s.exitTwo, here(inner.exitTwo)...), append(s.exitOther, here(inner.exitOther)...)
	s.exitUnknown, s.doesMore = s.exitUnknown || inner.exitUnknown, s.doesMore || inner.doesMore
	if inner.fileTest > 0 {
		s.fileTest = line
	}
	for _, c := range inner.calls {
		s.calls = append(s.calls, call{c.words, line})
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
				isSet := n.Param != nil && known.Env.Get(n.Param.Value).IsSet()
				isWhole := n.Slice == nil && n.Repl == nil && n.Index == nil
				plain = plain && isSet && isWhole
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
	for startsWithWrapper(words) {
		words = words[1:]
	}
	interpreters := []string{
		"bash", "sh", "zsh", "python", "python3", "node", "ruby", "perl", "uv", "bun", "deno", "source", ".",
	}
	if slices.Contains(interpreters, path.Base(words[0])) {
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

// startsWithWrapper reports whether the first word only starts the second, as in `exec node`.
func startsWithWrapper(words []string) bool {
	if len(words) < 2 || !slices.Contains([]string{"exec", "env", "command"}, words[0]) {
		return false
	}
	return !strings.HasPrefix(words[1], "-") && !strings.Contains(words[1], "=")
}

// findProgram returns the path of a program on the user's PATH, or "".
func (p *project) findProgram(name string) string {
	for _, dir := range filepath.SplitList(p.getenv("PATH")) {
		candidate := filepath.Join(dir, name)
		info, err := os.Stat(candidate)
		executable := err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
		if executable && filepath.IsAbs(dir) {
			return candidate
		}
	}
	return ""
}
