package testrunner

import (
	"path"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// MayMixTests reports whether a file is code that may also hold tests. Such a file is never swapped whole.
func (s *Source) MayMixTests(name string) bool {
	if !lang.Of(name).HasInlineTests() || s.IsTestModule(name) {
		return false
	}
	// A glob that lists the sources for their inline tests does not make tests of the code.
	isAmongSources := lang.InFolder(name, "src") && !lang.AnyFolder(name, lang.IsTestFolder)
	return isAmongSources || !s.TestFiles.Match(name)
}

// InlineTests returns the two parts of a file that may mix tests with code.
func (s *Source) InlineTests(name string) (code, tests string) {
	text, ok := s.regularText(name)
	if !ok {
		return "", ""
	}
	return lang.SplitInlineTests(text)
}

// WithInlineTests returns the files with another revision's tests in the named ones, in place of their own.
func (s *Source) WithInlineTests(other *Source, names []string) *snapshot.Snapshot {
	edits := make(map[string]*snapshot.Content)
	for _, name := range names {
		if code, ok := s.regularText(name); ok {
			tests, _ := other.regularText(name)
			edits[name] = snapshot.Bytes(snapshot.Regular, []byte(lang.WithInlineTests(code, tests)))
		}
	}
	return s.With(edits)
}

// regularText returns the text of a file that is there, is no link, and can be read in full.
func (f *Files) regularText(name string) (string, bool) {
	if mode, err := f.Mode(name); err != nil || !mode.IsRegular() {
		return "", false
	}
	data, err := f.Read(name, input.MaxResultsBytes)
	return string(data), err == nil
}

// rust returns a Rust file's items.
func (f *Files) rust(name string) lang.RustItem {
	return once(f, "items of "+name, func() lang.RustItem { return lang.ParseRust(f.text(name)) })
}

// IsTestModule reports whether a whole file is compiled only for tests, as after `#[cfg(test)] mod tests;`.
func (f *Files) IsTestModule(name string) bool {
	if !lang.Of(name).HasInlineTests() || !f.Has(name) {
		return false
	}
	if f.rust(name).OnlyInTests {
		return true
	}
	module := strings.TrimSuffix(strings.TrimSuffix(name, ".rs"), "/mod")
	dir := path.Dir(module)
	for _, parent := range []string{dir + ".rs", dir + "/mod.rs", dir + "/lib.rs", dir + "/main.rs"} {
		parent = path.Clean(parent)
		if declared, ok := f.rust(parent).Find("mod", path.Base(module)); ok && !declared.HasItems {
			isAbove := path.Base(parent) != "lib.rs" && path.Base(parent) != "main.rs" && len(dir) > 1
			return declared.OnlyInTests || isAbove && f.IsTestModule(parent)
		}
	}
	return false
}

// IsInlineTest reports whether a line of a file of code is part of its tests.
func (f *Files) IsInlineTest(name string, line int) bool {
	if !lang.Of(name).HasInlineTests() || line > len(f.Lines(name)) {
		return false
	}
	return f.rust(name).InTests(offsetOf(f.Lines(name), line) + indentOf(f.Lines(name)[line-1]))
}
