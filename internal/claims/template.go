package claims

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/earnedpass/earnedpass/internal/input"
)

// A leading $ is matched so that ${NAME} can be left to the shell.
var placeholder = regexp.MustCompile(`\$?\{([A-Za-z_][A-Za-z0-9_-]*)\}`)

// fill replaces each {name} of a template with the quoted words that value gives.
// Inside the template's own quotes, it closes them first and opens them again after.
func fill(template string, value func(name string) (string, error)) (string, error) {
	script, err := syntax.NewParser().Parse(strings.NewReader(template), "")
	if err != nil {
		return "", fmt.Errorf("the template is not valid shell: %w", err)
	}
	var filled strings.Builder
	from := 0
	for _, m := range placeholder.FindAllStringSubmatchIndex(template, -1) {
		if template[m[0]] == '$' {
			continue
		}
		quote, ok := quoteAt(script, uint(m[0]))
		if !ok || strings.HasSuffix(template[:m[0]], `\`) {
			return "", fmt.Errorf("the template has %s where no quoting keeps a value from being run",
				template[m[0]:m[1]])
		}
		words, err := value(template[m[2]:m[3]])
		if err != nil {
			return "", err
		}
		filled.WriteString(template[from:m[0]] + quote + words + quote)
		from = m[1]
	}
	return filled.String() + template[from:], nil
}

// quoteAt returns the quote character that is open at an offset of the script.
// It is not ok where the shell reads even quoted text as code, as in arithmetic.
func quoteAt(script *syntax.File, offset uint) (quote string, ok bool) {
	inWord, unsafe := false, false
	syntax.Walk(script, func(node syntax.Node) bool {
		if node == nil || offset < node.Pos().Offset() || offset >= node.End().Offset() {
			return false
		}
		switch n := node.(type) {
		case *syntax.Word:
			inWord = true
		case *syntax.DblQuoted:
			quote = `"`
		case *syntax.SglQuoted:
			quote, unsafe = "'", unsafe || n.Dollar
		case *syntax.CmdSubst:
			quote, inWord, unsafe = "", false, unsafe || n.Backquotes
		case *syntax.Redirect:
			unsafe = unsafe || n.Hdoc != nil
		case *syntax.Assign:
			unsafe = unsafe || n.Index != nil || n.Array != nil
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop, *syntax.TestClause,
			*syntax.ParamExp:
			unsafe = true
		}
		return true
	})
	return quote, inWord && !unsafe
}

// quoteValue writes a value as shell words: one for each item of a list, and JSON for an object.
func quoteValue(value *input.Node) (string, error) {
	items := []*input.Node{value}
	if value.Kind == input.List {
		items = value.Items
	}
	words := make([]string, len(items))
	for i, item := range items {
		text := item.Text
		if item.Kind != input.Scalar {
			text = item.JSON()
		}
		var err error
		words[i], err = syntax.Quote(text, syntax.LangBash)
		if err != nil {
			return "", errors.New("holds a NUL character, which no command can be given")
		}
	}
	return strings.Join(words, " "), nil
}
