package codediff

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
)

// pairFiles gives each file of the head its older version: the one of its name,
// or else a deleted file that had more than half of its lines.
func pairFiles(base, head []*version, inHead func(name string) bool) {
	const mostOwners = 8 // of one line; a commoner one says little
	byName, owners := map[string]*version{}, map[string][]*version{}
	for _, old := range base {
		byName[old.Path] = old
		if inHead(old.Path) {
			continue
		}
		for line := range distinctLines(old.Text) {
			if len(owners[line]) < mostOwners {
				owners[line] = append(owners[line], old)
			}
		}
	}
	taken := map[*version]bool{}
	for _, v := range head {
		v.old = byName[v.Path]
		if v.old != nil {
			continue
		}
		lines, shared := distinctLines(v.Text), map[*version]int{}
		for line := range lines {
			for _, old := range owners[line] {
				shared[old]++
			}
		}
		most := len(lines) / 2
		for old, n := range shared {
			isBetter := n > most || n == most && v.old != nil && old.Path < v.old.Path
			if isBetter && !taken[old] && old.Language == v.Language {
				v.old, most = old, n
			}
		}
		taken[v.old] = true
	}
}

func distinctLines(text string) map[string]bool {
	lines := map[string]bool{}
	for line := range strings.Lines(text) {
		lines[strings.TrimSpace(line)] = true
	}
	return lines
}

// calledByName matches a function that the language itself calls, so that its name is part of what it does.
var calledByName = regexp.MustCompile(`^(?:init|main|constructor|initialize|__\w+)$`)

// undoFunctionRenames finds the functions that only got a new name, and puts the old one back in all of the head.
// gone and added are the functions that the other revision has no namesake for.
func undoFunctionRenames(base, head []*version, gone, added []*unit) {
	oldNames, newNames := placeholders(gone), placeholders(added)
	for name := range oldNames {
		if _, moved := newNames[name]; moved {
			delete(oldNames, name)
			delete(newNames, name)
		}
	}
	// A name that the base calls already means something else there.
	eachStep(base, func(step lang.Step) {
		for i, term := range step.Terms[1:] {
			if term.Text == "(" && step.Terms[i].IsVariable {
				delete(newNames, step.Terms[i].Text)
			}
		}
	})
	candidates, renamed := pool{}, map[string]string{}
	for _, u := range gone {
		if oldNames[u.shortName()] != "" {
			candidates.add(u.key(oldNames), u)
		}
	}
	for _, u := range added {
		if newNames[u.shortName()] == "" {
			continue
		}
		if old := candidates.take(u.key(newNames)); old != nil {
			renamed[u.shortName()] = old.shortName()
		}
	}
	eachStep(head, func(step lang.Step) {
		for i, term := range step.Terms {
			step.Terms[i].Text = withNames(term, renamed)
		}
	})
}

// placeholders maps the functions' names to one sign, as a renamed function may call another.
func placeholders(functions []*unit) map[string]string {
	names := map[string]string{}
	for _, u := range functions {
		if !calledByName.MatchString(u.shortName()) {
			names[u.shortName()] = "\x01"
		}
	}
	return names
}

func eachStep(versions []*version, visit func(lang.Step)) {
	for _, v := range versions {
		for _, u := range slices.Concat(v.functions, v.statements) {
			for _, step := range u.steps {
				visit(step)
			}
		}
	}
}

// nameInText matches a name that a string or markup may have as code.
var nameInText = regexp.MustCompile(`[{$(<]/?[\pL_][\pL\pN_]*`)

// withNames returns a term's text with names replaced.
func withNames(term lang.Term, names map[string]string) string {
	if term.Kind == lang.Literal && len(names) > 0 && strings.ContainsAny(term.Text, "{$<") {
		return nameInText.ReplaceAllStringFunc(term.Text, func(found string) string {
			name := strings.TrimLeft(found, "{$(</")
			if other, ok := names[name]; ok {
				return found[:len(found)-len(name)] + other
			}
			return found
		})
	}
	if other, ok := names[term.Text]; ok {
		return other
	}
	return term.Text
}

// withVariables is withNames for names that stand only for variables.
func withVariables(term lang.Term, names map[string]string) string {
	if term.Kind == lang.Word && !term.IsVariable {
		return term.Text
	}
	return withNames(term, names)
}

// locals returns a function's parameters and local variables in order, and every variable that it names.
func (u *unit) locals() (declared []string, used map[string]bool) {
	seen, used := map[string]bool{}, map[string]bool{}
	for _, step := range u.steps {
		isShared := slices.Contains([]string{"global", "nonlocal"}, step.Terms[0].Text)
		for _, term := range step.Terms {
			if term.IsDeclared && !seen[term.Text] && !isShared {
				declared = append(declared, term.Text)
			}
			seen[term.Text] = seen[term.Text] || term.IsDeclared || isShared
			used[term.Text] = used[term.Text] || term.IsVariable
		}
	}
	return declared, used
}

// numberedLocals maps each local name to its place in the order.
func (u *unit) numberedLocals() map[string]string {
	declared, _ := u.locals()
	numbers := map[string]string{}
	for i, name := range declared {
		numbers[name] = "\x02" + strconv.Itoa(i)
	}
	return numbers
}

// renamedLocals maps the local names that only the new version has to those that only the old one has.
// Any such pairing keeps the meaning, so a wrong one only makes more lines differ.
func renamedLocals(old, u *unit) map[string]string {
	gone, usedBefore := old.locals()
	added, used := u.locals()
	gone = slices.DeleteFunc(gone, func(name string) bool { return used[name] })
	added = slices.DeleteFunc(added, func(name string) bool { return usedBefore[name] })
	names := map[string]string{}
	for i := range min(len(gone), len(added)) {
		names[added[i]] = gone[i]
	}
	return names
}
