package setup

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// Placeholder stands in a workflow for the place where the Action is published.
const Placeholder = "OWNER/earnedpass@REF"

// forTests matches the usual names for the packages that tests need.
const forTests = `dev|test|tests|testing`

var (
	requirements = regexp.MustCompile(`^((` + forTests + `)[-_/])?requirements([-_/](base|` + forTests + `))?\.txt$`)
	actionName   = regexp.MustCompile(`^([\w.-]+/[\w.-]+)@([\w./+-]+)$`)
	notInName    = regexp.MustCompile(`[^A-Za-z0-9_]+`)
	plainYAML    = regexp.MustCompile(`^[A-Za-z][\w./-]*$`)
)

// addWorkflow adds a workflow unless one runs the gate already, and returns its path.
func (in *installer) addWorkflow(action string) (string, error) {
	parts := actionName.FindStringSubmatch(cmp.Or(action, Placeholder))
	if parts == nil {
		return "", &input.Error{Problem: fmt.Sprintf("--action %q does not name an action", action), Fix: "write it as " + Placeholder}
	}
	data := struct {
		Name, Action  string
		Steps, Inputs []string
	}{Name: "earnedpass", Action: parts[0]}
	if in.prefix != "" {
		data.Name += "-" + notInName.ReplaceAllString(in.prefix, "-")
		data.Inputs = []string{"name: " + data.Name, "working_directory: " + yamlText(in.prefix)}
	}
	if in.resultsFile != results.DefaultFile {
		data.Inputs = append(data.Inputs, "results: "+in.resultsFile)
	}
	if in.needsToolchains() {
		data.Action, data.Steps = parts[1]+"/action/host@"+parts[2], in.toolchainSteps()
	}

	name, check := path.Join(in.top, workflowsDir, data.Name+".yml"), data.Name
	gates, unread := in.readGates()
	gates = slices.DeleteFunc(gates, func(g *gate) bool { return !g.mayWorkIn(in.prefix) })
	if len(gates) > 0 {
		name, check = gates[0].file, gates[0].checkName()
	}
	var content strings.Builder
	layout := template.Must(template.New("").Delims("[[", "]]").Parse(templateText("workflow.yml.tmpl")))
	if err := layout.Execute(&content, data); err != nil {
		return "", fmt.Errorf("wording the workflow: %w", err)
	}
	in.create(name, content.String(), snapshot.Regular)

	switch isNew := !in.exists(name); {
	case unread[name] != nil:
		in.step("Fix the workflow, which cannot be read: %v.", unread[name])
	case !isNew && len(gates) == 0:
		in.step("Rename your own %s, which does not run earnedpass, and run init again.", name)
	case isNew && action == "", strings.Contains(in.text(name), "OWNER/earnedpass"):
		in.step("In %s, replace OWNER and REF with the repository and commit that you take earnedpass from. For a new workflow, --action does that.", name)
	}
	if !in.exists(name) && in.needsToolchains() {
		in.step("Check that the steps of %s install all that your builds and tests need.", name)
	}
	in.step("Once it has run, make %q a required status check of your default branch.", check)
	return name, nil
}

func (in *installer) needsToolchains() bool { return len(in.commands()) > 0 }

// command is a suite's or a build's, with the folder that it starts in.
type command struct{ run, dir string }

func (in *installer) commands() []command {
	var all []command
	for _, s := range in.checks.Suites {
		all = append(all, command{s.Run, s.Dir})
	}
	for _, a := range in.checks.Artifacts {
		if a.Build != "" {
			all = append(all, command{run: a.Build})
		}
	}
	return all
}

// toolchainSteps returns the steps that install what the commands are seen to use.
func (in *installer) toolchainSteps() []string {
	var steps []string
	add := func(lines ...string) {
		if step := "      - " + strings.Join(lines, "\n        "); !slices.Contains(steps, step) {
			steps = append(steps, step)
		}
	}
	run := func(script, dir string) {
		if dir = in.fromTop(dir); dir == "." || dir == "" {
			add("run: " + script)
		} else {
			add("run: "+script, "working-directory: "+yamlText(dir))
		}
	}
	for _, c := range in.commands() {
		uses := func(programs ...string) bool {
			return slices.ContainsFunc(notInName.Split(c.run, -1), func(word string) bool { return slices.Contains(programs, word) })
		}
		if uses("go") {
			add("uses: actions/setup-go@v6", "with:", "  go-version: stable", "  cache: false")
			if in.files.Has(path.Join(c.dir, "go.sum")) {
				run("go mod download", c.dir)
			}
		}
		if uses("pytest") {
			add("uses: actions/setup-python@v6", "with:", `  python-version: "3.x"`)
			for _, script := range in.pipInstall(c.dir) {
				run(script, c.dir)
			}
		}
		if uses("node", "npm", "npx", "yarn", "pnpm", "jest", "vitest") {
			add("uses: actions/setup-node@v4", "with:", "  node-version: lts/*")
			if script, dir := in.nodeInstall(c.dir); script != "" {
				run(script, dir)
			}
		}
	}
	return steps
}

// pipInstall returns the commands that install a Python project's packages, and those of its tests.
func (in *installer) pipInstall(dir string) (scripts []string) {
	const pip = "python -m pip install "
	args := []string{"pytest"}
	for _, name := range in.files.Paths() {
		if name, below := strings.CutPrefix(name, strings.TrimPrefix(path.Clean(dir)+"/", "./")); below && requirements.MatchString(name) {
			args = append(args, "-r", name)
		}
	}
	manifest := in.text(path.Join(dir, "pyproject.toml"))
	switch extras := keysIn(manifest, "project.optional-dependencies", forTests); {
	case in.files.Has(path.Join(dir, "setup.py")) || strings.Contains(manifest, "[build-system]"):
		if extras == nil {
			args = append(args, "-e .")
		} else {
			args = append(args, `-e ".[`+strings.Join(extras, ",")+`]"`)
		}
	case keysIn(manifest, "project", "dependencies") != nil:
		// An application, which need not build as a package.
		args = append(args, `-r <(python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")')`)
	}
	for _, group := range keysIn(manifest, "dependency-groups", forTests) {
		scripts, args = []string{pip + "--upgrade pip"}, append(args, "--group", group) // --group came with pip 25.1
	}
	return append(scripts, pip+strings.Join(args, " "))
}

// keysIn returns the keys of a TOML table that match a pattern and hold a list.
func keysIn(toml, table, pattern string) (keys []string) {
	key, current := regexp.MustCompile(`^(`+pattern+`)\s*=\s*\[`), ""
	for line := range strings.Lines(toml) {
		if header, ok := strings.CutPrefix(line, "["); ok {
			current, _, _ = strings.Cut(header, "]")
		} else if match := key.FindStringSubmatch(line); match != nil && current == table {
			keys = append(keys, match[1])
		}
	}
	return keys
}

// nodeInstall goes by the nearest lock file, which in a workspace is above the package.
func (in *installer) nodeInstall(start string) (script, dir string) {
	for dir = path.Clean(start); ; dir = path.Dir(dir) {
		for _, manager := range []struct{ lock, script string }{
			{"package-lock.json", "npm ci"},
			{"pnpm-lock.yaml", "npx --yes pnpm install --frozen-lockfile"},
			{"yarn.lock", "npx --yes corepack yarn install --frozen-lockfile"},
		} {
			if in.files.Has(path.Join(dir, manager.lock)) {
				return manager.script, dir
			}
		}
		if dir == "." {
			break
		}
	}
	if in.files.Has(path.Join(start, "package.json")) {
		return "npm install --no-package-lock", start
	}
	return "", ""
}

func yamlText(text string) string {
	if plainYAML.MatchString(text) && !slices.Contains([]string{"true", "false", "null"}, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(text)
}
