package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

func TestCommand(t *testing.T) {
	r := newRig(t, map[string]string{"run.sh": "#!/bin/sh\necho old\n", "sub/gone": "", "sub/kept": ""}).start()
	out := r.run(Command{
		Script: `../run.sh; cat; echo $WHO; ls; cat new/file; echo made >out; echo oops >&2; exit 3`,
		Dir:    "sub", Stdin: "in\n", Env: map[string]string{"WHO": "me"},
		Files:  map[string]string{"run.sh": "#!/bin/sh\necho new\n", "sub/new/file": "data\n"},
		Remove: []string{"sub/gone", "absent"}, Collect: []string{"sub/out", "absent", "sub"},
	})
	if out.Exit != 3 || out.Stdout != "new\nin\nme\nkept\nnew\ndata\n" || out.Stderr != "oops\n" ||
		fmt.Sprint(out.Files) != "map[sub/out:made\n]" {
		t.Errorf("got %+v", out)
	}
	r.want("./run.sh; ls sub", "old\ngone\nkept")
}

func TestLargeScriptAndInput(t *testing.T) {
	r := newRig(t, nil).start()
	large := strings.Repeat("x", 1<<20)
	wantOutput(t, r.run(Command{Script: "v=" + large + "\necho ${#v} $(($(wc -c)))", Stdin: large}), "1048576 1048576")
	wantOutput(t, r.run(Command{Script: "echo unread", Stdin: large}), "unread")
}

func TestCommandsThatCannotStartFail(t *testing.T) {
	r := newRig(t, map[string]string{"file": ""}).start()
	for _, c := range []Command{
		{Script: "true", Dir: "absent"}, {Script: "true", Dir: "file"}, {Script: "echo \x00"}, {Script: "--version"},
	} {
		if out := r.run(c); out.Exit == 0 || out.Stderr == "" {
			t.Errorf("%+v gave %+v", c, out)
		}
	}
}

func TestResetIsExact(t *testing.T) {
	scripts := []string{
		"echo x >>a; echo y >new; rm d/b",
		"printf B 1<>a",
		"cp -p a $TMPDIR/was; echo B >a; touch -r $TMPDIR/was a",
		"chmod +x a; chmod 700 d",
		"mv d moved; echo x >moved/e/c; mv a d",
		"mv d moved; echo x >moved/e/c; mv moved d",
		"rm -r d; mkdir -p d/e; echo x >d/e/other",
		"mkdir -p n/n; touch n/n/f; chmod 0 n/n n d/e d",
		"ln d/b $TMPDIR/hard; echo x >>$TMPDIR/hard; rm $TMPDIR/hard",
		"rm -r d a; ln -s $OUTSIDE d; ln -s $OUTSIDE/b a; ln -s $OUTSIDE $HOME/out",
		"ln -sfn d link; mkfifo pipe",
		"touch $HOME/f $TMPDIR/f ../scratch/f; chmod 0 $HOME",
		"cd ..; mv tree $TMPDIR/ && ln -s $OUTSIDE tree; chmod 0 . || true",
	}
	for _, watched := range []bool{true, false} {
		t.Run(fmt.Sprint("watched=", watched), func(t *testing.T) {
			outside := testkit.NewProject(t, map[string]string{"b": "outside", "e/c": "outside"}).Dir
			r := newRig(t, map[string]string{"a": "A\n", "d/b": "b", "d/e/c": "c"})
			r.link("a", "link")
			r.tracked = append(r.tracked, "link")
			r.start()
			if !watched {
				r.box.watches = nil
			}
			var folder, pristine string
			r.with(func(tree *Tree) { folder, pristine = tree.folder, describe(t, tree.folder) })
			untouched := describe(t, outside)
			for _, script := range append(scripts, scripts...) { // again, on what the resets made
				wantOutput(t, r.run(Command{
					Script: "set -e; " + script,
					Env:    map[string]string{"OUTSIDE": outside},
				}), "")
				r.with(func(tree *Tree) {
					if got := describe(t, tree.folder); got != pristine || tree.folder != folder ||
						describe(t, outside) != untouched {
						t.Fatalf("after %q, %s holds:\n%s\nwant %s with:\n%s",
							script, tree.folder, got, folder, pristine)
					}
				})
			}
		})
	}
}

func TestResetAfterMappedWritesAndLostEvents(t *testing.T) {
	testkit.Program(t, "python3")
	r := newRig(t, map[string]string{"a": "old\n", "b": "", "d/c": "c\n"}).start()
	r.want(`python3 -c 'import mmap; f = open("a", "r+b"); m = mmap.mmap(f.fileno(), 0); m[0]; m[:3] = b"new"'; cat a`,
		"new")
	r.want("cat a", "old")
	// More events than the kernel queues, and then changes that it cannot report.
	r.want(`for ((i = 0; i < 9000; i++)); do : >>a; : >>b; done; echo x >>d/c; touch d/new`, "")
	r.want("cat d/*; ls d; touch d/again", "c\nc")
	r.want("ls d", "c")
}

func TestFilesNeverLeaveTheTree(t *testing.T) {
	outside := testkit.NewProject(t, map[string]string{"file": "outside"})
	r := newRig(t, nil)
	r.link(outside.Dir, "folder")
	r.link(outside.Dir+"/file", "file")
	r.tracked = []string{"folder", "file"}
	r.start()
	for _, c := range []Command{
		{Files: map[string]string{"folder/file": "x"}}, {Files: map[string]string{"../home/file": "x"}},
		{Remove: []string{"folder/file"}}, {Remove: []string{outside.Dir}},
	} {
		if out, err := r.pool.Run(t.Context(), c); err == nil {
			t.Errorf("%+v gave %+v", c, out)
		}
	}
	wantOutput(t, r.run(Command{
		Script: "cat file",
		Files:  map[string]string{"file": "mine"},
		Remove: []string{"folder"},
	}), "mine")
	if out := r.run(Command{
		Script:  "mkfifo pipe",
		Collect: []string{"file", "folder/file", "pipe"},
	}); len(out.Files) > 0 {
		t.Errorf("collected %v", out.Files)
	}
	if outside.Read("file") != "outside" {
		t.Error("the file outside was written")
	}
}

func TestLentTree(t *testing.T) {
	r := newRig(t, map[string]string{"same": "same\n", "edited": "head\n", "dir/file": ""}).start()
	base := r.files.With(map[string]*snapshot.Content{
		"edited": snapshot.Bytes(snapshot.Regular, []byte("base\n")), "dir/file": nil,
		"dir": snapshot.Bytes(snapshot.Link, []byte("same")),
	})
	r.with(func(tree *Tree) {
		wantOutput(t, runIn(t, tree,
			"touch made $HOME/f $TMPDIR/f; cd "+tree.Scratch()+"; echo report >r; ln -s ../tree/same out"), "")
		wantOutput(t, runIn(t, tree, "ls made; find $HOME $TMPDIR -type f"), "made")
		before, err := os.Stat(filepath.Join(tree.Dir(), "same"))
		check(t, errors.Join(err, tree.Switch(base)))
		wantOutput(t, runIn(t, tree, "ls; cat edited dir"), "dir\nedited\nsame\nbase\nsame")
		if after, err := os.Stat(filepath.Join(tree.Dir(), "same")); err != nil ||
			!after.ModTime().Equal(before.ModTime()) {
			t.Errorf("an unchanged file was written again: %v", err)
		}
		f, err := tree.Open(filepath.Join(tree.Scratch(), "r"))
		check(t, err)
		defer f.Close()
		if report, _ := io.ReadAll(f); string(report) != "report\n" {
			t.Errorf("read %q", report)
		}
		for _, name := range []string{tree.Scratch() + "/out", r.Dir + "/same", "."} {
			if _, err := tree.Open(name); err == nil {
				t.Errorf("opened %s", name)
			}
		}
	})
	r.want("cat edited; ls dir; ls ../scratch", "head\nfile")
}

func TestBuild(t *testing.T) {
	r := newRig(t, map[string]string{"source": "good\n", "stale": ""}).start()
	if built, out, err := r.pool.Build(t.Context(), Command{Script: "touch half; false"}); built != nil ||
		out.Exit != 1 || err != nil {
		t.Fatalf("a failed build gave %v, %+v, %v", built, out, err)
	}
	first, _, err := r.pool.Build(t.Context(), Command{
		Script: `rm stale; cp source product; printf '#!/bin/sh\ncat %s/product\n' $PWD >tool; ` +
			`chmod 555 tool; echo $PWD >origin`,
		Files: map[string]string{"source": "planted\n"},
	})
	check(t, err)
	second, _, err := first.Build(t.Context(), Command{Script: "mkdir -p empty/folder"})
	check(t, errors.Join(err, first.Close()))
	r.want("ls; cat source", "source\nstale\ngood")

	r.pool = second
	r.want("echo changed >product; rm -f tool; echo x >$(cat origin)/other || true", "")
	r.want("./tool; cat product; ls . empty; test ! source -nt product",
		"planted\nplanted\n.:\nempty\norigin\nproduct\nsource\ntool\n\nempty:\nfolder")
	if r.support.Landlock() {
		r.want("test ! -e $(cat origin)/other", "")
	}
	check(t, second.Close())
	if left := glob(r.box.temp.path, "*/tree"); len(left) != 1 {
		t.Errorf("want only the unbuilt pool's tree, got %v", left)
	}
}

func TestConcurrentUsersShareNothing(t *testing.T) {
	const users = 4
	r := newRig(t, map[string]string{"log": ""}).start()
	var wg sync.WaitGroup
	for user := range users {
		wg.Go(func() {
			for range 15 {
				out, err := r.pool.Run(t.Context(), Command{Script: fmt.Sprintf("echo %d >>log; cat log", user)})
				if err != nil || out.Stdout != fmt.Sprintln(user) {
					t.Errorf("user %d got %+v, %v", user, out, err)
				}
			}
		})
	}
	wg.Wait()
	if trees := glob(r.box.temp.path, "*/tree"); len(trees) > users {
		t.Errorf("%d users needed %d trees", users, len(trees))
	}
}

func TestTemporaryFoldersGo(t *testing.T) {
	temp := t.TempDir()
	r := newRig(t, map[string]string{"a": ""})
	r.setenv("TMPDIR=" + temp)
	live := r.start().box
	if trees := glob(temp, "*/*/tree"); len(trees) > 0 {
		t.Errorf("made %v before any command", trees)
	}
	r.want("mkdir -p d/d; chmod 0 d/d d", "")

	killed, long := filepath.Join(temp, tempPrefix+"1"), time.Now().Add(-time.Hour)
	check(t, errors.Join(os.MkdirAll(killed+"/1/tree", 0o755), os.Chtimes(killed, long, long),
		os.Chtimes(live.temp.path, long, long)))
	r.start()
	if exists(killed) || !exists(live.temp.path) {
		t.Errorf("want a killed run's folder gone and a live one's kept, got %v", glob(temp, "*"))
	}
	check(t, errors.Join(live.Close(), r.box.Close()))
	if left := glob(temp, "*"); len(left) > 0 {
		t.Errorf("left %v", left)
	}
	if _, err := r.pool.Run(t.Context(), Command{}); !errors.Is(err, errClosed) {
		t.Errorf("a closed pool gave %v", err)
	}
}
