package config_test

import (
	"errors"
	"testing"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
)

func TestGlobsAsPeopleTypeThem(t *testing.T) {
	for _, tc := range []struct{ paths, in, out string }{
		{`./a.sh`, "a.sh", "sub/a.sh"},
		{`src/`, "src/x/y.c", "srcs/y.c"},
		{`.`, "x/y", ""},
		{`'src\**\*.c'`, "src/x/y.c", "src/y.h"},
		{`[src, "!./src/gen", src/gen/keep.c]`, "src/gen/keep.c", "src/gen/x.c"},
		{`"!vendor"`, "a.go", "vendor/a.go"},
		{`"app/[id].js"`, "app/[id].js", "app/x.js"},
		{`"*"`, "a", ""},
		{`"*.py"`, "a.py", "sub/a.py"},
		{"cafe\u0301.sh", "caf\u00e9.sh", "cafe.sh"},
	} {
		c, err := config.Parse("x", []byte("artifacts:\n  name: a\n  paths: "+tc.paths))
		if err != nil {
			t.Fatal(err)
		}
		if set := c.Artifacts[0].Paths; !set.Match(tc.in) || tc.out != "" && set.Match(tc.out) {
			t.Errorf("%s should hold %q and not %q", tc.paths, tc.in, tc.out)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(
		"version: 1\nartifacts: [{name: a, paths: ['{a,b}/**', '!c']}]\nsuites: {name: b, run: c, format: TAP}\n" +
			"rules: {uncovered: off}\nplant: off",
	)
	f.Fuzz(func(t *testing.T, content string) {
		c, err := config.Parse("x", []byte(content))
		if fault, located := errors.AsType[*input.Error](err); err != nil && (!located || fault.File != "x") {
			t.Fatalf("an error without a place: %v", err)
		} else if err != nil {
			return
		}
		for _, a := range c.Artifacts {
			a.Paths.Match("a/b")
			if a.Name == "" || a.Paths.IsZero() {
				t.Fatalf("an artifact without a name or paths: %+v", a)
			}
		}
	})
}

func TestOnlyAFormatWithAFileTakesAReport(t *testing.T) {
	for format, takesReport := range map[string]bool{"trx": true, "none": false, "auto": false} {
		suite := "suites:\n- name: a\n  run: b\n  format: " + format + "\n"
		if c, err := config.Parse("x", []byte(suite)); err != nil || string(c.Suites[0].Format) != format {
			t.Errorf("%s: %v", format, err)
		}
		_, err := config.Parse("x", []byte(suite+"  report: out\n"))
		fault, refused := errors.AsType[*input.Error](err)
		if refused == takesReport || refused && fault.Line != 5 {
			t.Errorf("%s with a report: %v", format, err)
		}
	}
}
