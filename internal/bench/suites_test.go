package bench

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

// BenchmarkVerify reports the CPU time of verify --base as a multiple of the project's own test command.
func BenchmarkVerify(b *testing.B) {
	for _, l := range languages() {
		b.Run(l.name, func(b *testing.B) {
			p, binary := l.generate(b), testkit.Binary(b)
			base := p.Commit()
			codeFile, testFile := fill(l.codeFile, 0, 0, 0), fill(l.testFile, 0, 0, 0)
			p.Write(codeFile, strings.Replace(p.Read(codeFile), "n < 0", "n < 1", 3))
			tests := p.Read(testFile)
			withTests := func(text string) *contender {
				return &contender{prints: "3 of 3 changed lines", command: func() *exec.Cmd {
					p.Write(testFile, text)
					return p.Command(binary, "verify", "--base", base)
				}}
			}
			plain := &contender{command: func() *exec.Cmd {
				// As in a CI job, no cache has seen the project's own files at this path.
				cmd := p.Command("bash", "-c", l.plain)
				cmd.Dir = b.TempDir()
				testkit.Run(b, p.Command("cp", "-a", ".", cmd.Dir)).Want(b, 0)
				return cmd
			}}
			code := withTests(tests)
			added := withTests(tests + fill(l.test, 0, 0, 7))
			edited := withTests(strings.Replace(tests, fill(l.test, 0, 0, l.rounds), fill(l.test, 0, 0, 7), 1) +
				fill(l.test, 0, 0, 8))
			race(b, code, plain, added, edited)
			b.ReportMetric(median(plain.cpu), "s-cpu-plain")
			b.ReportMetric(ratio(code.cpu, plain.cpu), "x-code")
			b.ReportMetric(ratio(added.cpu, plain.cpu), "x-added-test")
			b.ReportMetric(ratio(edited.cpu, plain.cpu), "x-edited-test")
		})
	}
}

// BenchmarkTenTimesThe reports how the CPU time grows with each thing that a project may have many of.
func BenchmarkTenTimesThe(b *testing.B) {
	for _, thing := range []struct {
		name  string
		few   int
		write func(p *testkit.Project, n int) (args []string)
	}{
		{"suites", 10, manySuites}, {"builds", 10, manyBuilds},
		{"renamed-tests", 200, manyRenamedTests}, {"line", 1000, longLine},
	} {
		b.Run(thing.name, func(b *testing.B) {
			binary := testkit.Binary(b)
			sized := func(n int) *contender {
				p := testkit.NewProject(b, map[string]string{".gitignore": "results.json\n"})
				args := thing.write(p, n)
				return &contender{prints: "PASS", command: func() *exec.Cmd { return p.Command(binary, args...) }}
			}
			few, many := sized(thing.few), sized(10*thing.few)
			race(b, few, many)
			b.ReportMetric(median(few.cpu), "s-cpu-few")
			b.ReportMetric(ratio(many.cpu, few.cpu), "x-cpu")
		})
	}
}

// manySuites writes packages of 40 files, each with its suite.
func manySuites(p *testkit.Project, n int) []string {
	config := bytes.NewBufferString("version: 1\nsuites:\n")
	for i := range n {
		for file := range 40 {
			p.Write(fmt.Sprintf("p%d/f%d.js", i, file), "")
		}
		fmt.Fprintf(config, "  - {name: s%d, run: 'echo 1..1; echo ok 1 a', format: tap, paths: [p%[1]d]}\n", i)
	}
	p.Write(".earnedpass/config.yml", config.String())
	p.Commit()
	return []string{"verify"}
}

// manyBuilds writes packages of 40 files, each with its build and a case.
func manyBuilds(p *testkit.Project, n int) []string {
	config := bytes.NewBufferString("version: 1\nartifacts:\n")
	for i := range n {
		for file := range 40 {
			p.Write(fmt.Sprintf("p%d/f%d.txt", i, file), "1\n")
		}
		fmt.Fprintf(config, "  - {name: p%d, paths: [p%[1]d], build: cp p%[1]d/f0.txt p%[1]d/built}\n", i)
		p.Write(fmt.Sprintf(".earnedpass/cases/p%d/001-a.yml", i),
			fmt.Sprintf("why: Speed.\nrun: cat p%d/built\nexpect: {stdout: 1}\n", i))
	}
	p.Write(".earnedpass/config.yml", config.String())
	p.Commit()
	return []string{"verify"}
}

// manyRenamedTests changes a rule, and renames and edits every test of it.
func manyRenamedTests(p *testkit.Project, n int) []string {
	write := func(title string, step int) {
		p.Write("m.go", fmt.Sprintf("package m\n\nfunc Next(n int) int {\n\treturn n + %d\n}\n", step))
		var tests strings.Builder
		for i := range n {
			fmt.Fprintf(&tests, "\nfunc Test%s%d(t *testing.T) {\n\tif Next(%[2]d) != %d {\n\t\tt.Fail()\n\t}\n}\n",
				title, i, i+step)
		}
		p.Write("m_test.go", "package m\n\nimport \"testing\"\n"+tests.String())
	}
	p.Write("go.mod", "module m\n")
	write("Next", 1)
	base := p.Commit()
	write("Step", 2)
	return []string{"verify", "--base", base}
}

// longLine adds a script of one line with n statements.
func longLine(p *testkit.Project, n int) []string {
	p.Write("t.sh", "echo 1\n")
	p.Write(".earnedpass/config.yml", "version: 1\nartifacts:\n  - {name: a, paths: [t.sh, lib]}\n")
	p.Write(".earnedpass/cases/a/001-a.yml", "why: Speed.\nrun: bash t.sh\nexpect: {stdout: 1}\n")
	base := p.Commit()
	var line strings.Builder
	for i := range n {
		fmt.Fprintf(&line, "x%d = f(%[1]d) + 1 if a > %[1]d else 2; ", i)
	}
	p.Write("lib/long.py", line.String()+"\n")
	p.Write("t.sh", "echo $((2 - 1))\n")
	return []string{"verify", "--base", base}
}
