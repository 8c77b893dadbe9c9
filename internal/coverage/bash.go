package coverage

import (
	"bufio"
	_ "embed"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/shell"
)

//go:embed probes/bash.sh
var bashProbe string

const bashLog = "bash/log"

var (
	bashShebang = regexp.MustCompile(`^#![ \t]*\S*/(env[ \t]+)?bash([ \t]+-[a-oq-z]+)?[ \t]*\n`)
	// Bash gives wrong numbers to the lines of a substitution that has several.
	openSubstitution = regexp.MustCompile(`(?m)[$<>]\([ \t]*$`)
	// These lines hold no command, so no trap sees them: a pattern of a case, and a block's redirection.
	noCommand = regexp.MustCompile(`^\s*(\(?[^()]*\)\s*(;;&?|;&)?\s*(#.*)?$|(done|fi|esac|[})])\s*\d*[<>&])`)
)

// bash measures shell scripts with a DEBUG trap, since xtrace would take a script's own `set -x` away.
type bash struct{}

func (bash) setUp(m *Meter, targets []*codediff.File) setup {
	var paths []string
	for _, target := range targets {
		paths = append(paths, shell.Quote(path.Join(m.tree.Dir(), target.Path)))
	}
	// The braces keep the probe out of what `bash -x` prints.
	probe := fmt.Sprintf("{ _earnedpass_targets=(%s) _earnedpass_log=%s _earnedpass_scratch=%s\n%s} 2>/dev/null\n",
		strings.Join(paths, " "), shell.Quote(m.path(bashLog)), shell.Quote(m.tree.Scratch()), bashProbe)
	files := map[string]string{"bash/probe.sh": probe}
	if mayBeReadByOtherShell(m, targets) {
		files["bash/doubt"] = ""
	}
	// The command's own shell has started already, so it reads the probe here. A BASH_ENV of its own stays.
	return setup{Files: files, Environment: `[[ ${EARNEDPASS_SHELL-}${BASH_ENV-} ]] || ` +
		`{ export EARNEDPASS_SHELL=$$ BASH_ENV=` + shell.Quote(m.path("bash/probe.sh")) + `; . "$BASH_ENV"; }`}
}

// mayBeReadByOtherShell reports whether a script for another shell names one of the targets.
func mayBeReadByOtherShell(m *Meter, targets []*codediff.File) bool {
	const largestScript = 1 << 20
	return slices.ContainsFunc(m.files.Paths(), func(name string) bool {
		if lang.Of(name) != lang.Shell {
			return false
		}
		data, _ := m.files.Read(name, largestScript) // what cannot be read names nothing
		text := string(data)
		return isForOtherShell(text) && slices.ContainsFunc(targets, func(target *codediff.File) bool {
			return target.Path != name && strings.Contains(text, path.Base(target.Path))
		})
	})
}

func isForOtherShell(text string) bool {
	return strings.HasPrefix(text, "#!") && !bashShebang.MatchString(text)
}

func (bash) read(m *Meter, targets []*codediff.File, into Record) {
	doubted, seen := false, map[string]bool{}
	m.eachFile("bash/doubt", func(*os.File) { doubted = true })
	m.eachFile(bashLog, func(log *os.File) {
		lines := bufio.NewScanner(log)
		for lines.Scan() {
			seen[lines.Text()] = true
		}
		doubted = doubted || seen["?"] || lines.Err() != nil
	})
	for i, target := range targets {
		commands := map[int][]string{}
		for entry := range seen {
			rest, isTarget := strings.CutPrefix(entry, strconv.Itoa(i)+" ")
			number, name, _ := strings.Cut(rest, " ")
			if line, err := strconv.Atoi(number); isTarget && err == nil {
				commands[line] = append(commands[line], name)
			}
		}
		if len(commands) > 0 {
			isExact := addCommands(target, commands, into)
			into.Of(target.Path).Complete = isExact && !doubted && !isForOtherShell(target.Text)
		}
	}
}

// addCommands adds a script's lines, given the first words of the commands that bash ran at each.
// It reports whether bash's line numbers can be trusted.
func addCommands(target *codediff.File, commands map[int][]string, into Record) (isExact bool) {
	lines := strings.Split(target.Text, "\n")
	isExact = !openSubstitution.MatchString(target.Text)
	isCommand := func(line int) bool {
		return target.Role(line) == lang.Statement && !noCommand.MatchString(lines[line-1])
	}
	for line, names := range commands {
		if line < 1 || line > len(lines) {
			isExact = false
			continue
		}
		first, last := target.StatementAt(line)
		text := strings.Join(lines[first-1:min(last, len(lines))], "\n")
		fits := slices.ContainsFunc(names, func(name string) bool { return strings.Contains(text, name) })
		function := target.FunctionAt(line)
		switch {
		case fits && target.Role(line) != lang.Heading:
			into.Add(target, line, true, Origin{})
			into.Add(target, first, true, Origin{})
		case line == 1 || function != nil && line <= function.Line+1:
			// A trap's text counts from line 1, and a call is seen again where its function starts.
		default:
			isExact = false
		}
	}
	for _, line := range target.Lines {
		first, _ := target.StatementAt(line)
		if isCommand(first) {
			into.Add(target, first, false, Origin{})
		}
	}
	return isExact
}
