package spec_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/spec"
)

func TestEveryWayToFenceAnExample(t *testing.T) {
	for name, markdown := range map[string]string{
		"backticks":        "# Añadir\n\n```console\n$ echo hi\nhi\n```\n",
		"tildes":           "# Añadir\n\n~~~console\n$ echo hi\nhi\n~~~\n",
		"capitals":         "# Añadir\n\n``` Console \n$ echo hi\nhi\n```\n",
		"attributes":       "# Añadir\n\n````console title=\"x\"\n$ echo hi\nhi\n\n````\n",
		"a little indent":  "# Añadir\n\n  ```console\n  $ echo hi\n  hi\n  ```\n",
		"too much indent":  "# Añadir\n\n    ```console\n    $ echo hi\n    hi\n    ```\n",
		"a tab after text": "# Añadir\ntext\n\t```console\n\t$ echo hi\n\thi\n\t```\n",
		"in a list":        "# Añadir\n1. So:\n   ```console\n   $ echo hi\n   hi\n   ```\n",
		"in a quote":       "# Añadir\n\n> ```console\n> $ echo hi\n> hi\n> ```\n",
		"unclosed":         "Añadir\n======\n```console\n$ echo hi\nhi",
		"a combining mark": "# An\u0303adir\n\n```console\n$ echo hi\nhi\n```\n",
	} {
		got, err := spec.Examples("a", "sub/SPEC.md", []byte(markdown))
		if err != nil || len(got) != 1 {
			t.Errorf("%s: %d examples, %v", name, len(got), err)
		} else if e := got[0]; e.ID != "a/añadir-56a79f" || e.Line != 4 || e.Case.Dir != "sub" ||
			e.Case.Expect.Transcript != "$ echo hi\nhi\n" {
			t.Errorf("%s: %+v with %+v", name, e, e.Case)
		}
	}
}

func TestWhatIsNoExample(t *testing.T) {
	for _, markdown := range []string{
		"```console skip\n$ x\n```\n",
		"```sh\n$ x\n```\n",
		"````markdown\n```console\n$ x\n```\n````\n",
		"<!--\n```console\n$ x\n```\n-->\n",
	} {
		if got, err := spec.Examples("a", "SPEC.md", []byte(markdown)); err != nil || len(got) != 0 {
			t.Errorf("%q: %d examples, %v", markdown, len(got), err)
		}
	}
}

// staircase is a list that nests by indentation.
func staircase(depth int) string {
	var b strings.Builder
	for i := range depth {
		b.WriteString(strings.Repeat("  ", i) + "- a\n")
	}
	return b.String()
}

func TestALongHeadingIsNotCopiedIntoEachExample(t *testing.T) {
	got, err := spec.Examples("a", "SPEC.md", []byte("# "+strings.Repeat("é", 10_000)+"\n```console\n$ x\n```\n"))
	if err != nil || len(got) != 1 || len(got[0].Case.Why) > 500 {
		t.Errorf("got %d examples, or a long why: %v", len(got), err)
	}
}

func TestAnExampleIsNeverDroppedInSilence(t *testing.T) {
	for markdown, want := range map[string]string{
		"<details>\n```console\n$ x\n```\n":           "SPEC.md:2: Markdown does not read this line",
		"\n```console\n% x\n```\n":                    "SPEC.md:3: a console block must start with a command",
		strings.Repeat("> ", 101) + "x":               "limit of 100",
		staircase(101):                                "SPEC.md:101: nested deeper than the limit of 100",
		staircase(100) + strings.Repeat("\n", 20_000): "limit of 2,000,000",
	} {
		if _, err := spec.Examples("a", "SPEC.md", []byte(markdown)); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %s", markdown, err, want)
		}
	}
}

func FuzzExamples(f *testing.F) {
	f.Add("# a\n```console\n$ x\n> y\n...\n[2]\n```\n```console\n$ x\n> y\n```\n")
	f.Add("- a\n\n        ~~~console\n        $ x\n")
	f.Fuzz(func(t *testing.T, markdown string) {
		examples, err := spec.Examples("a", "SPEC.md", []byte(markdown))
		if _, located := errors.AsType[*input.Error](err); err != nil && !located {
			t.Fatalf("an error without a place: %v", err)
		}
		seen := map[string]bool{}
		for _, e := range examples {
			if seen[e.ID] || e.Line < 2 {
				t.Fatalf("a repeated id or a wrong line: %+v", e)
			}
			seen[e.ID] = true
		}
	})
}
