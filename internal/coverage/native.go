package coverage

import (
	_ "embed"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/earnedpass/earnedpass/internal/codediff"
)

var (
	//go:embed probes/native.sh
	nativeLibrary string
	//go:embed probes/running.c
	nativeMarker string
)

// native is the folder of an instrument that wraps a compiler. probes/native.sh says what it holds.
type native struct {
	*Meter
	folder  string
	targets []*codediff.File
}

// files returns what every such folder starts with, and a wrapper under each of its names.
func (n native) files(wrapper string, names ...string) map[string]string {
	var paths, bases strings.Builder
	for _, target := range n.targets {
		paths.WriteString(filepath.Join(n.tree.Dir(), target.Path) + "\n")
		bases.WriteString(path.Base(target.Path) + "\n")
	}
	files := map[string]string{
		n.folder + "/native.sh": nativeLibrary, n.folder + "/running.c": nativeMarker,
		n.folder + "/targets": paths.String(), n.folder + "/names": bases.String(), n.folder + "/tree": n.tree.Dir(),
	}
	for _, name := range names {
		files[n.folder+"/"+name] = wrapper
	}
	return files
}

// targetAt returns the target that a compiler knows by an absolute path, or nil.
func (n native) targetAt(file string) *codediff.File {
	file = filepath.Clean(file)
	for _, target := range n.targets {
		if file == filepath.Join(n.tree.Dir(), target.Path) {
			return target
		}
	}
	return nil
}

// read adds the lines that were exported. They are complete if all was built
// with coverage, and every process wrote its counts.
func (n native) read(into Record) {
	isWhole := n.holds(n.folder+"/exported") && !n.holds(n.folder+"/doubt") && !n.holds(n.folder+"/running/*")
	add := func(file listedFile) {
		if target := n.targetAt(file.Name); target != nil {
			for line, ran := range file.Lines {
				into.addKnown(target, line, ran)
			}
		}
	}
	for name, read := range map[string]func(io.Reader, func(listedFile)) error{
		"lines.lcov": readLCOV, "lines.json": readGcov, "lines.text": readDoctests,
	} {
		n.eachFile(n.folder+"/"+name, func(file *os.File) { isWhole = read(file, add) == nil && isWhole })
	}
	if isWhole {
		into.complete(n.targets)
	}
}

// holds reports whether a file of the meter's folder matches a glob.
func (m *Meter) holds(glob string) bool {
	names, _ := fs.Glob(os.DirFS(m.dir), glob) // the globs are ours, and valid
	return len(names) > 0
}

// addKnown is Add for a line number that a compiler gave, which the source may not have.
func (r Record) addKnown(target *codediff.File, line int, ran bool) {
	if line >= 1 && line <= strings.Count(target.Text, "\n")+1 {
		r.Add(target, line, ran, Origin{})
	}
}

// complete marks as complete the targets that have an entry.
func (r Record) complete(targets []*codediff.File) {
	for _, target := range targets {
		if f := r[target.Path]; f != nil {
			f.Complete = true
		}
	}
}
