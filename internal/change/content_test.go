package change_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/earnedpass/earnedpass/internal/change"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

// toolProject has a case that reads data.bin.
func toolProject(t *testing.T, attributes, data string) *testkit.Project {
	return testkit.NewProject(t, map[string]string{
		".gitattributes": attributes, ".gitignore": "results.json\n", "data.bin": data, "tool.sh": "echo ran\n",
		".earnedpass/config.yml": "version: 1\n" +
			"artifacts: [{name: tool, paths: [tool.sh], watch: [data.bin]}]\n",
		".earnedpass/cases/tool/001-a.yml": "why: runs\nrun: sh tool.sh\nexpect: {stdout: ran}\n",
	})
}

func TestTheBasesLFSContentIsDownloaded(t *testing.T) {
	const content = "old content\n"
	served := content
	var server *httptest.Server
	server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, token, _ := r.BasicAuth(); {
		case r.URL.Path == "/o/r.git/info/lfs/objects/batch" && token == "made-up":
			fmt.Fprintf(w, `{"objects": [{"actions": {"download": {"href": %q, "header": {"Signed": "yes"}}}}]}`,
				server.URL+"/object")
		case r.URL.Path == "/object" && token == "" && r.Header.Get("Signed") == "yes":
			fmt.Fprint(w, served)
		default:
			http.Error(w, "no", http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	pointer := fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize %d\n",
		sha256.Sum256([]byte(content)), len(content))
	p := toolProject(t, "*.bin filter=lfs\n", pointer)
	base := p.Commit()
	p.Git("remote", "add", "origin", server.URL+"/o/r")
	p.Git("config", "filter.lfs.process", "not-installed")
	p.Git("config", "filter.lfs.required", "true")

	p.Write("data.bin", content)
	if c := compare(t, p, base); len(c.Files) > 0 {
		t.Errorf("the file's own content counts as a change: %v", c.Files)
	}
	p.Write("data.bin", "new content\n")
	p.Run("verify", "--base", base).Want(t, 2, "content-missing:data.bin", "401")
	for sent, want := range map[string]string{content: content, "bad content\n": pointer} {
		served = sent
		repo, err := change.Open(t.Context(), p.Dir, p.Env)
		must(t, err)
		defer repo.Fetcher(change.Remote{Server: server.URL, Repository: "o/r", Token: "made-up"}).Close()
		c, err := repo.Compare(t.Context(), base)
		must(t, err)
		old, _ := c.BaseFiles.Read("data.bin", 1000)
		if string(old) != want || len(c.Missing) > 0 != (want == pointer) {
			t.Errorf("the base has %q, and lacks %v", old, c.Missing)
		}
	}
}

func TestNoFilterIsRun(t *testing.T) {
	p := toolProject(t, "*.bin filter=rot\n", "old\n")
	marker := filepath.Join(t.TempDir(), "ran")
	p.Git("init", "-q")
	p.Git("config", "filter.rot.clean", "touch "+marker+"; tr a-z n-za-m")
	p.Git("config", "filter.rot.smudge", "touch "+marker+"; tr a-z n-za-m")
	base := p.Commit()
	must(t, os.Remove(marker))
	// An index that is no younger than a file makes git read that file again.
	must(t, os.Chtimes(filepath.Join(p.Dir, ".git", "index"), time.Time{}, time.Now().Add(-time.Hour)))
	p.Write("tool.sh", "echo  ran\n")
	p.Run("verify", "--base", base).Want(t, 0)
	p.Write("data.bin", "new\n")
	p.Run("verify", "--base", base).Want(t, 2, `filter "rot"`)
	p.Run("accept", "content-missing:data.bin", "--why", "read by hand")
	p.Run("verify", "--base", base).Want(t, 0, "1 passed")
	if _, err := os.Stat(marker); err == nil {
		t.Error("the filter ran")
	}
}

func TestAMovedSubmoduleMustBeCheckedOut(t *testing.T) {
	p := toolProject(t, "", "")
	first := p.Commit()
	must(t, os.Mkdir(filepath.Join(p.Dir, "lib"), 0o755))
	p.Git("update-index", "--add", "--cacheinfo", "160000,"+first+",lib")
	base := p.Commit()
	p.Git("update-index", "--cacheinfo", "160000,"+base+",lib")
	p.Run("verify", "--base", base).Want(t, 2, "content-missing:lib", "not checked out")
}

func TestOldGit(t *testing.T) {
	for _, version := range []string{"2.30", "2.37"} {
		p := toolProject(t, "*.sh eol=lf\n", "")
		base := p.Commit()
		p.Write("tool.sh", "echo  ran\n")
		p.Commit()
		p.Git("config", "uploadpack.allowFilter", "true")
		p.Git("config", "uploadpack.allowAnySHA1InWant", "true")
		clone := testkit.NewProject(t, nil)
		clone.Git("clone", "-q", "--filter=blob:none", "--sparse", "file://"+p.Dir, ".")
		if os.Geteuid() == 0 {
			must(t, os.Chown(clone.Dir, 1001, 1001))
		}
		clone.Env = append(clone.Env, "PATH="+testkit.Installed(t, "git-"+version+"/bin")+":"+os.Getenv("PATH"))
		clone.Run("verify", "--base", base).Want(t, 0, "1 passed")
	}
	p := toolProject(t, "", "")
	p.Write("bin/git", "#!/bin/sh\necho git version 2.25.1\n")
	p.Env = append(p.Env, "PATH="+p.Dir+"/bin:"+os.Getenv("PATH"))
	p.Run("verify").Want(t, 3, "git 2.30 or later")
}

func TestASubmoduleThatHoldsWhatDecidesMustBeCheckedOut(t *testing.T) {
	for name, tc := range map[string]struct {
		path   string
		inBase bool
		exit   int
		want   string
	}{
		"added":               {"lib", false, 0, "uncovered:lib"},
		"with frozen cases":   {".earnedpass/cases/more", true, 2, "content-missing:.earnedpass/cases/more"},
		"unchanged elsewhere": {"lib", true, 0, "1 passed"},
	} {
		t.Run(name, func(t *testing.T) {
			p := toolProject(t, "", "")
			base := p.Commit()
			must(t, os.Mkdir(filepath.Join(p.Dir, tc.path), 0o755))
			p.Git("update-index", "--add", "--cacheinfo", "160000,"+base+","+tc.path)
			if tc.inBase {
				base = p.Commit()
			}
			p.Write("tool.sh", "echo  ran\n")
			p.Run("verify", "--base", base).Want(t, tc.exit, tc.want)
		})
	}
}

func TestASubmoduleThatWasNotUpdatedIsMissing(t *testing.T) {
	p := toolProject(t, "", "")
	commitLib := func(text string) {
		p.Write("lib/file", text)
		p.Git("-C", "lib", "init", "-q")
		p.Git("-C", "lib", "add", "-A")
		p.Git("-C", "lib", "commit", "-qm", text)
	}
	commitLib("old")
	base := p.Commit()
	commitLib("new")
	moved := p.Commit()
	p.Git("-C", "lib", "checkout", "-q", "HEAD^")
	p.Run("verify", "--base", base).Want(t, 2, "content-missing:lib", "git submodule update")

	p.Git("-C", "lib", "checkout", "-q", "-")
	commitLib("newer")
	if c := compare(t, p, base); len(c.Missing) > 0 {
		t.Errorf("work on top of the recorded commit counts as missing: %v", c.Missing)
	}

	p.Git("-C", "lib", "checkout", "-q", "HEAD^")
	p.Git("checkout", "-q", base)
	if c := compare(t, p, moved); len(c.Missing) != 1 {
		t.Errorf("after a move back to an older commit, missing: %v", c.Missing)
	}
}
