// Package setup installs the gate in a repository, and audits anyone's.
package setup

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/change"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/plan"
)

//go:embed templates
var templates embed.FS

func templateText(name string) string {
	data, _ := templates.ReadFile("templates/" + name) // embedded, and each is read by a test
	return string(data)
}

const (
	workflowsDir = ".github/workflows"
	settingsFile = ".claude/settings.json"
	agentsDir    = ".claude/agents"
	hooksDir     = ".claude/hooks"
)

// project is the folder that is set up or audited. Names are paths from its root.
type project struct {
	root    string
	environ []string
	repo    *change.Repo // nil without git
	// top leads from the root to the top of its repository, where GitHub looks, and prefix leads back.
	top, prefix string
}

func openProject(ctx context.Context, root string, environ []string) (*project, error) {
	p := &project{root: root, environ: environ, top: "."}
	repo, err := change.Open(ctx, root, environ)
	if errors.Is(err, change.ErrNoRepository) {
		return p, nil
	} else if err != nil {
		return nil, err
	}
	p.repo, p.prefix = repo, repo.Prefix
	if p.prefix != "" {
		p.top = path.Clean(strings.Repeat("../", strings.Count(p.prefix, "/")+1))
	}
	return p, nil
}

// plan returns the project's files, and what a run without a base would verify.
func (p *project) plan(ctx context.Context) (files *change.Change, checks *plan.Plan, err error) {
	if p.repo != nil {
		files, err = p.repo.Working(ctx)
	} else {
		files, err = change.Folder(p.root)
	}
	if err == nil {
		checks, err = plan.Build(files, plan.Options{})
	}
	return files, checks, err
}

func (p *project) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.root, name)
}

func (p *project) exists(name string) bool {
	_, err := os.Lstat(p.path(name))
	return err == nil
}

// read returns a file's bytes, which are nil if there is no such file.
func (p *project) read(name string) ([]byte, error) {
	data, err := input.ReadFile(p.path(name), name, input.MaxConfigBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// text returns a file's text, or "" if it cannot be read as text.
func (p *project) text(name string) string {
	data, _ := p.read(name)
	text, _ := input.Text(name, data)
	return string(text)
}

// filesIn returns the files in a folder that have one of the endings, or all if none is given.
func (p *project) filesIn(dir string, endings ...string) []string {
	entries, _ := os.ReadDir(p.path(dir)) // no folder, no files
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() && (endings == nil || slices.Contains(endings, path.Ext(entry.Name()))) {
			names = append(names, path.Join(dir, entry.Name()))
		}
	}
	return names
}

func (p *project) getenv(name string) string { return input.Getenv(p.environ, name) }

// at follows keys down from a node. Where one is missing it returns an empty node, on the last line that it reached.
func at(node *input.Node, keys ...string) *input.Node {
	for _, key := range keys {
		next := node.Get(key)
		if next == nil {
			return &input.Node{Line: node.Line}
		}
		node = next
	}
	return node
}

// lineOf returns the line of a map's key, or else of the map.
func lineOf(node *input.Node, key string) int {
	for _, pair := range node.Pairs {
		if pair.Key == key {
			return pair.Line
		}
	}
	return node.Line
}

// words returns a list's items, a map's keys, or a scalar's comma-separated parts.
func words(node *input.Node) []string {
	var all []string
	for part := range strings.SplitSeq(node.Text, ",") {
		part = strings.TrimSpace(part)
		if part != "" {
			all = append(all, part)
		}
	}
	for _, item := range node.Items {
		all = append(all, item.Text)
	}
	for _, pair := range node.Pairs {
		all = append(all, pair.Key)
	}
	return all
}
