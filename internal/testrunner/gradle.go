package testrunner

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/shell"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

// gradleInstallProbe puts the probe, from stdin, in the home that the trees share. Another may be reading it there.
const gradleInstallProbe = `(mkdir -p "$GRADLE_USER_HOME/init.d" && cd "$GRADLE_USER_HOME/init.d" &&
  new=$(mktemp new.XXXXXX) && cat >"$new" && mv "$new" earnedpass.gradle)`

const gradleEnvironment = `export EARNEDPASS_GRADLE=$work
add_to GRADLE_OPTS ' ' '-Dorg.gradle.configuration-cache=false -Dorg.gradle.unsafe.configuration-cache=false'`

var (
	gradleTestTask = regexp.MustCompile(`(^|:)(test\w*|\w+Tests?|check|build)$`)
	gradleIncluded = regexp.MustCompile(`includeBuild\W+?["']([^"']+)["']`)
	// gradleTestSetting matches a line about tests or projects, and gradleDependency one that only names a library.
	gradleTestSetting = regexp.MustCompile(`\btest\b|Test\b|^\s*(?:include|testing)\b`)
	gradleDependency  = regexp.MustCompile(`(?i)^\s*\w*(?:implementation|compile(?:only)?|runtime(?:only)?|api)\b`)
	gradleReason      = regexp.MustCompile(`(?m)^(?:Caused by|Cause 1): \S+: (.*)`)
	gradleCrash       = regexp.MustCompile(`Process 'Gradle Test Executor \d+' finished with non-zero.*|` +
		`Test process encountered an unexpected problem|Could not complete execution for Gradle Test Executor`)
	gradleMissing = regexp.MustCompile(`(?:Could not resolve all \w+ for configuration|No cached version of|` +
		`Plugin \[id: .*\] was not found|Cannot find a Java installation|No matching toolchains found|` +
		`SDK location not found|Gradle requires JVM|Could not install Gradle distribution).*|` +
		`org\.gradle\.wrapper\.(?:Download|Install)\b`)
)

// gradle is Gradle's test tasks.
type gradle struct{ jvm }

func (gradle) Traits() Traits {
	return Traits{
		Name: "gradle", Language: lang.Java, Format: testreport.Events, Programs: []string{"gradle", "gradlew"},
		IsHarness: func(name string) bool {
			return isGradleScript(name) || path.Base(name) == "gradlew" || isJVMTestSettings(name)
		},
		IsManifest:    func(name string) bool { return path.Base(name) == "gradle.properties" },
		Settings:      gradleSettings,
		NotInstalled:  jvmWrongVersion,
		SharesProcess: true,
	}
}

func isGradleScript(name string) bool { return path.Ext(strings.TrimSuffix(name, ".kts")) == ".gradle" }

// gradleSettings returns the blocks of a build script that speak of tests, and the projects that it includes.
func gradleSettings(_ *config.Suite, name, text string) (string, bool) {
	if !isGradleScript(name) {
		return "", false
	}
	var words []string
	lines := strings.Split(text, "\n")
	for i := 0; i < len(lines); i++ {
		if gradleTestSetting.MatchString(lines[i]) && !gradleDependency.MatchString(lines[i]) {
			block := lang.Block(lines, i+1)
			words = append(words, strings.Fields(strings.Join(block, " "))...)
			i += len(block) - 1
		}
	}
	return strings.Join(words, " "), true
}

// Detect returns each build that has a test. One that Maven builds too is left to Maven, so that no test runs twice.
func (gradle) Detect(files *Files) []Project {
	builds := files.foldersHolding("settings.gradle", "settings.gradle.kts")
	scripts, tested := files.foldersHolding("build.gradle", "build.gradle.kts"), make(map[string]bool)
	for _, name := range files.Select(isJVMTest) {
		dir, found := nearest(builds, name)
		if !found {
			dir, found = nearest(scripts, name)
		}
		if found && !isJVMFixture(dir) && !files.Has(path.Join(dir, "pom.xml")) {
			tested[dir] = true
		}
	}
	included := make(map[string][]string)
	for dir := range builds {
		settings := files.text(dir, "settings.gradle") + files.text(dir, "settings.gradle.kts")
		for _, match := range gradleIncluded.FindAllStringSubmatch(settings, -1) {
			included[dir] = append(included[dir], path.Join(dir, match[1]))
		}
	}
	var projects []Project
	for dir := range tested {
		projects = append(projects, Project{
			Dir: dir, Run: gradleProgram(files, dir) + " test", Uses: reachable(included, dir),
		})
	}
	return projects
}

func gradleProgram(files *Files, dir string) string {
	return wrapperOr(files, dir, "gradle", "gradlew", "gradle/wrapper/gradle-wrapper.jar")
}

// Install also downloads the dependencies, since a private repository's credentials do not reach the tests.
func (gradle) Install(files *Files, dir string) []Step {
	return []Step{
		setUpJava(files, dir, "gradle", "build.gradle", "build.gradle.kts"),
		{Run: gradleProgram(files, dir) + " --no-daemon --continue testClasses || true", Dir: dir},
	}
}

func (gradle) Starts(call Call) bool {
	isGradle := call.program() == "gradle" || call.program() == "gradlew"
	return isGradle && slices.ContainsFunc(call.Words[1:], gradleTestTask.MatchString)
}

// Setup installs the probe for every suite, since even without the hook it keeps Gradle from reusing a report.
func (gradle) Setup(r Request) string {
	if len(r.Files.Select(isGradleScript)) == 0 {
		return ""
	}
	return "printf %s " + shell.Quote(probe("earnedpass.gradle")) + " | " + gradleInstallProbe
}

func (gradle) Hook(r Request) Hook {
	if len(r.Files.Select(isGradleScript)) == 0 {
		return Hook{}
	}
	selection, _ := json.Marshal(Distinct(r.Selection.Only, gradleFilter)) // strings always can be
	return Hook{Environment: gradleEnvironment, Files: map[string]string{"gradle-selection.json": string(selection)}}
}

func gradleFilter(t *Test) string { return jvmFilter(t, ".") }

// Replay names the test's own project, since Gradle fails a project in which a filter matches nothing.
// It makes the test run though its result is stored, and adds --info, without which Gradle does not say why it failed.
func (gradle) Replay(_ *Suite, call Call, t *Test) string {
	if t == nil || call.has("--tests") || call.Words[len(call.Words)-1] != "test" {
		return call.String()
	}
	call.Words = slices.Insert(slices.Clone(call.Words), len(call.Words)-1, "--no-build-cache", "cleanTest")
	if module := path.Dir(t.Unit); module != "." {
		call = call.with("--project-dir", module)
	}
	return call.with("--tests", gradleFilter(t), "--info").String()
}

func (gradle) Audit(r *Result, start Start) {
	errors, failed := start.text("errors")
	switch crash := gradleCrash.FindString(errors); {
	case crash != "":
		r.Incomplete = cmp.Or(r.Incomplete, "Gradle says: "+crash)
	case failed:
		reason := "the build failed"
		if match := gradleReason.FindStringSubmatch(errors); match != nil {
			reason = match[1]
		}
		addBuildFault(r, reason, r.Output)
	}
}

func (gradle) MissingDependency(_ *Source, cause Fault) string {
	return gradleMissing.FindString(cause.Detail)
}
