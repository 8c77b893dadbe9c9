package testrunner

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
)

var (
	makeVariable  = regexp.MustCompile(`^(?:export\s+|override\s+)?([\w.-]+)\s*(?:\?|:{1,2}|\+)?=\s*(.*)$`)
	makeRule      = regexp.MustCompile(`^([^\s:=#][^:=#]*)::?([^=;#]*)(?:;(.*)|#.*)?$`)
	makeReference = regexp.MustCompile(`\$\$|\$\(([\w.-]+)\)|\$\{([\w.-]+)\}|\$\([^()]*\)`)
)

func makefileNames() []string { return []string{"GNUmakefile", "makefile", "Makefile"} }

// makefile is what we can tell of a Makefile without running make: its plain variables and rules.
type makefile struct {
	variables     map[string]string
	prerequisites map[string][]string
	recipes       map[string][]string
}

func parseMakefile(text string) *makefile {
	m := &makefile{
		variables:     map[string]string{"MAKE": "make"},
		prerequisites: make(map[string][]string), recipes: make(map[string][]string),
	}
	var targets []string
	for line := range strings.SplitSeq(strings.NewReplacer("\\\r\n", " ", "\\\n", " ", "\r", "").Replace(text), "\n") {
		recipe, isRecipe := strings.CutPrefix(line, "\t")
		if match := makeVariable.FindStringSubmatch(line); match != nil {
			m.variables[match[1]] = strings.TrimSpace(m.variables[match[1]] + " " + match[2])
		} else if match := makeRule.FindStringSubmatch(line); match != nil {
			targets, recipe, isRecipe = strings.Fields(match[1]), match[3], true
			for _, target := range targets {
				m.prerequisites[target] = append(m.prerequisites[target], match[2])
			}
		}
		for _, target := range targets {
			if isRecipe {
				m.recipes[target] = append(m.recipes[target], strings.TrimLeft(recipe, "@-+ \t"))
			}
		}
	}
	return m
}

// expand fills in variables. What only make could work out, such as a function, comes to nothing.
func (m *makefile) expand(text string) string {
	const maxDepth, maxLength, dollar = 5, 64 << 10, "\x00"
	for i := 0; i < maxDepth && len(text) < maxLength; i++ {
		budget := maxLength
		text = makeReference.ReplaceAllStringFunc(text, func(reference string) string {
			if reference == "$$" {
				return dollar
			}
			value := m.variables[reference[2:len(reference)-1]]
			budget -= len(value)
			return value[:min(len(value), max(budget, 0))]
		})
	}
	return strings.ReplaceAll(text, dollar, "$")
}

// scripts returns the recipes that making a target runs, those of its prerequisites first.
func (m *makefile) scripts(target string, seen map[string]bool) []string {
	if seen[target] {
		return nil
	}
	seen[target] = true
	var scripts []string
	for needed := range strings.FieldsSeq(m.expand(strings.Join(m.prerequisites[target], " "))) {
		scripts = append(scripts, m.scripts(needed, seen)...)
	}
	for _, recipe := range m.recipes[target] {
		scripts = append(scripts, m.expand(recipe))
	}
	return scripts
}

// withMakefiles returns the projects, with `make test` as the command wherever a Makefile has that target.
func withMakefiles(files *Files, projects []*Project) []*Project {
	for dir := range files.foldersHolding(makefileNames()...) {
		made, found := makeProject(files, dir)
		if !found {
			continue
		}
		inDir := func(p *Project) bool { return p.Dir == dir }
		own := slices.DeleteFunc(slices.Clone(projects), func(p *Project) bool { return !inDir(p) })
		if blocker := needsMoreThanTree(made.calls()); blocker != "" && len(own) > 0 {
			own[0].Notes = append(own[0].Notes, "`make test` was not used, because it runs `"+blocker+"`.")
			continue
		}
		isAmongOthersTests := len(own) == 0 && lang.AnyFolder(dir+"/", lang.IsTestFolder) && len(projects) > 0
		if isAmongOthersTests {
			continue
		}
		// make test takes the place of each project whose runner it starts.
		projects = slices.DeleteFunc(projects, func(p *Project) bool {
			replaced := inDir(p) && made.startsRunnerOf(p)
			if replaced {
				made.Uses, made.Harness = append(made.Uses, p.Uses...), append(made.Harness, p.Harness...)
			}
			return replaced
		})
		projects = append(projects, made)
	}
	return projects
}

func makeProject(files *Files, dir string) (*Project, bool) {
	m, name := makefileIn(files, dir)
	if _, hasTarget := m.prerequisites["test"]; !hasTarget || isFixture(dir) || lang.InFolder(name, "docs", "doc") {
		return nil, false
	}
	p := &Project{Dir: dir, Run: "make test", Name: "make"}
	p.followCommand(files)
	p.nameAfterRunner()
	return p, true
}

// makefileIn returns the Makefile that make would read in a folder, and its name. With none, it is empty.
func makefileIn(files *Files, dir string) (*makefile, string) {
	for _, base := range makefileNames() {
		if name := path.Join(dir, base); files.Has(name) {
			return once(files, name, func() *makefile { return parseMakefile(files.text(name)) }), name
		}
	}
	return new(makefile), ""
}

// followMake adds the recipes that a call of make runs.
func (p *Project) followMake(files *Files, dir string, call Call, seen map[string]bool) {
	if at := slices.Index(call.Words, "-C"); at >= 0 && at+1 < len(call.Words) {
		dir = path.Join(dir, call.Words[at+1])
	}
	m, name := makefileIn(files, dir)
	for _, target := range call.Words[1:] {
		key := name + " " + target
		if _, isTarget := m.prerequisites[target]; !isTarget || seen[key] {
			continue
		}
		seen[key] = true
		if strings.Contains(target, "test") || strings.Contains(target, "check") {
			p.Harness = append(p.Harness, name)
		}
		for _, script := range m.scripts(target, make(map[string]bool)) {
			p.follow(files, dir, script, seen)
		}
	}
}

// needsMoreThanTree returns the first step that installs packages or starts a container, or "".
func needsMoreThanTree(steps []Call) string {
	for _, step := range steps {
		manages := slices.Contains(strings.Fields("pip pip3 npm yarn pnpm go poetry uv bundle composer gem"),
			step.program())
		installs := (manages || step.has("pip")) && step.has("install", "ci", "get", "sync")
		if installs ||
			slices.Contains(strings.Fields("docker docker-compose podman curl wget tox nox"), step.program()) {
			return strings.Join(step.Words[:min(len(step.Words), 3)], " ")
		}
	}
	return ""
}
