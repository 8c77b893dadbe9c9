package cases_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/input"
)

func expecting(t *testing.T, expect string) *cases.Case {
	t.Helper()
	c, err := cases.ParseFrozen("x.yml", []byte("why: x\nrun: x\nexpect: "+expect))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestJudge(t *testing.T) {
	long := strings.Repeat("x", 100)
	for _, tc := range []struct {
		expect string
		got    cases.Got
		want   string // "" is a pass
	}{
		{`{stdout: "a\nb"}`, cases.Got{Stdout: "a\r\nb\r\n\n"}, ""},
		{`{stdout: 4}`, cases.Got{Stdout: "4 \n"}, `got "4 ", want 4`},
		{`{stdout: 007}`, cases.Got{Stdout: "7"}, "got 7, want 007"},
		{`{stdout: 1.50}`, cases.Got{Stdout: "1.5"}, "got 1.5, want 1.50"},
		{`{stdout: null}`, cases.Got{}, `got "", want null`},
		{`{stdout: }`, cases.Got{Stdout: "x"}, `got x, want ""`},
		{`{stdout: ` + long + `a}`, cases.Got{Stdout: long + "b"}, "got …xxxxxxxxxxxxxxxb, want …xxxxxxxxxxxxxxxa"},
		{`{stdout: 4}`, cases.Got{Stdout: "4", Exit: 1}, "exit 1, want 0"},
		{`{stdout: 4}`, cases.Got{Stdout: "4", TimedOut: true}, "timed out after 30s"},
		{`{stdout: 4}`, cases.Got{Stdout: "4", Overflow: true}, "output past the limit of 16 MiB"},
		{`{exit: nonzero}`, cases.Got{}, "exit 0, want nonzero"},
		{`{exit: [2, 1]}`, cases.Got{Exit: 3}, "exit 3, want 1 or 2"},
		{`{exit: any, stderr: no}`, cases.Got{Exit: 9, Stderr: "yes"}, "stderr: got yes, want no"},
		{`{stdout_contains: [a, z]}`, cases.Got{Stdout: "abc"}, "got abc, want it to contain z"},
		{`{stdout_contains: "c\n"}`, cases.Got{Stdout: "abc\n"}, ""},
		{`{stdout_matches: '^\d+$'}`, cases.Got{Stdout: "12\n"}, ""},
		{`{stdout_matches: '^\d+\n$'}`, cases.Got{Stdout: "12\n"}, ""},
		{`{stdout_matches: '^\d+$'}`, cases.Got{Stdout: "12\nx"}, `got "12\nx", want it to match ^\d+$`},
		{`{stdout_matches: '\n'}`, cases.Got{Stdout: "12"}, `got 12, want it to match \n`},
		{`{stdout_json: '{"a": [1.0], "b": null}'}`, cases.Got{Stdout: `{"b":null,"a":[1]}`}, ""},
		{`{stdout_json: {a: "1"}}`, cases.Got{Stdout: `{"a":1}`}, `got {"a":1}, want {"a":"1"}`},
		{
			`{stdout_json: 9007199254740993}`,
			cases.Got{Stdout: "9007199254740992"},
			"got 9007199254740992, want 9007199254740993",
		},
		{`{stdout_json: 1}`, cases.Got{Stdout: "1 2"}, "got 1 2, want 1"},
		{`{files: {a_b: ""}}`, cases.Got{}, `a_b: got (no such file), want ""`},
		{`{transcript: "$ x\n...\nb\n...\nd"}`, cases.Got{Stdout: "b\nb\nc\nd\n\n"}, ""},
		{`{transcript: "$ x\n...\nb"}`, cases.Got{Stdout: "b\nc"}, `got "b\nc", want "...\nb"`},
		{`{transcript: "$ x"}`, cases.Got{Stdout: "noise"}, `got noise, want ""`},
	} {
		if got := cases.Describe(expecting(t, tc.expect).Judge(&tc.got)); got != tc.want {
			t.Errorf("%s against %+v:\ngot  %s\nwant %s", tc.expect, tc.got, got, tc.want)
		}
	}
}

func TestATranscriptFailsIfItsShellEndsEarly(t *testing.T) {
	c, err := cases.FromTranscript("$ exit 0\n$ true\n")
	if err != nil || !strings.Contains(cases.Describe(c.Judge(&cases.Got{})), "the shell had ended") {
		t.Errorf("the second command never ran, yet: %v, %v", c.Judge(&cases.Got{}), err)
	}
}

func TestTheFingerprintIgnoresOnlyWhatCannotMatter(t *testing.T) {
	plain := expecting(t, "{stdout: 4}").Fingerprint()
	for expect, same := range map[string]bool{
		`{stdout: "4\n", exit: 0}`:       true,
		"{stdout: 4}\nquote: q":          true,
		"{stdout: 4}\ntimeout: 30s":      true,
		"{stdout: 4}\ndir: ./":           true,
		"{stdout: 4, exit: any}":         false,
		"{stdout_contains: 4}":           false,
		"{stdout: 4}\ntimeout: 31s":      false,
		"{stdout: 4}\nenv: {A: b}":       false,
		"{stdout: 4}\nfiles: {a.txt: b}": false,
	} {
		if (expecting(t, expect).Fingerprint() == plain) != same {
			t.Errorf("%q: want same=%t", expect, same)
		}
	}
}

func FuzzParseFrozen(f *testing.F) {
	f.Add("x.yml",
		"why: a\nrun: cat 'b c' <d\nfiles: {a: &x b}\nstdin: *x\nexpect: {exit: [1, 2], stdout_json: {a: [1, no]}}")
	f.Add("x.json", `{"why": "a", "run": "b", "timeout": "2s", "expect": {"transcript": "$ b\n...\n[1]"}}`)
	f.Fuzz(func(t *testing.T, name, content string) {
		c, err := cases.ParseFrozen(name, []byte(content))
		if err != nil {
			if _, located := errors.AsType[*input.Error](err); !located {
				t.Fatalf("an error without a place: %v", err)
			}
			return
		}
		c.Mentions().File("a")
		c.Judge(&cases.Got{Stdout: content})
		// A case must come back from results.json as the same case.
		var back cases.Case
		if data, err := json.Marshal(c); err != nil || json.Unmarshal(data, &back) != nil ||
			back.Fingerprint() != c.Fingerprint() {
			t.Fatalf("%+v came back as %+v (%v)", c, back, err)
		}
	})
}
