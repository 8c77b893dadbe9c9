package testrunner

import (
	"slices"
	"strings"
)

// isLinter reports whether a program only checks or changes how code is written.
//
// Such a step is left out of a command. It is no test: it would turn the base's tests red
// for their style, and "catch" a planted defect that leaves a variable unused.
func isLinter(program string) bool {
	const linters = "eslint prettier biome xo standard semistandard oxlint oxfmt dprint stylelint tslint jshint " +
		"markdownlint markdownlint-cli2 cspell knip publint " +
		"ruff flake8 pyflakes pycodestyle pydocstyle pylint black isort codespell pre-commit " +
		"golangci-lint golint staticcheck revive rubocop standardrb phpcs php-cs-fixer shellcheck shfmt yamllint"
	return slices.Contains(strings.Fields(linters), program)
}

// linters returns the linters among a suite's steps.
func (s *Suite) linters() []string {
	var found []string
	for _, step := range s.steps {
		if call, ok := step.linter(); ok {
			found = append(found, call.program())
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// linter returns the linter that a call starts, if it does so in a way that leaveOut can stop.
func (c Call) linter() (Call, bool) {
	inner, found := c.launched(func(inner Call) bool { return isLinter(inner.program()) })
	if !found {
		return Call{}, false
	}
	byName := !strings.Contains(c.Words[0], "/") || strings.Contains(c.Words[0], "node_modules/")
	launchers := c.Words[:len(c.Words)-len(inner.Words)]
	isFromPackage := slices.Contains([]string{"npx", "pnpm", "yarn", "cross-env"}, c.program())
	isFromPython := len(launchers) == 2 && (launchers[1] == "-m" || launchers[1] == "run")
	return inner, byName && (len(launchers) == 0 || isFromPackage || isFromPython)
}

// leaveOut replaces programs, installed or not, with one that does nothing.
func (files workFiles) leaveOut(programs []string) {
	for _, name := range programs {
		files["bin/"+name] = "#!/bin/sh\n"
		files["packages/"+name] = ""
		files["left-out/"+name] = "" // for a launcher's hook, as in python -m NAME
	}
}
