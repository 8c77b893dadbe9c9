package testrunner

import (
	"cmp"
	"embed"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/shell"
)

//go:embed probes/*.*
var probes embed.FS

// probe returns one of the files that run inside a project's own tools.
func probe(name string) string {
	data, _ := probes.ReadFile("probes/" + name) // embedded, and each is used by a test
	return string(data)
}

// maxSelection keeps a command well below the system's limit on one argument.
const maxSelection = 48 << 10

// Hook makes every start of a runner, wherever a command makes it, obey the selection and leave a report.
type Hook struct {
	// Programs and Packages name what Script stands in front of: programs on PATH, and npm packages' programs.
	Programs, Packages []string
	// Script is bash that uses probes/hook.sh. Unless it calls finish, the program then runs as it was called.
	Script string
	// Environment is bash that sets variables for the whole command. It may run more than once.
	Environment string
	// Keepers are programs on PATH before which Environment is set again, since the command may have replaced it.
	Keepers []string
	// Files go in the work folder.
	Files map[string]string
}

// workFiles is the content of a work folder.
type workFiles map[string]string

// install writes the hooks, and returns the bash that turns them on.
func (files workFiles) install(workDir string, hooks []Hook) (prelude string) {
	library := "work=" + shell.Quote(workDir) + `; . "$work/hook.sh"` + "\n"
	onPath := "#!/usr/bin/env bash\n" + library + `args=("$@"); find_program "${0##*/}"` + "\n"
	environment := []string{`[[ ! ${EARNEDPASS_COVERAGE-} ]] || . "$EARNEDPASS_COVERAGE/environment.sh"`}
	for _, hook := range hooks {
		maps.Copy(files, hook.Files)
		if !slices.Contains(environment, hook.Environment) {
			environment = append(environment, hook.Environment)
		}
		for _, name := range hook.Keepers {
			files["programs/"+name] = cmp.Or(files["programs/"+name], onPath+hookBody(""))
		}
		for _, name := range hook.Programs {
			files["programs/"+name] = onPath + hookBody(hook.Script)
		}
		for _, name := range hook.Packages {
			files["packages/"+name] = library + `program=("${@:2:$1}") args=("${@:$1+2}")` + "\n" +
				hookBody(hook.Script)
		}
	}
	files["hook.sh"], files["environment.sh"] = probe("hook.sh"), strings.Join(environment, "\n")
	// A program that is not installed gets no hook, so that a command which looks for it finds none.
	return library + `mkdir -p "$work/runs" "$work/bin"
for hook in "$work"/programs/*; do type -P "${hook##*/}" >/dev/null && ln -s "$hook" "$work/bin/"; done
PATH=$work/bin:$PATH
with_hooks() { . "$work/environment.sh"; "$@"; }
with_hooks :
`
}

func hookBody(script string) string {
	return "hook() {\n:\n" + script + `
}
if [[ ! $EARNEDPASS_IN_RUNNER ]]; then
  [[ (${args[0]} == -m || ${args[0]} == run) && -f $work/left-out/${args[1]} ]] && exit 0
  . "$work/environment.sh"
  hook
fi
exec "${program[@]}" "${args[@]}"
`
}

// bashArray returns the bash that sets a variable to a selection's arguments, or to none if they are too long.
func bashArray(name string, words []string) string {
	quoted := strings.Join(quoteAll(words), " ")
	if len(quoted) > maxSelection {
		quoted = ""
	}
	return fmt.Sprintf("%s=(%s)\n", name, quoted)
}

// quoteAll returns each text as one word of a bash command.
func quoteAll(texts []string) []string {
	words := make([]string, len(texts))
	for i, text := range texts {
		words[i] = shell.Quote(text)
	}
	return words
}

// absolute returns where a file from the root is during a run.
func (r Request) absolute(name string) string { return path.Join(r.TreeDir, name) }
