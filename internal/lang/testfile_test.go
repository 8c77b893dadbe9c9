package lang

import "testing"

func FuzzReadTests(f *testing.F) {
	f.Add("package a\n\nimport \"fmt\"\n\nfunc TestA(t *T) { fmt.Print() }\n\n// B.\nfunc TestB(t *T) {")
	f.Add("from a import b, c\nclass A:\n    def test_a(self):\n        b()\n@d\ndef test_b():\n    c()")
	f.Add("import { a } from 'a'\ndescribe('a', () => { it('b', () => a(/\\(/)); test.each([1])('c', () => {")
	f.Add("it 'a' do\nend\ndef test_b\nend\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"a_test.go", "test_a.py", "a.test.ts", "a_spec.rb"} {
			file := ReadTests(name, text)
			if got := file.Running(file.Tests...); got != text {
				t.Errorf("with every test on, %s became %q", name, got)
			}
			for _, test := range file.Tests {
				if alone := file.Alone(test); len(alone) > len(text)+1 || file.Running(test) == "" {
					t.Errorf("with only %s, %s became %q", test.Name, name, alone)
				}
			}
		}
	})
}
