package change

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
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
	found, err := r.list(ctx, "")
	if err != nil {
		return nil, err
	}
	return &Change{
		Head:      r.Head(ctx),
		HeadFiles: snapshot.New(r.Root, found.names),
		untracked: found.untracked,
		links:     found.links,
	}, nil
}

// listing is every file of a working tree, and those of them that are untracked or links.
type listing struct{ names, untracked, links []string }

// list returns the files of the repository at a prefix: "" for our own, else a submodule's.
func (r *Repo) list(ctx context.Context, prefix string) (found listing, err error) {
	inner := *r
	inner.Root = filepath.Join(r.Root, prefix)
	out, err := inner.git(ctx, "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return found, err
	}
	for entry := range strings.FieldsFuncSeq(string(out), isNUL) {
		tag, name, _ := strings.Cut(entry, " ")
		name = prefix + strings.TrimSuffix(name, "/")
		switch info, err := os.Lstat(filepath.Join(r.Root, name)); {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		case err != nil:
			return found, fmt.Errorf("listing the files: %w", err)
		case isFileOrLink(info.Mode()):
			found.names = append(found.names, name)
			if tag == "?" {
				found.untracked = append(found.untracked, name)
			}
			if !info.Mode().IsRegular() {
				found.links = append(found.links, name)
			}
		case info.IsDir() && exists(filepath.Join(r.Root, name, ".git")):
			nested, err := r.list(ctx, name+"/")
			if err != nil {
				return found, err
			}
			found.names = append(found.names, nested.names...)
		}
	}
	return found, nil
}

func isNUL(r rune) bool { return r == 0 }

func isFileOrLink(mode fs.FileMode) bool { return mode.IsRegular() || mode&fs.ModeSymlink != 0 }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
