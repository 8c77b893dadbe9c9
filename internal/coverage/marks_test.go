package coverage

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// markedProject is a project whose changed lines each end in a comment: "ran" or "missed".
type markedProject struct {
	pool    *sandbox.Pool
	files   *snapshot.Snapshot
	targets []*codediff.File
}

func newMarkedProject(t *testing.T, files map[string]string, path string) *markedProject {
	t.Helper()
	project := testkit.NewProject(t, files)
	env := slices.Clone(project.Env)
	env[0] = strings.Replace(env[0], "PATH=", "PATH="+path, 1)
	box, err := sandbox.Open(sandbox.Options{Root: project.Dir, Environ: env})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = box.Close() })
	p := &markedProject{files: snapshot.New(project.Dir, slices.Sorted(maps.Keys(files)))}
	p.pool = box.Pool(p.files)
	for _, name := range p.files.Paths() {
		target := &codediff.File{Code: lang.Read(name, files[name])}
		for i, line := range strings.Split(files[name], "\n") {
			if strings.HasSuffix(line, " ran") || strings.HasSuffix(line, " missed") {
				target.Lines = append(target.Lines, i+1)
			}
		}
		if target.Lines != nil {
			p.targets = append(p.targets, target)
		}
	}
	return p
}

// run runs a command as a suite, under its runner's hooks, and under the instruments if there are targets.
// A command that starts with the word "unhooked" runs as a case does.
func (p *markedProject) run(t *testing.T, command string, targets []*codediff.File) (out sandbox.Outcome, r Record) {
	t.Helper()
	err := p.pool.With(t.Context(), func(tree *sandbox.Tree) error {
		work := tree.Scratch() + "/work"
		suite := testrunner.For(&config.Suite{Run: command, Format: config.Auto}, p.files)
		call := suite.Command(testrunner.Request{Files: p.files, TreeDir: tree.Dir(), WorkDir: work})
		if plain, isPlain := strings.CutPrefix(command, "unhooked "); isPlain {
			call.Script = plain
		}
		meter, err := Start(tree, p.files, targets)
		if err != nil {
			return err
		}
		defer meter.Close()
		if err := os.Mkdir(work, 0o777); err != nil {
			return err
		}
		if err := sandbox.Fill(work, call.Files); err != nil {
			return err
		}
		out, err = tree.Run(t.Context(), sandbox.Command{Script: meter.Wrap(call.Script)})
		r = meter.Read()
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return out, r
}

// expect runs a command, and holds each changed line to its comment.
func (p *markedProject) expect(t *testing.T, command, prints string) Record {
	t.Helper()
	out, record := p.run(t, command, p.targets)
	if text := out.Stdout + out.Stderr; !strings.Contains(text, prints) || strings.Contains(text, "FAIL") {
		t.Fatalf("%s printed:\n%s", command, text)
	}
	for _, target := range p.targets {
		for _, line := range target.Lines {
			text, want := strings.Split(target.Text, "\n")[line-1], Missed
			if strings.HasSuffix(text, " ran") {
				want = Ran
			}
			if got := record.State(target, line); got != want {
				t.Errorf("%s: %s:%d has the state %d: %s", command, target.Path, line, got, text)
			}
		}
	}
	return record
}

// expectReach checks which tests reached a function.
func (p *markedProject) expectReach(t *testing.T, record Record, function string, want ...Origin) {
	t.Helper()
	var got map[Origin]bool
	for _, target := range p.targets {
		at := slices.IndexFunc(target.Functions, func(f *lang.Function) bool { return f.Name == function })
		if at >= 0 {
			got = record.Of(target.Path).Reach[target.Functions[at].Line]
		}
	}
	if len(got) != len(want) || slices.ContainsFunc(want, func(o Origin) bool { return !got[o] }) {
		t.Errorf("%s is reached by %v, want %v", function, got, want)
	}
}

// expectDoubt checks that a command leaves a file's missed lines unknown.
func (p *markedProject) expectDoubt(t *testing.T, command, name string) {
	t.Helper()
	if out, record := p.run(t, command, p.targets); out.Exit != 0 || record.Of(name).Complete {
		t.Errorf("%s: exit %d, and %s is %+v\n%s", command, out.Exit, name, record[name], out.Stderr)
	}
}
