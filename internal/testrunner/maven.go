package testrunner

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/shell"
)

// mavenStartFile is ~/.mavenrc. Maven reads it as it starts, also where a wrapper starts it and PATH has no say.
const mavenStartFile = `[ -n "$EARNEDPASS_IN_RUNNER$EARNEDPASS_IN_MAVEN" ] || [ -z "$EARNEDPASS_MAVEN" ] ||
  EARNEDPASS_IN_MAVEN=1 exec bash "$EARNEDPASS_MAVEN" 1 "$0" "$@"
`

var (
	mavenReason = regexp.MustCompile(`\[(?:ERROR|FATAL)\] +((?:Failed to execute goal|Non-|Plugin |Child module).*)`)
	// mavenCrash matches what Surefire only logs once it is told to go on after failures.
	mavenCrash = regexp.MustCompile(`(?i)the forked VM terminated without properly saying goodbye|` +
		`there was (?:a timeout|an error) (?:or other error )?in the fork.*`)
	mavenMissing = regexp.MustCompile(`(?:Could not resolve dependencies|Non-resolvable (?:parent|import) POM|` +
		`Plugin \S+ or one of its dependencies could not be resolved|Could not transfer artifact|` +
		`Cannot access \S+ \S+ in offline mode|No compiler is provided|Cannot find matching toolchain|` +
		`Detected (?:JDK|Maven) [Vv]ersion.* not in the allowed range|(?:wget|curl): Failed to fetch).*|` +
		`org\.apache\.maven\.wrapper\.(?:DefaultDownloader|Installer)`)
	mavenTestProperty = regexp.MustCompile(`^(?:skip\w*Tests?|skipITs|test|groups|excludedGroups|argLine|` +
		`(?:maven\.test|surefire|failsafe)\..*)$`)
)

var mavenClosingLine = regexp.MustCompile(`^(?:\[\w+\] )?Tests run: (\d+), .*(?:Skipped|Flakes): \d+$`)

// maven is Maven with Surefire and Failsafe.
type maven struct{ jvm }

func (maven) Traits() Traits {
	return Traits{
		Name: "maven", Language: lang.Java, Format: config.JUnit, Programs: []string{"mvn", "mvnw"},
		IsHarness: func(name string) bool {
			names := []string{"pom.xml", "mvnw", "maven.config"}
			return slices.Contains(names, path.Base(name)) || isJVMTestSettings(name)
		},
		Settings:      mavenSettings,
		NotInstalled:  jvmWrongVersion,
		SharesProcess: true,
		Tally:         Tally{Line: mavenClosingLine},
	}
}

// pomElement is an element of a pom.xml.
type pomElement struct {
	XMLName  xml.Name
	Text     string       `xml:",chardata"`
	Children []pomElement `xml:",any"`
}

// parsePOM returns as much of a pom.xml as is well formed.
func parsePOM(text string) pomElement {
	var root pomElement
	decoder := xml.NewDecoder(strings.NewReader(strings.ToValidUTF8(text, "?")))
	decoder.Entity = xml.HTMLEntity
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	_ = decoder.Decode(&root) // Maven says what is wrong with it
	return root
}

func (e pomElement) name() string { return e.XMLName.Local }

// child returns the first element of a name within this one, or an empty one.
func (e pomElement) child(name string) pomElement {
	for _, child := range e.Children {
		if child.name() == name {
			return child
		}
	}
	return pomElement{}
}

// String words an element without its layout, comments and versions.
func (e pomElement) String() string {
	if strings.HasSuffix(strings.ToLower(e.name()), "version") {
		return ""
	}
	return fmt.Sprintf("%s=%s%v", e.name(), strings.TrimSpace(e.Text), e.Children)
}

// testSettings returns the parts of an element that decide which tests run, each after its place.
func (e pomElement) testSettings(place string) string {
	var parts strings.Builder
	for _, child := range e.Children {
		isTestPlugin := containsAny(child.child("artifactId").Text, "surefire-plugin", "failsafe-plugin")
		isTestProperty := e.name() == "properties" && mavenTestProperty.MatchString(child.name())
		choosesSources := hasAnyPrefix(child.name(), "modules", "testSourceDirectory", "testExcludes", "testIncludes")
		if isTestPlugin || isTestProperty || choosesSources {
			parts.WriteString(place + child.String())
		} else {
			parts.WriteString(child.testSettings(place + child.name() + child.child("activation").String()))
		}
	}
	return parts.String()
}

func mavenSettings(_ *config.Suite, name, text string) (string, bool) {
	if path.Base(name) != "pom.xml" {
		return "", false
	}
	return parsePOM(text).testSettings(""), true
}

// mavenModules returns the folders of the modules that a folder's pom.xml lists, in any profile.
func mavenModules(files *Files, dir string) []string {
	pom := parsePOM(files.text(dir, "pom.xml"))
	var modules []string
	for _, holder := range append(pom.child("profiles").Children, pom) {
		for _, module := range holder.child("modules").Children {
			modules = append(modules, path.Join(dir, strings.TrimSuffix(strings.TrimSpace(module.Text), "pom.xml")))
		}
	}
	return modules
}

// Detect returns each build that has a test and is no module of another.
func (maven) Detect(files *Files) []Project {
	poms := files.foldersHolding("pom.xml")
	modules, isModule, tested := make(map[string][]string), make(map[string]bool), make(map[string]bool)
	for dir := range poms {
		modules[dir] = mavenModules(files, dir)
		for _, module := range modules[dir] {
			isModule[module] = true
		}
	}
	for _, name := range files.Select(isJVMTest) {
		if dir, found := nearest(poms, name); found {
			tested[dir] = true
		}
	}
	var projects []Project
	for dir := range poms {
		members := reachable(modules, dir)
		hasTests := tested[dir] || slices.ContainsFunc(members, func(module string) bool { return tested[module] })
		if hasTests && !isModule[dir] && !isJVMFixture(dir) {
			projects = append(projects, Project{
				Dir: dir, Run: mavenProgram(files, dir) + " test", Uses: members,
				Harness: []string{path.Join(dir, ".mvn/jvm.config")},
			})
		}
	}
	return projects
}

func mavenProgram(files *Files, dir string) string {
	return wrapperOr(files, dir, "mvn", "mvnw", ".mvn/wrapper/maven-wrapper.properties")
}

// Install also downloads the dependencies, since a private repository's credentials do not reach the tests.
func (maven) Install(files *Files, dir string) []Step {
	return []Step{
		setUpJava(files, dir, "maven", "pom.xml"),
		{Run: mavenProgram(files, dir) + " --batch-mode --fail-never test-compile", Dir: dir},
	}
}

func (maven) Starts(call Call) bool {
	isMaven := call.program() == "mvn" || call.program() == "mvnw"
	onlyBuilds := call.has("-DskipTests", "-Dmaven.test.skip")
	return isMaven && (call.has("test") ||
		!onlyBuilds && call.has("surefire:test", "package", "integration-test", "verify", "install", "deploy"))
}

// Setup turns off the build cache extension, which would skip the tests of a module that it has seen.
func (maven) Setup(Request) string {
	return `export MAVEN_OPTS="$MAVEN_OPTS -Dmaven.build.cache.enabled=false"`
}

func (maven) Hook(r Request) Hook {
	if len(NewFiles(r.Files).foldersHolding("pom.xml")) == 0 {
		return Hook{}
	}
	return Hook{
		Packages: []string{"mvn"}, // a package's hook is told which program to start
		Script: "tree=" + shell.Quote(r.TreeDir) + "\n" + bashArray("selection", mavenSelection(r.Selection.Only)) +
			probe("maven.sh"),
		Environment: `export EARNEDPASS_MAVEN=$work/packages/mvn; cp -f "$work/mavenrc" "$HOME/.mavenrc"`,
		Files:       map[string]string{"mavenrc": mavenStartFile},
	}
}

// mavenSelection returns the arguments that run only some tests. A module that has none of them does not fail.
func mavenSelection(tests []*Test) []string {
	if len(tests) == 0 {
		return nil
	}
	filters := Distinct(tests, func(t *Test) string { return jvmFilter(t, "#") })
	if len(filters) > 1 { // before 2.19, Surefire takes methods of one class only
		filters = Distinct(tests, func(t *Test) string { return t.Group })
	}
	return []string{"-Dtest=" + strings.Join(filters, ","), "-Dsurefire.failIfNoSpecifiedTests=false"}
}

func (maven) Replay(_ *Suite, call Call, t *Test) string {
	if t != nil && !call.has("-Dtest", "integration-test", "verify", "install", "deploy") {
		call = call.with(mavenSelection([]*Test{t})...)
	}
	return call.String()
}

func (maven) Audit(r *Result, start Start) {
	errors, ended := start.text("errors")
	reason := mavenReason.FindStringSubmatch(errors)
	onlyTestsFailed := strings.Contains(errors, "There are test failures") && !jvmCompileError.MatchString(errors)
	// A build whose settings make it quiet logs neither its start nor its end.
	stoppedEarly := strings.Contains(errors, "Scanning for projects") && !strings.Contains(errors, "BUILD SUCCESS")
	switch crash := mavenCrash.FindString(errors); {
	case !ended:
	case crash != "":
		r.Incomplete = cmp.Or(r.Incomplete, "Surefire says: "+crash)
	case start.Exit == 0 && stoppedEarly:
		r.Incomplete = cmp.Or(r.Incomplete, "Maven stopped before the end of its build")
	case start.Exit == 0, onlyTestsFailed:
	case reason != nil:
		addBuildFault(r, reason[1], errors)
	default:
		addBuildFault(r, "the build failed", r.Output)
	}
}

func (maven) MissingDependency(_ *Source, cause Fault) string {
	return cmp.Or(jvmWrongVersion.FindString(cause.Detail), mavenMissing.FindString(cause.Detail))
}
