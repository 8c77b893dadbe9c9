package sandbox

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/sandbox/mirror"
)

// runCopyingOnRefusal runs a command in a pristine tree that only links to some shared folders. If the
// command says that it could not write to one, trees get a copy of that folder, and the command starts again.
func (t *Tree) runCopyingOnRefusal(ctx context.Context, c Command) (Outcome, error) {
	given, stdout := t.scratchFiles(), &heldOutput{sink: c.Stdout}
	attempt := c
	if c.Stdout != nil {
		attempt.Stdout = stdout
	}
	out, err := t.run(ctx, attempt)
	if err != nil {
		return out, err
	}
	made := slices.DeleteFunc(t.scratchFiles(), func(name string) bool {
		_, found := slices.BinarySearch(given, name)
		return found
	})
	linked := t.layout.linkedGroups()
	refused := refusedIn(linked, out.Stdout, out.Stderr, stdout.held.String())
	for _, name := range made {
		refused = append(refused, refusedIn(linked, t.readScratch(name))...)
	}
	t.box.copyFromNowOn(refused)
	if len(refused) == 0 || stdout.released {
		return out, stdout.release()
	}
	for _, name := range made {
		err = errors.Join(err, mirror.RemoveAll(t.mirror.Root(), name))
	}
	if err := errors.Join(err, t.showOutsideScratch(t.layout)); err != nil {
		return Outcome{}, err
	}
	return t.Run(ctx, c) // each time, fewer folders are linked
}

// refusedIn returns the groups of shared folders that a text names close to the words for a refused write.
func refusedIn(groups []string, texts ...string) []string {
	const near = 300
	var refused []string
	for _, text := range texts {
		for _, words := range []string{"ermission denied", "EACCES", "ead-only file system", "not writable"} {
			for before, rest, found := strings.Cut(text, words); found; before, rest, found = strings.Cut(rest, words) {
				around := before[max(0, len(before)-near):] + rest[:min(len(rest), near)]
				for _, group := range groups {
					if strings.Contains(around, group+"/") && !slices.Contains(refused, group) {
						refused = append(refused, group)
					}
				}
			}
		}
	}
	return refused
}

// scratchFiles lists, in order, what is in Scratch, where test runners put their reports.
func (t *Tree) scratchFiles() []string {
	var names []string
	_ = fs.WalkDir(t.mirror.Root().FS(), scratchDir, func(name string, _ fs.DirEntry, _ error) error {
		names = append(names, name)
		return nil
	})
	slices.Sort(names)
	return names
}

func (t *Tree) readScratch(name string) string {
	f, err := t.Open(filepath.Join(t.folder, name))
	if err != nil {
		return ""
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, MaxOutput))
	return string(data)
}

// heldOutput keeps a stream from its reader until the run is known to count, or MaxOutput is reached.
type heldOutput struct {
	sink     io.Writer
	held     bytes.Buffer
	released bool
}

func (h *heldOutput) Write(p []byte) (int, error) {
	if !h.released && h.held.Len()+len(p) <= MaxOutput {
		return h.held.Write(p)
	}
	if err := h.release(); err != nil {
		return 0, err
	}
	return h.sink.Write(p)
}

func (h *heldOutput) release() error {
	if h.released || h.sink == nil {
		return nil
	}
	h.released = true
	_, err := h.sink.Write(h.held.Bytes())
	return err
}
