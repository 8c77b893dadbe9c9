package plan_test

import (
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

func TestDocumentsThatCodeReads(t *testing.T) {
	const config = "version: 1\nsuites:\n  - name: unit\n    run: ./check\n    format: tap\n"
	for _, tc := range []struct {
		reader, code, document string
		isRead                 bool
	}{
		{"p/a.go", "//go:embed help.md\nvar s string", "p/help.md", true},
		{"p/a.go", "//go:embed x.txt \"t/*.md\"\nvar s embed.FS", "p/t/a.md", true},
		{"a.go", "//go:embed all:docs\nvar s embed.FS", "docs/a/b.html", true},
		{"p/a.go", "//go:embed help.md\nvar s string", "help.md", false},
		{"src/lib.rs", `#![doc = include_str!("../README.md")]`, "README.md", true},
		{"src/a.ts", `import text from "./a.md?raw"`, "src/a.md", true},
		{"src/a.js", "readFileSync(`${__dirname}/t/${name}.md`)", "src/t/a.md", true},
		{"src/a.js", "readdirSync(join(root, 'docs'))", "docs/a.md", true},
		{"app/a.py", `open("prompt.md")`, "prompt.md", true},
		{"app/a.py", `(ROOT / "text" / "a.md").read_text()`, "data/text/a.md", true},
		{"a.py", `Path("prompts").glob("*.md")`, "prompts/a.md", true},
		{"a.py", `Path("prompts").glob("*.md")`, "README.md", false},
		{"tests/test_a.py", `assert "x" in open("README.md").read()`, "README.md", true},
		{"bin/tool", "#!/bin/sh\ncat \"$(dirname \"$0\")/../help.md\"", "help.md", true},
		{"a.sh", "echo see README.md\n", "README.md", false},
		{"a.py", "# open('README.md')\nopen(x)", "README.md", false},
		{"a.py", `open(x, "see README.md", "https://example.com/README.md")`, "README.md", false},
		{"a.py", `open("README.md")`, "docs/README.md", false},
		{"setup.py", `setup(long_description=open("README.md").read())`, "README.md", false},
		{"pyproject.toml", `readme = "README.md"`, "README.md", false},
	} {
		base := files{".earnedpass/config.yml": config, tc.reader: tc.code, tc.document: "old", "prompts/b.md": ""}
		for _, edit := range []string{"new", gone} {
			p := build(t, base, files{tc.document: edit})
			if s := p.Suites[0]; s.Touched != tc.isRead || s.Paths.Match(tc.document) != tc.isRead {
				t.Errorf("%s, with %s: touched is %v", tc.document, tc.code, s.Touched)
			}
		}
	}
}

func TestDeletingAnEmbeddedDocumentFails(t *testing.T) {
	p := testkit.NewProject(t, map[string]string{
		"go.mod": "module example.com/p\n\ngo 1.22\n", "help.md": "Help\n", "README.md": "Read me\n",
		"p.go": "package p\n\nimport _ \"embed\"\n\n// See README.md.\n//\n//go:embed help.md\nvar help string\n",
		"p_test.go": "package p\n\nimport \"testing\"\n\n" +
			"func TestHelp(t *testing.T) {\n\tif help != \"Help\\n\" {\n\t\tt.Fail()\n\t}\n}\n",
	})
	base := p.Commit()
	p.Write("README.md", "Read this\n")
	p.Run("verify", "--base", base).Want(t, 0, "SKIPPED", "Only documentation changed.")
	p.Remove("help.md")
	p.Run("verify", "--base", base).Want(t, 1, "FAIL", "help.md")
}
