package suite

import (
	"path"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/shell"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// findPytest prefers the nearest virtual environment that has pytest, then the program on PATH, then Python's module.
const findPytest = `pytest() {
  local dir=$PWD python
  while [[ $dir ]]; do
    for python in "$dir"/{.venv,venv}/bin/python; do
      if [[ -x $python ]] && "$python" -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("pytest"))'; then
        "$python" -m pytest "$@"
        return
      fi
    done
    [[ -e $dir/.git ]] && break
    dir=${dir%/*}
  done
  if type -P pytest >/dev/null; then
    PYTHONPATH=$PWD:$PYTHONPATH command pytest "$@"
  else
    python3 -m pytest "$@"
  fi
}
`

// findPackages puts installed packages' programs on PATH, as npm does for a script.
const findPackages = `dir=$PWD bins=
while [[ $dir ]]; do
  bins+=$dir/node_modules/.bin:
  [[ -e $dir/.git ]] && break
  dir=${dir%/*}
done
PATH=$bins$PATH
`

// askVitestForLines adds a flag that vitest refuses before its version 3.
const askVitestForLines = `lines=
manifest=$(command -v vitest) && manifest=${manifest%/*}/../vitest/package.json
[[ -f $manifest && ! $(<"$manifest") =~ '"version": "'[012]'.' ]] && lines=--includeTaskLocation
`

// script returns the bash that runs a selection, and whether it leaves any test out.
// workDir is a folder of this run's own, outside the tree.
func (b *bench) script(files *snapshot.Snapshot, sel selection, workDir string) (script string, partial bool) {
	if b.suite.Format == config.GoJSON {
		script = `export GOFLAGS="-count=1 $GOFLAGS"` + "\n" // else go replays an earlier run's results
	}
	if b.command.runner == unknownRunner {
		return script + b.suite.Run, false
	}
	words, partial := b.command.selecting(sel, b.suite.Dir)
	words = slices.Clone(words)
	// No runner may stop at a first failure: the tests after it would seem to be gone.
	switch b.command.runner {
	case goTest:
		if b.comparing { // a complaint of vet about the base's tests would hide their results
			script += `GOFLAGS="-vet=off $GOFLAGS"` + "\n"
		}
	case pytest:
		script += b.pythonSetup(files, workDir)
		for i, word := range words[:b.command.program] {
			if strings.HasPrefix(word, "PYTHONPATH=") {
				words[i] += `:"$PYTHONPATH"`
			}
		}
		words = append(words, "-p", probeModule, "--continue-on-collection-errors", "--maxfail=0")
	case jest, vitest:
		if b.suite.Detected {
			script += findPackages
		}
		if b.suite.Detected && b.command.runner == vitest {
			script, words = script+askVitestForLines, append(words, "$lines")
		}
		if !b.command.has("--bail", "-b") {
			words = append(words, "--bail=0")
		}
	}
	return script + strings.Join(words, " "), partial
}

func (b *bench) pythonSetup(files *snapshot.Snapshot, workDir string) string {
	script := `export PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}` + shell.Quote(workDir) + "\n"
	if !b.suite.Detected {
		return script
	}
	// With src first, the tests import the tree whether the project is installed as a copy or not at all.
	src := path.Join(b.suite.Dir, "src")
	if len(files.Below(src)) > 0 && !files.Has(src+"/__init__.py") && !shadowsLibrary(files, src) {
		script += "PYTHONPATH=$PWD/src:$PYTHONPATH\n"
	}
	return script + findPytest
}

// shadowsLibrary reports whether a folder has a module that would replace one that pytest itself needs.
func shadowsLibrary(files *snapshot.Snapshot, dir string) bool {
	const needed = "abc ast calendar code collections copy email enum html http inspect io json logging math operator " +
		"parser platform queue random re select signal socket string time token types typing uuid warnings xml"
	return slices.ContainsFunc(strings.Fields(needed), func(module string) bool {
		return files.Has(path.Join(dir, module+".py")) || files.Has(path.Join(dir, module, "__init__.py"))
	})
}
