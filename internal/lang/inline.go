package lang

import (
	"slices"
	"strings"
)

// HasInlineTests reports whether the language's tests are usually in the same file as the code that they test.
func (l Language) HasInlineTests() bool { return l == Rust }

// SplitInlineTests returns a Rust file's code and its tests. Neither holds the space around a test.
func SplitInlineTests(text string) (code, tests string) {
	var rest, own strings.Builder
	at := 0
	var visit func(item RustItem)
	visit = func(item RustItem) {
		if item.OnlyInTests {
			rest.WriteString(strings.TrimSpace(text[at:item.Start]))
			own.WriteString(text[item.Start:item.End] + "\n")
			at = item.End
			return
		}
		for _, inner := range item.Items {
			visit(inner)
		}
	}
	visit(ParseRust(text))
	return rest.String() + strings.TrimSpace(text[at:]), own.String()
}

// WithInlineTests returns one version of a Rust file with the tests of another in place of its own.
// Tests in a module that the first version does not have are left out.
func WithInlineTests(code, tests string) string {
	into, from := ParseRust(code), ParseRust(tests)
	if into.OnlyInTests && from.OnlyInTests {
		return tests
	}
	return applyEdits(code, swapTests(into, from, tests))
}

// textEdit replaces the bytes from start to end.
type textEdit struct {
	start, end int
	text       string
}

// applyEdits makes edits that do not overlap.
func applyEdits(text string, edits []textEdit) string {
	slices.SortStableFunc(edits, func(a, b textEdit) int { return a.start - b.start })
	var edited strings.Builder
	at := 0
	for _, edit := range edits {
		edited.WriteString(text[at:edit.start] + edit.text)
		at = edit.end
	}
	return edited.String() + text[at:]
}

// swapTests returns the edits that give a module the tests of its other version, whose file's text is source.
// A test takes the place of its namesake, since a macro is known only below its definition.
func swapTests(into, from RustItem, source string) []textEdit {
	type key struct {
		keyword, name string
		onlyInTests   bool
	}
	keyOf := func(item RustItem) key { return key{item.Keyword, item.Name, item.OnlyInTests} }
	places := make(map[key][]int)
	for i, item := range into.Items {
		places[keyOf(item)] = append(places[keyOf(item)], i)
	}
	partners, texts, waiting := make(map[int]RustItem), make(map[int]string), ""
	for _, item := range from.Items {
		if item.OnlyInTests {
			waiting += source[item.Start:item.End] + "\n"
		}
		free := places[keyOf(item)]
		if len(free) == 0 {
			continue
		}
		partners[free[0]], places[keyOf(item)] = item, free[1:]
		texts[free[0]], waiting = waiting, ""
	}
	var edits []textEdit
	for i, item := range into.Items {
		if item.OnlyInTests {
			edits = append(edits, textEdit{item.Start, item.End, strings.TrimSuffix(texts[i], "\n")})
			continue
		}
		edits = append(edits, textEdit{item.Start, item.Start, texts[i]})
		if item.HasItems {
			edits = append(edits, swapTests(item, partners[i], source)...)
		}
	}
	if waiting != "" {
		edits = append(edits, into.appending(waiting))
	}
	return edits
}

// appending returns the edit that adds text at the end of a module or a file.
func (item RustItem) appending(text string) textEdit {
	at := item.End
	if item.Keyword != "" {
		at-- // before its closing brace
	}
	return textEdit{at, at, "\n" + text}
}

// WithRustTest returns one version of a file with a test function of another, whose name is at an offset.
// A module that the test needs comes with it, without its other tests.
func WithRustTest(code, source string, offset int) string {
	into, from := ParseRust(code), ParseRust(source)
	holdsTest := func(item RustItem) bool { return item.Start <= offset && offset < item.End }
	if code == "" {
		return withOneTest(source, from, offset)
	}
	for {
		at := slices.IndexFunc(from.Items, holdsTest)
		if at < 0 {
			return code
		}
		from = from.Items[at]
		own, found := into.Find(from.Keyword, from.Name)
		switch {
		case !found:
			return applyEdits(code, []textEdit{into.appending(withOneTest(source, from, offset) + "\n")})
		case !own.HasItems || !from.HasItems:
			return applyEdits(code, []textEdit{{own.Start, own.End, withOneTest(source, from, offset)}})
		}
		into = own
	}
}

// withOneTest returns an item's text without its test functions, except the one at an offset.
func withOneTest(source string, outer RustItem, offset int) string {
	var edits []textEdit
	var visit func(item RustItem)
	visit = func(item RustItem) {
		if item.IsTest && !item.InTests(offset) {
			edits = append(edits, textEdit{item.Start - outer.Start, item.End - outer.Start, ""})
			return
		}
		for _, inner := range item.Items {
			visit(inner)
		}
	}
	visit(outer)
	return applyEdits(source[outer.Start:outer.End], edits)
}
