package mirror_test

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/earnedpass/earnedpass/internal/sandbox/mirror"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line still overrides these
	_ = flag.Set("rapid.checks", "100")
	os.Exit(m.Run())
}

// paths draws from few names, so that a file, a link and a folder often take each other's place.
func paths() *rapid.Generator[string] { return rapid.StringMatching(`top(/[ab]){1,3}`) }

// item is a file, a link or a folder, with its text or its target.
type item struct {
	mode fs.FileMode
	text string
}

// picture is an image beside a plain map of what it holds.
type picture struct {
	image *mirror.Image
	want  map[string]item
}

func must(t *rapid.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// drawPicture makes an image. Equal files share one entry across images, as they do across revisions.
func drawPicture(t *rapid.T, entries map[item]*mirror.Entry) picture {
	folder := item{mode: fs.ModeDir | 0o755}
	items := rapid.SampledFrom([]item{{0o644, "one"}, {0o644, "two"}, {0o755, "one"}, {fs.ModeSymlink, "a"}, folder})
	p := picture{mirror.NewImage(), map[string]item{"top": folder}}
	p.image.Add("top", mirror.Folder())
	for _, name := range rapid.SliceOfN(paths(), 0, 8).Draw(t, "names") {
		it := items.Draw(t, "item")
		if entries[it] == nil {
			entries[it] = mirror.Text(it.mode, it.text)
		}
		entry := entries[it]
		if it == folder {
			entry = mirror.Folder()
		}
		p.image.Add(name, entry)

		_, taken := p.want[name]
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			above, exists := p.want[dir]
			taken = taken || exists && above != folder
		}
		if taken {
			continue
		}
		p.want[name] = it
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			p.want[dir] = folder
		}
	}
	return p
}

// disturb does what a command might do to a folder. Many of these steps fail, which leaves it as it was.
func disturb(t *rapid.T, root *os.Root) {
	for range rapid.IntRange(0, 6).Draw(t, "steps") {
		name, other := paths().Draw(t, "name"), paths().Draw(t, "other")
		steps := map[string]func() error{
			"write":     func() error { return root.WriteFile(name, []byte("new"), 0o644) },
			"remove":    func() error { return root.RemoveAll(name) },
			"rename":    func() error { return root.Rename(name, other) },
			"chmod":     func() error { return root.Chmod(name, 0o700) },
			"mkdir":     func() error { return root.MkdirAll(name, 0o755) },
			"symlink":   func() error { return root.Symlink("b", name) },
			"hard link": func() error { return root.Link(name, other) },
		}
		_ = steps[rapid.SampledFrom(slices.Sorted(maps.Keys(steps))).Draw(t, "step")]()
	}
}

// contents reads everything in a folder.
func contents(t *rapid.T, root *os.Root) map[string]item {
	found := map[string]item{}
	must(t, fs.WalkDir(root.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		info, err := root.Lstat(name)
		must(t, err)
		it := item{mode: info.Mode()}
		switch info.Mode().Type() {
		case fs.ModeSymlink:
			it.mode = fs.ModeSymlink
			it.text, err = root.Readlink(name)
		case 0:
			var data []byte
			data, err = root.ReadFile(name)
			it.text = string(data)
		}
		found[name] = it
		return err
	}))
	return found
}

func wantContents(t *rapid.T, m *mirror.Mirror, want map[string]item) {
	t.Helper()
	if got := contents(t, m.Root()); !maps.Equal(got, want) {
		t.Fatalf("the folder holds\n%v\nwant\n%v", got, want)
	}
}

// bothWays checks a property with file watches, where the system has them, and with comparison of every file.
func bothWays(t *testing.T, property func(t *rapid.T, open func() *mirror.Mirror)) {
	for _, budget := range []*mirror.Budget{mirror.NewBudget(), nil} {
		t.Run(fmt.Sprintf("watched=%t", budget != nil), func(test *testing.T) {
			rapid.Check(test, func(t *rapid.T) {
				property(t, func() *mirror.Mirror {
					m, err := mirror.New(test.TempDir(), mirror.Us, budget)
					must(t, err)
					t.Cleanup(func() { _ = m.Close() })
					return m
				})
			})
		})
	}
}

func TestShowUndoesWhateverWasDone(t *testing.T) {
	bothWays(t, func(t *rapid.T, open func() *mirror.Mirror) {
		m, entries := open(), map[item]*mirror.Entry{}
		pictures := []picture{drawPicture(t, entries), drawPicture(t, entries)}
		for range 5 {
			p := pictures[rapid.IntRange(0, 1).Draw(t, "picture")]
			must(t, m.Show(p.image))
			wantContents(t, m, p.want)
			disturb(t, m.Root())
		}
	})
}

func TestACaptureShowsTheSameInAnotherFolder(t *testing.T) {
	bothWays(t, func(t *rapid.T, open func() *mirror.Mirror) {
		built, copied := open(), open()
		must(t, built.Show(drawPicture(t, map[item]*mirror.Entry{}).image))
		disturb(t, built.Root())
		want := contents(t, built.Root())
		image, err := built.Capture("top")
		must(t, err)
		must(t, copied.Show(image))
		wantContents(t, copied, want)
	})
}
