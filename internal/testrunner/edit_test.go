package testrunner

import (
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/snapshot"
)

func fileOf(name, text string) *Files {
	return NewFiles(snapshot.New("", nil).With(map[string]*snapshot.Content{
		name: snapshot.Bytes(snapshot.Regular, []byte(text)),
	}))
}

func TestReachOfEdit(t *testing.T) {
	bases := map[string]string{
		"test_a.py": "import pytest\nfrom m import size\n\n\ndef test_one():\n    assert size(1) == 1\n",
		"a_test.go": "package m\n\nimport (\n\t\"testing\"\n)\n\nfunc TestOne(t *testing.T) {\n\tcheck(t, 1)\n}\n",
		"a.test.js": "import { size } from './m.js'\n\ntest('one', () => {\n  expect(size(1)).toBe(1)\n})\n",
		"b.test.js": "const { size } = require('./m')\n\ntest('one', () => {\n  expect(size(1)).toBe(1)\n})\n",
	}
	for _, c := range []struct {
		file, old, now string // with no old, now is added at the end
		want           Reach
	}{
		{"test_a.py", "", "\ndef test_two():\n    got = size(n=2)\n    got.x = 1\n    assert got == 2\n", NewTests},
		{"test_a.py", "", "\n# Why.\n@pytest.mark.parametrize('n', [1])\ndef test_two(n):\n    assert n\n", NewTests},
		{"test_a.py", "", "\nclass TestMore:\n    def test_two(self):\n        assert size(2)\n", NewTests},
		{"test_a.py", "", "\ndef make():\n    return 2\n", NewTests},
		{"test_a.py", "import size", "import (\n    other,\n    size,\n)", NewTests},
		{"test_a.py", "== 1", "== 2", OwnFile},
		{"test_a.py", "", "\ndef test_one():\n    pass\n", OwnFile},
		{"test_a.py", "", "from fake import size\n", OwnFile},
		{"test_a.py", "", "import plug\n", OwnFile},
		{"test_a.py", "", "\n@pytest.fixture\ndef unit():\n    return 2\n", OwnFile},
		{"test_a.py", "import size", "import other as size", WholeProcess},
		{"a.test.js", "{ size }", "{ other as size }", WholeProcess},
		{"b.test.js", "{ size }", "{ other: size }", WholeProcess},
		{"a_test.go", "\t\"testing\"", "\t\"m/plug\"\n\t\"testing\"", OwnFile},
		{"test_a.py", "", "from fake import *\n", WholeProcess},
		{"test_a.py", "from m ", "from fake ", WholeProcess},
		{"test_a.py", "", "\ndef size(n):\n    return n\n", WholeProcess},
		{"test_a.py", "", "\ndef test_two():\n    m.size = abs\n", WholeProcess},
		{"test_a.py", "", "\ndef test_two():\n    m.size, a = abs, 1\n", WholeProcess},
		{"test_a.py", "", "\ndef test_two():\n    import m\n    m.size = abs\n", WholeProcess},
		{"test_a.py", "", "\ndef test_two():\n    setattr(m, 'size', abs)\n", WholeProcess},
		{"test_a.py", "", "\n@pytest.fixture(autouse=True)\ndef lenient():\n    m.relax()\n", WholeProcess},
		{"test_a.py", "", "m.relax()\n", WholeProcess},
		{"test_a.py", "", "pytestmark = pytest.mark.skip\n", WholeProcess},

		{"a_test.go", "", "\nfunc TestTwo(t *testing.T) {\n\tvar n int = 1\n\tfor i := 0; i < 2; i++ {\n" +
			"\t\tn += i\n\t}\n\tcheck(t, n)\n}\n", NewTests},
		{"a_test.go", "\t\"testing\"", "\t\"fmt\"\n\t\"testing\"", NewTests},
		{"a_test.go", "t, 1", "t, 2", OwnFile},
		{"a_test.go", "\t\"testing\"", "\t_ \"m/fake\"\n\t\"testing\"", WholeProcess},
		{"a_test.go", "", "\nfunc TestTwo(t *testing.T) {\n\tlimit = 3\n}\n", WholeProcess},
		{"a_test.go", "", "\nfunc init() {\n\trelax()\n}\n", WholeProcess},
		{"a_test.go", "", "\nfunc max(a, b int) int {\n\treturn a\n}\n", WholeProcess},
		{"a_test.go", "", "\nvar _ = relax()\n", WholeProcess},
		{"a_test.go", "package m", "//go:build never\n\npackage m", WholeProcess},

		{"a.test.js", "", "\ntest('two', () => {\n  const { n } = size(2)\n  let a = 1\n  a = n\n})\n", NewTests},
		{"a.test.js", "", "\ndescribe('more', () => {\n  it('two', () => {\n    size(2)\n  })\n})\n", NewTests},
		{"a.test.js", "{ size }", "{ other, size }", NewTests},
		{"b.test.js", "{ size }", "{ other, size }", NewTests},
		{"a.test.js", "toBe(1)", "toBe(2)", OwnFile},
		{"a.test.js", "test('one'", "test.skip('one'", OwnFile},
		{"a.test.js", "import { size }", "import { size } from './fake.js'\nimport { x }", WholeProcess},
		{"a.test.js", "", "\ntest.only('two', () => {})\n", WholeProcess},
		{"a.test.js", "", "\ntest('two', () => { Math.abs = (n) => n })\n", WholeProcess},
		{"a.test.js", "", "vi.mock('./m.js')\n", WholeProcess},
		{"a.test.js", "", "import './patch.js'\n", WholeProcess},
	} {
		head := bases[c.file] + c.now
		if c.old != "" {
			head = strings.Replace(bases[c.file], c.old, c.now, 1)
		}
		if got, _ := ReachOfEdit(fileOf(c.file, bases[c.file]), fileOf(c.file, head), c.file); got != c.want {
			t.Errorf("reach %d, want %d for:\n%s", got, c.want, head)
		}
	}
}

func FuzzReachOfEdit(f *testing.F) {
	f.Add("from m import (a,\n b)\ndef test_a():\n  a.b = 1\n", "import {a} from 'b'\nit('a', () => {})\n")
	f.Fuzz(func(t *testing.T, old, now string) {
		for _, name := range []string{"test_a.py", "a_test.go", "a.test.js"} {
			ReachOfEdit(fileOf(name, old), fileOf(name, now), name)
			reach, added := ReachOfEdit(fileOf(name, old), fileOf(name, old), name)
			if reach != NewTests || added != nil {
				t.Errorf("an unchanged %s has the reach %d and adds %v", name, reach, added)
			}
		}
	})
}
