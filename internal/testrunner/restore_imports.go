package testrunner

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
)

// A restored test needs its file's imports, some of which may name what the change removed.
// They are rewritten so that only a test that uses such a name fails.

var (
	pythonImport = regexp.MustCompile(`(?m)^(from \S+ import |import )(?:\(([^)]*)\)|(.*))`)
	hashComment  = regexp.MustCompile(`#.*`)
	scriptImport = regexp.MustCompile(`(?m)^(?:import\s([^'";]*?)\sfrom\s*|(?:const|let|var)\s([^=;]*?)=\s*require\()` +
		`['"]([^'"]+)['"]\)?[;\r]*$`)
	scriptName  = regexp.MustCompile(`([\w$]+)(?:\s+as\s+|\s*:\s*)([\w$]+)|[\w$]+`)
	rubyRequire = regexp.MustCompile(`(?m)^require(?:_relative)?[ (]+['"][^'"]+['"]\)?`)
)

// addDeleted brings back the file of a test, where the change deletes it.
func (r *Restoration) addDeleted(t *Test, file string) bool {
	text := r.base.text(file)
	switch lang.Of(file) {
	case lang.Python:
		text = pythonImport.ReplaceAllStringFunc(text, tolerantPythonImport)
	case lang.JavaScript:
		text = scriptImport.ReplaceAllStringFunc(text, func(statement string) string {
			return r.tolerantScriptImport(file, statement, func(string) bool { return true })
		})
	case lang.Ruby:
		text = rubyRequire.ReplaceAllString(text, "begin; $0; rescue LoadError; end")
	}
	r.texts[file], r.homes[t.Family] = text, file
	return true
}

// droppedImports returns code that imports the names which a test uses and its file's text no longer has.
func (r *Restoration) droppedImports(file string, test []string, text string) (code string) {
	imports := pythonImport
	if lang.Of(file) == lang.JavaScript {
		imports = scriptImport
	}
	isDropped := func(name string) bool { return usesName(strings.Join(test, "\n"), name) && !usesName(text, name) }
	for _, statement := range imports.FindAllString(r.base.text(file), -1) {
		switch {
		case lang.Of(file) == lang.JavaScript:
			code += r.tolerantScriptImport(file, statement, isDropped) + "\n"
		case lang.Of(file) == lang.Python && !strings.Contains(text, statement+"\n") &&
			!strings.Contains(statement, "__future__"):
			code += tolerantPythonImport(statement) + "\n"
		}
	}
	return code
}

// usesName leaves out what only looks like the name in a path or a title.
func usesName(text, name string) bool {
	return slices.ContainsFunc(lang.Lex(lang.SyntaxTypeScript, text), func(t lang.Token) bool { return t.Text == name })
}

func tolerantPythonImport(statement string) string {
	match := pythonImport.FindStringSubmatch(statement)
	if strings.Contains(match[1], "__future__") {
		return statement
	}
	var tries []string
	for name := range strings.SplitSeq(hashComment.ReplaceAllString(match[2]+match[3], ""), ",") {
		if name := strings.TrimSpace(name); name != "" {
			tries = append(tries, "try: "+match[1]+name+"\nexcept ImportError: pass")
		}
	}
	return strings.Join(tries, "\n")
}

// tolerantScriptImport imports those of a statement's names that are wanted and that the head still has.
func (r *Restoration) tolerantScriptImport(file, statement string, isWanted func(string) bool) string {
	match := scriptImport.FindStringSubmatch(statement)
	bindings, specifier := match[1]+match[2], match[3]
	module := r.base.scriptModule(file, specifier)
	if module != "" && !r.head.Has(module) {
		return ""
	}
	outside, inside, _ := strings.Cut(bindings, "{")
	var parts, names []string
	for _, name := range scriptName.FindAllStringSubmatch(strings.ReplaceAll(inside, "type ", ""), -1) {
		exported, local := name[0], name[0]
		if name[1] != "" {
			exported, local = name[1], name[2]
		}
		isGone := module != "" && usesName(r.base.text(module), exported) && !usesName(r.head.text(module), exported)
		if isWanted(local) && !isGone {
			names = append(names, name[0])
		}
	}
	if words := scriptName.FindAllString(outside, -1); len(words) > 0 && isWanted(words[len(words)-1]) {
		parts = append(parts, strings.Trim(outside, " ,"))
	}
	switch {
	case strings.TrimSpace(outside) == "type", len(parts)+len(names) == 0:
		return ""
	case len(names) > 0:
		parts = append(parts, fmt.Sprintf("{ %s }", strings.Join(names, ", ")))
	}
	return strings.Replace(statement, bindings, strings.Join(parts, ", ")+" ", 1)
}

// scriptModule returns the project's file that a relative import names, or "".
func (s *Source) scriptModule(from, specifier string) string {
	if !strings.HasPrefix(specifier, ".") {
		return ""
	}
	name := path.Join(path.Dir(from), specifier)
	for _, stem := range []string{name, strings.TrimSuffix(name, path.Ext(name)), name + "/index"} {
		for ending := range strings.SplitSeq(",.js,.ts,.mjs,.cjs,.mts,.jsx,.tsx", ",") {
			if s.Has(stem + ending) {
				return stem + ending
			}
		}
	}
	return ""
}
