package testrunner

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/earnedpass/earnedpass/internal/lang"
)

// forTests matches the usual names for the packages that tests need.
const forTests = `dev|test|tests|testing`

var (
	requirementsFile = regexp.MustCompile(
		`^((` + forTests + `)[-_/])?requirements([-_/](base|` + forTests + `))?\.txt$`)
	setupName     = regexp.MustCompile(`(?m)^\s*(?:setup\()?name\s*=\s*["']?([\w-]+)`)
	packageName   = regexp.MustCompile(`[\w-]+`)
	missingModule = regexp.MustCompile(`No module named '(\w+)'`)
)

// python is what Python's runners share: how projects are laid out and installed.
type python struct{ defaults }

// pythonManifests returns the names of the files that say how a Python project is installed.
func pythonManifests() []string { return []string{"pyproject.toml", "setup.cfg", "setup.py"} }

// pythonSettings returns the names of the files that can hold a runner's settings.
func pythonSettings() []string {
	return []string{
		"pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml",
	}
}

func isPythonLockFile(name string) bool {
	base := path.Base(name)
	return base == "uv.lock" || base == "poetry.lock" || strings.HasPrefix(base, "requirements")
}

// pyproject is what we read of pyproject.toml.
type pyproject struct {
	BuildSystem *struct{} `toml:"build-system"`
	Project     struct {
		Name           string
		RequiresPython string `toml:"requires-python"`
		Dependencies   []string
		Extras         map[string][]string `toml:"optional-dependencies"`
	}
	Groups map[string][]any `toml:"dependency-groups"`
	Tool   struct {
		Pytest map[string]any
		Poetry map[string]any
		Tox    map[string]any
	}
}

func parsePyproject(text string) (p pyproject, err error) {
	err = toml.Unmarshal([]byte(text), &p)
	return p, err
}

// pyprojectIn returns as much of a folder's pyproject.toml as can be read.
func pyprojectIn(files *Files, dir string) pyproject {
	p, _ := parsePyproject(files.text(dir, "pyproject.toml"))
	return p
}

// normalName spells a package's name in the one way in which all its spellings agree.
func normalName(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "-")) }

// pythonName returns the name that a project gives itself, or "".
func pythonName(files *Files, dir string) string {
	p := pyprojectIn(files, dir)
	if name, ok := p.Tool.Poetry["name"].(string); ok && p.Project.Name == "" {
		return normalName(name)
	}
	match := setupName.FindStringSubmatch(files.text(dir, "setup.cfg") + "\n" + files.text(dir, "setup.py"))
	if match != nil && p.Project.Name == "" {
		return normalName(match[1])
	}
	return normalName(p.Project.Name)
}

// pythonUses maps each project's folder to those of the projects whose names its manifests mention.
func pythonUses(files *Files, folders map[string]bool) map[string][]string {
	if len(folders) < 2 {
		return nil
	}
	dirs := slices.DeleteFunc(slices.Collect(maps.Keys(folders)), isFixture)
	named := make(map[string][]string)
	for _, dir := range dirs {
		for _, name := range []string{normalName(path.Base(dir)), pythonName(files, dir)} {
			named[name] = append(named[name], dir)
		}
	}
	uses := make(map[string][]string)
	for _, dir := range dirs {
		for _, manifest := range append(pythonManifests(), "requirements.txt") {
			for _, name := range packageName.FindAllString(normalName(files.text(dir, manifest)), -1) {
				uses[dir] = append(uses[dir], named[name]...)
			}
		}
	}
	return uses
}

// pythonImportRoots returns the folders from which the repository's Python projects are installed.
func pythonImportRoots(files *Files) []string {
	var roots []string
	for _, dir := range slices.Sorted(maps.Keys(files.foldersHolding(pythonManifests()...))) {
		roots = append(roots, dir, path.Join(dir, "src"), path.Join(dir, "lib"))
	}
	return roots
}

func (python) MissingDependency(src *Source, cause Fault) string {
	match := missingModule.FindStringSubmatch(cause.Detail)
	if match == nil {
		return ""
	}
	module := match[1]
	spelling := strings.ReplaceAll(module, "_", "[_-]")
	listed := regexp.MustCompile(`(?i)(^\s*|["'])(py|python-)?` + spelling + `(["']|\s*($|[<>=~\[;]))`)
	for _, manifest := range append(pythonManifests(), "requirements.txt", "requirements-dev.txt") {
		file := src.resolve(manifest)
		dir := path.Dir(file)
		isOwn := src.Has(path.Join(dir, module+".py")) || listed.MatchString(pythonName(src.Files, dir))
		if file != "" && !isOwn && slices.ContainsFunc(src.Lines(file), listed.MatchString) {
			return "the module " + module
		}
	}
	return ""
}

// Restore adds the test to the end of its file: a later definition wins, and a class can extend its earlier self.
func (python) Restore(r *Restoration, t *Test) bool {
	if t.Doctest {
		return r.restorePythonDoctest(t)
	}
	file, line := r.base.Declaration(t)
	lines := r.base.Lines(file)
	outline := lang.Outline(file, lines)
	at := slices.IndexFunc(outline, func(d lang.Declaration) bool { return d.Line == line })
	if file != "" && !r.head.Has(file) {
		return r.addDeleted(t, file)
	} else if at < 0 {
		return false
	}
	if t.Status == 0 && indentOf(lines[line-1]) > 0 { // no report has named its class
		return r.putBack(t)
	}
	text := r.text(file) + "\n\n" + r.droppedImports(file, nil, r.text(file))
	if names := strings.Split(t.Family, "::"); len(names) > 2 {
		class := names[1]
		if len(names) > 3 || !strings.Contains(text, "class "+class) {
			return false
		}
		text += "class " + class + "(" + class + "):\n"
	}
	r.texts[file] = text + strings.Join(lines[outline[at].First-1:outline[at].Last], "\n") + "\n"
	r.homes[t.Family] = file
	return true
}
