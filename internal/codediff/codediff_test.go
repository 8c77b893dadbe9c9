package codediff_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/change"
	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

type files map[string]string

func (f files) snapshot() *snapshot.Snapshot {
	contents := map[string]*snapshot.Content{}
	for name, text := range f {
		contents[name] = snapshot.Bytes(snapshot.Regular, []byte(text))
	}
	return snapshot.New("", nil).With(contents)
}

func counted(t testing.TB, base, head files) string {
	t.Helper()
	all := maps.Clone(head)
	maps.Copy(all, base)
	maps.DeleteFunc(all, func(name, _ string) bool { return base[name] == head[name] })
	names := slices.Sorted(maps.Keys(all))
	c := &change.Change{Files: names, BaseFiles: base.snapshot(), HeadFiles: head.snapshot()}
	found, err := codediff.Find(c, func(string) bool { return true })
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, f := range found {
		fmt.Fprint(&text, f.Path, f.Lines)
	}
	return text.String()
}

const (
	fee = "def fee(kg, rate):\n    low = min(kg, rate)\n    check(kg)\n    if kg > 9:\n        log(kg)\n" +
		"        send(kg)\n    return low\n"
	total = "def total(items):\n    return fee(len(items), 2)\n"
	goSum = "package p\n\nfunc sum(xs []int) int {\n\tn := 0\n\tfor _, x := range xs {\n\t\tn += x\n\t\tlog(x)\n\t}\n" +
		"\treturn n\n}\n"
	label = "export function label(id, n) {\n  const text = `#${id}`\n  send('a', [\n    1,\n    2,\n  ])\n" +
		"  return { text, n: n }\n}\n"
)

func TestEditsToOneFile(t *testing.T) {
	sources := files{"a.py": fee + total, "a.go": goSum, "a.ts": label, "a.lua": "function f()\n  a()\n  b()\nend\n"}
	for _, tc := range []struct {
		name, file string
		edits      []string
		want       string
	}{
		{"a comment", "a.py", []string{"check(kg)", "check(kg)  # why"}, ""},
		{"line ends", "a.py", []string{"\n", "\r\n"}, ""},
		{"a wrapped call", "a.py", []string{"min(kg, rate)", "min(\n        kg,\n        rate,\n    )"}, ""},
		{"annotations", "a.py", []string{"rate):", "rate: int) -> int:", "low =", "low: int ="}, ""},
		{"a local's name", "a.py", []string{"low", "least"}, ""},
		{"a parameter's name", "a.py", []string{"kg", "weight"}, ""},
		{"a function's name", "a.py", []string{"fee", "charge"}, ""},
		{"a new name and an edit", "a.py", []string{"kg", "weight", "> 9", "> 8"}, "[4]"},
		{"half a rename", "a.py", []string{"low =", "least ="}, "[2]"},
		{"another function", "a.py", []string{"min", "max"}, "[2]"},
		{"swapped arguments", "a.py", []string{"min(kg, rate)", "min(rate, kg)"}, "[2]"},
		{"swapped parameters", "a.py", []string{"fee(kg, rate)", "fee(rate, kg)"}, "[1]"},
		{"a dropped argument", "a.py", []string{"min(kg, rate)", "min(kg)"}, "[2]"},
		{"a tuple", "a.py", []string{"return low", "return (low,)"}, "[7]"},
		{"indentation", "a.py", []string{"        send", "    send"}, "[6]"},
		{"a heading beside a statement", "a.py", []string{"rate):", "rate=1):", "> 9", "> 8"}, "[4]"},
		{"an import", "a.py", []string{"def fee", "import os\ndef fee"}, ""},
		{"a copy", "a.py", []string{total, total + strings.Replace(total, "total", "sum", 1)}, "[11]"},
		{"a move", "a.py", []string{fee + total, total + fee}, ""},
		{"Go names", "a.go", []string{"xs", "all", "n :=", "s :=", "n +=", "s +=", "return n", "return s"}, ""},
		{"a type", "a.go", []string{"func sum", "type T struct {\n\tA int\n}\nfunc sum"}, ""},
		{"a new if", "a.go", []string{"\t\tlog(x)\n", "\t\tif x > 0 {\n\t\t\tlog(x)\n\t\t}\n"}, "[7]"},
		{"out of a loop", "a.go", []string{"\t\tlog(x)\n\t}\n", "\t}\n\tlog(x)\n"}, "[8]"},
		{"a formatter", "a.ts", []string{"'a', [\n    1,\n    2,\n  ])", `"a", [1, 2]);`}, ""},
		{"types", "a.ts", []string{"id, n)", "id: string, n?: number): Label", "n: n", "n: n as number"}, ""},
		{"a name in a template", "a.ts", []string{"id", "key"}, ""},
		{"a name that is a key", "a.ts", []string{"text", "title"}, "[7]"},
		{"one line of many", "a.ts", []string{"'a'", `"a"`, "2,", "3,"}, "[5]"},
	} {
		before := sources[tc.file]
		got := counted(t, files{tc.file: before}, files{tc.file: strings.NewReplacer(tc.edits...).Replace(before)})
		if strings.TrimPrefix(got, tc.file) != tc.want {
			t.Errorf("%s: got %q, want %q", tc.name, got, tc.want)
		}
	}
	for name, lines := range map[string][2]string{
		"a.py": {"        log(kg)\n", "        send(kg)\n"}, "a.go": {"\t\tn += x\n", "\t\tlog(x)\n"},
		"a.lua": {"  a()\n", "  b()\n"},
	} {
		swapped := strings.Replace(sources[name], lines[0]+lines[1], lines[1]+lines[0], 1)
		if counted(t, files{name: sources[name]}, files{name: swapped}) == "" {
			t.Errorf("%s: statements changed places, and nothing counts", name)
		}
	}
}

func TestChangesAcrossFiles(t *testing.T) {
	const call, importing = "run();\n", "const { rate } = require('./rate');\n"
	edited := strings.Replace(fee, "> 9", "> 8", 1)
	for name, tc := range map[string]struct {
		base, head files
		want       string
	}{
		"a renamed file":     {files{"a.py": fee}, files{"b.py": fee}, ""},
		"renamed and edited": {files{"a.py": fee}, files{"b.py": edited}, "b.py[4]"},
		"a copied file":      {files{"a.py": total}, files{"a.py": total, "b.py": total}, "b.py[2]"},
		"a split file":       {files{"a.py": fee + total}, files{"a.py": total, "b.py": "import os\n" + fee}, ""},
		"moved and edited":   {files{"a.py": fee + total}, files{"a.py": total, "b.py": edited}, "b.py[4]"},
		"a moved statement":  {files{"a.js": call + "b();\n"}, files{"a.js": "b();\n", "b.js": call}, ""},
		"a rename's callers": {
			files{"a.py": fee, "b.py": total},
			files{"a.py": strings.Replace(fee, "fee", "cost", 1), "b.py": strings.Replace(total, "fee", "cost", 1)}, "",
		},
		"a call that goes elsewhere": {
			files{"a.py": fee, "b.py": total},
			files{"a.py": fee, "b.py": strings.Replace(total, "fee", "cost", 1)}, "b.py[2]",
		},
		"only an import":      {nil, files{"a.js": importing}, "a.js[1]"},
		"an import, and code": {nil, files{"a.js": importing + call}, "a.js[2]"},
		"only types": {
			nil, files{"a.ts": "import { A } from './a'\nexport type B = A[]\n", "a.go": "package p\n"}, "",
		},
		"not valid": {nil, files{"a.py": "def (:\n  this is ( not python\n"}, "a.py[1 2]"},
		"marked as generated by the change": {
			files{"a.js": call, "b.js": call, "c.js": "// @generated\n" + call},
			files{
				"a.js": "// @generated\nother()\n", "b.js": "another()\n", "c.js": "// @generated\nthird()\n",
				".gitattributes": "b.js linguist-generated\n",
			}, "a.js[2]b.js[1]",
		},
		"generated": {nil, files{
			"a.go": "// Code generated by x. DO NOT EDIT.\n" + goSum, "min.js": strings.Repeat("run();", 500),
			"mapped.js": call + "//# sourceMappingURL=mapped.js.map\n", "dist/a.js": call, "src/a.ts": "\n",
			".gitattributes": "gen/** linguist-generated\nown.js -linguist-generated\n",
			"gen/a.js":       call, "gen/own.js": call, "dist/other.js": call,
		}, "dist/other.js[1]gen/own.js[1]"},
	} {
		if got := counted(t, tc.base, tc.head); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func BenchmarkRenamedFiles(b *testing.B) {
	for _, n := range []int{200, 2000} {
		base, head := files{}, files{}
		for i := range n {
			text := strings.ReplaceAll(fee+total, "kg", fmt.Sprint("kg", i))
			base[fmt.Sprint("old/", i, ".py")], head[fmt.Sprint("new/", i, ".py")] = text, text+"run()\n"
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				counted(b, base, head)
			}
		})
	}
}

func TestANewFunctionThatEndsLikeItsNeighbour(t *testing.T) {
	const old, added = "def a(x):\n    f(x)\n    return x\n", "def b(x):\n    g(x)\n    return x\n"
	for head, want := range map[string]string{old + added: "a.py[5 6]", added + old: "a.py[2 3]"} {
		if got := counted(t, files{"a.py": old}, files{"a.py": head}); got != want {
			t.Errorf("got %s, want %s in\n%s", got, want, head)
		}
	}
}

func TestANewFileThatIsNotValidHasALineThatCounts(t *testing.T) {
	const endings = "c h cpp cs go java kt js ts tsx php pl py rb rs sh lua scala swift vb f90 elm sol"
	anywhere := []string{"this is not code\n", "this is not code at all;\n", "}\n", ")\n", "(]\n", "{\n"}
	broken := map[string][]string{
		"go":   {"package p\ntype A struct { 1 }\n", "package p\nimport nothing\n", "package p\n/* open\n"},
		"java": {"class A {}\njunk\n", "class A {\n  junk here\n}\n", "import a.B\n", "class A {\n", "int n;\n"},
		"c":    {"int f(void)\n", "int n;\n/* open\n"},
		"py":   {"\"\"\"open\n", "'open\n"},
		"rb":   {"end\n"},
		"rs":   {"use a::b\n", "struct A;\n}\n"},
		"sh":   {"fi\n"},
		"ts":   {"type A = {\n", "interface A { n: number ]\n"},
	}
	for ending := range strings.FieldsSeq(endings) {
		for _, text := range slices.Concat(anywhere, broken[ending]) {
			if ending == "php" {
				text = "<?php\n" + text
			}
			if counted(t, nil, files{"a." + ending: text}) == "" {
				t.Errorf("no line counts in a.%s:\n%s", ending, text)
			}
		}
	}
	declarations := files{
		"A.java": "package p;\nimport a.B;\ninterface A {\n  int f();\n}\nclass C {\n  volatile int n;\n}\n",
		"a.h":    "BEGIN_DECLS\nAPI extern const unsigned long n;\nstruct a b;\nint f(void);\nEND_DECLS\n",
		"a.py":   "\"\"\"Only\nwords.\"\"\"\n", "a.lua": "-- only a comment\n", "a.vb": "' only a comment\n",
	}
	if got := counted(t, nil, declarations); got != "" {
		t.Errorf("declarations count: %s", got)
	}
}

func TestOversized(t *testing.T) {
	large := strings.Repeat("run()\n", 200_000)
	base := files{"a.py": large, "b.py": "# @generated\n" + large}
	head := files{"a.py": "first()\n" + large, "b.py": base["b.py"] + "x()\n", "c.py": "x()\n", "d.txt": large}
	c := &change.Change{Files: slices.Sorted(maps.Keys(head)), BaseFiles: base.snapshot(), HeadFiles: head.snapshot()}
	got, err := codediff.Oversized(c, func(string) bool { return true })
	if err != nil || fmt.Sprint(got) != "map[a.py:[1]]" {
		t.Errorf("got %v, %v", got, err)
	}
}
