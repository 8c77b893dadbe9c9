package change

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// entry is a file as a commit or the index has it.
type entry struct {
	mode, id string
	path     string // from the repository's top
}

const (
	gitlink        = "160000"
	attributesFile = ".gitattributes"
)

// fileMode returns 0 for no file, and for a submodule.
func (e entry) fileMode() fs.FileMode {
	modes := map[string]fs.FileMode{"100644": snapshot.Regular, "100755": snapshot.Executable, "120000": snapshot.Link}
	return modes[e.mode]
}

func isAttributes(e entry) bool {
	return path.Base(e.path) == attributesFile && e.fileMode().IsRegular()
}

// stored is a file as git would check it out, but for its filter.
type stored struct {
	content *snapshot.Content // nil if it cannot be had
	size    int64
	filter  string
	cause   string // why it cannot be had, or why content is not the true one
}

// scratchRepo is a repository of our own that borrows the checkout's objects. It has no remote,
// so git cannot fetch into the checkout, and no files, so attributes come from its index alone.
type scratchRepo struct {
	*Repo
	from    *Repo
	fetcher *Fetcher
	dir     string
}

func (r *Repo) newScratch() (*scratchRepo, error) {
	dir, err := os.MkdirTemp("", "earnedpass-files-")
	if err != nil {
		return nil, fmt.Errorf("preparing to read git's files: %w", err)
	}
	format := "[core]\nrepositoryformatversion = 0\n"
	if r.config.get("extensions.objectformat") == "sha256" {
		format = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
	}
	attributes, _ := os.ReadFile(filepath.Join(r.CommonDir, "info", "attributes"))
	for _, name := range []string{"git/refs", "git/objects", "git/info", "work"} {
		err = errors.Join(err, os.MkdirAll(filepath.Join(dir, name), 0o700))
	}
	for name, text := range map[string]string{
		"HEAD": "ref: refs/heads/main\n", "config": format, "info/attributes": string(attributes),
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, "git", name), []byte(text), 0o600))
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("preparing to read git's files: %w", err), os.RemoveAll(dir))
	}
	conversions := r.config.startingWith("core.autocrlf", "core.eol", "core.attributesfile", "core.ignorecase")
	environ := append(slices.Clone(r.environ), "GIT_DIR="+dir+"/git", "GIT_WORK_TREE="+dir+"/work")
	environ = append(environ, append(conversions, setting{"core.sparseCheckout", "false"}).variable(environ))
	own := &Repo{Root: dir + "/work", environ: environ, config: r.config, extraObjects: r.ObjectDirs()}
	return &scratchRepo{Repo: own, from: r, fetcher: &Fetcher{repo: r}, dir: dir}, nil
}

func (s *scratchRepo) close() {
	s.fetcher.Close()
	_ = os.RemoveAll(s.dir)
}

// load makes the index hold the entries whose content can be had, and returns why each other cannot.
func (s *scratchRepo) load(ctx context.Context, entries []entry) (causes map[string]string, err error) {
	causes = map[string]string{}
	absent, err := s.absent(ctx, entries)
	if err == nil && len(absent) > 0 {
		cause := "the server did not send it"
		if objects, err := s.fetcher.fetchBlobs(ctx, absent); err != nil {
			cause = err.Error()
		} else {
			s.extraObjects = append(s.extraObjects, objects)
		}
		absent, err = s.absent(ctx, entries)
		for _, e := range entries {
			if _, found := slices.BinarySearch(absent, e.id); found {
				causes[e.path] = "this clone lacks it, and it could not be fetched: " + cause
			}
		}
	}
	if err != nil {
		return nil, err
	}
	var index bytes.Buffer
	for _, e := range entries {
		if causes[e.path] == "" {
			fmt.Fprintf(&index, "%s %s\t%s\x00", e.mode, e.id, e.path)
		}
	}
	_, err = s.run(ctx, nil, index.Bytes(), "update-index", "-z", "--index-info")
	return causes, err
}

// absent returns, in order, the ids that a partial clone lacks.
func (s *scratchRepo) absent(ctx context.Context, entries []entry) ([]string, error) {
	if !s.from.config.isPartial() {
		return nil, nil
	}
	var ids bytes.Buffer
	for _, e := range entries {
		ids.WriteString(e.id + "\n")
	}
	out, err := s.run(ctx, nil, ids.Bytes(), "cat-file", "--batch-check")
	var absent []string
	for line := range strings.Lines(string(out)) {
		if id, found := strings.CutSuffix(line, " missing\n"); found {
			absent = append(absent, id)
		}
	}
	slices.Sort(absent)
	return slices.Compact(absent), err
}

// attributes returns the values of the named attributes for each path, joined by commas.
func (r *Repo) attributes(ctx context.Context, paths []string, args ...string) (map[string]string, error) {
	top := *r
	if r.TopLevel != "" {
		top.Root = r.TopLevel
	}
	out, err := top.run(ctx, nil, joinNUL(paths), append([]string{"check-attr", "-z", "--stdin"}, args...)...)
	values := map[string]string{}
	for record := range slices.Chunk(strings.Split(string(out), "\x00"), 3) {
		if len(record) == 3 {
			values[record[0]] = strings.TrimPrefix(values[record[0]]+","+record[2], ",")
		}
	}
	return values, err
}

// checkOut returns files by their paths, with the line ends, encodings and idents that a revision's
// attribute files ask for. It runs no filter.
func (r *Repo) checkOut(ctx context.Context, files, attributes []entry) (map[string]*stored, error) {
	if len(files) == 0 {
		return nil, nil
	}
	s, err := r.newScratch()
	if err != nil {
		return nil, err
	}
	defer s.close()
	causes, err := s.load(ctx, slices.Concat(attributes, files))
	if err != nil {
		return nil, err
	}
	found := map[string]*stored{}
	for name, cause := range causes {
		found[name] = &stored{cause: cause}
	}
	files = slices.DeleteFunc(slices.Clone(files), func(e entry) bool { return causes[e.path] != "" })
	filters, err := s.attributes(ctx, pathsOf(files), "--cached", "filter")
	if err != nil {
		return nil, err
	}
	out, err := s.run(ctx, nil, joinNUL(pathsOf(files)), "checkout-index", "--temp", "-z", "--stdin")
	if err != nil {
		return nil, err
	}
	written := map[string]string{}
	for record := range strings.FieldsFuncSeq(string(out), isNUL) {
		temp, name, _ := strings.Cut(record, "\t")
		written[name] = filepath.Join(s.Root, temp)
	}
	for _, e := range files {
		found[e.path], err = r.spool.addFile(written[e.path], e.fileMode())
		if err != nil {
			return nil, fmt.Errorf("reading %s from git: %w", e.path, err)
		}
		if e.fileMode().IsRegular() {
			found[e.path].filter = filters[e.path]
		}
	}
	return found, nil
}

// missing returns the record of a file whose true content could not be had, if it is one.
func (s *stored) missing(name, opening string) []Missing {
	if s.cause == "" {
		return nil
	}
	cause := fmt.Sprintf("%s %s, but %s.", opening, name, s.cause)
	return []Missing{{Path: name, Cause: cause, Unlisted: s.content == nil}}
}

// isIn reports whether a snapshot's file has the same bytes.
func (s *stored) isIn(files *snapshot.Snapshot, name string) bool {
	disk, _, err := files.Open(name)
	if err != nil {
		return false
	}
	defer disk.Close()
	theirs, err := io.ReadAll(io.LimitReader(disk, s.size+1))
	if err != nil || int64(len(theirs)) != s.size {
		return false
	}
	ours, err := s.content.Load()
	return err == nil && bytes.Equal(ours, theirs)
}

func pathsOf(entries []entry) []string {
	paths := make([]string, len(entries))
	for i, e := range entries {
		paths[i] = e.path
	}
	return paths
}

func joinNUL(items []string) []byte {
	var all bytes.Buffer
	for _, item := range items {
		all.WriteString(item + "\x00")
	}
	return all.Bytes()
}
