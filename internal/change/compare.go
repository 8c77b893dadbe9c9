package change

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// Compare returns the working tree as a change from a commit. The base's files are those that git would
// check out. Only the ones that differ from the working tree's are read from git.
func (r *Repo) Compare(ctx context.Context, base string) (*Change, error) {
	w, err := r.readWorkTree(ctx, "")
	if err != nil {
		return nil, err
	}
	c := comparison{Change: w.change(ctx), undo: map[string]*snapshot.Content{}}
	if err := c.compare(ctx, w, base); err != nil {
		return nil, err
	}
	c.Files = slices.AppendSeq(c.Files, maps.Keys(c.undo))
	slices.Sort(c.Files)
	slices.SortFunc(c.Missing, func(a, b Missing) int { return strings.Compare(a.Path, b.Path) })
	c.Missing = slices.CompactFunc(c.Missing, func(a, b Missing) bool {
		return a.Path == b.Path && a.Unlisted == b.Unlisted
	})
	c.Base, c.Files, c.BaseFiles = base, slices.Compact(c.Files), c.HeadFiles.With(c.undo)
	c.followLinks()
	return c.Change, nil
}

// comparison gathers the edits that turn the head's files into the base's.
type comparison struct {
	*Change
	undo map[string]*snapshot.Content // nil: the base lacks the file
}

// difference is a path at which the working tree may differ from the base.
type difference struct {
	old     entry
	newMode string
	// unsure: git has not compared the contents, or a filter stands between them.
	unsure bool
}

// compare adds one repository's edits, and those of its submodules.
func (c *comparison) compare(ctx context.Context, w *workTree, base string) error {
	r, release, err := w.repo.holding(ctx, base)
	if err != nil {
		return err
	}
	defer release()
	differences, err := r.diff(ctx, base)
	if err != nil {
		return err
	}
	tree, err := r.listTree(ctx, base)
	if err != nil {
		return err
	}
	converted, err := r.convertedOtherwise(ctx, w, tree, differences)
	if err != nil {
		return err
	}
	differences = append(differences, converted...)
	for _, name := range w.untracked {
		c.undo[name] = nil
	}
	if err := c.compareSubmodules(ctx, w, r, base, differences); err != nil {
		return err
	}
	return c.compareFiles(ctx, w, r, tree, differences)
}

func (c *comparison) compareFiles(
	ctx context.Context, w *workTree, r *Repo, tree []entry, differences []difference,
) error {
	var wanted []entry
	for _, d := range differences {
		name := w.nameOf(d.old.path)
		if d.old.fileMode() != 0 {
			wanted = append(wanted, d.old)
		} else if c.HeadFiles.Has(name) && c.undo[name] == nil { // or else a submodule had it
			c.undo[name] = nil
		}
	}
	files, err := r.checkOut(ctx, wanted, r.attributesIn(tree))
	if err == nil {
		err = r.applyFilters(ctx, files)
	}
	if err != nil {
		return err
	}
	for _, d := range differences {
		file, name := files[d.old.path], w.nameOf(d.old.path)
		if _, untracked := c.undo[name]; file == nil || !untracked && c.isUnchanged(ctx, w, d, file) {
			continue
		}
		c.undo[name] = file.content
		c.Missing = append(c.Missing, file.missing(name, "The base needs its own version of")...)
	}
	return nil
}

func (c *comparison) isUnchanged(ctx context.Context, w *workTree, d difference, old *stored) bool {
	name := w.nameOf(d.old.path)
	switch {
	case !d.unsure || d.newMode != d.old.mode || old.content == nil:
		return false
	case old.cause != "":
		return w.repo.isIndexed(ctx, d.old) && w.repo.untouchedSinceCheckout(ctx, d.old.path)
	}
	return old.isIn(c.HeadFiles, name)
}

func (r *Repo) isIndexed(ctx context.Context, e entry) bool {
	out, _ := r.git(ctx, "ls-files", "--stage", "--", ":(top,literal)"+e.path)
	return strings.HasPrefix(string(out), e.mode+" "+e.id)
}

// diff works on a copy of the index, in which it first brings stale file times up to date.
func (r *Repo) diff(ctx context.Context, base string) ([]difference, error) {
	dir, err := os.MkdirTemp("", "earnedpass-index-")
	if err != nil {
		return nil, fmt.Errorf("copying git's index: %w", err)
	}
	defer os.RemoveAll(dir)
	index := filepath.Join(dir, "index")
	if err := copyWithTime(filepath.Join(r.GitDir, "index"), index); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("copying git's index: %w", err)
	}
	env := []string{"GIT_INDEX_FILE=" + index}
	// Where this fails, more files are compared by their content.
	_, _ = r.run(ctx, env, nil, "update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh")
	raw, err := r.run(ctx, env, nil, "diff-index", "--raw", "-z", "--no-abbrev", "--no-renames", "--relative",
		"--ignore-submodules=dirty", base, "--")
	var differences []difference
	for record := range slices.Chunk(strings.FieldsFunc(string(raw), isNUL), 2) {
		// ":OLD_MODE NEW_MODE OLD_BLOB NEW_BLOB STATUS", then the path.
		fields := strings.Fields(strings.TrimPrefix(record[0], ":"))
		if len(record) != 2 || len(fields) != 5 {
			return nil, fmt.Errorf("git diff-index gave a record that cannot be read: %q", record)
		}
		differences = append(differences, difference{
			old:     entry{fields[0], fields[2], path.Join(r.Prefix, record[1])},
			newMode: fields[1], unsure: strings.Trim(fields[3], "0") == "",
		})
	}
	return differences, err
}

// listTree returns every entry of a commit, also those outside the root.
func (r *Repo) listTree(ctx context.Context, commit string) ([]entry, error) {
	out, err := r.git(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
	var entries []entry
	for record := range strings.FieldsFuncSeq(string(out), isNUL) {
		// "MODE TYPE ID", a tab and the path.
		fields, name, _ := strings.Cut(record, "\t")
		mode, _, _ := strings.Cut(fields, " ")
		entries = append(entries, entry{mode, fields[strings.LastIndex(fields, " ")+1:], name})
	}
	return entries, err
}

func (r *Repo) attributesIn(tree []entry) []entry {
	return slices.DeleteFunc(slices.Clone(tree), func(e entry) bool { return !r.isConcernedBy(e) })
}

// convertedOtherwise returns the files that git stores alike in both revisions, but whose attributes differ.
func (r *Repo) convertedOtherwise(
	ctx context.Context, w *workTree, tree []entry, known []difference,
) ([]difference, error) {
	indexed, err := r.indexedAttributes(ctx)
	differs := map[string]bool{}
	edited := slices.ContainsFunc(w.untracked, func(name string) bool { return path.Base(name) == attributesFile })
	for _, d := range known {
		differs[d.old.path], edited = true, edited || path.Base(d.old.path) == attributesFile
	}
	if err != nil || !edited && slices.Equal(indexed, r.attributesIn(tree)) {
		return nil, err
	}
	files := slices.DeleteFunc(slices.Clone(tree), func(e entry) bool {
		return e.mode == gitlink || e.fileMode() == snapshot.Link || !r.holds(e.path) || differs[e.path]
	})
	names := []string{"text", "crlf", "eol", "ident", "filter", "working-tree-encoding"}
	before, err := r.attributesUnder(ctx, r.attributesIn(tree), pathsOf(files), names)
	if err != nil {
		return nil, err
	}
	// The working tree's own attribute files come first, but a sparse checkout may lack some.
	now, err := r.attributesUnder(ctx, indexed, pathsOf(files), names)
	if err != nil {
		return nil, err
	}
	onDisk, _ := r.attributes(ctx, pathsOf(files), names...)
	var converted []difference
	for _, e := range files {
		if was := before[e.path]; was != now[e.path] || onDisk[e.path] != "" && was != onDisk[e.path] {
			converted = append(converted, difference{old: e, newMode: e.mode, unsure: true})
		}
	}
	return converted, nil
}

// attributesUnder returns the attributes that paths have under the given attribute files.
func (r *Repo) attributesUnder(ctx context.Context, files []entry, paths, names []string) (map[string]string, error) {
	s, err := r.newScratch()
	if err != nil {
		return nil, err
	}
	defer s.close()
	if _, err := s.load(ctx, files); err != nil {
		return nil, err
	}
	return s.attributes(ctx, paths, append([]string{"--cached"}, names...)...)
}

// copyWithTime keeps the time, from which git tells which files it must read again.
func copyWithTime(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, data, 0o600); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}
