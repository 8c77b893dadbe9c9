package codediff

import (
	"slices"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
)

// unit is what can be moved without a change: a function, or a statement at the top of a file with its blocks.
type unit struct {
	file     *version
	function *lang.Function
	steps    []lang.Step
	isPaired bool
}

func (v *version) splitUnits() {
	functions := map[*lang.Function]*unit{}
	for _, step := range v.Steps() {
		var u *unit
		switch {
		case step.Function != nil:
			if functions[step.Function] == nil {
				functions[step.Function] = &unit{file: v, function: step.Function}
				v.functions = append(v.functions, functions[step.Function])
			}
			u = functions[step.Function]
		// Where the syntax is not known, any line may be inside a function.
		case len(v.statements) == 0, step.Depth == 0 && v.syntax != lang.SyntaxPlain:
			u = &unit{file: v}
			v.statements = append(v.statements, u)
		default:
			u = v.statements[len(v.statements)-1]
		}
		u.steps = append(u.steps, step)
	}
}

func (u *unit) shortName() string {
	return u.function.Name[strings.LastIndexByte(u.function.Name, '.')+1:]
}

// key is the same for two units that differ only in layout, in local names, and in the names that are replaced.
func (u *unit) key(replaced map[string]string) string {
	var key strings.Builder
	key.WriteString(string(u.file.Language))
	locals := u.numberedLocals()
	for i, step := range u.steps {
		key.WriteString("\n" + strconv.Itoa(step.Depth))
		for _, term := range step.Terms {
			// Who may call a function changes when it moves.
			if i == 0 && u.function != nil && slices.Contains(visibilities, term.Text) {
				continue
			}
			term.Text = withVariables(term, locals)
			key.WriteString("\x00" + withNames(term, replaced))
		}
	}
	return key.String()
}

var visibilities = []string{"export", "pub", "public", "private", "protected"}

func (u *unit) isEdited() bool { return slices.ContainsFunc(u.steps, u.file.hasEdit) }

// pool holds the base's units by a key. Each can be taken once, so that a copy is no move.
type pool map[string][]*unit

func (p pool) add(key string, u *unit) { p[key] = append(p[key], u) }

func (p pool) take(key string) *unit {
	for len(p[key]) > 0 {
		u := p[key][0]
		p[key] = p[key][1:]
		if !u.isPaired {
			return u
		}
	}
	return nil
}

// pair gives each unit that has no partner yet an older one with the same key, and calls found with the two.
func pair(olds, news []*unit, key func(*unit) string, found func(old, u *unit)) {
	candidates := pool{}
	for _, old := range unpaired(olds) {
		candidates.add(key(old), old)
	}
	for _, u := range unpaired(news) {
		if old := candidates.take(key(u)); old != nil {
			old.isPaired, u.isPaired = true, true
			found(old, u)
		}
	}
}

func unpaired(units []*unit) []*unit {
	return slices.DeleteFunc(slices.Clone(units), func(u *unit) bool { return u.isPaired })
}

// untouchedFirst orders units so that, of two that are alike, the one that was there before is paired.
func untouchedFirst(units []*unit) []*unit {
	var untouched, edited []*unit
	for _, u := range units {
		if u.isEdited() {
			edited = append(edited, u)
		} else {
			untouched = append(untouched, u)
		}
	}
	return append(untouched, edited...)
}

func gather(versions []*version) (functions, statements []*unit) {
	for _, v := range versions {
		functions, statements = append(functions, v.functions...), append(statements, v.statements...)
	}
	return unpaired(functions), unpaired(statements)
}

// compare marks the lines of the head's files that differ from the base's in more than place, layout and names.
func compare(base, head []*version) {
	content := func(u *unit) string { return u.key(nil) }
	name := func(u *unit) string { return u.function.Name }
	both := func(u *unit) string { return name(u) + content(u) }
	same := func(_, _ *unit) {}
	var edited [][2]*unit
	differ := func(old, u *unit) { edited = append(edited, [2]*unit{old, u}) }

	// A function that kept its name is compared only with its namesake.
	for _, v := range head {
		if v.old != nil {
			pair(v.old.functions, untouchedFirst(v.functions), both, same)
			pair(v.old.functions, v.functions, name, differ)
		}
	}
	gone, _ := gather(base)
	added, _ := gather(head)
	undoFunctionRenames(base, head, gone, added)
	pair(gone, added, content, same)
	pair(gone, added, func(u *unit) string { return string(u.file.Language) + name(u) }, differ)
	for _, two := range edited {
		if old, u := two[0], two[1]; content(old) != content(u) {
			u.file.markDifferences(old.steps, u.steps, renamedLocals(old, u))
		}
	}
	for _, u := range unpaired(added) {
		// Where a new function ends like its neighbour, the comparison of lines may have given its end to that one.
		for line := u.function.First; line <= u.function.Last; line++ {
			u.file.edited[line] = true
		}
		u.file.markSteps(u.steps)
	}

	for _, v := range head {
		if v.old != nil {
			pair(v.old.statements, untouchedFirst(v.statements), content, same)
		}
	}
	_, gone = gather(base)
	_, added = gather(head)
	pair(gone, added, content, same)
	for _, v := range head {
		var before []lang.Step
		if v.old != nil {
			before = stepsOf(unpaired(v.old.statements))
		}
		v.markDifferences(before, stepsOf(unpaired(v.statements)), nil)
	}
}

func stepsOf(units []*unit) []lang.Step {
	var steps []lang.Step
	for _, u := range units {
		steps = append(steps, u.steps...)
	}
	return steps
}
