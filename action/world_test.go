package action_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/testkit/fakegithub"
)

const (
	number    = 7
	mergeRef  = "refs/pull/7/merge"
	firstCase = "count/001-occurrences-not-lines"
	casesDir  = ".earnedpass/cases/"
)

type object = map[string]any

// world is a private repository on the stand-in server. Its main branch holds
// examples/count, and its working folder is on the branch of a pull request.
type world struct {
	*testkit.Project
	t   *testing.T
	hub *fakegithub.Server

	base, head, merge string // base is main as it was when the branch was made
	from              string // the head's repository
	runs              int
}

// newWorld lets prepare edit main before the branch is made.
func newWorld(t *testing.T, prepare ...func(*testkit.Project)) *world {
	return newWorldOn(t, fakegithub.Options{}, prepare...)
}

func newWorldOn(t *testing.T, o fakegithub.Options, prepare ...func(*testkit.Project)) *world {
	w := &world{Project: testkit.CountProject(t), t: t, hub: fakegithub.New(t, o), from: fakegithub.Repository}
	for _, edit := range prepare {
		edit(w.Project)
	}
	w.base = w.Commit()
	w.Git("checkout", "-q", "-b", "change")
	w.hub.ServeGit(filepath.Join(w.Dir, ".git"))
	return w
}

// push commits the working folder to the pull request, and makes its test merge commit as GitHub does.
func (w *world) push() *world {
	w.head = w.Commit()
	w.Git("checkout", "-q", "--detach", "main")
	w.Git("merge", "-q", "--no-ff", "-m", "merge", "change")
	w.merge = w.Git("rev-parse", "HEAD")
	w.Git("update-ref", mergeRef, "HEAD")
	w.Git("checkout", "-q", "change")
	patches := map[string]string{}
	for _, file := range strings.Split(w.Git("diff", "main...change"), "diff --git a/")[1:] {
		name, _, _ := strings.Cut(file, " b/")
		if _, hunks, ok := strings.Cut(file, "\n@@"); ok {
			patches[name] = "@@" + hunks
		}
	}
	w.hub.SetPull(fakegithub.Pull{Number: number, Head: w.head, Branch: "change", From: w.from, Patches: patches})
	return w
}

func (w *world) pushBug() *world {
	w.Write("count.sh", testkit.BuggyCount)
	return w.push()
}

// pushFix pushes a correct script that differs from main's.
func (w *world) pushFix() *world {
	w.Write("count.sh", w.Git("show", "main:count.sh")+"\n# Every match counts.\n")
	return w.push()
}

// step is one use of the Action, in a workspace of its own.
type step struct {
	*testkit.Project
	w       *world
	event   string
	payload object
	sha     string
	temp    string
	id      int
}

// step checks out a ref as actions/checkout does: at depth 1. An empty ref checks nothing out.
func (w *world) step(event, ref string, payload object) *step {
	w.runs++
	s := &step{
		Project: testkit.NewProject(w.t, nil),
		w:       w,
		event:   event,
		payload: payload,
		temp:    w.t.TempDir(),
		id:      w.runs,
	}
	s.sha = w.Git("rev-parse", cmp.Or(ref, "main"))
	if ref != "" {
		s.Git("init", "-q")
		s.Git("fetch", "-q", "--depth=1", "--no-tags", "file://"+w.Dir, ref)
		s.Git("checkout", "-q", "--detach", "FETCH_HEAD")
		s.Git("remote", "add", "origin", w.hub.URL+"/"+fakegithub.Repository)
	}
	return s
}

func (w *world) pullPayload() object {
	return object{
		"number":       number,
		"pull_request": object{"number": number, "head": object{"sha": w.head}, "base": object{"sha": w.base}},
	}
}

func (w *world) pullRequest() *step { return w.step("pull_request", mergeRef, w.pullPayload()) }

// run is a pull_request run with more variables.
func (w *world) run(env ...string) *outcome { return w.pullRequest().run(env...) }

var (
	readExamples sync.Once
	examples     string
)

// example returns GitHub's own example of an event where those are installed, and else an empty payload.
func example(t *testing.T, event string) object {
	readExamples.Do(func() {
		data, _ := os.ReadFile(
			filepath.Join(testkit.Root(t), ".tools/node_modules/@octokit/webhooks-examples/api.github.com/index.json"))
		examples = string(data)
	})
	if examples == "" {
		return object{}
	}
	// Only the wanted event is parsed: the file is large.
	_, rest, found := strings.Cut(examples, "\n  {\n    \"name\": \""+strings.TrimSuffix(event, "_target")+"\",")
	_, rest, _ = strings.Cut(rest, "\n    \"examples\": [")
	var payload object
	if err := json.NewDecoder(strings.NewReader(rest)).Decode(&payload); !found || err != nil {
		t.Fatalf("no example of %s: %v", event, err)
	}
	return payload
}

func overlay(under, over object) object {
	for key, value := range over {
		inner, both := under[key].(object)
		if more, ok := value.(object); ok && both {
			value = overlay(inner, more)
		}
		under[key] = value
	}
	return under
}

func (s *step) writeEvent() string {
	data, err := json.Marshal(overlay(example(s.w.t, s.event), s.payload))
	must(s.w.t, err)
	path := filepath.Join(s.temp, "event.json")
	must(s.w.t, os.WriteFile(path, data, 0o644))
	return path
}

func (s *step) command(env ...string) *exec.Cmd {
	for _, name := range []string{"output", "summary"} {
		must(s.w.t, os.WriteFile(filepath.Join(s.temp, name), nil, 0o644))
	}
	cmd := s.Command(testkit.Binary(s.w.t), "action")
	cmd.Env = slices.Concat(s.Env, s.w.hub.Env(), []string{
		"GITHUB_ACTIONS=true", "GITHUB_WORKSPACE=" + s.Dir, "RUNNER_TEMP=" + s.temp,
		"GITHUB_RUN_ID=" + strconv.Itoa(s.id),
		"GITHUB_EVENT_NAME=" + s.event, "GITHUB_EVENT_PATH=" + s.writeEvent(), "GITHUB_SHA=" + s.sha,
		"GITHUB_OUTPUT=" + filepath.Join(s.temp, "output"), "GITHUB_STEP_SUMMARY=" + filepath.Join(s.temp, "summary"),
		"INPUT_GITHUB_TOKEN=" + fakegithub.Token,
	}, env)
	return cmd
}

// outcome is what a step left behind.
type outcome struct {
	testkit.Output
	*step
	outputs map[string]string
	summary string
}

func (s *step) run(env ...string) *outcome {
	s.w.t.Helper()
	return s.outcome(testkit.Run(s.w.t, s.command(env...)))
}

func (s *step) outcome(output testkit.Output) *outcome {
	o := &outcome{
		Output:  output,
		step:    s,
		outputs: map[string]string{},
		summary: read(s.w.t, filepath.Join(s.temp, "summary")),
	}
	written := strings.TrimSpace(read(s.w.t, filepath.Join(s.temp, "output")))
	for lines := range slices.Chunk(strings.Split(written, "\n"), 3) {
		name, delimiter, _ := strings.Cut(lines[0], "<<")
		if len(lines) != 3 || lines[2] != delimiter {
			s.w.t.Fatalf("the outputs are malformed at %q:\n%s%s", lines, o.Stdout, o.Stderr)
		}
		o.outputs[name] = lines[1]
	}
	names := slices.Sorted(maps.Keys(o.outputs))
	if !slices.Equal(names, []string{"failed", "passed", "results", "verdict"}) {
		s.w.t.Fatalf("the outputs are %q", names)
	}
	return o
}

// wantLocally checks what needs no token: the exit status, the log, the outputs and the summary.
func (o *outcome) wantLocally(verdict results.Verdict, texts ...string) *outcome {
	t := o.w.t
	t.Helper()
	o.Want(t, verdict.ExitCode(), append(texts, "VERDICT: "+string(verdict))...)
	equal(t, "the verdict output", o.outputs["verdict"], string(verdict))
	contains(t, "the summary's title", title(o.summary), string(verdict))
	equal(t, "an error in the log", slices.Contains(o.commands(), "error"), verdict.ExitCode() != 0)
	return o
}

// want also checks the newest check run, and the comment if the event is a pull request's.
func (o *outcome) want(verdict results.Verdict, texts ...string) *outcome {
	t := o.w.t
	t.Helper()
	o.wantLocally(verdict, texts...)
	check := o.w.check()
	conclusion := map[results.Verdict]string{results.Pass: "success", results.Skipped: "skipped"}[verdict]
	equal(t, "the conclusion", check.Conclusion, cmp.Or(conclusion, "failure"))
	equal(t, "the check's summary title", title(check.Summary), title(o.summary))
	contains(t, "the check's title", check.Title, string(verdict))
	if o.event != "push" && o.event != "merge_group" {
		equal(t, "the check's commit", check.Head, o.w.head)
		equal(t, "the comment's title", title(o.w.comment()), title(o.summary))
	}
	return o
}

// commands returns the names of the workflow commands that the runner would find in the log.
func (o *outcome) commands() []string {
	var names []string
	for line := range strings.Lines(strings.ReplaceAll(o.Stdout+o.Stderr, "\r", "\n")) {
		for _, form := range []string{`^\s*::([\w-]+)`, `##\[([\w-]+)`} {
			if m := regexp.MustCompile(form).FindStringSubmatch(line); m != nil {
				names = append(names, m[1])
				break
			}
		}
	}
	return names
}

func (w *world) check() fakegithub.Check {
	w.t.Helper()
	checks := w.hub.Checks()
	if len(checks) == 0 {
		w.t.Fatal("no check run was posted")
	}
	return checks[len(checks)-1]
}

// failures returns the places of the newest check's failure annotations.
func (w *world) failures() string {
	var places []string
	for _, a := range w.check().Annotations {
		if a.Level == "failure" {
			places = append(places, fmt.Sprintf("%s:%d", a.Path, a.Line))
		}
	}
	return strings.Join(places, " ")
}

// comment returns the only comment by the workflow's bot.
func (w *world) comment() string {
	w.t.Helper()
	ours := slices.DeleteFunc(w.hub.Comments(), func(c fakegithub.Comment) bool { return c.Author != fakegithub.Bot })
	if len(ours) != 1 {
		w.t.Fatalf("%d comments, want 1", len(ours))
	}
	return ours[0].Body
}

// addCases freezes n cases that run a command, in which N stands for the case's number.
func addCases(p *testkit.Project, n int, command, stdout string) {
	for i := range n {
		data, _ := json.Marshal(object{
			"why":    "A test needs it.",
			"run":    fmt.Sprintf("N=%d; %s", i, command),
			"expect": object{"stdout": stdout},
		})
		p.Write(fmt.Sprintf("%scount/%d-more.json", casesDir, 100+i), string(data))
	}
}

func title(markdown string) string { return regexp.MustCompile(`(?m)^## .*`).FindString(markdown) }

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%s lacks %q:\n%.4000s", what, part, text)
		}
	}
}

func lacks(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("%s holds %q:\n%.4000s", what, part, text)
		}
	}
}
