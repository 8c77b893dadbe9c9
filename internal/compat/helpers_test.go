package compat

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/testkit/fakegithub"
)

type object = map[string]any

const (
	frozenID   = "count/001-two-on-a-line"
	frozenFile = ".earnedpass/cases/" + frozenID + ".yml"
	pullNumber = 7
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	must(t, err)
	return string(data)
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(text), &value))
	return value
}

func encode(t *testing.T, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	must(t, err)
	return string(data)
}

// fixture returns the files of an archive in testdata.
func fixture(t *testing.T, name string) map[string]string {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
	must(t, err)
	files := map[string]string{}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	return files
}

func unpack(t *testing.T, p *testkit.Project, name string) {
	t.Helper()
	for file, content := range fixture(t, name) {
		p.Write(file, content)
	}
}

// project returns the fixtures' project with further archives unpacked over it, and committed.
func project(t *testing.T, archives ...string) *testkit.Project {
	t.Helper()
	p := testkit.NewProject(t, fixture(t, "project"))
	p.Env = append(p.Env, "GREETING=hello")
	for _, name := range archives {
		unpack(t, p, name)
	}
	p.Commit()
	return p
}

// breakTheChecks makes a change with a failing case, a retired case and an edited harness.
func breakTheChecks(p *testkit.Project) {
	p.Write("count.sh", testkit.BuggyCount)
	p.Write("unit/options.txt", "some\n")
	p.Remove(frozenFile)
}

// pullRequest is a pull request on the stand-in for GitHub. Its first commit has the bug.
type pullRequest struct {
	*testkit.Project
	hub  *fakegithub.Server
	base string
}

func newPullRequest(t *testing.T) *pullRequest {
	p := project(t)
	pull := &pullRequest{Project: p, hub: fakegithub.New(t, fakegithub.Options{}), base: p.Git("rev-parse", "HEAD")}
	p.Write("count.sh", testkit.BuggyCount)
	p.Commit()
	return pull
}

// runAction runs a binary as the Action on the last commit, and also returns the step's outputs.
func (p *pullRequest) runAction(t *testing.T, binary string, env ...string) (testkit.Output, map[string]string) {
	t.Helper()
	head := p.Git("rev-parse", "HEAD")
	p.hub.SetPull(fakegithub.Pull{Number: pullNumber, Head: head, Branch: "change"})
	pull := object{"number": pullNumber, "head": object{"sha": head}, "base": object{"sha": p.base}}
	temp := testkit.NewProject(t, map[string]string{"event": encode(t, object{"pull_request": pull}), "output": ""})
	cmd := p.Command(binary, "action")
	cmd.Env = slices.Concat(p.Env, p.hub.Env(), []string{
		"GITHUB_WORKSPACE=" + p.Dir,
		"GITHUB_SHA=" + head,
		"GITHUB_EVENT_NAME=pull_request",
		"GITHUB_EVENT_PATH=" + filepath.Join(temp.Dir, "event"),
		"GITHUB_OUTPUT=" + filepath.Join(temp.Dir, "output"),
		"INPUT_GITHUB_TOKEN=" + fakegithub.Token,
	}, env)
	out := testkit.Run(t, cmd)
	outputs := map[string]string{}
	// An output takes three lines: NAME<<END, the value, and END.
	lines := strings.Split(temp.Read("output"), "\n")
	for i := 0; i+2 < len(lines); i += 3 {
		name, _, _ := strings.Cut(lines[i], "<<")
		outputs[name] = lines[i+1]
	}
	return out, outputs
}

// withFinding returns the passing results with one blocking finding added.
func withFinding(t *testing.T, kind string) string {
	t.Helper()
	r := decode[object](t, fixture(t, "results")["pass.json"])
	r["findings"] = []object{{"id": kind + ":count", "kind": kind, "blocks": true, "message": "It happened."}}
	return encode(t, r)
}
