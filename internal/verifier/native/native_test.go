package native_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/verifier/native"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// sample is a project from an archive, with its base committed. The files below head/ are the change.
type sample struct {
	*testkit.Project
	base    string
	comment string
	files   map[string]string
}

func directive(comment, mark string) (values []string) {
	for line := range strings.Lines(comment) {
		if value, ok := strings.CutPrefix(line, mark+": "); ok {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values
}

func newSample(t *testing.T, name string) *sample {
	t.Helper()
	archive, err := txtar.ParseFile(name)
	if err != nil {
		t.Fatal(err)
	}
	s := &sample{comment: string(archive.Comment), files: map[string]string{}}
	s.Project = testkit.NewProject(t, map[string]string{".gitignore": "node_modules\nresults.json\nrows.json\n"})
	for _, program := range directive(s.comment, "needs") {
		testkit.Program(t, program)
	}
	for _, dir := range directive(s.comment, "tools") {
		s.Env[0] = strings.Replace(s.Env[0], "PATH=", "PATH="+testkit.Installed(t, dir)+":", 1)
	}
	for _, name := range directive(s.comment, "package") {
		installed := filepath.Dir(testkit.Installed(t, "node_modules/"+name))
		if err := os.Symlink(installed, filepath.Join(s.Dir, "node_modules")); err != nil {
			t.Fatal(err)
		}
	}
	for _, file := range archive.Files {
		s.files[file.Name] = string(file.Data)
		if file.Name != "new" && !strings.HasPrefix(file.Name, "head/") {
			s.Write(file.Name, string(file.Data))
		}
	}
	s.base = s.Commit()
	for name, text := range s.files {
		if name, ok := strings.CutPrefix(name, "head/"); ok {
			s.Write(name, text)
		}
	}
	return s
}

func (s *sample) set(t *testing.T) *native.Set {
	t.Helper()
	w, err := workspace.Open(t.Context(), workspace.Options{Root: s.Dir, Base: s.base, Environ: s.Env})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = w.Close() })
	return native.NewSet(w)
}

func run(t *testing.T, set *native.Set, test native.Test) []*native.Result {
	t.Helper()
	found, err := set.Run(t.Context(), test)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func summary(r *native.Result) string {
	word := cmp.Or(string(r.Kind()), string(r.Status))
	if !r.Counts() {
		return word
	}
	return fmt.Sprintf("%s %s:%d", word, r.Path, r.Line)
}

func TestTheTable(t *testing.T) {
	for _, language := range []string{"python", "go", "typescript"} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			s := newSample(t, "testdata/"+language+".txtar")
			before, set := s.Git("status", "--porcelain", "--ignored"), s.set(t)
			test := native.Test{Path: directive(s.comment, "path")[0], Source: s.files["new"], Timeout: time.Second}
			found := run(t, set, test)
			_, wanted, _ := strings.Cut(s.comment, "\n\n")
			if len(found) != strings.Count(wanted, "\n") {
				t.Fatalf("%d results; the first: %s", len(found), found[0].Words())
			}
			for _, r := range found {
				if want := directive(wanted, r.Test.Name); !slices.Equal(want, []string{summary(r)}) {
					t.Errorf("got %s, want %s\n%s", summary(r), want, r.Words())
				}
				if r.Test.Name == "test_rows" && !strings.Contains(r.Message, "test_rows[-2--4]") {
					t.Errorf("%q does not name the parameters that failed", r.Message)
				}
			}
			if after := s.Git("status", "--porcelain", "--ignored"); after != before {
				t.Errorf("the checkout changed:\n%s", after)
			}

			at := slices.IndexFunc(found, func(r *native.Result) bool { return r.Kind() == rules.CaseDisputed })
			if at < 0 {
				t.Fatal("no test is disputed")
			}
			disputed := found[at]
			disputed.Test.Origin = &results.QuoteOrigin{Where: "a commit message"}
			if !disputed.NeedsOpinion() {
				t.Error("a quoted failure asks for no opinion")
			}
			disputed.Test.Opinion = &results.Opinion{Agrees: true}
			if disputed.Kind() != rules.IntentContradicted {
				t.Errorf("with a quote and an opinion, it is %s", disputed.Kind())
			}
		})
	}
}

// Each runner gets a copy of its sample's test file, and a change that breaks one of the two tests.
func TestEachRunner(t *testing.T) {
	for runner, files := range map[string][2]string{
		"unittest": {"measure.py", "tests/test_size.py"}, "django": {"shop/__init__.py", "shop/tests.py"},
		"node": {"size.js", "size.test.js"}, "jest": {"size.js", "size.test.js"},
		"mocha": {"size.js", "test/size.js"}, "ava": {"size.js", "test.js"},
		"rspec": {"lib/size.rb", "spec/size_spec.rb"}, "minitest": {"lib/size.rb", "test/size_test.rb"},
		"phpunit": {"size.php", "tests/SizeTest.php"},
	} {
		t.Run(runner, func(t *testing.T) {
			t.Parallel()
			s := newSample(t, "../../suite/testdata/"+runner+"/base.txtar")
			s.Replace(files[0], "return -", "return 2 * ")
			source := strings.ReplaceAll(s.files[files[1]], "SizeTest", "Size_2Test")
			found := run(t, s.set(t), native.Test{Path: native.OtherName(files[1], 1), Source: source})
			last := found[len(found)-1]
			if len(found) != 2 || found[0].Kind() != "" || last.Kind() != rules.Regression || last.Path != files[0] {
				t.Errorf("%s\n%s", found[0].Words(), last.Words())
			}
		})
	}
}

func TestACommandThatNamesItsFiles(t *testing.T) {
	t.Parallel()
	s := newSample(t, "../../suite/testdata/node/base.txtar")
	s.Replace("package.json", "node --test", "node --test size.test.js")
	s.base = s.Commit()
	s.Replace("size.js", "return -n", "return n.a.b")
	source := "const { test } = require('node:test'); test('a', () => { require('./size').size(-1) })\n"
	found := run(t, s.set(t), native.Test{Path: "new.test.js", Source: source})
	if summary(found[0]) != "new-crash size.js:2" {
		t.Error(found[0].Words())
	}
}

func TestFilesThatDoNotRun(t *testing.T) {
	t.Parallel()
	s := newSample(t, "testdata/python.txtar")
	if err := os.Symlink(t.TempDir(), filepath.Join(s.Dir, "link")); err != nil {
		t.Fatal(err)
	}
	s.Remove("tests/test_calc.py")
	const good = "import calc\n\ndef test_a():\n    assert calc.mean([1]) == 1\n"
	set := s.set(t)
	for _, tc := range [][3]string{
		{filepath.Join(s.Dir, "test_a.py"), good, "inside the tree"},
		{"../test_a.py", good, "inside the tree"},
		{"tests/../test_a.py", good, "inside the tree"},
		{"link/test_a.py", good, "through a link"},
		{".git/test_a.py", good, "named like a test"},
		{"calc.py", good, "has that path already"},
		{"tests/test_calc.py", good, "has that path already"},
		{"tests/conftest.py", good, "named like a test"},
		{"tests/__init__.py", good, "named like a test"},
		{"sitecustomize.py", good, "named like a test"},
		{"tests/jest.config.js", "test('a', () => {})", "named like a test"},
		{"a_test.go", "package a\nfunc TestMain(m *testing.M) {}\nfunc TestA(t *testing.T) {}", "steer"},
		{"tests/test_a.py", "import calc\n", "no test is declared"},
		{"tests/test_a.py", good + strings.Repeat("#", native.MaxSourceBytes), "larger than"},
		{"tests/test_a.py", good + "def (", "SyntaxError"},
	} {
		found := run(t, set, native.Test{Path: tc[0], Source: tc[1]})
		if len(found) != 1 || found[0].Status != results.NotRun || !strings.Contains(found[0].Words(), tc[2]) {
			t.Errorf("%s: want %q, got %s", tc[0], tc[2], found[0].Words())
		}
	}
	var r results.Results
	set.Record(&r)
	if set.Counted() || len(r.Findings) > 0 {
		t.Errorf("something counted, or is a finding: %v", r.Findings)
	}
}

func TestWhatLoadingRunsCountsOnlyIfTheTestCallsIt(t *testing.T) {
	t.Parallel()
	s := newSample(t, "testdata/python.txtar")
	s.Write("calc.py", s.files["head/calc.py"]+"\n\nUSUAL = mean([1])\n")
	const source = "import calc\n\ncalc.mean([2])\n\ndef test_a():\n    pass\n\n" +
		"def test_b():\n    assert calc.mean([1]) == 1\n"
	found := run(t, s.set(t), native.Test{Path: "tests/test_a.py", Source: source})
	if found[0].Status != results.Vacuous || summary(found[1]) != "PASS calc.py:6" {
		t.Error(found[0].Words(), found[1].Words())
	}
}
