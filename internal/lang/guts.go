package lang

import (
	"regexp"
	"slices"
	"strings"
)

// resultSeparator stands between the types of a Go function's results.
const resultSeparator = "\x00"

var (
	wholeType = regexp.MustCompile(`^(?:(?:unsigned|signed|long|short|int|char) ?)+$|` +
		`^(?:std::)?(?:u?int\d*(?:_t)?|[iu](?:\d+|size)|s?size_t|u?long|byte|rune|uintptr|number|Int|Integer)$`)
	fractionType = regexp.MustCompile(`^(?:double|Double|f32|f64|float(?:32|64)?)$`)
	textType     = regexp.MustCompile(`^(?:str|string|String|std::string|const char\*|&(?:'\w+ )?str)$`)
	truthType    = regexp.MustCompile(`^(?:bool|boolean|Boolean|_Bool|\w+ is\b.*)$`)
	goNilType    = regexp.MustCompile(`^(?:\*|\[\]|map\[|chan\b|<-|func\b|interface\b|any$)`)
)

// Guts returns the ways to gut a function: an empty body, or each of two constants where it returns a value.
// A type may have only one constant that surely fits, or none. What the function does already is left out.
func (c *Code) Guts(f *Function) []Edit {
	body := strings.Trim(c.tokens.joined(f.bodyFrom, f.bodyTo), ";")
	if f.entry == nil || body == "" || body == "pass" || body == ":" {
		return nil
	}
	var edits []Edit
	for _, value := range c.constants(f) {
		returned := strings.TrimSpace("return " + value)
		if same := strings.ReplaceAll(body, " ", ""); slices.Contains([]string{same, "return" + same},
			strings.ReplaceAll(returned, " ", "")) {
			continue
		}
		edit := c.gut(f, value)
		edit.Change = returned
		if value == "" {
			edit.Change = "an empty body"
		}
		edits = append(edits, edit)
	}
	return edits
}

// gut keeps the old body behind an early return, so that its imports and parameters are still used.
func (c *Code) gut(f *Function, value string) Edit {
	syntax := c.tokens.Syntax
	if syntax.isTypeScript() && value != "" {
		value += " as never" // which leaves an inferred type as it is
	}
	code := strings.TrimSpace("return " + value)
	switch {
	case syntax == SyntaxPython:
		if c.has(f, "yield") {
			code += "; yield"
		}
		lines := strings.Count(c.Text[f.BodyStart:f.BodyEnd], "\n")
		return Edit{Start: f.BodyStart, End: f.BodyEnd, New: code + strings.Repeat("\n", lines)}
	case syntax.IsScript() && f.isExpression:
		return Edit{Start: f.BodyStart, End: f.BodyStart, New: "[].length === 0 ? " + value + " : "}
	case syntax.IsScript():
		code = "if ([].length === 0) { " + code + "; } "
	case syntax == SyntaxGo:
		code = "if true { " + code + " }; "
	case syntax == SyntaxRust:
		code = "if true { " + code + "; } "
	case syntax == SyntaxRuby:
		code += " if [].empty?; "
	case syntax == SyntaxC, syntax == SyntaxPerl, syntax == SyntaxPHP:
		code = "if (1) { " + code + "; } "
	case syntax == SyntaxJava, syntax == SyntaxKotlin:
		code = "if (true) { " + code + "; } "
	case syntax == SyntaxCSharp:
		code = `if ("".Length == 0) { ` + code + "; } "
	default:
		code += "; "
	}
	return f.entry.edit(c.Text, code, "")
}

// has reports whether a function's body has a word.
func (c *Code) has(f *Function, word string) bool {
	return slices.ContainsFunc(c.tokens.List[f.bodyFrom:f.bodyTo], func(t Token) bool { return t.Text == word })
}

func (c *Code) returnsValue(f *Function) bool {
	for i := f.bodyFrom; i+1 < f.bodyTo; i++ {
		if c.tokens.Is(i, "return") && !c.tokens.Is(i+1, ";", "}") && !c.tokens.List[i+1].StartsLine {
			return true
		}
	}
	return f.isExpression
}

// constants returns the values that a gutted function may return. "" stands for none.
func (c *Code) constants(f *Function) []string {
	switch syntax := c.tokens.Syntax; syntax {
	case SyntaxGo:
		return goConstants(f.result)
	case SyntaxRust:
		return rustConstants(f.result, f.isConstant)
	case SyntaxShell:
		return []string{"0"}
	case SyntaxRuby:
		if strings.HasSuffix(f.Name, ".initialize") {
			return []string{""}
		}
		return []string{"nil", "1"}
	case SyntaxPerl:
		return []string{"0", "1"}
	case SyntaxPython:
		return c.pythonConstants(f)
	case SyntaxJavaScript, SyntaxTypeScript, SyntaxTSX, SyntaxPHP:
		return c.scriptConstants(f)
	}
	isAsync := c.tokens.find(f.from, f.nameAt, "async") < f.nameAt
	switch {
	case c.tokens.Syntax == SyntaxKotlin && f.result == "", f.result == "void":
		return []string{""}
	case f.isConstructor, isAsync, f.isConstant: // a constructor must set its final fields
		return nil
	case basicConstants(f.result) != nil:
		return basicConstants(f.result)
	case f.result == "Long":
		return []string{"0L", "1L"}
	case c.tokens.Syntax == SyntaxJava:
		return []string{"null"}
	case c.tokens.Syntax == SyntaxC && strings.HasSuffix(f.result, "*"):
		return []string{"0"}
	}
	return nil
}

// basicConstants knows the types that most languages spell alike.
func basicConstants(result string) []string {
	switch {
	case wholeType.MatchString(result), result == "float":
		return []string{"0", "1"}
	case fractionType.MatchString(result):
		return []string{"0.0", "1.0"}
	case textType.MatchString(result):
		return []string{`""`, `"A"`}
	case truthType.MatchString(result):
		return []string{"false", "true"}
	}
	return nil
}

func goConstants(results string) []string {
	if results == "" {
		return []string{""}
	}
	var first, second []string
	types := strings.Split(results, resultSeparator)
	for _, result := range types {
		pair := basicConstants(result)
		switch {
		case result == "error" && len(types) == 1:
			pair = []string{"nil", "struct{ error }{}"} // an error that needs no import
		case result == "error", goNilType.MatchString(result):
			pair = []string{"nil", "nil"}
		case pair == nil || result != strings.ToLower(result) || among(result, "number str long"):
			zero := "*new(" + strings.Join(strings.Fields(result), " ") + ")"
			pair = []string{zero, zero}
			if strings.Contains(result, "\n") {
				return nil
			}
		}
		first, second = append(first, pair[0]), append(second, pair[1])
	}
	return slices.Compact([]string{strings.Join(first, ", "), strings.Join(second, ", ")})
}

func rustConstants(result string, isConstant bool) []string {
	outer, inner, _ := strings.Cut(strings.TrimSuffix(result, ">"), "<")
	inner, _, _ = strings.Cut(inner, ",")
	wrapped := func(variant string) []string {
		var values []string
		for _, value := range rustConstants(inner, isConstant) {
			values = append(values, variant+"("+value+")")
		}
		return values
	}
	switch {
	case result == "":
		return []string{""}
	case result == "()":
		return []string{"()"}
	case result == "String" && !isConstant:
		return []string{"String::new()", `String::from("A")`}
	case result == "String", among(result, "char Integer Int Boolean"):
		return nil
	case result == "fmt::Result", result == "std::fmt::Result", result == "core::fmt::Result":
		return []string{"Ok(())"}
	case outer == "Vec":
		return []string{"Vec::new()"}
	case inner == "", strings.Count(result, "<") > maxDepth:
		return basicConstants(result)
	case outer == "Option":
		values := append([]string{"None"}, wrapped("Some")...)
		return values[:min(len(values), 2)]
	case outer == "Result", strings.HasSuffix(outer, "::Result"):
		return wrapped("Ok")
	}
	return nil
}

func (c *Code) pythonConstants(f *Function) []string {
	outer, _, _ := strings.Cut(strings.ToLower(f.result), "[")
	switch {
	case c.has(f, "yield"), !c.returnsValue(f), f.result == "None":
		return []string{""}
	case f.result == "bool":
		return []string{"False", "True"}
	case f.result == "bytes":
		return []string{`b""`, `b"A"`}
	case among(f.result, "int float str"):
		return basicConstants(f.result)
	case outer == "list":
		return []string{"[]", "[1]"}
	case outer == "dict":
		return []string{"{}", "{1: 1}"}
	}
	return []string{"None", "1"}
}

func (c *Code) scriptConstants(f *Function) []string {
	result := f.result
	if inner, ok := strings.CutPrefix(result, "Promise<"); ok {
		result = strings.TrimSuffix(inner, ">")
	}
	isPHP, isDeclared := c.tokens.Syntax == SyntaxPHP, result != ""
	switch {
	case result == "never", f.isConstructor && c.tokens.Syntax.isTypeScript(): // which must set its fields
		return nil
	case f.isExpression && !isDeclared, f.isExpression && basicConstants(result) == nil:
	case result == "void", strings.HasPrefix(result, "asserts "), f.isConstructor, !isDeclared && !c.returnsValue(f):
		return []string{""}
	case basicConstants(result) != nil:
		return basicConstants(result)
	case result == "array", strings.HasSuffix(result, "[]"), strings.HasPrefix(result, "Array<"):
		return []string{"[]", "[1]"}
	case isPHP && strings.HasPrefix(result, "?"):
		return []string{"null"}
	case isPHP && isDeclared && result != "mixed":
		return nil
	}
	return []string{"null", "1"}
}
