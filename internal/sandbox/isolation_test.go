package sandbox

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

// inTmp returns a folder in /tmp itself that every user can write.
func inTmp(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "isolation-") //nolint:usetesting // it must be /tmp itself
	if err != nil {
		t.Skip("needs to write /tmp")
	}
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	check(t, os.Chmod(dir, 0o777))
	return dir
}

func TestTemporaryFolderIsPrivate(t *testing.T) {
	dir, named := inTmp(t), inTmp(t)
	check(t, os.WriteFile(dir+"/earlier", []byte("earlier\n"), 0o644))
	r := newRig(t, nil)
	r.setenv("NAMED=" + named)
	r.opts.PassEnv = []string{"NAMED"}
	r.start().want("true", "")
	r.needLandlock()
	if exec.Command("unshare", "-Urm", "mount", "-t", "tmpfs", "tmpfs", "/tmp").Run() != nil {
		t.Skip("needs a mount namespace")
	}
	if slices.Contains(r.box.Gaps(), "shared-tmp") {
		t.Fatal("/tmp is shared, though this machine allows a mount namespace")
	}
	if os.Geteuid() != 0 {
		r.want("grep -c '^Cap[PEA]..:.0*$' /proc/self/status", "3")
	}
	r.with(func(tree *Tree) {
		for range 2 {
			script := "cd " + dir + "; ls; ls $PWD.new; cat earlier; rm earlier; touch new $PWD.new $NAMED/new"
			wantOutput(t, runIn(t, tree, script), "earlier\nearlier")
		}
	})
	if got := glob(dir, "*"); len(got) != 1 || exists(dir+".new") || !exists(named+"/new") {
		t.Errorf("the real folder holds %v, and the named one %v", got, glob(named, "*"))
	}
}

func TestTemporaryFolderKeepsItsSockets(t *testing.T) {
	testkit.Program(t, "perl")
	socket := inTmp(t) + "/service.sock"
	listener, err := net.Listen("unix", socket)
	check(t, err)
	defer listener.Close()
	check(t, os.Chmod(socket, 0o777))
	newRig(t, nil).start().want(`perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(Peer => shift) or die' `+socket, "")
}

func TestLeftoverInASharedTemporaryFolder(t *testing.T) {
	dir := inTmp(t)
	r := newRig(t, nil).start()
	r.box.sharedTemp.Store(true)
	out := r.run(Command{Script: "touch " + dir + "/state"})
	if r.box.Leftover(out.Started) == "" || !exists(dir+"/state") {
		t.Errorf("no leftover was found after %+v", out)
	}
	search := leftoverSearch{since: out.Started.Add(out.Duration + 1e9), user: r.box.owner}
	if file := search.in([]string{dir}, r.box.policy); file != "" {
		t.Errorf("%s is older than the run", file)
	}
}

func TestTurns(t *testing.T) {
	for _, tc := range []struct {
		jobs              int
		alone, overlapped bool
	}{{0, false, true}, {0, true, false}, {1, false, false}} {
		r := newRig(t, nil)
		r.opts.Jobs = tc.jobs
		r.start()
		ctx := t.Context()
		if tc.alone {
			ctx = Alone(ctx)
		}
		var wg sync.WaitGroup
		for range 2 {
			wg.Go(func() {
				out, err := r.pool.Run(ctx, Command{Script: "sleep 1"})
				if err != nil || out.Overlapped != tc.overlapped {
					t.Errorf("%+v: %+v, %v", tc, out, err)
				}
			})
		}
		wg.Wait()
	}
}

func TestALongLogKeepsItsEnd(t *testing.T) {
	const script = "{ yes log | head -c 20000000; echo end; } | tee /dev/stderr"
	r := newRig(t, nil).start()
	built, out, err := r.pool.Build(t.Context(), Command{Script: script})
	check(t, err)
	streamed := r.run(Command{Script: script, Stdout: new(strings.Builder)})
	for _, log := range []string{out.Stdout, out.Stderr, streamed.Stderr} {
		if built == nil || !streamed.succeeded() || !strings.HasSuffix(log, "end\n") || len(log) > MaxOutput {
			t.Errorf("statuses %d and %d, and a log of %d bytes", out.Exit, streamed.Exit, len(log))
		}
	}
}

func TestOnlyALargeStoreOverridesFileModes(t *testing.T) {
	for _, tc := range []struct {
		variable, state, want string
	}{
		{"UV_CACHE_DIR", "absent", "0"}, {"PIP_CACHE_DIR", "small", "warm 0"}, {"GOMODCACHE", "small", "warm 0"},
		{"GOCACHE", "large", "0"}, {"GOMODCACHE", "large", "warm 2"},
	} {
		r := newRig(t, nil)
		if !r.support.Override {
			t.Skip("needs root and Landlock")
		}
		caches := testkit.NewProject(t, map[string]string{"small/entry": "warm", "large/entry": "warm"})
		caches.Write("large/more", strings.Repeat("x", 17<<20))
		check(t, os.Chmod(filepath.Dir(caches.Dir), 0o755))
		r.opts.Environ = []string{"PATH=/usr/bin:/bin", tc.variable + "=" + caches.Dir + "/" + tc.state}
		r.start().want(fmt.Sprintf(`mkdir -p $%s/new && echo $(cat $%[1]s/entry) $(sed -n 's/CapEff:.*\(.\)/\1/p' `+
			`/proc/self/status)`, tc.variable), tc.want)
		if recorded := slices.Contains(r.box.Gaps(), "dac-override"); recorded != strings.HasSuffix(tc.want, "2") {
			t.Errorf("%+v: the gaps are %v", tc, r.box.Gaps())
		}
	}
}

func TestLeftoverWithAnOldDate(t *testing.T) {
	dir := t.TempDir()
	search := leftoverSearch{since: time.Now().Add(-time.Minute), user: os.Geteuid(), skip: dir + "/trees"}
	file := dir + "/unpacked"
	check(t, os.WriteFile(file, nil, 0o600))
	check(t, os.Chtimes(file, time.Time{}, time.Now().Add(-time.Hour)))
	if found := search.in([]string{dir}, &policy{}); found != file {
		t.Errorf("found %q, want %q", found, file)
	}
}
