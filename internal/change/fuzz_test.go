package change

import (
	"strings"
	"testing"
)

// FuzzParsePointer: an id becomes part of a path, so it must be nothing but a hash.
func FuzzParsePointer(f *testing.F) {
	f.Add("version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("a", 64) + "\nsize 12\n")
	f.Add("version https://git-lfs.github.com/spec/v1\noid sha256:../../config\nsize 12\n")
	f.Fuzz(func(t *testing.T, text string) {
		if p, ok := parsePointer([]byte(text)); ok && (len(p.ID) != sha256Digits || !isCommitID(p.ID) || p.Size < 0) {
			t.Errorf("%q gives %+v", text, p)
		}
	})
}
