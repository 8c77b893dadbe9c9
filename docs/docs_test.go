// Package docs holds the documentation to the program.
package docs

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/spec"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func pages(t *testing.T) []string {
	t.Helper()
	names, err := filepath.Glob("*.md")
	if err != nil {
		t.Fatal(err)
	}
	return append(names, "../README.md")
}

// matches returns the first group of each match.
func matches(pattern, text string) []string {
	var found []string
	for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, m[1])
	}
	return found
}

func TestConsoleBlocksShowWhatReallyHappens(t *testing.T) {
	testkit.Binary(t)
	for _, page := range []string{"../README.md", "reference.md"} {
		examples, err := spec.Examples("docs", page, []byte(read(t, page)))
		if err != nil || len(examples) == 0 {
			t.Fatalf("%s: %d examples, %v", page, len(examples), err)
		}
		for _, example := range examples {
			wantExample(t, projectWithExamples(t), page, example, "")
		}
	}
}

// The blocks of this page build on each other, in the folder that the first one makes.
func TestGettingStartedWorksFromTopToBottom(t *testing.T) {
	const page = "getting-started.md"
	testkit.Binary(t)
	examples, err := spec.Examples("docs", page, []byte(read(t, page)))
	if err != nil || len(examples) < 2 {
		t.Fatalf("%d examples, %v", len(examples), err)
	}
	p := projectWithExamples(t)
	wantExample(t, p, page, examples[0], "")
	for _, example := range examples[1:] {
		wantExample(t, p, page, example, "../shipping")
	}
}

func projectWithExamples(t *testing.T) *testkit.Project {
	t.Helper()
	p := testkit.NewProject(t, nil)
	if err := os.CopyFS(filepath.Join(p.Dir, "examples"), os.DirFS("../examples")); err != nil {
		t.Fatal(err)
	}
	p.Commit()
	return p
}

func wantExample(t *testing.T, p *testkit.Project, page string, example cases.Entry, dir string) {
	t.Helper()
	cmd := p.Command("bash", "-c", example.Case.Script())
	cmd.Dir = filepath.Join(p.Dir, dir)
	out := testkit.Run(t, cmd)
	if missed := example.Case.Judge(&cases.Got{Exit: out.Code, Stdout: out.Stdout}); len(missed) > 0 {
		t.Errorf("%s:%d: %s\n%s", page, example.Line, cases.Describe(missed), out.Stdout)
	}
}

func TestTheReferencesCaseAndExamplePass(t *testing.T) {
	page, p := read(t, "reference.md"), testkit.CountProject(t)
	p.Write(".earnedpass/cases/count/004-x.yml", matches("(?s)```yaml\n(why:.*?)```", page)[0])
	p.Write("SPEC.md", matches("(?s)````markdown\n(.*?)````\n", page)[0])
	p.Run("verify").Want(t, 0, "004-x", "a-missing-file", "5 passed")
}

func TestEveryConfigInTheDocsParses(t *testing.T) {
	found := 0
	for _, page := range pages(t) {
		const configBlock = "(?s)```yaml\n((?:version|artifacts|suites|verifier|plant|rules|pass_env|share):.*?)```"
		for _, block := range matches(configBlock, read(t, page)) {
			found++
			if _, err := config.Parse(page, []byte(block)); err != nil {
				t.Error(err)
			}
		}
	}
	if found == 0 {
		t.Error("no config was found")
	}
}

func hasHeading(page, anchor string) bool {
	punctuation := regexp.MustCompile(`[^\w -]`)
	return slices.ContainsFunc(matches(`(?m)^#+ (.*)$`, page), func(heading string) bool {
		return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-") == anchor
	})
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		for _, link := range matches(`\]\(([^):]+)\)`, read(t, page)) {
			file, anchor, _ := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, link, err)
			} else if anchor != "" && !hasHeading(read(t, target), anchor) {
				t.Errorf("%s links to %s, which is no heading", page, link)
			}
		}
	}
}

func TestTheReferenceNamesEveryCommandAndFinding(t *testing.T) {
	page, p := read(t, "reference.md"), testkit.NewProject(t, nil)
	commands := matches(`(?m)^  ([a-z]+) {2,}[A-Z]`, p.Run("--help").Stdout)
	kinds := matches(`Kind = "([a-z-]+)"`, read(t, "../internal/rules/rules.go"))
	if len(commands) == 0 || len(kinds) == 0 {
		t.Fatalf("commands %v, kinds %v", commands, kinds)
	}
	for _, command := range commands {
		if command == "help" || command == "completion" {
			continue
		}
		p.Run(command, "--help").Want(t, 0, "Examples:")
		if !strings.Contains(page, "`"+command) {
			t.Errorf("the reference lacks the command %s", command)
		}
	}
	for _, kind := range kinds {
		if !strings.Contains(page, "`"+kind+"`") {
			t.Errorf("the reference lacks the finding %s", kind)
		}
	}
}

func TestThePackagesMatchTheArchitecturePage(t *testing.T) {
	const module = "github.com/earnedpass/earnedpass/"
	out := testkit.Run(t, exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`,
		"../action/...", "../cmd/...", "../internal/..."))
	out.Want(t, 0)
	var packages []string
	for line := range strings.Lines(strings.ReplaceAll(out.Stdout, module, "")) {
		words := strings.Fields(line)
		name := words[0]
		if strings.HasPrefix(name, "internal/testkit/") {
			continue
		}
		packages = append(packages, name)
		for _, imported := range words[1:] {
			knowsGitHub := strings.Contains(imported, "go-github") || imported == "internal/publish"
			doesIO := slices.Contains([]string{
				"os", "os/exec", "io", "net", "time", "internal/sandbox", "internal/snapshot",
			}, imported)
			impureVerdict := name == "internal/verdict" && doesIO
			actionUsesCLI := name == "action" && imported == "internal/cli"
			strayGitHub := knowsGitHub && name != "action" && name != "internal/publish"
			if impureVerdict || actionUsesCLI || strayGitHub {
				t.Errorf("%s imports %s", name, imported)
			}
		}
	}
	listed := matches("(?m)^\\| `([a-z/]+)` \\|", read(t, "architecture.md"))
	slices.Sort(listed)
	if !slices.Equal(listed, slices.Sorted(slices.Values(packages))) {
		t.Errorf("the page lists\n%v\nand the module has\n%v", listed, packages)
	}
}
