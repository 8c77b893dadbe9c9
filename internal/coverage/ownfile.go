package coverage

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// OwnFile is a coverage file that a suite's command writes by itself.
type OwnFile struct {
	Glob  string // from the root; "" is none
	Dir   string // the suite's folder
	Tree  *sandbox.Tree
	Files *snapshot.Snapshot // what the tree holds
}

// Present returns the tree's files that match. They must go before a run, or they would pass for its work.
func (o OwnFile) Present() []string {
	if o.Glob == "" {
		return nil
	}
	// A glob that is not valid matches nothing, which Read reports.
	names, _ := doublestar.Glob(os.DirFS(o.Tree.Dir()), o.Glob, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	return names
}

// Read returns what the files say of the targets. One that cannot be read voids all: it may hold the lines that ran.
func (o OwnFile) Read(targets []*codediff.File) (Record, error) {
	names := o.Present()
	if len(names) == 0 {
		return nil, fmt.Errorf("the run wrote nothing that matches %s", o.Glob)
	}
	byBase := map[string][]string{}
	for _, name := range o.Files.Paths() {
		byBase[path.Base(name)] = append(byBase[path.Base(name)], name)
	}
	byPath := map[string]*codediff.File{}
	for _, target := range targets {
		byPath[target.Path] = target
	}
	record, knowsAny := Record{}, false
	var doubted []string
	for _, name := range names {
		err := o.readOne(name, func(listed listedFile) {
			listed.Name = strings.ReplaceAll(listed.Name, `\`, "/")
			meant := o.filesMeant(listed, name, byBase[path.Base(listed.Name)])
			knowsAny = knowsAny || len(meant) > 0
			if len(meant) != 1 || !record.addListed(byPath[meant[0]], listed) {
				doubted = append(doubted, meant...)
			}
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	if !knowsAny {
		return nil, fmt.Errorf("%s names no file of the project", o.Glob)
	}
	for name, f := range record {
		f.Complete = !slices.Contains(doubted, name)
	}
	return record, nil
}

func (o OwnFile) readOne(name string, visit func(listedFile)) error {
	file, err := o.Tree.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > input.MaxResultsBytes {
		return fmt.Errorf("it is larger than %d MiB", input.MaxResultsBytes>>20)
	}
	return readListing(file, visit)
}

// filesMeant returns those of the project's files with a listed file's last name that it may stand for.
// They need not be targets, since one file's lines must not be taken for its namesake's.
func (o OwnFile) filesMeant(listed listedFile, listedIn string, namesakes []string) []string {
	where := func(holds func(name string) bool) []string {
		return slices.DeleteFunc(slices.Clone(namesakes), func(name string) bool { return !holds(name) })
	}
	startingAt := func(folders ...string) []string {
		return where(func(name string) bool {
			return slices.ContainsFunc(folders, func(folder string) bool {
				if !path.IsAbs(folder) {
					folder = path.Join(o.Tree.Dir(), o.Dir, folder)
				}
				return path.Join(folder, listed.Name) == path.Join(o.Tree.Dir(), name)
			})
		})
	}
	if path.IsAbs(listed.Name) {
		return startingAt("/")
	}
	if meant := startingAt(listed.Sources...); len(meant) > 0 {
		return meant
	}
	if !listed.InPackage {
		folders := []string{"."}
		// The command may have changed to a folder of its own, below which it wrote.
		for folder := path.Dir(listedIn); folder != "." && folder != o.Dir; folder = path.Dir(folder) {
			folders = append(folders, path.Join(o.Tree.Dir(), folder))
		}
		if meant := startingAt(folders...); len(meant) > 0 {
			return meant
		}
	}
	return where(func(name string) bool { return strings.HasSuffix("/"+name, "/"+path.Clean(listed.Name)) })
}

// addListed adds a listed file's lines. It reports false for a nil target, and for one that they do not fit.
func (r Record) addListed(target *codediff.File, listed listedFile) bool {
	if target == nil {
		return false
	}
	last := strings.Count(target.Text, "\n") + 1
	for line := range listed.Lines {
		if line > last {
			return false
		}
	}
	for line, ran := range listed.Lines {
		r.Add(target, line, ran, Origin{})
	}
	return true
}

// With returns the instruments' record together with that of the project's own file for the same run.
// A line ran if either saw it run. It changes both.
func (r Record) With(own Record) Record {
	if r == nil {
		return own
	}
	for name, f := range own {
		if ours := r[name]; ours == nil || !ours.Complete {
			r[name] = f
			f = ours
		}
		if f != nil {
			r.AddRan(Record{name: f})
		}
	}
	return r
}
