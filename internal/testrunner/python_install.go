package testrunner

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/shell"
)

const pipInstall = "python -m pip install"

var testGroup = regexp.MustCompile(`^(` + forTests + `)$`)

// pythonInstall is what the tests of one Python project need.
type pythonInstall struct {
	files    *Files
	dir      string
	manifest pyproject

	runners        []string // packages that the runner needs, whether or not the project lists them
	toxDeps        []string // as arguments for pip
	extras, groups []string
}

// pythonSteps returns the steps that install Python, a project's packages, and the given ones.
// tox's commands run in the job's Python, so that gets what tox would install.
func pythonSteps(files *Files, dir string, runners ...string) []Step {
	manifest, tox := pyprojectIn(files, dir), toxSettings(files, dir)
	p := pythonInstall{
		files: files, dir: dir, manifest: manifest, runners: runners, toxDeps: pipArguments(tox.deps),
		extras: namesForTests(manifest.Project.Extras, tox.extras), groups: namesForTests(manifest.Groups, tox.groups),
	}
	switch lock := nearestFile(files, dir, nil, "uv.lock", "poetry.lock"); {
	case path.Base(lock) == "uv.lock":
		return p.withUV(lock)
	case lock != "" || manifest.Tool.Poetry != nil:
		return p.withPoetry(lock)
	}
	return p.withPip()
}

// namesForTests returns the groups of packages that have a usual name for tests, and those that tox lists.
func namesForTests[T any](groups map[string]T, listed []string) []string {
	names := slices.DeleteFunc(slices.Collect(maps.Keys(groups)), func(name string) bool {
		return !testGroup.MatchString(name)
	})
	names = append(names, packageName.FindAllString(strings.Join(listed, " "), -1)...)
	slices.Sort(names)
	return slices.Compact(names)
}

// pipArguments words tox's `deps` for a command. A line with a substitution that we do not know is left out.
func pipArguments(deps []string) []string {
	var args []string
	for _, line := range deps {
		line, _, _ = strings.Cut(line, " #")
		line, ok := toxExpand(line)
		line = strings.TrimSpace(strings.NewReplacer("$root/", "", "$root", ".").Replace(line))
		switch {
		case !ok || line == "":
		case hasAnyPrefix(line, "-r", "-c", "-e"):
			args = append(args, line[:2]+" "+shell.Quote(strings.TrimSpace(line[2:])))
		case strings.HasPrefix(line, "--"):
			args = append(args, strings.Join(quoteAll(strings.Fields(line)), " "))
		default:
			args = append(args, shell.Quote(line))
		}
	}
	return args
}

// flagEach returns the flag with each of the values.
func flagEach(flag string, values []string) []string {
	args := make([]string, len(values))
	for i, value := range values {
		args[i] = flag + " " + shell.Quote(value)
	}
	return args
}

// run returns the step for a command with the arguments.
func (p pythonInstall) run(command string, args ...[]string) Step {
	return Step{Run: strings.Join(append([]string{command}, slices.Concat(args...)...), " "), Dir: p.dir}
}

// setup returns the step that installs Python. With a file to key it on, it keeps that manager's cache.
func (p pythonInstall) setup(manager, keyFile string) Step {
	step := Step{Uses: "actions/setup-python@v7", Files: map[string]string{}}
	if file := pythonVersionFile(p.files, p.dir); file != "" {
		step.Files["python-version-file"] = file
	} else {
		step.With = []string{`python-version: "3.x"`}
	}
	if keyFile != "" {
		step.With, step.Files["cache-dependency-path"] = append(step.With, "cache: "+manager), keyFile
	}
	return step
}

func pythonVersionFile(files *Files, dir string) string {
	namesPython := func(name string) bool {
		p := pyprojectIn(files, path.Dir(name))
		dependencies, _ := p.Tool.Poetry["dependencies"].(map[string]any)
		// setup-python reads Poetry's table only where there is no [project].
		return p.Project.RequiresPython != "" || p.Project.Name == "" && dependencies["python"] != nil
	}
	return cmp.Or(versionFile(files, dir, []string{"python"}, ".python-version"),
		nearestFile(files, dir, namesPython, "pyproject.toml"))
}

// beyondManifest returns a step, if one is needed, for the packages that a manager's own command does not install.
func (p pythonInstall) beyondManifest(command, lock string) []Step {
	unlisted := slices.DeleteFunc(slices.Clone(p.runners), func(name string) bool {
		return strings.Contains(p.files.text(lock), "\n"+`name = "`+name+`"`)
	})
	if len(unlisted)+len(p.toxDeps) == 0 {
		return nil
	}
	return []Step{p.run(command, unlisted, p.toxDeps)}
}

func (p pythonInstall) withUV(lock string) []Step {
	return append([]Step{
		p.setup("", ""),
		// It keeps its cache unasked, and has no tag for a major version.
		{Uses: "astral-sh/setup-uv@v10.0.1", Files: map[string]string{"working-directory": path.Dir(lock)}},
		// The members of a workspace share one environment, so none may remove another's packages.
		p.run("uv sync --frozen --inexact", flagEach("--extra", p.extras), flagEach("--group", p.groups)),
	}, p.beyondManifest("uv pip install", lock)...)
}

func (p pythonInstall) withPoetry(lock string) []Step {
	poetry := p.manifest.Tool.Poetry
	extras, _ := poetry["extras"].(map[string]any)
	groups, _ := poetry["group"].(map[string]any)
	args := slices.Concat(flagEach("--extras", namesForTests(extras, p.extras)),
		flagEach("--with", namesForTests(groups, p.groups)))
	if !p.isPoetryPackage() {
		args = append(args, "--no-root")
	}
	install := p.run("poetry install", args)
	if lock == "" { // a new lock file would be part of the change
		install.Run += " && rm poetry.lock"
	}
	return append([]Step{{Run: "pipx install poetry"}, p.setup("poetry", lock), install},
		p.beyondManifest("poetry run "+pipInstall, lock)...)
}

// isPoetryPackage reports whether Poetry would find the project's own code to install. It fails where it does not.
func (p pythonInstall) isPoetryPackage() bool {
	poetry := p.manifest.Tool.Poetry
	module := strings.NewReplacer("-", "_", ".", "_").Replace(pythonName(p.files, p.dir))
	hasModule := slices.ContainsFunc([]string{module, "src/" + module}, func(name string) bool {
		name = path.Join(p.dir, name)
		return p.files.Has(name+".py") || len(p.files.Below(name)) > 0
	})
	return poetry["package-mode"] != false && (poetry["packages"] != nil || module != "" && hasModule)
}

func (p pythonInstall) withPip() []Step {
	args, keyFile := slices.Clone(p.runners), ""
	for _, name := range p.files.Below(p.dir) {
		if own := below(p.dir, name); requirementsFile.MatchString(own) {
			args, keyFile = append(args, "-r "+own), cmp.Or(keyFile, name)
		}
	}
	for _, arg := range p.toxDeps {
		if !slices.Contains(args, arg) {
			args = append(args, arg)
		}
	}
	var steps []Step
	switch isPackage := p.files.Has(path.Join(p.dir, "setup.py")) || p.manifest.BuildSystem != nil; {
	case isPackage && len(p.extras) > 0:
		args = append(args, `-e ".[`+strings.Join(p.extras, ",")+`]"`)
	case isPackage:
		args = append(args, "-e .")
	case len(p.manifest.Project.Dependencies)+len(p.extras) > 0:
		// An application need not build as a package, and pip cannot install only its dependencies.
		steps = append(steps, p.run(pipInstall+" uv"),
			p.run("python -m uv pip install -r pyproject.toml", flagEach("--extra", p.extras)))
	}
	if len(p.groups) > 0 {
		steps = append(steps, p.run(pipInstall+" --upgrade pip")) // --group came with pip 25.1
	}
	if len(args)+len(p.groups) > 0 {
		steps = append(steps, p.run(pipInstall, args, flagEach("--group", p.groups)))
		keyFile = cmp.Or(keyFile, nearestFile(p.files, p.dir, nil, append(pythonManifests(), "tox.ini")...))
	}
	return append([]Step{p.setup("pip", keyFile)}, steps...)
}
