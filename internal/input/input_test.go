package input_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/earnedpass/earnedpass/internal/input"
)

func TestYAMLKeepsWhatWasTyped(t *testing.T) {
	node, err := input.ParseYAML("x",
		[]byte("---\nbase: &b {a: 007, b: no}\nmore:\n  <<: *b\n  b: '1'\n  c: [1.50, null, ~]\n...\n"))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := node.Get("more").JSON(), `{"b":"1","c":[1.50,null,"~"],"a":"007"}`; got != want ||
		node.Get("more").Get("c").Line != 6 {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCreateNeverOverwrites(t *testing.T) {
	root, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	first, second := input.Create(root, "a/b", []byte("first")), input.Create(root, "a/b", []byte("second"))
	kept, _ := root.ReadFile("a/b")
	left, _ := fs.ReadDir(root.FS(), "a")
	if first != nil || !errors.Is(second, fs.ErrExist) || string(kept) != "first" || len(left) != 1 {
		t.Errorf("got %v, then %v; the file holds %q among %v", first, second, kept, left)
	}
}

func FuzzText(f *testing.F) {
	f.Add([]byte("\xff\xfea\x00\r\x00\n\x00"))
	f.Add([]byte("\xef\xbb\xbfa\r\r\nb\xe9"))
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := input.Text("x", data)
		if again, _ := input.Text("x", text); err == nil && (!utf8.Valid(text) || string(again) != string(text)) {
			t.Fatalf("%q became %q, then %q", data, text, again)
		}
	})
}

func FuzzParseJSON(f *testing.F) {
	f.Add(`{"a": [1e3, "\ud83d\ude00", null, {}]}`)
	f.Add(`[1 2] ]`)
	f.Add("0\u3000")
	f.Fuzz(func(t *testing.T, content string) {
		node, err := input.ParseJSON("x", []byte(content))
		if err != nil || node.Kind == input.Empty {
			return
		}
		if text, _ := input.Text("x", []byte(content)); !json.Valid(text) || !json.Valid([]byte(node.JSON())) {
			t.Fatalf("%q was read as %s", content, node.JSON())
		}
	})
}

func TestJSONThatWouldFillMemoryIsRefused(t *testing.T) {
	for text, refused := range map[string]bool{
		"[" + strings.Repeat("{},", 1_000_000) + "{}]":          true,
		"[" + strings.Repeat("10,", 5_000_000) + "0]":           true,
		strings.Repeat("[", 101) + strings.Repeat("]", 101):     true,
		strings.Repeat("[", 100) + strings.Repeat("]", 100):     false,
		`["\"` + strings.Repeat("[{0,", 2_000_000) + `", 1234]`: false,
	} {
		var into []struct{}
		err := input.DecodeJSON("x", []byte(text), &into)
		if got := err != nil && strings.Contains(err.Error(), "limit"); got != refused {
			t.Errorf("%.20s…: got %v", text, err)
		}
	}
}
