package cases

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Mentions is the paths that a case's command may name, from the tree's root.
type Mentions []string

// Mentions reads the paths out of the case's command and environment. It errs
// towards too many: any word may be a file, also inside a quoted script.
func (c *Case) Mentions() Mentions {
	texts, unquoted := shellWords(c.Run)
	dirs := []string{c.Dir}
	for i := 1; i < len(texts); i++ {
		if texts[i-1] == "cd" {
			dirs = append(dirs, path.Join(dirs[len(dirs)-1], texts[i]))
		}
	}
	for _, value := range c.Env {
		texts = append(texts, value)
	}
	var found Mentions
	for _, text := range append(texts, c.Run) {
		pieces := strings.FieldsFunc(text, func(r rune) bool {
			return unicode.IsSpace(r) || strings.ContainsRune("=,:;|&<>()'\"`@", r)
		})
		for _, word := range append(pieces, text) {
			// In quotes, a bare * or .* is arithmetic or a pattern, and would name every file.
			if !strings.ContainsFunc(word, isAlphanumeric) && !unquoted[word] {
				continue
			}
			for _, dir := range dirs {
				name := path.Join(dir, word)
				isFolderItself := name == "." || name == "" || word == "."
				if !isFolderItself && !path.IsAbs(word) {
					found = append(found, name)
				}
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// shellWords returns each word of a script with its quotes removed, and the set of those that had none.
func shellWords(script string) (words []string, unquoted map[string]bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, nil
	}
	unquoted = map[string]bool{}
	config := &expand.Config{Env: expand.ListEnviron("PWD=.")}
	for node := range syntax.Preorder(file) {
		if word, ok := node.(*syntax.Word); ok && isPlain(word) {
			unquoted[word.Lit()] = true
			if text, err := expand.Literal(config, word); err == nil {
				words = append(words, text, strings.ReplaceAll(text, `\`, ""))
			}
		}
	}
	return slices.Compact(words), unquoted
}

// isPlain reports whether a word can be expanded without running or computing anything.
func isPlain(word *syntax.Word) bool {
	for node := range syntax.Preorder(word) {
		switch n := node.(type) {
		case *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.ParamExp:
			if n.Param == nil || n.Param.Value != "PWD" {
				return false
			}
		default:
			return false
		}
	}
	return true
}

// File reports whether the command names the file, outright or by a glob.
func (m Mentions) File(name string) bool {
	return slices.ContainsFunc(m, func(word string) bool {
		return word == name || strings.ContainsAny(word, "*?[{") && doublestar.MatchUnvalidated(word, name)
	})
}

// Folder returns the innermost folder above the file that the command names, or "".
func (m Mentions) Folder(name string) string {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if _, ok := slices.BinarySearch(m, dir); ok {
			return dir
		}
	}
	return ""
}
