package testrunner

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
)

var notInProgram = regexp.MustCompile(`\W+`)

// ProgramsOf returns the programs that a command in dir is seen to start, also through scripts and recipes.
func ProgramsOf(files *Files, command, dir string) []string {
	return programsIn(followedCalls(files, command, dir))
}

func followedCalls(files *Files, command, dir string) []Call {
	p := &Project{Dir: path.Clean(dir), Run: command}
	p.followCommand(files)
	return slices.Concat(callsIn(command), p.calls())
}

func programsIn(calls []Call) []string {
	programs := make([]string, len(calls))
	for i, call := range calls {
		programs[i] = call.program()
	}
	return programs
}

// InstallSteps returns the workflow steps that install what a command, started in dir, is seen to use.
func InstallSteps(files *Files, command, dir string) []Step {
	dir = path.Clean(dir)
	var steps []Step
	for _, runner := range runnersUsed(command, followedCalls(files, command, dir)) {
		for _, folder := range installFolders(files, runner, dir) {
			steps = append(steps, runner.Install(files, folder)...)
		}
	}
	return steps
}

// runnersUsed returns each runner that the calls start, and one for each other language whose tools they use.
func runnersUsed(command string, calls []Call) []Runner {
	var used []Runner
	languages := make(map[lang.Language]bool)
	for _, call := range calls {
		if runner, _ := call.runner(); runner != nil && !slices.Contains(used, runner) {
			used, languages[runner.Traits().Language] = append(used, runner), true
		}
	}
	words := append(notInProgram.Split(command, -1), programsIn(calls)...)
	for _, runner := range All() {
		traits := runner.Traits()
		isUsed := slices.ContainsFunc(traits.Programs, func(name string) bool { return slices.Contains(words, name) })
		if isUsed && !languages[traits.Language] {
			used, languages[traits.Language] = append(used, runner), true
		}
	}
	return used
}

// installFolders returns dir, unless the runner has projects only below it, which the command must then enter.
func installFolders(files *Files, runner Runner, dir string) []string {
	var folders []string
	for _, p := range runner.Detect(files) {
		if isBelow(dir, p.Dir) {
			folders = append(folders, p.Dir)
		}
	}
	if len(folders) == 0 || slices.Contains(folders, dir) {
		return []string{dir}
	}
	slices.Sort(folders)
	return folders
}

// nearestFile returns the closest file of one of these names in dir or above it, or "".
// Where counts is not nil, it must accept the file.
func nearestFile(files *Files, dir string, counts func(name string) bool, bases ...string) string {
	for ; ; dir = path.Dir(dir) {
		for _, base := range bases {
			if name := path.Join(dir, base); files.Has(name) && (counts == nil || counts(name)) {
				return name
			}
		}
		if dir == "." {
			return ""
		}
	}
}

// versionFile returns the closest file that holds only a version, or that is a .tool-versions with one of the tools.
func versionFile(files *Files, dir string, tools []string, bases ...string) string {
	return nearestFile(files, dir, func(name string) bool {
		return slices.ContainsFunc(files.Lines(name), func(line string) bool {
			words := strings.Fields(line)
			return len(words) > 0 && (path.Base(name) != ".tool-versions" || slices.Contains(tools, words[0]))
		})
	}, append(bases, ".tool-versions")...)
}
