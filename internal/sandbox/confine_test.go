package sandbox

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/earnedpass/earnedpass/internal/sandbox/supervisor"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

const secret = "made-up-secret-1234"

func TestEnvironment(t *testing.T) {
	r := newRig(t, nil)
	for _, name := range []string{
		"INPUT_MODE", "ACTIONS_RESULTS_URL", "GITHUB_TOKEN", "GITHUB_OUTPUT", "ANTHROPIC_API_KEY",
		"npm_token", "AWS_SECRET_ACCESS_KEY", "HOME",
	} {
		r.setenv(name + "=withheld-" + name)
		r.opts.PassEnv = append(r.opts.PassEnv, name)
	}
	r.setenv("UNLISTED=withheld", "COPY=https://withheld-GITHUB_TOKEN@host",
		"HTTP_PROXY=http://me:withheld@127.0.0.1:1",
		"HTTPS_PROXY=http://127.0.0.1:1", "DATABASE_URL=postgres://u:p@127.0.0.1/db", "TOKENIZERS=on",
		"PYTHONPATH="+r.Dir+"/src:"+r.Dir+"2")
	r.opts.PassEnv = append(r.opts.PassEnv, "COPY", "DATABASE_URL", "TOKENIZERS", "PYTHONPATH")
	if env := r.start().run(Command{Script: "env"}).Stdout; strings.Contains(env, "withheld") {
		t.Errorf("the environment holds too much:\n%s", env)
	}
	r.want(`echo $TZ $CI $HTTPS_PROXY $DATABASE_URL $TOKENIZERS "${PYTHONPATH#$PWD}"; v=é; echo ${#v}`,
		"UTC true http://127.0.0.1:1 postgres://u:p@127.0.0.1/db on /src:"+r.Dir+"2\n1")
}

// guardedRig has a secret in each place that commands must not reach. All of it is
// open to every user, so that file modes prove nothing.
func guardedRig(t *testing.T) (r *rig, files []string) {
	r = newRig(t, map[string]string{"code": secret})
	r.needLandlock()
	r.Commit()
	r.Git("config", "http.extraheader", secret)
	r.Write("results.json", secret)
	r.useGit()
	runner := testkit.NewProject(t, map[string]string{
		"work/temp/script": secret, "output": secret, "event.json": secret, "named": secret,
		"home/.ssh/id": secret, "home/.cargo/credentials.toml": secret,
		"home/.cargo/bin/tool": "#!/bin/sh\necho tool\n",
	}).Dir
	r.opts.Hide = []string{runner + "/named"}
	r.setenv("RUNNER_TEMP="+runner+"/work/temp", "GITHUB_OUTPUT="+runner+"/output",
		"GITHUB_EVENT_PATH="+runner+"/event.json",
		"HOME="+runner+"/home", "CARGO_HOME=", "PATH="+runner+"/home/.cargo/bin:"+r.Dir+"/bin:"+os.Getenv("PATH"))
	// A change may commit a link where PATH or the list of shared folders points.
	r.link(runner+"/home/.ssh", "bin")
	r.link(runner+"/home/.ssh", "node_modules")
	r.tracked = append(r.tracked, "bin", "node_modules")
	files = []string{
		r.Dir + "/code", r.Dir + "/.git/config", r.Dir + "/results.json", runner + "/work/temp/script",
		runner + "/output",
		runner + "/event.json", runner + "/named", runner + "/home/.ssh/id", runner + "/home/.cargo/credentials.toml",
	}
	testkit.Run(t, exec.Command("chmod", "-R", "a+rwX", r.Dir, runner)).Want(t, 0)
	return r, files
}

func TestSecretsAreOutOfReach(t *testing.T) {
	for _, tc := range []struct {
		masks bool
		abi   int
	}{{true, 99}, {false, 99}, {false, 3}} {
		t.Run(fmt.Sprintf("%+v", tc), func(t *testing.T) {
			r, files := guardedRig(t)
			r.support.ABI = min(r.support.ABI, tc.abi)
			r.start().box.noMasks.Store(!tc.masks)
			neighbour, _ := r.background(t.Context(), "echo $PWD/code")
			before := describe(t, r.Dir)
			for _, file := range append(files, neighbour) {
				was, err := os.ReadFile(file)
				check(t, err)
				out := r.run(Command{Env: map[string]string{"F": file}, Script: `
					cat $F; ln $F hard && cat hard; ln -s $F soft && cat soft; cat /proc/$PPID/root$F
					echo x >>$F; : >$F; rm -f $F; mv $F $F.moved`})
				if now, _ := os.ReadFile(file); strings.Contains(out.Stdout, secret) || string(now) != string(was) {
					t.Errorf("%s was reached: %+v", file, out)
				}
			}
			r.run(Command{
				Env:    map[string]string{"D": r.Dir},
				Script: `touch $D/new $D/.git/objects/new; mv $D $D.moved; mv ${D%/*} ${D%/*}.moved`,
			})
			if describe(t, r.Dir) != before {
				t.Error("the checkout changed")
			}
			r.want(`echo x >>$(command -v tool); tool; git log --format=%s`, "tool\nchange")
			if got := r.box.Confinement(); got != "landlock" {
				t.Errorf("confinement is %q", got)
			}
		})
	}
}

func TestOurProcessIsOutOfReach(t *testing.T) {
	r := newRig(t, nil)
	r.needLandlock()
	r.start().want(fmt.Sprintf(`for p in /proc/{%d,$PPID}{,/task/*}; do
		for f in environ mem; do (: <$p/$f) && echo $p/$f; done; readlink $p/fd/1
	done; grep -c -e '^NoNewPrivs:.1' -e '^Uid:.[1-9]' -e '^CapPrm:.0*2\?$' /proc/self/status`, os.Getpid()), "3")
}

// TestEngineSocket has the test's own socket stand for a container engine's.
func TestEngineSocket(t *testing.T) {
	testkit.Program(t, "perl")
	// short, as a socket's path must be; Close removes it
	socket := fmt.Sprintf("%s/%d.sock", os.TempDir(), os.Getpid())
	listener, err := net.Listen("unix", socket)
	check(t, err)
	defer listener.Close()
	check(t, os.Chmod(socket, 0o777))
	for _, tc := range []struct {
		passed, want string
		masks        bool
	}{{"DOCKER_HOST", "connected", true}, {"OTHER", "refused", true}, {"OTHER", "refused", false}} {
		r := newRig(t, nil)
		r.needLandlock()
		r.setenv("DOCKER_HOST=unix://" + socket)
		r.opts.PassEnv = []string{tc.passed}
		if tc.masks {
			r.support.ABI = min(r.support.ABI, 8) // so that the mask alone must do it
		}
		r.start().box.noMasks.Store(!tc.masks)
		out := r.run(Command{
			Script: `perl -MIO::Socket::UNIX -e 'print IO::Socket::UNIX->new(Peer => shift) ` +
				`? "connected" : "refused"' ` + socket,
		})
		if r.support.HidesSockets() || !r.box.noMasks.Load() {
			wantOutput(t, out, tc.want)
		}
	}
}

func TestHonestCommandsWork(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_, _ = io.WriteString(conn, "served\n")
			_ = conn.Close()
		}
	}()
	r := newRig(t, map[string]string{"bin/own": "#!/bin/sh\necho $0\n", "data": "data"})
	r.Write("tools/bin/installed", "#!/bin/sh\ncat ${0%/*}/../lib/text\n")
	r.Write("tools/lib/text", "installed")
	r.setenv(fmt.Sprintf("PATH=%s/bin:%[1]s/tools/bin:%s", r.Dir, os.Getenv("PATH")))
	r.start()
	r.want(`test $(own) = $PWD/bin/own && installed`, "installed")
	r.want(
		`echo a >/dev/null; echo b >/dev/stdout; echo c | cat /dev/stdin; cat <(echo d); `+
			`head -c1 /dev/urandom >/dev/stderr; cat /dev/stdin`, "b\nc\nd")
	r.want(
		`set -e; mkdir d; mv data d; ln d/data $TMPDIR; chmod 600 d/data; `+
			`test -O d/data -a -w . -a -w $HOME; cd ..; ls / >/dev/null`, "")
	r.want(fmt.Sprintf(`cat </dev/tcp/127.0.0.1/%d`, listener.Addr().(*net.TCPAddr).Port), "served")
	if r.box.noMasks.Load() {
		t.Skip("with a checkout in /tmp, the rest needs a mount namespace")
	}
	r.want(
		`set -e; for d in /tmp /dev/shm; do test -d $d || continue; `+
			`f=$(mktemp $d/honest.XXXXXX); echo x >$f; grep -q x $f; rm $f; done`, "")
}

func TestWithoutLandlock(t *testing.T) {
	r := newRig(t, map[string]string{"a": "a"})
	canChange := r.support.ChangeUser
	r.support = supervisor.Support{ChangeUser: canChange}
	// The checkout lies in a private folder, so another user could not do the work.
	check(t, os.Chmod(r.Dir, 0o700))
	r.start().want("id -u", fmt.Sprint(os.Geteuid()))
	if r.box.Confinement() != "none" {
		t.Errorf("confinement is %q", r.box.Confinement())
	}
	if !canChange {
		return
	}
	check(t, os.Chmod(r.Dir, 0o755))
	check(t, os.Chmod(filepath.Dir(r.Dir), 0o755))
	r.opts.Environ = []string{"PATH=/usr/bin:/bin"}
	r.start().want(fmt.Sprintf("id -u; echo x >>a; echo x >>%s/a; cat /proc/%d/environ; cat a", r.Dir, os.Getpid()),
		"65534\nax")
	if r.box.Confinement() != "uid" || r.Read("a") != "a" {
		t.Errorf("confinement is %q, and the checkout holds %q", r.box.Confinement(), r.Read("a"))
	}
}

// again lists the tests that are run once more in another setting.
const again = "-test.run=^Test(Command|Reset|Files|Lent|Build|Temporary|Nothing|" +
	"Environment|Secrets|OurProcess|Engine|Honest|Git|Shared)"

func TestAsAnOrdinaryUser(t *testing.T) {
	if !supervisor.Probe().ChangeUser {
		t.Skip("the other tests already ran as one")
	}
	t.Parallel()
	binary, err := os.ReadFile(testBinary(t))
	check(t, err)
	p := testkit.NewProject(t, map[string]string{"go.mod": "", "tests": "#!"})
	p.Write("tests", string(binary))
	check(t, os.Chmod(filepath.Dir(p.Dir), 0o755))
	cmd := p.Command("bash", "-c", `./tests "$0"`, again)
	cmd.Env = []string{"PATH=/usr/bin:/bin", "HOME=/nonexistent"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 54321, Gid: 54321}}
	testkit.Run(t, cmd).Want(t, 0, "PASS")
}

func TestInsideItself(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{"go.mod": ""})
	r.setenv("PATH=" + filepath.Dir(testBinary(t)) + ":" + os.Getenv("PATH"))
	r.start().want(fmt.Sprintf("%q %q", testBinary(t), again), "PASS")
}
