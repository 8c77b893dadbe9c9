package change

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/earnedpass/earnedpass/internal/snapshot"
)

const (
	maxPointer = 1024
	lfsType    = "application/vnd.git-lfs+json"
	lfsTimeout = 10 * time.Minute
)

// pointer is what git stores for a file in Git LFS.
type pointer struct {
	ID   string `json:"oid"`
	Size int64  `json:"size"`
}

var pointerForm = regexp.MustCompile(
	`^version https://git-lfs\.github\.com/spec/v1\r?\noid sha256:([0-9a-f]{64})\r?\nsize ([0-9]{1,18})\r?\n$`)

func parsePointer(text []byte) (pointer, bool) {
	parts := pointerForm.FindSubmatch(text)
	if parts == nil {
		return pointer{}, false
	}
	size, err := strconv.ParseInt(string(parts[2]), 10, 64)
	return pointer{ID: string(parts[1]), Size: size}, err == nil
}

func (s *stored) pointer() (pointer, bool) {
	if s.content == nil || s.filter != "lfs" || s.size > maxPointer {
		return pointer{}, false
	}
	text, _ := s.content.Load()
	return parsePointer(text)
}

// isAt reports whether a file holds the content that the pointer stands for.
func (p pointer) isAt(file string) bool {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() != p.Size {
		return false
	}
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer f.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return err == nil && hex.EncodeToString(hash.Sum(nil)) == p.ID
}

func (r *Repo) lfsStore() string {
	dir := cmp.Or(r.config.get("lfs.storage"), "lfs")
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(r.CommonDir, dir)
	}
	return filepath.Join(dir, "objects")
}

// fillFromLFS replaces pointers with their content: from the checkout if it is there, and else from the server.
// It needs no git-lfs, which the container action lacks.
func (r *Repo) fillFromLFS(ctx context.Context, files map[string]*stored, pointers map[string]pointer) {
	var failure error // after one, the others would only wait as long again
	for name, p := range pointers {
		mode := files[name].content.Mode
		var found *stored
		for _, file := range []string{
			filepath.Join(r.TopLevel, name), filepath.Join(r.lfsStore(), p.ID[:2], p.ID[2:4], p.ID),
		} {
			if found == nil && p.isAt(file) {
				load := func() ([]byte, error) { return os.ReadFile(file) }
				found = &stored{size: p.Size, content: &snapshot.Content{Mode: mode, Load: load}}
			}
		}
		if found == nil && failure == nil {
			found, failure = r.downloadLFS(ctx, p, mode)
		}
		if found != nil {
			files[name] = found
		} else {
			files[name].cause = "it is in Git LFS, and its content could not be fetched: " + failure.Error()
		}
	}
}

// lfsAction is where a server says that an object can be had.
type lfsAction struct {
	Href   string
	Header map[string]string
}

func (r *Repo) downloadLFS(ctx context.Context, p pointer, mode fs.FileMode) (*stored, error) {
	ctx, cancel := context.WithTimeout(ctx, lfsTimeout)
	defer cancel()
	action, err := r.locateLFS(ctx, p)
	if err != nil {
		return nil, err
	}
	body, err := request(ctx, http.DefaultClient, http.MethodGet, action, nil)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	hash := sha256.New()
	found, err := r.spool.add(io.TeeReader(io.LimitReader(body, p.Size+1), hash), mode)
	if err != nil || hex.EncodeToString(hash.Sum(nil)) != p.ID {
		return nil, cmp.Or(err, errors.New("the server sent other content"))
	}
	return found, nil
}

// locateLFS asks the batch API. It ignores .lfsconfig, with which a change could choose the server.
func (r *Repo) locateLFS(ctx context.Context, p pointer) (lfsAction, error) {
	endpoint := cmp.Or(r.config.get("lfs.url"), strings.TrimSuffix(r.origin(), ".git")+".git/info/lfs")
	if !strings.HasPrefix(endpoint, "http") {
		return lfsAction{}, errors.New("the remote origin is not a web address")
	}
	batch := lfsAction{
		Href: endpoint + "/objects/batch", Header: map[string]string{"Accept": lfsType, "Content-Type": lfsType},
	}
	if login := r.remote.login(); login != "" && strings.HasPrefix(endpoint, r.remote.Server+"/") {
		batch.Header["Authorization"] = login
	}
	question, err := json.Marshal(map[string]any{"operation": "download", "objects": []pointer{p}})
	if err != nil {
		return lfsAction{}, err
	}
	stays := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse } // or the token follows
	body, err := request(ctx, &http.Client{CheckRedirect: stays}, http.MethodPost, batch, question)
	if err != nil {
		return lfsAction{}, err
	}
	defer body.Close()
	var answer struct {
		Objects []struct {
			Actions struct{ Download lfsAction }
		}
	}
	err = json.NewDecoder(io.LimitReader(body, 1<<20)).Decode(&answer)
	if err != nil || len(answer.Objects) != 1 || answer.Objects[0].Actions.Download.Href == "" {
		return lfsAction{}, errors.New("the server does not have it")
	}
	return answer.Objects[0].Actions.Download, nil
}

// request leaves the address out of its errors, since a signed one is a credential.
func request(
	ctx context.Context, client *http.Client, method string, to lfsAction, body []byte,
) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, method, to.Href, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("its address cannot be read")
	}
	for name, value := range to.Header {
		req.Header.Set(name, value)
	}
	response, err := client.Do(req)
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err)
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("%s answered %s", req.URL.Host, response.Status), response.Body.Close())
	}
	return response.Body, nil
}
