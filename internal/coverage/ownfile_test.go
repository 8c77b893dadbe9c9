package coverage

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

const (
	someLCOV      = "TN:\nSF:NAME\nDA:1,3,abc\nDA:2,0\nend_of_record\n"
	someCobertura = `<?xml version="1.0" encoding="UTF-8"?><!DOCTYPE coverage SYSTEM "coverage-04.dtd">
<coverage><sources><source>ROOT/web/src</source></sources><packages><package><classes><class filename="NAME">
<lines><line number="1" hits="3"/><line number="2" hits="0"/></lines></class></classes></package></packages></coverage>`
	someJaCoCo = `<?xml version="1.0"?><!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd">
<report><group><package name="NAME"><sourcefile name="a.lua"><line nr="1" mi="1" ci="2"/><line nr="2" mi="1" ci="0"/>
</sourcefile></package></group></report>`
)

// inPrivateTree lends a tree that holds the files.
func inPrivateTree(t *testing.T, texts map[string]string, use func(*sandbox.Tree, *snapshot.Snapshot)) {
	t.Helper()
	edits := map[string]*snapshot.Content{}
	for name, text := range texts {
		edits[name] = snapshot.Bytes(snapshot.Executable, []byte(text))
	}
	files := snapshot.New("", nil).With(edits)
	box, err := sandbox.Open(sandbox.Options{Root: t.TempDir(), Environ: []string{"PATH=" + os.Getenv("PATH")}})
	if err != nil {
		t.Fatal(err)
	}
	defer box.Close()
	err = box.Pool(files).With(t.Context(), func(tree *sandbox.Tree) error {
		use(tree, files)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestOwnFile(t *testing.T) {
	const code = "x()\ny()\n"
	target := &codediff.File{Code: lang.Read("web/src/p/a.lua", code), Lines: []int{1, 2}}
	project := map[string]string{target.Path: code, "src/p/a.lua": code, "web/p/a.lua": code}
	inPrivateTree(t, project, func(tree *sandbox.Tree, files *snapshot.Snapshot) {
		for _, c := range []struct {
			text, name, problem string
			counts              bool
		}{
			{text: someLCOV, name: "src/p/a.lua", counts: true},
			{text: someLCOV, name: "ROOT/web/src/p/a.lua", counts: true},
			{text: someLCOV, name: "web/src/p/a.lua", counts: true},
			{text: "\uFEFF" + strings.ReplaceAll(someLCOV, "\n", "\r\n"), name: `.\src\p\a.lua`, counts: true},
			{text: someCobertura, name: "p/a.lua", counts: true},
			{text: someJaCoCo, name: "web/src/p", counts: true},
			{text: someJaCoCo, name: "src/p"},
			{text: someLCOV, name: "p/a.lua"},
			{text: strings.Replace(someLCOV, "DA:1,", "DA:9,", 1), name: "src/p/a.lua"},
			{text: someLCOV, name: "/elsewhere/web/src/p/a.lua", problem: "names no file of the project"},
			{text: someLCOV + "SF:b\n", name: "src/p/a.lua", problem: "web/cov: it is cut off"},
			{text: "SF:a\nDA:1,x\n", problem: "line 2"},
			{text: someCobertura[:300], name: "p/a.lua", problem: "line 3"},
			{text: "<testsuite/>", problem: "its root is <testsuite>"},
			{text: "", problem: "it holds no record"},
		} {
			text := strings.ReplaceAll(strings.ReplaceAll(c.text, "NAME", c.name), "ROOT", tree.Dir())
			if err := os.WriteFile(tree.Dir()+"/web/cov", []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
			record, err := OwnFile{Glob: "**/cov", Dir: "web", Tree: tree, Files: files}.Read([]*codediff.File{target})
			if (err != nil) != (c.problem != "") || err != nil && !strings.Contains(err.Error(), c.problem) {
				t.Errorf("%s\ngives %v, want %q", text, err, c.problem)
			}
			want := [2]State{Unknown, Unknown}
			if c.counts {
				want = [2]State{Ran, Missed}
			}
			if got := [2]State{record.State(target, 1), record.State(target, 2)}; got != want {
				t.Errorf("%s\ngives %v, want %v", text, got, want)
			}
		}
	})
}

func fuzzListing(f *testing.F, seed string, read func(io.Reader, func(listedFile)) error) {
	f.Helper()
	f.Add(seed)
	f.Fuzz(func(t *testing.T, text string) {
		_ = read(strings.NewReader(text), func(file listedFile) {
			for line := range file.Lines {
				if line < 1 {
					t.Errorf("line %d", line)
				}
			}
		})
	})
}

func FuzzLCOV(f *testing.F)      { fuzzListing(f, someLCOV, readLCOV) }
func FuzzCobertura(f *testing.F) { fuzzListing(f, someCobertura, readCobertura) }
func FuzzJaCoCo(f *testing.F)    { fuzzListing(f, someJaCoCo, readJaCoCo) }
