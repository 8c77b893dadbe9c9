package plant

import (
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/snapshot"
)

func inMemory(files map[string]string) *snapshot.Snapshot {
	edits := map[string]*snapshot.Content{}
	for name, content := range files {
		edits[name] = snapshot.Bytes(snapshot.Executable, []byte(content))
	}
	return snapshot.New("", nil).With(edits)
}

func keepNothing(string) bool { return false }

const hunk = "@@ -1,2 +1,2 @@\n one\n-two\n+2\n"

func TestPatchAsPeopleSaveIt(t *testing.T) {
	const git = "diff --git a/a.sh b/a.sh\n--- a/a.sh\n+++ b/a.sh\n" + hunk
	for name, c := range map[string]struct{ patch, before, after string }{
		"git":              {git, "one\ntwo\n", "one\n2\n"},
		"moved down":       {git, "zero\none\ntwo\nthree", "zero\none\n2\nthree"},
		"a CRLF file":      {git, "one\r\ntwo\r\n", "one\r\n2\r\n"},
		"a CRLF patch":     {"\ufeff" + strings.ReplaceAll(git, "\n", "\r\n"), "one\ntwo\n", "one\n2\n"},
		"UTF-16":           {strings.Join(strings.Split(git, ""), "\x00") + "\x00", "one\ntwo\n", "one\n2\n"},
		"no last newline":  {strings.TrimSuffix(git, "\n"), "one\ntwo\n", "one\n2\n"},
		"against a copy":   {"--- a.sh\t2020-01-01\n+++ /tmp/buggy.sh\t2020-01-01\n" + hunk, "one\ntwo\n", "one\n2\n"},
		"from a backup":    {"--- a.sh.orig\n+++ a.sh\n" + hunk, "one\ntwo\n", "one\n2\n"},
		"only an addition": {"--- a.sh\n+++ a.sh\n@@ -1,0 +2 @@\n+new\n", "one\ntwo\n", "one\nnew\ntwo\n"},
	} {
		head := inMemory(map[string]string{"a.sh": c.before})
		d, err := Patch{Name: "p.diff", Data: []byte(c.patch), Keep: keepNothing}.Defect(head)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		planted, _ := d.Into(head)
		got, _ := planted.Read("a.sh", 100)
		if mode, _ := planted.Mode("a.sh"); string(got) != c.after || mode != snapshot.Executable {
			t.Errorf("%s: got %q with mode %v", name, got, mode)
		}
	}
}

func TestPatchAddsRenamesAndDeletes(t *testing.T) {
	const patch = `diff --git a/a.sh b/b.sh
rename from a.sh
rename to b.sh
diff --git a/gone b/gone
deleted file mode 100644
--- a/gone
+++ /dev/null
@@ -1 +0,0 @@
-x
diff --git a/lib/kept b/lib/kept
new file mode 100755
--- /dev/null
+++ b/lib/kept
@@ -0,0 +1 @@
+y
`
	head := inMemory(map[string]string{"a.sh": "one\n", "gone": "x\n", "kept": "z\n"})
	d, err := Patch{Data: []byte(patch), Keep: keepNothing}.Defect(head)
	if err != nil {
		t.Fatal(err)
	}
	if planted, _ := d.Into(head); strings.Join(planted.Paths(), " ") != "b.sh kept lib/kept" {
		t.Errorf("got %q", planted.Paths())
	}
}

func TestPatchIsRefused(t *testing.T) {
	for patch, want := range map[string]string{
		"":                                     "p.diff:1: this is not a unified diff",
		"--- a.sh\n+++ a.sh\n@@ -1 +1 @@\n?\n": "p.diff:4: this is not a unified diff",
		"--- a.sh\n+++ a.sh\n" + hunk:          "the hunk for line 1 of a.sh does not fit",
		"--- b.sh\n+++ b.sh\n" + hunk:          `no file "b.sh"`,
		"--- ../a.sh\n+++ ../a.sh\n" + hunk:    "leaves the tree",
		"--- /a.sh\n+++ /a.sh\n" + hunk:        "leaves the tree",
	} {
		_, err := Patch{
			Name: "p.diff",
			Data: []byte(patch),
			Keep: keepNothing,
		}.Defect(inMemory(map[string]string{"a.sh": "other\n"}))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", patch, err, want)
		}
	}
}

func FuzzPatch(f *testing.F) {
	f.Add("--- a.sh\n+++ a.sh\n"+hunk, "one\ntwo\n")
	f.Add("diff --git a/a.sh b/b.sh\nrename from a.sh\nrename to b.sh\n", "")
	f.Fuzz(func(t *testing.T, patch, file string) {
		d, err := Patch{Data: []byte(patch), Keep: keepNothing}.Defect(inMemory(map[string]string{"a.sh": file}))
		if err != nil {
			return
		}
		for _, name := range d.Paths() {
			if strings.HasPrefix(name, "/") || strings.HasPrefix(name, "../") {
				t.Errorf("the defect writes %q", name)
			}
		}
	})
}
