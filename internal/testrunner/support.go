package testrunner

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/earnedpass/earnedpass/internal/lang"
)

var (
	loadsAFile    = regexp.MustCompile(`\b(?:import|from|require|require_relative|require_once|include|use|source)\b`)
	testingImport = regexp.MustCompile(`\b(?:pytest|unittest|vitest|jest|mocha|chai|sinon|rspec|minitest|` +
		`PHPUnit|junit|testify)\b|node:(?:test|assert)|"testing"|['"]assert['"]`)
	checksOrMocks = regexp.MustCompile(`(?i)\bassert\w*|\bexpect[(.]|\b(?:do)?mock\w*[.(]|monkeypatch`)
	helperName    = regexp.MustCompile(`(?i)(?:^|[/_.-])(?:support|helper|check|assert\w*|matcher|testutil)s?[/_.-]`)
	failsACheck   = regexp.MustCompile(`\b(?:raise|throw|panic|exit|abort|fail|die)\b`)
)

// IsManifest reports whether a file lists a project's dependencies or says how it is built.
func IsManifest(name string) bool {
	return hasAnyPrefix(path.Base(name), "go.mod", "go.sum", ".git") ||
		anyTraits(func(t Traits) bool { return matches(t.IsManifest, name) || matches(t.IsHarness, name) })
}

// MaySupportTests is a hint that a source file is there for the tests: it loads a test library,
// its edited lines check or mock something, or it holds nothing but data.
func (f *Files) MaySupportTests(name string, edited []string) bool {
	hasImport := false
	for _, line := range f.Lines(name) {
		if loadsAFile.MatchString(line) || strings.TrimSpace(line) == `"testing"` {
			hasImport = true
			if testingImport.MatchString(line) {
				return true
			}
		}
	}
	holdsOnlyData := !hasImport && lang.Of(name) != lang.Shell &&
		!containsAny(f.text(name), "=>", "function", "lambda") && len(f.Declared(name)) == 0
	return holdsOnlyData || slices.ContainsFunc(edited, checksOrMocks.MatchString) || IsCheckingHelper(name, edited)
}

// IsCheckingHelper is a stronger hint: a file is named like a helper, and one of its lines checks or fails on purpose.
func IsCheckingHelper(name string, lines []string) bool {
	return helperName.MatchString(name) && slices.ContainsFunc(lines, func(line string) bool {
		return checksOrMocks.MatchString(line) || failsACheck.MatchString(line)
	})
}

// Refers reports whether one file's text names another, in a way by which it could read or load it.
func (s *Source) Refers(from, to string) bool {
	text := s.text(from)
	if part, onlyPartCounts := s.Settings(from); onlyPartCounts {
		text = part
	}
	base, folder := path.Base(to), path.Base(path.Dir(to))
	stem := strings.TrimSuffix(base, path.Ext(base))
	switch language := lang.Of(to); {
	case from == to:
		return false
	case strings.Contains(text, base):
		return true
	case language == lang.None:
		asPath := `["'/ ]` + regexp.QuoteMeta(strings.ToValidUTF8(folder, "")) + `["'/]`
		return folder != "." && strings.Contains(text, folder) && regexp.MustCompile(asPath).MatchString(text)
	case language == lang.Go || language == lang.C || language == lang.PHP: // they need no import of the file
		for function := range s.Declared(to) {
			if strings.Contains(text, function+"(") {
				return true
			}
		}
	}
	if stem == "__init__" || stem == "index" || stem == "mod" {
		stem = folder
	}
	if !strings.Contains(text, stem) {
		return false
	}
	isNameOnly := func(c rune) bool {
		return !strings.ContainsRune("-_", c) && !unicode.IsLetter(c) && !unicode.IsDigit(c)
	}
	return slices.ContainsFunc(strings.Split(text, "\n"), func(line string) bool {
		mayLoad := lang.Of(to) == lang.Java || loadsAFile.MatchString(line) || containsAny(line, `"`, `'`, "-p ")
		return mayLoad && slices.Contains(strings.FieldsFunc(line, isNameOnly), stem)
	})
}
