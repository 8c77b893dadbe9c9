package brief

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/intent"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/verifier/provider"
)

const (
	answerBytes = 12 << 10
	lineBytes   = 400
)

// View is the files that a model may read. They are a snapshot's, so none is ignored by git, in .git or outside.
type View struct{ files *snapshot.Snapshot }

// Tools returns the tools that read, list and search.
func (v *View) Tools() []provider.Tool {
	return []provider.Tool{{
		Name: "read_file", Description: "Read a file of the project, with line numbers. A long one comes in parts.",
		Schema: `{"type": "object", "required": ["path"], "properties": {
			"path": {"type": "string", "description": "From the project's root."},
			"line": {"type": "integer", "description": "The first line to show. The default is 1."}}}`,
		Call: v.read,
	}, {
		Name: "list_files", Description: "List a folder of the project.",
		Schema: `{"type": "object", "properties": {
			"path": {"type": "string", "description": "The default is the root."}}}`,
		Call: v.list,
	}, {
		Name: "search", Description: "Find the lines of the project that match a pattern.",
		Schema: `{"type": "object", "required": ["pattern"], "properties": {
			"pattern": {"type": "string", "description": "An RE2 regular expression."},
			"path": {"type": "string", "description": "A folder or a file. The default is the whole project."}}}`,
		Call: v.search,
	}}
}

type request struct {
	Path, Pattern string
	Line          int
}

func decode(arguments []byte) (r request, err error) {
	err = provider.Decode(arguments, &r)
	r.Path = path.Clean(r.Path)
	if r.Path == "." || r.Path == "/" {
		r.Path = ""
	}
	return r, err
}

// below returns the files in a folder, or the file of that name.
func (v *View) below(name string) []string {
	switch {
	case name == "":
		return v.files.Paths()
	case v.files.Has(name):
		return []string{name}
	}
	return v.files.Below(name)
}

func missing(name string) error {
	return provider.Refusal(fmt.Sprintf("%q is not among the files that you can see; paths start at the project's root",
		clip(name, lineBytes)))
}

func (v *View) read(_ context.Context, arguments []byte) (string, error) {
	r, err := decode(arguments)
	if err != nil {
		return "", err
	}
	if !v.files.Has(r.Path) {
		return "", missing(r.Path)
	}
	text := intent.TextOf(v.files, r.Path)
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	switch {
	case text == "":
		return "", provider.Refusal("it is empty, larger than 1 MiB, not text, or a link that leads out")
	case r.Line > len(lines):
		return "", provider.Refusal(fmt.Sprintf("the last line is %d", len(lines)))
	}
	var answer strings.Builder
	for number := max(r.Line, 1); number <= len(lines); number++ {
		if answer.Len() > answerBytes {
			fmt.Fprintf(&answer, "[it has %d lines; ask for line %d to go on]", len(lines), number)
			break
		}
		fmt.Fprintf(&answer, "%d\t%s\n", number, clip(lines[number-1], lineBytes))
	}
	return answer.String(), nil
}

// entries returns the files and folders directly in a folder.
func (v *View) entries(dir string) (names []string) {
	for _, name := range v.below(dir) {
		entry, _, isFolder := strings.Cut(strings.TrimPrefix(name, dir+"/"), "/")
		if isFolder {
			entry += "/"
		}
		names = append(names, entry)
	}
	return slices.Compact(names)
}

func (v *View) list(_ context.Context, arguments []byte) (string, error) {
	r, err := decode(arguments)
	if err != nil {
		return "", err
	}
	if v.files.Has(r.Path) {
		return "", provider.Refusal("that is a file; use read_file")
	}
	names := v.entries(r.Path)
	if len(names) == 0 {
		return "", missing(r.Path)
	}
	return clip(strings.Join(names, "\n"), answerBytes), nil
}

func (v *View) search(ctx context.Context, arguments []byte) (string, error) {
	r, err := decode(arguments)
	if err != nil {
		return "", err
	}
	pattern, err := regexp.Compile(r.Pattern)
	switch {
	case err != nil || r.Pattern == "":
		return "", provider.Refusal("`pattern` must be an RE2 regular expression; put \\ before a bracket")
	case len(v.below(r.Path)) == 0:
		return "", missing(r.Path)
	}
	var answer strings.Builder
	for _, name := range v.below(r.Path) {
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		for i, line := range strings.Split(intent.TextOf(v.files, name), "\n") {
			if line == "" || !pattern.MatchString(line) {
				continue
			}
			if answer.Len() > answerBytes/2 {
				return answer.String() + "[there are more; narrow the search]", nil
			}
			fmt.Fprintf(&answer, "%s:%d: %s\n", name, i+1, clip(strings.TrimSpace(line), lineBytes/2))
		}
	}
	if answer.Len() == 0 {
		return "No line matches.", nil
	}
	return answer.String(), nil
}
