package change

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// applyFilters gives files in Git LFS their content, and a cause to those that need any other filter.
func (r *Repo) applyFilters(ctx context.Context, files map[string]*stored) error {
	pointers := map[string]pointer{}
	for name, file := range files {
		switch {
		case file.content == nil:
		case file.filter == "lfs":
			if p, ok := file.pointer(); ok {
				pointers[name] = p
			}
		case r.config.rewrites(file.filter):
			file.cause = fmt.Sprintf("it needs git's filter %q, and earnedpass runs no filter", file.filter)
		}
	}
	if len(pointers) == 0 {
		return nil
	}
	inCheckout, err := r.lfsFiles(ctx)
	if err != nil {
		return err
	}
	// A checkout that was made without the content has pointers, and then so has every revision.
	usual := slices.Contains(slices.Collect(maps.Values(inCheckout)), true)
	if len(inCheckout) == 0 {
		usual = r.config.rewrites("lfs") || exists(r.lfsStore())
	}
	maps.DeleteFunc(pointers, func(name string, _ pointer) bool {
		hasContent, known := inCheckout[name]
		return known && !hasContent || !known && !usual
	})
	r.fillFromLFS(ctx, files, pointers)
	return nil
}

// lfsFiles tells, for each file of the checkout that is in Git LFS, whether it has its content.
func (r *Repo) lfsFiles(ctx context.Context) (map[string]bool, error) {
	out, err := r.git(ctx, "ls-files", "-z", "--full-name", "--", ":(attr:filter=lfs)")
	files := map[string]bool{}
	for name := range strings.FieldsFuncSeq(string(out), isNUL) {
		file := filepath.Join(r.TopLevel, name)
		info, err := os.Lstat(file)
		if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
			continue
		}
		files[name] = true
		if info.Size() <= maxPointer {
			text, _ := os.ReadFile(file)
			_, isPointer := parsePointer(text)
			files[name] = !isPointer
		}
	}
	return files, err
}

// untouchedSinceCheckout reports whether a file has the size and the time that the index records. git itself
// reads a file that is as young as the index, and without its filter takes it for changed.
func (r *Repo) untouchedSinceCheckout(ctx context.Context, name string) bool {
	info, err := os.Lstat(filepath.Join(r.TopLevel, name))
	if err != nil {
		return false
	}
	out, _ := r.git(ctx, "ls-files", "--debug", "--", ":(top,literal)"+name)
	at := info.ModTime()
	return strings.Contains(string(out), fmt.Sprintf("mtime: %d:%d\n", at.Unix(), at.Nanosecond())) &&
		strings.Contains(string(out), fmt.Sprintf("size: %d\t", info.Size()))
}
