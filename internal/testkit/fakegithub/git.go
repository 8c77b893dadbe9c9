package fakegithub

import (
	"bytes"
	"io"
	"net/http"
	"net/http/cgi"
	"os/exec"
	"strings"
)

// ServeGit serves a repository's .git folder over smart HTTP as a private
// repository, which needs a token. It returns the address to clone.
func (s *Server) ServeGit(gitDir string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gitDir = gitDir
	return s.URL + "/" + Repository
}

func (s *Server) serveGit(w http.ResponseWriter, r *http.Request) {
	_, token, _ := r.BasicAuth()
	s.mu.Lock()
	_, known := s.accounts[token]
	gitDir := s.gitDir
	s.mu.Unlock()
	git, err := exec.LookPath("git")
	switch {
	case !known:
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(w, "Repository not found.", http.StatusUnauthorized)
		return
	case err != nil || gitDir == "":
		http.NotFound(w, r)
		return
	}
	// CGI takes no chunked body.
	body, _ := io.ReadAll(r.Body)
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	r.URL.Path = strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/"+Repository), ".git")
	backend := cgi.Handler{
		Path: git, Stderr: io.Discard,
		Args: []string{"-c", "uploadpack.allowAnySHA1InWant=true", "-c", "uploadpack.allowFilter=true", "http-backend"},
		Env:  []string{"GIT_PROJECT_ROOT=" + gitDir, "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_NOSYSTEM=1"},
	}
	backend.ServeHTTP(w, r)
}
