package change

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// Digest returns text that is the same for the same files, whether they are committed, staged or neither.
// It leaves out ignored files, and those that skip names. It reads only files that differ from the index.
func (r *Repo) Digest(ctx context.Context, skip func(name string) bool) (string, error) {
	out, err := r.git(ctx, "ls-files", "-z", "-t", "--stage",
		"--cached", "--modified", "--others", "--exclude-standard")
	if err != nil {
		return "", err
	}
	files := map[string]string{}
	for record := range strings.FieldsFuncSeq(string(out), isNUL) {
		tag, name, e := parseListed(record)
		// A modified file is listed once as the index has it, and then with the tag C.
		if isIndexed := (tag == "H" || tag == "S") && e.mode != gitlink; isIndexed {
			files[name] = e.mode + " " + e.id
		} else if !skip(name) {
			files[name] = r.describe(ctx, name)
		}
	}
	// The files' digests are combined in a way that needs no order.
	var sum [sha256.Size]byte
	for name, description := range files {
		if description == "" || skip(name) {
			continue
		}
		for i, b := range sha256.Sum256([]byte(name + "\x00" + description)) {
			sum[i] ^= b
		}
	}
	return fmt.Sprintf("%x", sum), ctx.Err()
}

// describe returns a file's mode and id as git would store it, or "" if it is gone.
func (r *Repo) describe(ctx context.Context, name string) string {
	at := filepath.Join(r.Root, name)
	info, err := os.Lstat(at)
	if err != nil {
		return ""
	}
	byStamp := fmt.Sprint(info.Mode(), info.Size(), info.ModTime().UnixNano())
	if info.IsDir() {
		return r.describeFolder(ctx, at)
	}
	if info.Size() > maxCopiedFile {
		return byStamp
	}
	file, err := copyFile(snapshot.New(r.Root, []string{name}), name, maxCopiedFile)
	if err != nil {
		return byStamp
	}
	id := sha1.New()
	if r.config.get("extensions.objectformat") == "sha256" {
		id = sha256.New()
	}
	fmt.Fprintf(id, "blob %d\x00%s", len(file.Data), file.Data)
	mode := map[os.FileMode]string{snapshot.Regular: "100644", snapshot.Executable: "100755", snapshot.Link: "120000"}
	return fmt.Sprintf("%s %x", mode[file.Mode], id.Sum(nil))
}

// describeFolder returns the digest of a repository within the checkout, or "" if the folder holds none.
func (r *Repo) describeFolder(ctx context.Context, dir string) string {
	if !exists(filepath.Join(dir, ".git")) {
		return ""
	}
	inner, err := r.openOther(ctx, filepath.Join(dir, ".git"), dir)
	if err != nil {
		return err.Error()
	}
	digest, err := inner.Digest(ctx, func(string) bool { return false })
	return fmt.Sprint(digest, err)
}
