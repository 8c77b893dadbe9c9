package setup

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/earnedpass/earnedpass/internal/config"
)

// owners is a CODEOWNERS file.
type owners struct {
	file  string
	rules []ownerRule
}

type ownerRule struct {
	pattern string
	line    int
	owned   bool // a rule that names nobody takes ownership away
}

// readOwners reads the first file that GitHub would.
func (p *project) readOwners() owners {
	for _, name := range []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"} {
		name = path.Join(p.top, name)
		if p.exists(name) {
			return owners{name, parseOwners(p.text(name))}
		}
	}
	return owners{file: path.Join(p.top, ".github/CODEOWNERS")}
}

func parseOwners(text string) []ownerRule {
	var rules []ownerRule
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		fields := strings.Fields(strings.ReplaceAll(line, `\ `, "\x00"))
		if len(fields) == 0 || isInvalidRule(fields[0], fields[1:]) {
			continue
		}
		rules = append(rules, ownerRule{strings.ReplaceAll(fields[0], "\x00", " "), i + 1, len(fields) > 1})
	}
	return rules
}

// isInvalidRule reports whether GitHub skips a line of CODEOWNERS.
func isInvalidRule(pattern string, owners []string) bool {
	gitignoreOnly := strings.HasPrefix(pattern, "!") || strings.Contains(pattern, "[")
	badOwner := slices.ContainsFunc(owners, func(owner string) bool { return !strings.Contains(owner, "@") })
	return gitignoreOnly || badOwner
}

func (r ownerRule) matches(name string) bool {
	pattern, isFolder := strings.CutSuffix(strings.NewReplacer("{", `\{`, "}", `\}`).Replace(r.pattern), "/")
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	pattern = strings.TrimPrefix(pattern, "/")
	self, _ := doublestar.Match(pattern, name) // a bad pattern matches nothing
	below, _ := doublestar.Match(pattern+"/*/**", name)
	// Unlike in .gitignore, "docs/*" stops at the folder's own files.
	return self && !isFolder || below && !strings.HasSuffix(r.pattern, "/*")
}

// rule returns the last rule that matches a path from the top of the repository.
func (o owners) rule(name string) ownerRule {
	for _, r := range slices.Backward(o.rules) {
		if r.matches(name) {
			return r
		}
	}
	return ownerRule{}
}

func (o owners) cover(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !o.rule(name).owned })
}

// checkFiles returns the files that need an owner because they define the checks: those that exist,
// and a sample path of each kind that a change could add. Paths are from the top of the repository.
func (p *project) checkFiles() []string {
	names := []string{
		p.fromTop(config.Dir + "/config.yml"),
		p.fromTop(config.Dir + "/accepted/any.yml"),
		p.fromTop(config.Dir + "/cases/any/any.yml"),
	}
	_ = fs.WalkDir(os.DirFS(p.root), config.Dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, p.fromTop(name))
		}
		return nil // no folder, no files
	})
	return names
}

func (d *doctor) checkOwners(gates []*gate) {
	o := d.readOwners()
	require := func(fault bool, pattern, danger string, names ...string) {
		if at := slices.IndexFunc(names, func(name string) bool { return !o.cover(name) }); at >= 0 {
			d.add(fault, "no-codeowners", place{o.file, o.rule(names[at]).line},
				fmt.Sprintf("No CODEOWNERS rule gives all of %s an owner, so a change can %s unreviewed.",
					pattern, danger),
				fmt.Sprintf("Add `/%s @OWNER` at the end, and require review from code owners.", pattern))
		}
	}
	require(true, d.fromTop(config.Dir)+"/", "rewrite or retire its own checks", d.checkFiles()...)
	for _, g := range gates {
		require(true, d.fromTop(g.file), "replace the check with one that always passes", d.fromTop(g.file))
	}
	if d.exists(o.file) {
		d.checked("%s", o.file)
		require(false, d.fromTop(o.file), "remove the owners", d.fromTop(o.file))
	}
}
