package lang

import (
	"regexp"
	"strings"
)

var (
	embedDirective = regexp.MustCompile(`(?m)^[ \t]*//go:embed[ \t]+(.*)`)
	embedPattern   = regexp.MustCompile("\"[^\"]+\"|`[^`]+`|\\S+")
	quotedText     = regexp.MustCompile(`"[^"]*"|'[^']*'`)
	// filledIn matches a part of a string that is known only in a run.
	filledIn     = regexp.MustCompile(`\$\([^()]*\)|[$#]?\{[^{},]*\}|\$\w+|%[sdv]`)
	shellReading = regexp.MustCompile(`(?:\bcat\s+|<\s*)([^\s;|&()<>]+)`)
	readingWord  = regexp.MustCompile(
		`(?i)read|open|glob|dir$|dirfs|walk|include|load|resource|contents|^files$|^cat$|^find$|^ls$|^for$`)
)

// Embedded returns the patterns of a Go file's //go:embed lines.
func Embedded(name, text string) []string {
	if Of(name) != Go || !strings.Contains(text, "//go:embed") {
		return nil
	}
	var patterns []string
	for _, line := range embedDirective.FindAllStringSubmatch(text, -1) {
		for _, pattern := range embedPattern.FindAllString(line[1], -1) {
			patterns = append(patterns, strings.TrimPrefix(strings.Trim(pattern, "\"`"), "all:"))
		}
	}
	return patterns
}

// NamedPaths returns the strings in a file's code that may be paths, with * for each part that a run fills in.
// Comments, sentences and URLs give none. usesFiles says that the code seems to read or list files.
func NamedPaths(name, text string) (paths []string, usesFiles bool) {
	syntax := SyntaxOf(name, text)
	var tokens []Token
	if syntax == SyntaxShell || syntax == SyntaxPlain || among(Ending(name), "vue svelte") {
		tokens = Read(name, text).tokens.List
	} else {
		tokens = Lex(syntax, text)
	}
	add := func(text string) {
		text = filledIn.ReplaceAllString(text, "*")
		text, _, _ = strings.Cut(strings.NewReplacer(`"`, "", "'", "", "`", "").Replace(text), "?") // as in a.md?raw
		if text != "" && !strings.ContainsAny(text, " \t\n:") {
			paths = append(paths, text)
		}
	}
	words, printedUntil := map[string]bool{}, 0
	for _, token := range tokens {
		if token.Kind == Word && !words[token.Text] && (syntax == SyntaxShell || token.Text != "for") {
			words[token.Text], usesFiles = true, usesFiles || readingWord.MatchString(token.Text)
		}
		if token.Kind == Literal {
			for _, match := range shellReading.FindAllStringSubmatch(token.Text, -1) {
				add(match[1])
			}
		}
		switch {
		case syntax == SyntaxShell && among(token.Text, "echo printf") && token.Start >= printedUntil:
			printedUntil = token.Start + strings.IndexAny(text[token.Start:], "\n;|&")
		case token.Start < printedUntil:
		case syntax == SyntaxShell:
			add(token.Text)
		case syntax == SyntaxPlain, token.Kind == Directive:
			usesFiles = usesFiles || readingWord.MatchString(token.Text)
			for _, quoted := range quotedText.FindAllString(token.Text, -1) {
				add(quoted)
			}
		case token.Kind == Literal:
			add(strings.TrimRight(token.Text[max(0, strings.IndexAny(token.Text, "\"'`")):], "#"))
		}
	}
	return paths, usesFiles
}
