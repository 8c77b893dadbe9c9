package change

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// Folder returns every file below root, for a folder that git does not know.
func Folder(root string) (*Change, error) {
	var names []string
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case entry.Name() != ".git" && isFileOrLink(entry.Type()):
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", root, err)
	}
	return &Change{HeadFiles: snapshot.New(root, names), untracked: names}, nil
}

// Working returns the tracked and unignored files, with no base.
func (r *Repo) Working(ctx context.Context) (*Change, error) {
	w, err := r.readWorkTree(ctx, "")
	if err != nil {
		return nil, err
	}
	return w.change(ctx), nil
}

// workTree is what is checked out of one repository: the project's, or a submodule's.
type workTree struct {
	repo *Repo
	at   string // its place in the project: "", or a folder and a slash

	// Named from the project's root.
	names, untracked, links []string
	sparse                  map[string]*snapshot.Content // what a sparse checkout left out
	missing                 []Missing
	nested                  []*workTree

	commit string // the one that the repository around it has for it; "" if that does not track it
}

// nameOf turns a path from the repository's top into one from the project's root.
func (w *workTree) nameOf(fromTop string) string {
	if w.repo.Prefix != "" {
		fromTop = strings.TrimPrefix(fromTop, w.repo.Prefix+"/")
	}
	return w.at + fromTop
}

// parseListed reads a record of ls-files -t --stage: "? PATH" for an untracked file, which has no entry,
// and else "TAG MODE ID STAGE", a tab and the path.
func parseListed(record string) (tag, name string, e entry) {
	tag, name, _ = strings.Cut(record, " ")
	if tag != "?" {
		e = parseIndexEntry(name)
		name = e.path
	}
	return tag, strings.TrimSuffix(name, "/"), e
}

func (r *Repo) readWorkTree(ctx context.Context, at string) (*workTree, error) {
	out, err := r.git(ctx, "ls-files", "-z", "-t", "--stage", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	w := &workTree{repo: r, at: at}
	var leftOut []entry
	for record := range strings.FieldsFuncSeq(string(out), isNUL) {
		tag, name, e := parseListed(record)
		if e.mode == gitlink && holdsOurFiles(at+name) && !exists(filepath.Join(r.Root, name, ".git")) {
			w.missing = append(w.missing, Missing{
				Path: at + name, Unlisted: true,
				Cause: "The submodule " + at + name + " may hold frozen cases, but it is not checked out.",
			})
		}
		switch info, err := os.Lstat(filepath.Join(r.Root, name)); {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
			if tag == "S" && e.fileMode() != 0 {
				leftOut = append(leftOut, entry{e.mode, e.id, path.Join(r.Prefix, name)})
			}
		case err != nil:
			return nil, fmt.Errorf("listing the files: %w", err)
		case isFileOrLink(info.Mode()):
			w.add(at+name, tag == "?", info.Mode())
		case info.IsDir() && exists(filepath.Join(r.Root, name, ".git")):
			if err := w.addNested(ctx, name, e); err != nil {
				return nil, err
			}
		}
	}
	return w, w.addSparse(ctx, leftOut)
}

func parseIndexEntry(record string) entry {
	fields, name, _ := strings.Cut(record, "\t")
	mode, rest, _ := strings.Cut(fields, " ")
	id, _, _ := strings.Cut(rest, " ")
	return entry{mode, id, name}
}

func (w *workTree) add(name string, untracked bool, mode fs.FileMode) {
	w.names = append(w.names, name)
	if untracked {
		w.untracked = append(w.untracked, name)
	}
	if !mode.IsRegular() {
		w.links = append(w.links, name)
	}
}

func (w *workTree) addNested(ctx context.Context, name string, e entry) error {
	dir := filepath.Join(w.repo.Root, name)
	inner, err := w.repo.openOther(ctx, filepath.Join(dir, ".git"), dir)
	if err != nil {
		return fmt.Errorf("opening the repository in %s: %w", w.at+name, err)
	}
	nested, err := inner.readWorkTree(ctx, w.at+name+"/")
	if err != nil {
		return err
	}
	if e.mode == gitlink {
		nested.commit = e.id
	}
	w.nested = append(w.nested, nested)
	return nil
}

// addSparse reads the files that a sparse checkout left out. They belong to the revision all the same.
func (w *workTree) addSparse(ctx context.Context, leftOut []entry) error {
	if len(leftOut) == 0 {
		return nil
	}
	attributes, err := w.repo.indexedAttributes(ctx)
	if err != nil {
		return err
	}
	files, err := w.repo.checkOut(ctx, leftOut, attributes)
	if err == nil {
		err = w.repo.applyFilters(ctx, files)
	}
	w.sparse = map[string]*snapshot.Content{}
	for _, e := range leftOut {
		file, name := files[e.path], w.nameOf(e.path)
		if file == nil {
			continue
		}
		w.missing = append(w.missing, file.missing(name, "The sparse checkout leaves out")...)
		if file.content != nil {
			w.sparse[name] = file.content
			w.add(name, false, e.fileMode())
		}
	}
	return err
}

// indexedAttributes returns the index's attribute files, also those above the root.
func (r *Repo) indexedAttributes(ctx context.Context) ([]entry, error) {
	out, err := r.git(ctx, "ls-files", "-z", "--stage", "--full-name", "--", ":(top,glob)**/"+attributesFile)
	var entries []entry
	for record := range strings.FieldsFuncSeq(string(out), isNUL) {
		if e := parseIndexEntry(record); r.isConcernedBy(e) {
			entries = append(entries, e)
		}
	}
	return entries, err
}

// isConcernedBy reports whether an entry is an attribute file that can apply to a file below the root.
func (r *Repo) isConcernedBy(e entry) bool {
	dir := path.Dir(e.path)
	return isAttributes(e) && (dir == "." || r.holds(e.path) || strings.HasPrefix(r.Prefix+"/", dir+"/"))
}

// holds reports whether a path from the top lies below the root.
func (r *Repo) holds(fromTop string) bool {
	return r.Prefix == "" || strings.HasPrefix(fromTop, r.Prefix+"/")
}

// all returns the work tree, and every one in it.
func (w *workTree) all() []*workTree {
	trees := []*workTree{w}
	for _, nested := range w.nested {
		trees = append(trees, nested.all()...)
	}
	return trees
}

func (w *workTree) change(ctx context.Context) *Change {
	c := &Change{Head: w.repo.Head(ctx), untracked: w.untracked}
	var names []string
	for _, one := range w.all() {
		names, c.links = append(names, one.names...), append(c.links, one.links...)
		c.Missing = append(c.Missing, one.missing...)
	}
	c.HeadFiles = snapshot.New(w.repo.Root, names)
	for _, one := range w.all() {
		if len(one.sparse) > 0 {
			c.HeadFiles = c.HeadFiles.With(one.sparse)
		}
	}
	return c
}

func isNUL(r rune) bool { return r == 0 }

func isFileOrLink(mode fs.FileMode) bool { return mode.IsRegular() || mode&fs.ModeSymlink != 0 }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
