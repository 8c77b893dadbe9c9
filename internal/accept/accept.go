// Package accept reads what a change retires: from the files that it adds, and from its reviews.
package accept

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/change"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// Dir holds the acceptances.
const Dir = ".earnedpass/accepted"

// Added returns the acceptances that the change adds. No other counts, so an
// old one cannot be revived by editing or renaming it.
func Added(c *change.Change) ([]results.Acceptance, error) {
	var added, removed []results.Acceptance
	for _, name := range c.Matching(isAcceptance) {
		switch {
		case !c.BaseFiles.Has(name):
			a, err := load(c.HeadFiles, name)
			if err != nil {
				return nil, err
			}
			added = append(added, a)
		case !c.HeadFiles.Has(name):
			if a, err := load(c.BaseFiles, name); err == nil {
				removed = append(removed, a)
			}
		}
	}
	return slices.DeleteFunc(added, func(a results.Acceptance) bool {
		return slices.ContainsFunc(removed, func(old results.Acceptance) bool {
			return old.Why == a.Why && slices.Equal(old.IDs, a.IDs)
		})
	}), nil
}

func isAcceptance(name string) bool {
	ending := strings.ToLower(path.Ext(name))
	return path.Dir(name) == Dir && !strings.HasPrefix(path.Base(name), ".") && (ending == ".yml" || ending == ".yaml")
}

func load(files *snapshot.Snapshot, name string) (results.Acceptance, error) {
	a := results.Acceptance{Path: name}
	data, err := files.Read(name, input.MaxConfigBytes)
	if err != nil {
		return a, err
	}
	node, err := input.ParseYAML(name, data)
	if err != nil {
		return a, err
	}
	f := input.Form{File: name}
	f.Fields(node, input.Fields{
		"ids": func(n *input.Node) { a.IDs = f.Texts(n) },
		"why": func(n *input.Node) { a.Why = strings.TrimSpace(f.Text(n)) },
	})
	if len(a.IDs) == 0 || a.Why == "" {
		f.Fail(node.Line, "an acceptance needs both `ids` and `why`", "write it with: earnedpass accept ID --why TEXT")
	}
	return a, f.Err()
}

// Write adds an acceptance under a name that is free, and returns its path from the root.
func Write(root string, ids []string, why string) (string, error) {
	why = strings.TrimSpace(why)
	if why == "" {
		return "", &input.Error{
			Problem: "an acceptance needs a reason",
			Fix:     "give --why with what reviewers should know",
		}
	}
	if slices.Contains(ids, "") {
		return "", &input.Error{Problem: "an id is empty", Fix: "copy the ids from the report"}
	}
	data, err := yaml.Marshal(struct {
		IDs []string `yaml:"ids"`
		Why string   `yaml:"why"`
	}{ids, why})
	if err != nil {
		return "", fmt.Errorf("writing the acceptance: %w", err)
	}
	tree, err := os.OpenRoot(root)
	if err != nil {
		return "", err
	}
	defer tree.Close()
	slug := cases.Slug(why, "accepted")
	for n, name := 2, path.Join(Dir, slug+".yml"); ; n++ {
		if err := input.Create(tree, name, data); !errors.Is(err, fs.ErrExist) || n > input.MaxCases {
			return name, err
		}
		name = path.Join(Dir, fmt.Sprintf("%s-%d.yml", slug, n))
	}
}
