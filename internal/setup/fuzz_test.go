package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/stopgate"
)

func FuzzMergeSettings(f *testing.F) {
	f.Add([]byte(""))
	f.Add([]byte("/* a */{\"hooks\": {\"Stop\": [1 // b\n]} // c\n} // d"))
	f.Add([]byte("{\r\n\t\"hooks\": {\"Stop\": [1]}, \"a\": \"\\ud800 \\n\"}"))
	f.Fuzz(func(t *testing.T, old []byte) {
		edit := func(s settings) error {
			err := s.addVerifier(hooksDir + "/require-results.sh")
			for _, c := range stopgate.Clients() {
				err = errors.Join(err, s.addGate(c, ""))
			}
			return err
		}
		once, err := mergeSettings(settingsFile, old, input.ParseCommentedJSON, edit)
		if err != nil {
			return
		}
		twice, err := mergeSettings(settingsFile, once, input.ParseCommentedJSON, edit)
		_, notPlain := input.ParseJSON(settingsFile, old)
		if err != nil || !bytes.Equal(once, twice) || notPlain == nil && !bytes.Equal(once, old) && !json.Valid(once) {
			t.Errorf("%v\nonce: %s\ntwice: %s", err, once, twice)
		}
	})
}

func FuzzReaders(f *testing.F) {
	f.Add(templateText("require-results.sh"))
	f.Add(templateText("verifier.md"))
	f.Add("/docs/* @a\n**/logs/\nmy\\ dir/ a@b.c # why\n")
	f.Add(`set -e; trap 'exit 2' ERR; sh -c "cd a && node -e 'exit(1)'" | grep -q a`)
	f.Add(`exec env bash -x "${CLAUDE_PROJECT_DIR:-.}"/$(a)/${#HOME}; exit $?`)
	f.Fuzz(func(t *testing.T, text string) {
		lines := strings.Count(text, "\n") + 1
		within := func(line int) {
			if line < 1 || line > lines {
				t.Errorf("line %d of %d", line, lines)
			}
		}
		for _, rule := range parseOwners(text) {
			rule.matches(".earnedpass/config.yml")
			within(rule.line)
		}
		if a, err := parseAgent("a.md", text); err == nil {
			within(a.bodyLine)
		}
		for _, c := range readScript("a.sh", text, []string{"CLAUDE_PROJECT_DIR=/p", "HOME=/h"}).calls {
			c.target()
			within(c.line)
		}
	})
}

func TestOwnersMatchAsGitHubDocumentsThem(t *testing.T) {
	const name = ".earnedpass/cases/a/001.yml"
	for pattern, want := range map[string]bool{
		"*": true, "*.yml": true, ".earnedpass": true, "/.earnedpass/": true, ".earnedpass/**": true,
		"cases/": true, "**/a": true,
		"/cases/": false, ".earnedpass/*": false, ".earned": false, "*.yml/": false, "[.]earnedpass/": false,
	} {
		if got := (owners{rules: parseOwners(pattern + " @a")}).cover(name); got != want {
			t.Errorf("%s covers %s: %v, want %v", pattern, name, got, want)
		}
	}
}
