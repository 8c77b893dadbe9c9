package config

import (
	"path"
	"slices"
	"strings"
)

// TestFiles returns the suite's tests and their data: Tests, or else whatever is named like a test.
func (s *Suite) TestFiles() PathSet {
	if !s.Tests.IsZero() {
		return s.Tests
	}
	return Where(func(name string) bool {
		return isTestOf(golang, name) || isTestOf(python, name) || isTestOf(javascript, name) || isTestOf(otherLanguage, name)
	})
}

// HarnessFiles returns what decides which tests run and how they are reported: Harness, and
// for a listed suite the usual runners' settings and the scripts that the command starts, unless
// Harness excludes them. A runner reads a new settings file whether or not the config foresaw it.
func (s *Suite) HarnessFiles() PathSet {
	if !s.Harness.IsZero() && s.Harness.Patterns() == nil { // detected
		return s.Harness
	}
	words := strings.FieldsFunc(s.Run, func(r rune) bool { return strings.ContainsRune(" \t\n\"';&|()=>", r) })
	words = slices.DeleteFunc(words, func(word string) bool { return word == "bash" || word == "sh" || word == "$REPORT" })
	var started []string
	for _, word := range words {
		switch word {
		case "make":
			started = append(started, path.Join(s.Dir, "Makefile"), path.Join(s.Dir, "GNUmakefile"))
		case "just":
			started = append(started, path.Join(s.Dir, "justfile"))
		default:
			started = append(started, path.Join(s.Dir, word))
		}
	}
	tests, notExcluded := s.TestFiles(), Globs(append([]string{"**"}, s.Harness.Patterns()...)...)
	return Where(func(name string) bool {
		isUsual := isHarnessOf(python, name) || isHarnessOf(javascript, name) || isHarnessOf(otherLanguage, name) ||
			slices.Contains(started, name) && !tests.Match(name) && (len(words) == 1 || isLauncher(name))
		return s.Harness.Match(name) || isUsual && notExcluded.Match(name)
	})
}

// isLauncher tells a script that starts tests from a program that the command names in order to test it.
func isLauncher(name string) bool {
	lower := strings.ToLower(name)
	return slices.ContainsFunc([]string{"test", "check", "run", "ci/", "ci.", "makefile", "justfile"}, func(word string) bool {
		return strings.Contains(lower, word)
	})
}

func isTestFolder(name string) bool {
	return name == "test" || name == "tests" || name == "__tests__"
}

func isTestOf(lang language, name string) bool {
	base := path.Base(name)
	stem := strings.TrimSuffix(base, path.Ext(base))
	switch lang {
	case golang:
		return strings.HasSuffix(base, "_test.go") || hasFolder(name, "testdata")
	case python:
		return isPythonTest(name) || anyFolder(name, isTestFolder) || hasFolder(name, "testdata")
	case javascript:
		return isScriptTest(name) || hasFolder(name, "__snapshots__") || hasFolder(name, "__mocks__") ||
			hasFolder(name, "__fixtures__") || strings.HasSuffix(base, ".snapshot") || anyFolder(name, isTestFolder)
	default:
		return hasFolder(name, "spec") || hasFolder(name, "t") || path.Ext(base) == ".bats" ||
			strings.HasPrefix(stem, "test_") || hasAnySuffix(stem, "_test", "-test", "_spec", ".test", "Test", "Tests")
	}
}

func isPythonTest(name string) bool {
	base := path.Base(name)
	return strings.HasPrefix(base, "test_") && strings.HasSuffix(base, ".py") || strings.HasSuffix(base, "_test.py")
}

func isScriptTest(name string) bool {
	if languageOf(name) != javascript {
		return false
	}
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	return stem == "test" || strings.HasPrefix(stem, "test-") || hasAnySuffix(stem, ".test", ".spec", "-test", "_test") ||
		anyFolder(name, isTestFolder)
}

func isHarnessOf(lang language, name string) bool {
	base := path.Base(name)
	switch lang {
	case golang:
		return false // go test has no settings file, and TestMain lives among the tests
	case python:
		return slices.Contains(pythonMarkers(), base) && base != "setup.py" || slices.Contains([]string{"conftest.py", "sitecustomize.py"}, base) ||
			name == "pytest.py" // which python -m pytest would start
	case javascript:
		return base == "package.json" || base == "node.config.json" || hasAnyPrefix(base,
			"jest.config.", "jest.setup.", "jest-setup.", "jest.preset.", "setupTests.", "test-setup.",
			"vitest.config.", "vitest.setup.", "vitest.workspace.", "vite.config.")
	default:
		return base == ".rspec" || base == "spec_helper.rb" || base == "nextest.toml" || hasAnyPrefix(base, ".mocharc.", "phpunit.xml")
	}
}

// isManifestOf reports whether a file above a project settles what that project is built with.
func isManifestOf(lang language, name string) bool {
	switch base := path.Base(name); lang {
	case golang:
		return hasAnyPrefix(base, "go.work")
	case python:
		return base == "uv.lock" || base == "poetry.lock" || hasAnyPrefix(base, "requirements")
	default:
		return hasAnyPrefix(base, "package-lock.", "yarn.lock", "pnpm-", "bun.lock", "tsconfig.", "babel.config.", ".babelrc")
	}
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func hasAnySuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}
