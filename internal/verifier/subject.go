package verifier

import (
	"bufio"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// The most files and sample commands that a description lists.
const (
	maxListedFiles    = 60
	maxListedCommands = 5
)

// subject is an artifact as the model is shown it: its spec and how to call it, and none of its source.
type subject struct {
	spec        string
	description string
	files       *snapshot.Snapshot
	digests     map[string]string // of every file that touches the artifact
}

// newSubject describes an artifact. commands are some that its other cases run.
func newSubject(a *config.Artifact, files *snapshot.Snapshot, spec string, commands []string) (*subject, error) {
	touches := func(name string) bool { return a.Paths.Match(name) || a.Watch.Match(name) }
	digests, err := files.Digests(files.Select(touches))
	if err != nil {
		return nil, err
	}
	var b strings.Builder
	fmt.Fprintf(&b, "Artifact: %s\nCases run under bash at the project's root. ", a.Name)
	fmt.Fprintf(&b, "The spec's own examples start in the folder %q.\n", path.Dir(a.Spec))
	if a.Build != "" {
		fmt.Fprintf(&b, "It has already been built, with: %s\n", a.Build)
	}
	if a.Run != "" {
		fmt.Fprintf(&b, "Call it like this, with a value for each {name}: %s\n", a.Run)
	}

	b.WriteString("\nIts files:\n")
	own := files.Select(a.Paths.Match)
	for _, name := range own[:min(len(own), maxListedFiles)] {
		fmt.Fprintf(&b, "- %s%s\n", name, howItStarts(files, name))
	}
	if more := len(own) - maxListedFiles; more > 0 {
		fmt.Fprintf(&b, "- and %d more\n", more)
	}

	commands = slices.Compact(commands)
	if len(commands) > 0 {
		b.WriteString("\nCommands that its other cases run:\n")
	}
	for _, command := range commands[:min(len(commands), maxListedCommands)] {
		fmt.Fprintf(&b, "$ %s\n", clip(strings.TrimSpace(command), maxShownBytes))
	}
	return &subject{spec: spec, description: b.String(), files: files, digests: digests}, nil
}

func howItStarts(files *snapshot.Snapshot, name string) string {
	r, mode, err := files.Open(name)
	if err != nil {
		return ""
	}
	defer r.Close()
	if mode == snapshot.Executable {
		return " (executable)"
	}
	const longestShebang = 80
	if line, _ := bufio.NewReader(io.LimitReader(r, longestShebang)).ReadString('\n'); strings.HasPrefix(line, "#!") {
		return " (not executable; starts with " + strings.TrimSpace(line) + ")"
	}
	return ""
}

// key changes whenever asking the model again could find something new.
func (s *subject) key(settings config.Verifier) string {
	return digest(s.spec, s.digests, settings, proposePrompt)
}
