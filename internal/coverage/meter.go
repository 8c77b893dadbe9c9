package coverage

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/shell"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// instruments returns the instrument of each language that has one.
func instruments() map[lang.Language]instrument {
	return map[lang.Language]instrument{
		lang.C:          cFamily{},
		lang.Go:         golang{},
		lang.Java:       java{},
		lang.JavaScript: javaScript{},
		lang.Python:     python{},
		lang.Ruby:       ruby{},
		lang.Rust:       rust{},
		lang.Shell:      bash{},
	}
}

// instrument measures one language, under any command. It is given only that language's targets.
type instrument interface {
	setUp(m *Meter, targets []*codediff.File) setup
	// read adds what was recorded. It leaves out a file of which it saw nothing, unless it is sure that it never ran.
	read(m *Meter, targets []*codediff.File, into Record)
}

// setup is what turns an instrument on. The zero value leaves it off.
type setup struct {
	Files map[string]string // to write in the meter's folder, as executables
	// Environment is bash that sets variables, and may use add_to. A runner's hook runs it again,
	// since the command may have replaced them.
	Environment string
	After       string // bash that runs when the command has ended, to turn raw counts into lines
}

const addTo = `add_to() { [[ ${!1-} == *"$3"* ]] || export "$1=$3${!1:+$2${!1}}"; }`

// Meter measures one command in one tree. A nil Meter measures nothing.
type Meter struct {
	tree  *sandbox.Tree
	files *snapshot.Snapshot // what the tree holds
	// dir is outside the tree, and the command can write it. The command finds it in $EARNEDPASS_COVERAGE.
	dir     string
	targets map[lang.Language][]*codediff.File
	after   []string
	written map[string]string // what its folder starts with
	script  string            // the command
}

// Start prepares to measure the targets in a tree that holds files. It returns nil if no instrument applies.
func Start(tree *sandbox.Tree, files *snapshot.Snapshot, targets []*codediff.File) (*Meter, error) {
	m := &Meter{tree: tree, files: files, targets: map[lang.Language][]*codediff.File{}}
	all := instruments()
	for _, target := range targets {
		if all[target.Language] != nil {
			m.targets[target.Language] = append(m.targets[target.Language], target)
		}
	}
	if len(m.targets) == 0 {
		return nil, nil
	}
	var err error
	m.dir, err = os.MkdirTemp(tree.Scratch(), "coverage")
	if err != nil {
		return nil, fmt.Errorf("preparing to measure coverage: %w", err)
	}
	written, environment := map[string]string{}, []string{addTo, "export EARNEDPASS_COVERAGE=" + shell.Quote(m.dir)}
	for _, language := range slices.Sorted(maps.Keys(m.targets)) {
		s := all[language].setUp(m, m.targets[language])
		if s.Environment == "" {
			delete(m.targets, language)
			continue
		}
		maps.Copy(written, s.Files)
		environment = append(environment, s.Environment)
		if s.After != "" {
			m.after = append(m.after, s.After)
		}
	}
	if len(m.targets) == 0 {
		return nil, m.Close()
	}
	written["environment.sh"], written["after.sh"] = strings.Join(environment, "\n"), strings.Join(m.after, "\n")
	m.written = written
	if err := sandbox.Fill(m.dir, written); err != nil {
		return nil, errors.Join(fmt.Errorf("preparing to measure coverage: %w", err), m.Close())
	}
	return m, nil
}

// Wrap returns a bash script that runs under the instruments. Its lines keep their numbers.
func (m *Meter) Wrap(script string) string {
	if m == nil {
		return script
	}
	m.script = script
	start := ". " + shell.Quote(m.path("environment.sh")) + "; "
	if len(m.after) == 0 {
		return start + script
	}
	return start + "(eval " + shell.Quote(script) + "); status=$?; " +
		"(. " + shell.Quote(m.path("after.sh")) + `) </dev/null >/dev/null 2>&1; exit "$status"`
}

// Read returns what the instruments recorded.
func (m *Meter) Read() Record {
	if m == nil {
		return nil
	}
	record, all := Record{}, instruments()
	for language, targets := range m.targets {
		all[language].read(m, targets, record)
	}
	return record
}

// Close removes the meter's folder.
func (m *Meter) Close() error {
	if m == nil {
		return nil
	}
	return os.RemoveAll(m.dir)
}

// path returns where a file of the meter's folder is.
func (m *Meter) path(name string) string { return filepath.Join(m.dir, name) }

// eachFile opens the files of the meter's folder that match a glob. It follows no link that the command left.
func (m *Meter) eachFile(glob string, read func(*os.File)) {
	names, _ := fs.Glob(os.DirFS(m.dir), glob) // the globs are ours, and valid
	for _, name := range names {
		if file, err := m.tree.Open(m.path(name)); err == nil {
			read(file)
			_ = file.Close()
		}
	}
}
