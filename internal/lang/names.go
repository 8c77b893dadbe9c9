package lang

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// sourceSet matches the layout of Maven and Gradle, as in src/main/java and src/integrationTest/resources.
	sourceSet     = regexp.MustCompile(`(?:^|/)src/([\w-]+)/(?:java|kotlin|groovy|scala|resources)/`)
	testSourceSet = regexp.MustCompile(`^(?:test|it$)|(?:Test|-test)s?$`)
)

// IsTest reports whether a file is a test or a test's data, by the conventions of any language.
func IsTest(name string) bool {
	return slices.ContainsFunc([]Language{Go, Python, JavaScript, Other}, func(l Language) bool {
		return l.IsTest(name)
	})
}

// IsTest reports whether a file is a test or a test's data in a project of this language.
func (l Language) IsTest(name string) bool {
	// Below a source set, folders are packages, which may have any name.
	if set := sourceSet.FindStringSubmatch(name); l == Java && set != nil {
		return testSourceSet.MatchString(set[1])
	}
	if l.IsTestModule(name) {
		return true
	}
	switch l {
	case Go:
		return InFolder(name, "testdata")
	case Python:
		return AnyFolder(name, IsTestFolder) || InFolder(name, "testdata")
	case JavaScript:
		return AnyFolder(name, IsTestFolder) || InFolder(name, "__snapshots__", "__mocks__", "__fixtures__") ||
			strings.HasSuffix(name, ".snapshot")
	case Rust:
		return AnyFolder(name, IsTestFolder) || InFolder(name, "testdata") || Ending(name) == "snap"
	case Other:
		return InFolder(name, "spec", "t")
	}
	return AnyFolder(name, IsTestFolder) || InFolder(name, "spec", "testdata")
}

// IsTestModule reports whether a file is named so that this language's runners look for tests in it.
func (l Language) IsTestModule(name string) bool {
	base := path.Base(name)
	stem := strings.TrimSuffix(base, path.Ext(base))
	switch l {
	case Go:
		return strings.HasSuffix(base, "_test.go")
	case Python:
		return path.Ext(base) == ".py" && (strings.HasPrefix(stem, "test_") || strings.HasSuffix(stem, "_test"))
	case JavaScript:
		isNamedTest := stem == "test" || strings.HasPrefix(stem, "test-") ||
			hasAnySuffix(stem, ".test", ".spec", "-test", "_test")
		return Of(name) == JavaScript && (isNamedTest || AnyFolder(name, IsTestFolder))
	case C:
		if Of(name) == C && (stem == "test" || stem == "tests" || hasAnySuffix(stem, "_tests", "_unittest")) {
			return true
		}
	}
	isNamedTest := strings.HasPrefix(stem, "test_") ||
		hasAnySuffix(stem, "_test", "-test", "_spec", ".test", "Test", "Tests")
	return path.Ext(base) == ".bats" || isNamedTest && (l == Other || Of(name) == l)
}

// IsTestFolder reports whether a folder of this name holds tests in most languages.
func IsTestFolder(name string) bool { return name == "test" || name == "tests" || name == "__tests__" }

// IsVendored reports whether a file is a copy of someone else's code.
func IsVendored(name string) bool { return InFolder(name, "vendor", "third_party", "node_modules") }

// IsProductCode reports whether a file is, by its name, the project's own hand-written code and not a test.
func IsProductCode(name string) bool {
	base := path.Base(name)
	stem := strings.TrimSuffix(base, path.Ext(base))
	isBuilt := hasAnySuffix(stem, ".min", "-min", "_min", ".d")
	supportsTests := base == "conftest.py" || strings.HasPrefix(base, "test-") || hasAnySuffix(stem, ".spec", "-spec")
	return !IsTest(name) && !IsVendored(name) && !isBuilt && !supportsTests
}

// InFolder reports whether a file is below a folder of one of these names.
func InFolder(name string, folders ...string) bool {
	return AnyFolder(name, func(folder string) bool { return slices.Contains(folders, folder) })
}

// AnyFolder reports whether the name of any folder above a file matches.
func AnyFolder(name string, match func(folder string) bool) bool {
	for {
		folder, rest, found := strings.Cut(name, "/")
		if !found {
			return false
		}
		if match(folder) {
			return true
		}
		name = rest
	}
}

func hasAnySuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}
