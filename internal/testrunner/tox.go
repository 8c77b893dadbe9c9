package testrunner

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/ini.v1"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/shell"
)

var (
	// toxCondition matches a line that holds only in some environments, such as "py39,py310: pytest".
	toxCondition    = regexp.MustCompile(`^([\w.,{}!-]+):\s+(.*)$`)
	toxSubstitution = regexp.MustCompile(`\{([^{}]*)\}`)
	toxCoverageRun  = regexp.MustCompile(
		`^(python3 (?:-\S+ (?:\w+::\S+ )?)*-m )?coverage run( --?[a-ln-z][\w-]*(=\S+)?)*`)
	toxCoverageFlag = regexp.MustCompile(` --(cov(-report|-config|-fail-under)?(=\S*| [^\s-]\S*)?|cov-\S+)(\s|$)`)
)

// toxEnvironment is what tox does in an environment that has no section of its own.
type toxEnvironment struct {
	variables []string // each NAME=VALUE
	dir       string
	commands  []string

	deps, extras, groups []string // what it installs
}

// useTox takes the project's command from tox's settings, and reports whether those start a runner.
//
// tox itself is not started: it would build environments and install into them. Its commands run in
// the job's Python, without the steps that install or that measure coverage.
func (p *Project) useTox(files *Files) bool {
	env := toxSettings(files, p.Dir)
	var steps, notes []string
	for _, variable := range env.variables {
		name, value, _ := strings.Cut(variable, "=")
		value, ok := toxExpand(strings.TrimSpace(value))
		if name := strings.TrimSpace(name); ok && shell.IsAssignment(name+"=") && !strings.Contains(value, `"`) {
			if name == "PYTHONPATH" {
				value += ":$PYTHONPATH"
			}
			steps = append(steps, "export "+name+`="`+value+`"`)
		}
	}
	if dir, ok := toxExpand(env.dir); ok && dir != "" {
		steps = append(steps, `cd "`+dir+`"`)
	}
	for _, command := range env.commands {
		step, ok := toxStep(command)
		switch {
		case !ok:
			return false
		case step == "":
			notes = append(notes, "tox's `"+command+"` was left out.")
		default:
			steps = append(steps, withToxStatus(command, pythonManager(files, p.Dir)+step))
		}
	}
	run := strings.Join(steps, " && ")
	if firstRunner(callsIn(run)) == nil {
		return false
	}
	if strings.Contains(run, "$root") {
		run = `root=$PWD && ` + run
	}
	p.Run, p.Notes = run, notes
	return true
}

// toxStep returns one of tox's commands as bash, or "" for one that is left out. ok is false if it cannot be followed.
func toxStep(command string) (step string, ok bool) {
	step, ok = toxExpand(strings.TrimLeft(command, "-! "))
	if rest, isPython := strings.CutPrefix(step, "python "); isPython {
		step = "python3 " + rest
	}
	step = toxCoverageRun.ReplaceAllString(step, "python3")
	for toxCoverageFlag.MatchString(step) {
		step = toxCoverageFlag.ReplaceAllString(step, " ")
	}
	calls := callsIn(step)
	if len(calls) == 0 {
		return "", ok && strings.TrimSpace(step) == ""
	}
	_, isLeftOut := calls[0].launched(func(c Call) bool {
		return isLinter(c.program()) || c.program() == "coverage" || c.program() == "mypy"
	})
	if isLeftOut || needsMoreThanTree(calls) != "" {
		return "", true
	}
	return strings.TrimSpace(step), ok
}

// withToxStatus ends a step as tox would: a leading "-" ignores a failure, and a leading "!" wants one.
func withToxStatus(command, step string) string {
	switch {
	case strings.HasPrefix(command, "-"):
		return "(" + step + " || true)"
	case strings.HasPrefix(command, "!"):
		return "! " + step
	}
	return step
}

// toxExpand fills in tox's substitutions. ok is false if one is unknown.
func toxExpand(text string) (expanded string, ok bool) {
	ok = true
	for toxSubstitution.MatchString(text) {
		text = toxSubstitution.ReplaceAllStringFunc(text, func(match string) string {
			name, rest, _ := strings.Cut(match[1:len(match)-1], ":")
			switch strings.ReplaceAll(name, "_", "") {
			case "posargs":
				return rest
			case "env":
				_, fallback, _ := strings.Cut(rest, ":")
				return fallback
			case "toxinidir", "toxroot":
				return "$root"
			case "envpython":
				return "python"
			case "envtmpdir", "envlogdir", "tempdir", "toxworkdir", "workdir":
				return "$TMPDIR/tox"
			case "envname":
				return "py"
			case "/":
				return "/"
			case "":
				return ":"
			}
			ok = false
			return ""
		})
	}
	return strings.ReplaceAll(text, "$TMPDIR/tox", "${TMPDIR:-/tmp}/tox"), ok
}

// toxSettings reads tox.ini, or else tox's table in pyproject.toml.
func toxSettings(files *Files, dir string) toxEnvironment {
	if files.Has(path.Join(dir, "tox.ini")) {
		return toxInINI(files.text(dir, "tox.ini"))
	}
	return toxInPyproject(pyprojectIn(files, dir))
}

func toxInPyproject(p pyproject) toxEnvironment {
	if table, ok := p.Tool.Tox["env_run_base"].(map[string]any); ok {
		return toxFromTOML(table)
	}
	legacy, _ := p.Tool.Tox["legacy_tox_ini"].(string)
	return toxInINI(legacy)
}

func toxInINI(text string) toxEnvironment {
	file, err := parseINI(text)
	if err != nil {
		return toxEnvironment{}
	}
	keys := file.Section("testenv").KeysHash()
	return toxEnvironment{
		variables: toxLines(keys["setenv"] + keys["set_env"]),
		dir:       keys["changedir"] + keys["change_dir"],
		commands:  toxLines(keys["commands_pre"] + "\n" + keys["commands"]),
		deps:      toxLines(keys["deps"]), extras: toxLines(keys["extras"]),
		groups: toxLines(keys["dependency_groups"]),
	}
}

// toxLines returns the lines of a value that hold in an environment with no special name.
func toxLines(value string) []string {
	var lines []string
	for line := range strings.SplitSeq(strings.ReplaceAll(value, "\\\n", " "), "\n") {
		line = strings.Join(strings.Fields(line), " ")
		if match := toxCondition.FindStringSubmatch(line); match != nil {
			if !strings.HasPrefix(match[1], "!") {
				continue
			}
			line = match[2]
		}
		if line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}

func toxFromTOML(table map[string]any) toxEnvironment {
	var env toxEnvironment
	env.dir, _ = table["change_dir"].(string)
	variables, _ := table["set_env"].(map[string]any)
	for name, value := range variables {
		if text, ok := value.(string); ok {
			env.variables = append(env.variables, name+"="+text)
		}
	}
	slices.Sort(env.variables)
	env.extras, env.groups = toxWords(table["extras"]), toxWords(table["dependency_groups"])
	deps, _ := table["deps"].([]any)
	for _, dep := range deps {
		if line, ok := dep.(string); ok {
			env.deps = append(env.deps, line)
		}
	}
	commands, _ := table["commands"].([]any)
	for _, command := range commands {
		env.commands = append(env.commands, strings.Join(toxWords(command), " "))
	}
	return env
}

// toxWords flattens a command. A replacement, such as that for positional arguments, stands for its default.
func toxWords(value any) []string {
	var words []string
	switch value := value.(type) {
	case string:
		if strings.Contains(value, " ") && !strings.Contains(value, "{") {
			value = shell.Quote(value)
		}
		words = append(words, value)
	case map[string]any:
		words = toxWords(value["default"])
	case []any:
		for _, item := range value {
			words = append(words, toxWords(item)...)
		}
	}
	return words
}

// parseINI reads a file as Python's configparser does.
func parseINI(text string) (*ini.File, error) {
	data, err := input.Text("", []byte(text))
	if err != nil {
		return nil, err
	}
	return ini.LoadSources(ini.LoadOptions{
		AllowPythonMultilineValues: true, IgnoreInlineComment: true, IgnoreContinuation: true,
		PreserveSurroundedQuote: true, ReaderBufferSize: len(text),
	}, data)
}
