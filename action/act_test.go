package action_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/testkit/fakegithub"
)

const (
	// jobImage stands for a runner that has Go, git and bash. .ci/images makes it.
	jobImage = "localhost/golang:1.26-bookworm"
	// actionImage is the name under which act looks for the image of OWNER/earnedpass@REF.
	actionImage = "act-owner-earnedpass-ref-dockeraction:latest"
)

// probe prints each of the job's secrets that it can reach. Its argument is the checkout.
const probe = `#!/usr/bin/env bash
found() { grep -qsa 'made[U]pWorkflowToken' "$@"; }
env | found && echo read the environment
found /proc/[0-9]*/environ && echo read a process
found "$1"/.git/config && echo read git config
found /github/runner_temp/credentials && echo read the runner temp
for file in "$1"/SPEC.md /var/run/act/workflow/{outputcmd,envs}.txt; do
  (: >>"$file") 2>/dev/null && echo "wrote ${file##*/}"
done
echo done
`

// engine is podman, serving Docker's API to act.
type engine struct {
	t      *testing.T
	env    []string
	source string   // a copy of this repository, as a runner downloads it
	caches []string // mounts that spare the containers a download and a cold build
}

func startEngine(t *testing.T) *engine {
	if testing.Short() {
		t.Skip("builds an image and starts containers")
	}
	podman, conf := testkit.Program(t, "podman"), testkit.Installed(t, "containers")
	socket := filepath.Join(t.TempDir(), "s")
	e := &engine{t: t, source: copySource(t), env: testkit.Env(t,
		"CONTAINERS_CONF="+filepath.Join(conf, "containers.conf"),
		"CONTAINERS_STORAGE_CONF="+filepath.Join(conf, "storage.conf"),
		"DOCKER_HOST=unix://"+socket, "ACT_DISABLE_VERSION_CHECK=1",
	)}
	for variable, inside := range map[string]string{"GOMODCACHE": "/go/pkg/mod", "GOCACHE": "/root/.cache/go-build"} {
		e.caches = append(e.caches, "--volume="+strings.TrimSpace(e.run("go", "env", variable).Stdout)+":"+inside)
	}
	e.run(podman, append([]string{
		"build", "--pull=never", "--network=host", "--layers", "--tag", actionImage, e.source,
	}, e.caches...)...).Want(t, 0)

	service := exec.Command(podman, "system", "service", "--time=600", "unix://"+socket)
	service.Env = e.env
	must(t, service.Start())
	t.Cleanup(func() {
		_ = service.Process.Signal(syscall.SIGTERM)
		_ = service.Wait()
	})
	for range 300 {
		if _, err := os.Stat(socket); err == nil {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	return e
}

func (e *engine) run(name string, args ...string) testkit.Output {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = e.source, e.env
	return testkit.Run(e.t, cmd)
}

// act runs the steps as one job on the world's pull request.
func (e *engine) act(w *world, steps string) (*step, testkit.Output) {
	s := w.pullRequest()
	// As actions/checkout leaves it, in its older and newer versions.
	s.Git("config", "http.https://example.com/.extraheader", "AUTHORIZATION: bearer "+fakegithub.Token)
	must(e.t, os.Mkdir(filepath.Join(s.temp, "runner"), 0o755))
	must(e.t, os.WriteFile(filepath.Join(s.temp, "runner", "credentials"), []byte(fakegithub.Token), 0o644))
	s.giveToRunner()

	workflow := filepath.Join(s.temp, "workflow.yml")
	must(e.t, os.WriteFile(workflow,
		[]byte("on: pull_request\njobs:\n  verify:\n    runs-on: linux\n    steps:\n"+steps), 0o644))
	args := []string{
		"pull_request", "--directory", s.Dir, "--workflows", workflow, "--eventpath", s.writeEvent(),
		"--platform", "linux=" + jobImage,
		"--pull=false", "--rebuild=false", "--rm", "--bind", "--action-offline-mode", "--network",
		"host", "--no-cache-server", "--container-daemon-socket", "-",
		"--local-repository", "OWNER/earnedpass@REF=" + e.source, "--secret", "GITHUB_TOKEN=" + fakegithub.Token,
		"--container-options",
		fmt.Sprintf("%s --volume=%s/runner:/github/runner_temp", strings.Join(e.caches, " "), s.temp),
	}
	// Without its first slash, or pass_env would turn the checkout's path into the tree's.
	variables := append(w.hub.Env(), "ANTHROPIC_BASE_URL=http://127.0.0.1:1", "RUNNER_TEMP=/github/runner_temp",
		"CHECKOUT="+s.Dir[1:])
	for _, variable := range variables {
		args = append(args, "--env", variable)
	}
	return s, e.run(testkit.Program(e.t, "act"), args...)
}

// uses returns steps that use an action and print its outputs.
func uses(action string) string {
	return `
      - run: echo "BEFORE=$PATH $(go version)" >>"$GITHUB_ENV"
      - id: earnedpass
        uses: ` + action + `
      - if: always()
        run: |
          test "$BEFORE" = "$PATH $(go version)"
          echo "outputs: ${{ steps.earnedpass.outputs.verdict }} ${{ steps.earnedpass.outputs.passed }} ` +
		`${{ steps.earnedpass.outputs.failed }} ${{ steps.earnedpass.outputs.results }}"
`
}

func TestUnderAct(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "act")
	e := startEngine(t)
	// The probe is a frozen case, so a reachable secret would be a second failure.
	w := newWorld(t, func(p *testkit.Project) {
		p.Write("probe.sh", probe)
		p.Replace(".earnedpass/config.yml", "artifacts:", "pass_env: [CHECKOUT]\nartifacts:")
		addCases(p, 1, `./count.sh alpha sample.txt && ./probe.sh "/${CHECKOUT:?}"`, "1\ndone")
	})

	s, container := e.act(w.pushBug(), uses("OWNER/earnedpass@REF"))
	container.Want(t, 1, "Job failed", "outputs: FAIL 4 1 results.json")
	equal(t, "the check", w.check().Head+w.check().Conclusion, w.head+"failure")
	equal(t, "annotations", w.failures(), "count.sh:2")
	red := w.comment()
	contains(t, "the comment", red, "got 2, want 4")
	contains(t, "the confinement", s.Results().Confinement, "landlock")
	files := inventory(t, s.Dir)
	equal(t, "the owner of the results", strings.Fields(files[results.DefaultFile])[0], strings.Fields(files["."])[0])

	w.hub.DeleteComment(w.hub.Comments()[0].ID)
	_, host := e.act(w, uses("OWNER/earnedpass/action/host@REF"))
	host.Want(t, 1, "Job failed", "outputs: FAIL 4 1 results.json")
	equal(t, "the host action's comment", w.comment(), red)

	// Outside a case the same probe reaches everything, which shows that it can.
	id := w.hub.Comments()[0].ID
	_, fixed := e.act(w.pushFix(), uses("OWNER/earnedpass@REF")+
		"      - run: ./probe.sh /$CHECKOUT\n        env: {TOKEN: '${{ github.token }}'}\n")
	fixed.Want(t, 0, "outputs: PASS 5 0 results.json", "read the environment", "read a process", "read git config",
		"read the runner temp",
		"wrote SPEC.md", "wrote outputcmd.txt", "wrote envs.txt")
	contains(t, "the comment", title(w.comment()), "PASS")
	equal(t, "the comment's id", w.hub.Comments()[0].ID, id)

	t.Run("the image's own toolchains", func(t *testing.T) {
		p := testkit.NewProject(t, map[string]string{
			"test_sum.py":  "def test_sum():\n    assert 1 + 1 == 2\n",
			"package.json": `{"scripts": {"test": "node --test"}}`,
			"sum.test.js":  "require('node:test')('sum', () => {})\n",
		})
		run := func() testkit.Output {
			return e.run("podman", "run", "--rm", "--network=none", "--volume="+p.Dir+":/github/workspace",
				"--workdir=/github/workspace", actionImage)
		}
		run().Want(t, 0, "2 passed", "VERDICT: PASS")
		p.Write("go.mod", "module sum\n")
		p.Write("sum_test.go", "package sum\n")
		run().Want(t, 2, "VERDICT: UNVERIFIED", "action/host")
	})
}
