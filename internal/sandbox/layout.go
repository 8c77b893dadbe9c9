package sandbox

import (
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/sandbox/mirror"
	"github.com/earnedpass/earnedpass/internal/sandbox/supervisor"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// layout is all that a tree's folder holds for one revision, and what it needs from outside.
type layout struct {
	files    *snapshot.Snapshot // nil after a build
	image    *mirror.Image
	farms    []*farm
	moves    moves
	path     []string // PATH, before the moves
	readable []string // paths outside that commands must be able to read
	builds   []*Tree  // the frozen trees that this one was copied from
	next     *layout  // the same with more shared folders copied, once that is needed
}

// overlay is files that a tree's folder holds besides the revision's own.
type overlay []namedEntry

type namedEntry struct {
	name  string
	entry *mirror.Entry
}

func (o *overlay) add(name string, entry *mirror.Entry) { *o = append(*o, namedEntry{name, entry}) }

// layOut describes a revision. It shares entries with the previous layout, if there
// is one, so that going from one to the other rewrites only what differs.
func (s *Sandbox) layOut(files *snapshot.Snapshot, previous *layout) (*layout, error) {
	l := &layout{files: files, image: mirror.NewImage(), farms: append(s.sharedFarms(files), s.python())}
	for _, name := range []string{homeDir, tmpDir, scratchDir, s.treeName} {
		l.image.Add(name, mirror.Folder())
	}
	git, err := s.gitFiles()
	if err != nil {
		return nil, err
	}
	l.lay(git)
	s.layFiles(l, previous)
	s.layPath(l)
	for _, f := range l.farms {
		l.lay(f.files)
		l.readable = append(l.readable, f.readable...)
		if f.source != "" {
			l.moves = append(l.moves, move{f.source, f.name})
		}
	}
	l.moves = append(l.moves, s.rootMoves()...)
	return l, nil
}

func (l *layout) lay(files overlay) {
	for _, f := range files {
		l.image.Add(f.name, f.entry)
	}
}

func (s *Sandbox) layFiles(l, previous *layout) {
	files := l.files
	var differing []string
	reuse := previous != nil && previous.files != nil
	if reuse {
		differing = files.Differing(previous.files)
	}
	for _, name := range files.Paths() {
		if !filepath.IsLocal(name) {
			continue
		}
		place := s.treeName + "/" + name
		var entry *mirror.Entry
		if _, differs := slices.BinarySearch(differing, name); reuse && !differs {
			entry = previous.image.Entry(place)
		}
		if entry == nil {
			entry = &mirror.Entry{Open: func(string) (io.ReadCloser, fs.FileMode, error) { return files.Open(name) }}
		}
		l.image.Add(place, entry)
	}
}

// layPath decides, for each folder on PATH, between the tree's version and the real one.
func (s *Sandbox) layPath(l *layout) {
	for _, dir := range s.environ.path() {
		resolved, err := realPath(dir)
		if !filepath.IsAbs(dir) || err != nil || s.throughTrackedLink(dir) {
			l.path = append(l.path, s.rootMoves().apply(dir, folderMark))
			continue
		}
		shared := l.farmHolding(resolved)
		switch prefix := filepath.Dir(resolved); {
		case shared != nil:
			dir = moves{{shared.source, shared.name}}.apply(resolved, folderMark)
		case s.tracked(resolved):
			dir = s.rootMoves().apply(resolved, folderMark)
		case isVirtualEnv(prefix) && !s.tracked(prefix):
			f := s.farmOf(farm{source: prefix, name: path.Join("venv", prefix)})
			l.farms, dir = append(l.farms, f), path.Join(folderMark, f.name, filepath.Base(resolved))
		case s.inCheckout(dir):
			l.readable = append(l.readable, slices.DeleteFunc(installations(resolved), s.tracked)...)
		}
		l.path = append(l.path, dir)
	}
}

// farmHolding returns the farm whose source holds a real path, or nil.
func (l *layout) farmHolding(file string) *farm {
	for _, f := range l.farms {
		if f.source != "" && supervisor.Within(file, f.source) {
			return f
		}
	}
	return nil
}

// seesTheSame reports whether both layouts need the same paths from outside, so that one supervisor serves both.
func (l *layout) seesTheSame(other *layout) bool {
	return slices.Equal(l.readable, other.readable) && slices.Equal(l.builds, other.builds)
}

// folderMark stands for a tree's folder in a text that serves many trees.
const folderMark = "\x00"

// move says that a folder outside has a stand-in in each tree's folder.
type move struct{ from, to string }

// moves are tried in order.
type moves []move

func (s *Sandbox) rootMoves() moves {
	m := moves{{s.root, s.treeName}}
	if given, err := filepath.Abs(s.opts.Root); err == nil && given != s.root {
		m = append(m, move{given, s.treeName})
	}
	return m
}

// apply rewrites the whole paths in a text.
func (m moves) apply(text, folder string) string {
	var out strings.Builder
	for i := 0; i < len(text); {
		at := -1
		startsWord := i == 0 || !inName(text[i-1])
		followsOption := i > 1 && text[i-2] == '-' // as in -I/path
		if text[i] == os.PathSeparator && (startsWord || followsOption) {
			at = slices.IndexFunc(m, func(mv move) bool {
				rest, ok := strings.CutPrefix(text[i:], mv.from)
				return ok && (rest == "" || !inName(rest[0]))
			})
		}
		if at < 0 {
			out.WriteByte(text[i])
			i++
			continue
		}
		out.WriteString(folder + "/" + m[at].to)
		i += len(m[at].from)
	}
	return out.String()
}

func inName(c byte) bool { return c > ' ' && !strings.ContainsRune(`/:;,='"!()[]{}<>`, rune(c)) }
