package snapshot_test

import (
	"flag"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/earnedpass/earnedpass/internal/snapshot"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line still overrides these
	_ = flag.Set("rapid.checks", "300")
	os.Exit(m.Run())
}

// paths draws names that sort around the slash, so that "a/b", "a.b" and "a0" meet.
func paths() *rapid.Generator[string] { return rapid.StringMatching(`a(\.b|0|-)?(/[ab]){0,2}`) }

// file is what a snapshot should hold under a name. Its address stands for where it came from.
type file struct {
	mode fs.FileMode
	text string
}

// revision is a snapshot beside a plain map of what it should hold.
type revision struct {
	*snapshot.Snapshot
	want map[string]*file
}

func (r revision) edited(t *rapid.T) revision {
	edits, want := map[string]*snapshot.Content{}, maps.Clone(r.want)
	for _, name := range rapid.SliceOfN(paths(), 0, 6).Draw(t, "edited") {
		if rapid.Bool().Draw(t, "remove") {
			edits[name] = nil
			delete(want, name)
			continue
		}
		mode := rapid.SampledFrom([]fs.FileMode{snapshot.Regular, snapshot.Executable, snapshot.Link}).Draw(t, "mode")
		want[name] = &file{mode, rapid.StringMatching(`[xy]{0,2}`).Draw(t, "text")}
		edits[name] = snapshot.Bytes(mode, []byte(want[name].text))
	}
	return revision{r.With(edits), want}
}

// differing returns the names that two revisions do not have from the same source.
func (r revision) differing(other revision) []string {
	all := maps.Clone(r.want)
	maps.Copy(all, other.want)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool {
		return r.want[name] == other.want[name]
	})
}

func (r revision) taking(other revision, match func(string) bool) revision {
	want := maps.Clone(r.want)
	maps.DeleteFunc(want, func(name string, _ *file) bool { return match(name) })
	for name, f := range other.want {
		if match(name) {
			want[name] = f
		}
	}
	return revision{r.Taking(other.Snapshot, match), want}
}

func (r revision) check(t *rapid.T) {
	names := slices.Sorted(maps.Keys(r.want))
	if !slices.Equal(r.Paths(), names) {
		t.Fatalf("the paths are %q, want %q", r.Paths(), names)
	}
	for _, name := range names {
		content, mode, err := r.Open(name)
		if err != nil {
			t.Fatal(err)
		}
		text, _ := io.ReadAll(content)
		_ = content.Close()
		if got := (file{mode, string(text)}); got != *r.want[name] {
			t.Fatalf("%s is %v, want %v", name, got, *r.want[name])
		}
	}
	dir := paths().Draw(t, "folder")
	below := slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, dir+"/") })
	if !slices.Equal(r.Below(dir), below) {
		t.Fatalf("below %s are %q, want %q", dir, r.Below(dir), below)
	}
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestDerivedSnapshotsMatchAMapAndLeaveTheirSourcesAlone(t *testing.T) {
	root := t.TempDir()
	must(t, os.WriteFile(filepath.Join(root, "a0"), []byte("plain"), 0o600))
	must(t, os.WriteFile(filepath.Join(root, "a-"), []byte("script"), 0o700))
	must(t, os.Symlink("a0", filepath.Join(root, "a.b")))
	onDisk := map[string]*file{
		"a0": {snapshot.Regular, "plain"}, "a-": {snapshot.Executable, "script"}, "a.b": {snapshot.Link, "a0"},
	}
	rapid.Check(t, func(t *rapid.T) {
		all := []revision{{snapshot.New(root, slices.Collect(maps.Keys(onDisk))), onDisk}}
		pick := func() revision { return all[rapid.IntRange(0, len(all)-1).Draw(t, "revision")] }
		for range rapid.IntRange(1, 6).Draw(t, "steps") {
			one, other := pick().edited(t), pick()
			if got, want := one.Differing(other.Snapshot), one.differing(other); !slices.Equal(got, want) {
				t.Fatalf("%q differ, want %q", got, want)
			}
			prefix := paths().Draw(t, "taken")
			all = append(all, one, one.taking(other, func(name string) bool { return strings.HasPrefix(name, prefix) }))
		}
		for _, r := range all {
			r.check(t)
		}
	})
}

// The operating system is the reference: Read gives what it reads, or refuses where that is outside the project.
func TestReadFollowsLinksOnlyInsideTheSnapshot(t *testing.T) {
	top := t.TempDir()
	root, secret := filepath.Join(top, "project"), filepath.Join(top, "secret")
	must(t, os.MkdirAll(filepath.Join(root, "d"), 0o755))
	files, links := []string{"f", "d/f"}, []string{"l", "m", "d/l"}
	for _, name := range append([]string{"../secret", "ignored"}, files...) {
		must(t, os.WriteFile(filepath.Join(root, name), []byte(name), 0o644))
	}
	targets := rapid.SampledFrom([]string{
		"f", "d/f", "../f", "l", "m", "../l", "d", "d/l", "m/f", "m/l", "m/../f",
		"ignored", "..", "../secret", "../../secret", "m/secret", secret,
	})
	rapid.Check(t, func(t *rapid.T) {
		for _, link := range links {
			_ = os.Remove(filepath.Join(root, link))
			must(t, os.Symlink(targets.Draw(t, link), filepath.Join(root, link)))
		}
		s := snapshot.New(root, slices.Concat(files, links))
		for _, link := range links {
			want, _ := os.ReadFile(filepath.Join(root, link))
			got, err := s.Read(link, 100)
			switch inside := slices.Contains(files, string(want)); {
			case inside && string(got) != string(want):
				t.Fatalf("%s gives %q and %v, want %q", link, got, err, want)
			case !inside && err == nil && !slices.Contains(files, string(got)):
				t.Fatalf("%s gives %q, which is outside the snapshot", link, got)
			}
		}
	})
}
