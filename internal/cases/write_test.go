package cases

import (
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestYAMLIsTidy(t *testing.T) {
	const file = `why: grep -c counts lines, so two matches on one line were counted once.
run: ./count.sh beta sample.txt
env:
  MODE: '*'
timeout: 2s
files:
  sample.txt: |
    beta alpha beta

    beta gamma beta
expect:
  stdout: 4
  stderr_contains:
    - 'note: one'
    - two
  exit: [0, 1]
`
	c, err := ParseFrozen("case.yml", []byte(file))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := c.YAML(); got != file || err != nil {
		t.Errorf("got %v:\n%s", err, got)
	}
}

func TestYAMLRefusesWhatIsNotText(t *testing.T) {
	c := Case{Run: "cat", Stdin: "caf\xe9", Expect: Expect{Stdout: new("")}}
	if file, err := c.YAML(); err == nil {
		t.Errorf("wrote %q", file)
	}
}

func TestYAMLReadsBackExactly(t *testing.T) {
	pieces := strings.Split("a|b c|\n|\n|\n| |\t|\r|\r\n|:|: "+
		"| #|#|-|- |---|...|?|'|\"|\\|!|&|*|>|%|@|`|{|[|,|<<|~|null|007|é|🙂|\u00a0|\u0085|\u2028|\ufeff|\x1b|\x7f", "|")
	pieces = append(pieces, "|", strings.Repeat("k", 1100))
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6), func(s []string) string {
		return strings.Join(s, "")
	})
	filled := text.Filter(func(s string) bool { return strings.TrimSpace(s) != "" })
	files := rapid.MapOfN(filled.Filter(func(s string) bool { return s != "." }), text, 1, 3)
	draw := rapid.Custom(func(t *rapid.T) *Case {
		c := &Case{
			Why: strings.TrimSpace(filled.Draw(t, "why")), Quote: strings.TrimSpace(text.Draw(t, "quote")),
			Run: filled.Draw(t, "run"), Dir: filled.Draw(t, "dir"),
			Stdin: text.Draw(t, "stdin") + "\x00"[:rapid.IntRange(0, 1).Draw(t, "nul")],
			Env:   map[string]string{"NAME": text.Draw(t, "env")}, Files: files.Draw(t, "files"),
			Timeout: Duration(time.Duration(rapid.IntRange(0, 1e5).Draw(t, "timeout")) * time.Millisecond),
			Expect: Expect{
				Exit: rapid.SampledFrom([]Exit{
					{}, {Any: true}, {Nonzero: true}, {Codes: []int{0}}, {Codes: []int{1, 2}},
				}).Draw(t, "exit"),
				Stdout: new(text.Draw(t, "stdout")), StderrContains: rapid.SliceOfN(filled, 1, 3).Draw(t, "contains"),
				StdoutMatches: []string{regexp.QuoteMeta(filled.Draw(t, "matches"))},
				Files:         files.Draw(t, "expected files"),
				StderrJSON: rapid.SampledFrom([]string{"", `"a: b"`, "null", "{\n  \"a\": [1.50]\n}"}).
					Draw(t, "json"),
			},
		}
		return c
	})
	for seed := range 1500 {
		want := draw.Example(seed)
		file, err := want.YAML()
		if err != nil {
			t.Fatal(err)
		}
		if got, err := ParseFrozen("case.yml", []byte(file)); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: %v\n%s\nread back as %#v", seed, err, file, got)
		}
	}
}
