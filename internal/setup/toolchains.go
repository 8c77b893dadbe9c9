package setup

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// notInImage are the common tools that the container action's image lacks. It has Node, npm, Python and pytest.
const notInImage = "make cmake ctest cc gcc g++ clang go cargo rustc java javac mvn mvnw gradle gradlew " +
	"ruby bundle rake rspec php composer phpunit dotnet pnpm bun deno uv poetry tox"

// notPlainScript matches a command that YAML would not read as it is, if it followed "run: ".
var notPlainScript = regexp.MustCompile(`^[^\w./]|:(\s|$)|\s#|\n`)

var versionInput = regexp.MustCompile(`\bversion(-file)?: .*`)

// versionFromTags matches a line of a build file that names a tool which works out the version from git's tags.
var versionFromTags = regexp.MustCompile(`^[^#]*(?:hatch-vcs|setuptools[-_]scm|versioneer|versioningit|` +
	`-dynamic-versioning|source *= *["']scm["']|axion-release|palantir\.git-version|jgitver)`)

// toolchains is what a project's checks need of the job that runs them.
type toolchains struct {
	files    *testrunner.Files
	commands []command // those that need the job's own tools and packages
	lacking  []string  // the programs among them that the image lacks
}

// command is a suite's, a build's or a case's, with the folder that it starts in.
type command struct{ run, dir string }

func toolchainsOf(files *snapshot.Snapshot, checks *plan.Plan) *toolchains {
	t := &toolchains{files: testrunner.NewFiles(files)}
	for _, s := range checks.Suites {
		t.add(command{s.Run, s.Dir}, true)
	}
	for _, a := range checks.Artifacts {
		if a.Build != "" {
			t.add(command{run: a.Build}, true)
		}
		for _, job := range a.Jobs {
			t.add(command{run: job.Case.Run}, false)
		}
	}
	slices.Sort(t.lacking)
	t.lacking = slices.Compact(t.lacking)
	return t
}

// add keeps a command if it may need installed packages, or if it starts a program that the image lacks.
func (t *toolchains) add(c command, needsPackages bool) {
	lacking := slices.DeleteFunc(testrunner.ProgramsOf(t.files, c.run, c.dir), func(program string) bool {
		return !slices.Contains(strings.Fields(notInImage), program)
	})
	if needsPackages || len(lacking) > 0 {
		t.commands, t.lacking = append(t.commands, c), append(t.lacking, lacking...)
	}
}

// needsTags reports whether a shallow checkout would give the project a wrong version, or none.
func (t *toolchains) needsTags() bool {
	buildFiles := []string{"pyproject.toml", "setup.py", "setup.cfg", "build.gradle", "build.gradle.kts", "pom.xml"}
	return slices.ContainsFunc(t.commands, func(c command) bool {
		return slices.ContainsFunc(buildFiles, func(name string) bool {
			return slices.ContainsFunc(t.files.Lines(path.Join(c.dir, name)), versionFromTags.MatchString)
		})
	})
}

// imageProblem says what a gate cannot run because it uses the container action, or returns "".
func (t *toolchains) imageProblem(g *gate) string {
	uses := at(g.step, "uses").Text
	inOurImage := uses != "" && !strings.Contains(uses, "/action/host") && !strings.HasPrefix(uses, "docker://")
	if !inOurImage || g.input("mode").Text == "report" || len(t.lacking) == 0 {
		return ""
	}
	return fmt.Sprintf("The container action's image has no %s, which the checks run.", strings.Join(t.lacking, ", "))
}

const useHostAction = "Use OWNER/earnedpass/action/host, after steps that install the toolchain. " +
	"If you remove the workflow, earnedpass init writes such a one."

// toolchainSteps returns the steps that install what the commands are seen to use.
// A job has one version of each tool, since a second would hide what was installed for the first.
// disputed names the actions of which another version was asked.
func (in *installer) toolchainSteps(t *toolchains) (steps, disputed []string) {
	versions := make(map[string]string)
	for _, c := range t.commands {
		for _, step := range testrunner.InstallSteps(t.files, c.run, c.dir) {
			text := in.stepText(step)
			version := versionInput.FindString(text)
			if first, ok := versions[step.Uses]; ok && step.Uses != "" && first != version {
				disputed = append(disputed, step.Uses)
			} else if !slices.Contains(steps, text) {
				steps, versions[step.Uses] = append(steps, text), version
			}
		}
	}
	slices.Sort(disputed)
	return steps, slices.Compact(disputed)
}

func (in *installer) stepText(step testrunner.Step) string {
	lines := []string{"uses: " + step.Uses}
	if step.Uses == "" {
		lines = in.scriptLines(step)
	}
	inputs := slices.Clone(step.With)
	for _, name := range slices.Sorted(maps.Keys(step.Files)) {
		if file := path.Clean(in.fromTop(step.Files[name])); file != "." { // the top is every action's default
			inputs = append(inputs, name+": "+yamlText(file))
		}
	}
	if len(inputs) > 0 {
		lines = append(lines, "with:")
	}
	for _, input := range inputs {
		lines = append(lines, "  "+input)
	}
	return "      - " + strings.Join(lines, "\n        ")
}

func (in *installer) scriptLines(step testrunner.Step) []string {
	lines := []string{"run: " + step.Run}
	if notPlainScript.MatchString(step.Run) {
		lines = []string{"run: |"}
		for line := range strings.SplitSeq(step.Run, "\n") {
			lines = append(lines, "  "+line)
		}
	}
	if dir := path.Clean(in.fromTop(step.Dir)); dir != "." {
		lines = append(lines, "working-directory: "+yamlText(dir))
	}
	return lines
}
