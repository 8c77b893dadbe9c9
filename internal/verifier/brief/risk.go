package brief

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/coverage"
	"github.com/earnedpass/earnedpass/internal/intent"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/verifier/native"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// Function is a changed function, with what is known of its risk.
type Function struct {
	native.Function
	baseLine int // where it starts on the base; 0 if it is new
	missed   int // changed lines that no check ran
	risk     int
}

// Rank returns the functions whose code differs from the base's, riskiest first.
// Call it after the project's own checks, to take in what they ran.
func Rank(w *workspace.Workspace, changed []native.Function) []*Function {
	var ranked []*Function
	onBase := map[string]*lang.Code{}
	for _, one := range changed {
		name := one.Code.Path
		if onBase[name] == nil {
			onBase[name] = lang.Read(name, intent.TextOf(w.Change.BaseFiles, name))
		}
		before := onBase[name]
		isNamesake := func(old *lang.Function) bool { return old.Name == one.Name }
		isSame := func(old *lang.Function) bool {
			return isNamesake(old) && slices.Equal(bodyOf(before, old), bodyOf(one.Code, one.Function))
		}
		if len(one.Lines) == 0 && slices.ContainsFunc(before.Functions, isSame) {
			continue // only a comment or a blank line was deleted
		}
		f := &Function{Function: one}
		if at := slices.IndexFunc(before.Functions, isNamesake); at >= 0 {
			f.baseLine = before.Functions[at].First
		}
		if w.Shard == nil { // a shard knows only its own checks
			f.missed = missedLines(w.Coverage, one)
		}
		f.risk = f.weigh()
		ranked = append(ranked, f)
	}
	slices.SortStableFunc(ranked, func(a, b *Function) int { return b.risk - a.risk })
	return ranked
}

func bodyOf(code *lang.Code, f *lang.Function) (words []string) {
	for _, token := range lang.Lex(lang.SyntaxOf(code.Path, code.Text), code.Text[f.BodyStart:f.BodyEnd]) {
		words = append(words, token.Text)
	}
	return words
}

func missedLines(log *coverage.Log, f native.Function) (missed int) {
	checks := log.Checks()
	for _, line := range f.Lines {
		mayHaveRun := func(check string) bool { return log.Of(check).State(f.Target, line) != coverage.Missed }
		if len(checks) > 0 && !slices.ContainsFunc(checks, mayHaveRun) {
			missed++
		}
	}
	return missed
}

// decides matches what makes a line's result depend on its input: a branch, a loop, a comparison or an index.
var decides = regexp.MustCompile(`\b(?:if|elif|else|for|while|case|catch|except|and|or)\b|&&|\|\||[<>=!]=|[<>%\[]`)

// weigh orders the work, and decides nothing. Each part is capped, so that size alone does not win.
func (f *Function) weigh() int {
	const most = 10
	lines := strings.Split(f.Code.Text, "\n")
	decisions := 0
	for _, line := range f.Lines {
		decisions += len(decides.FindAllString(lines[line-1], -1))
	}
	risk := min(len(f.Lines), most) + min(decisions, most)
	if f.missed > 0 {
		risk += most + min(f.missed, most)
	}
	if f.baseLine > 0 { // it has callers, and the base shows what they got
		risk += most
	}
	if len(f.Lines) == 0 { // what was deleted may have been a guard
		risk += most / 2
	}
	return risk
}

func (f *Function) describe() string {
	text := "new"
	if f.baseLine > 0 {
		text = fmt.Sprintf("edited, at line %d on the base", f.baseLine)
	}
	switch {
	case len(f.Lines) == 0:
		return text + "; only its signature changed, or lines were deleted"
	case f.missed == len(f.Lines):
		return text + "; nothing ran its changed lines"
	case f.missed > 0:
		return fmt.Sprintf("%s; nothing ran %d of its %d changed lines", text, f.missed, len(f.Lines))
	}
	return text
}

// Unreached names the functions in which none of the tests ran a changed line, riskiest first.
func (b *Brief) Unreached(tests []*native.Result) (names []string) {
	for _, f := range b.functions {
		if !slices.ContainsFunc(tests, f.IsRunBy) {
			names = append(names, f.Name+" in "+f.Code.Path)
		}
	}
	return names
}
