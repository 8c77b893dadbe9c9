package testrunner

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

var (
	// jvmMethod splits "adds", "adds()", "adds(int)[1]" and "adds{int}[1]" into the method and the row.
	jvmMethod     = regexp.MustCompile(`^([^({\[]+)(?:\([\w$.,\[\] ]*\)|\{[\w$.,\[\] ]*\})?(\[.*)?$`)
	jvmIdentifier = regexp.MustCompile(`^[\pL_][\pL\d_]*$`)
	jvmName       = regexp.MustCompile(`\w+`)
	jvmImport     = regexp.MustCompile(`^import .*\.(\w+|\*);?\s*$`)
	jvmToolFrame  = regexp.MustCompile(`(?m)\n\s+at (?:\S+/)?(?:java\.(?:lang\.reflect|util)|jdk|sun|com\.sun|` +
		`(?:org\.)?junit|org\.testng|(?:worker\.)?org\.gradle|org\.apache\.maven)\..*`)
	// jvmCompileError matches javac's and Kotlin's complaints, as Maven and Gradle print them.
	jvmCompileError = regexp.MustCompile(`(?m)^\s*(?:\[ERROR\] |e: )?(\S.*?\.(?:java|kts?|groovy|scala))` +
		`(?::\[(\d+)(?:,\d+)?\]|:(\d+): error:|:(\d+):\d+|: \((\d+), \d+\):?) (.*)`)
	jvmWrongVersion = regexp.MustCompile(`(?i)(?:source|target) option \S+ is no longer supported|` +
		`release version \S+ not supported|invalid (?:source|target) release: \S+|invalid flag: --release|` +
		`unsupported class file major version \d+|JAVA_HOME (?:is not|is set to an invalid|environment variable).*`)
	javaVersion = regexp.MustCompile(`(?:<(?:maven\.compiler\.\w+|java\.version|release)>|JavaLanguageVersion\.of\(|` +
		`jvmToolchain\(|JavaVersion\.VERSION_|sourceCompatibility = ['"]?)(?:1[._])?(\d+)`)
)

// jvm is what Maven and Gradle have in common: tests are methods of classes, in modules that compile as one.
type jvm struct{ defaults }

// Identify takes a result's File for a place in its module.
func (jvm) Identify(r *Result, t *Test) bool {
	modules := once(r.Files, "jvm modules", func() map[string]bool {
		return r.foldersHolding("pom.xml", "build.gradle", "build.gradle.kts")
	})
	module := r.withoutTree(t.File)
	if len(r.Below(module)) == 0 {
		module, _ = nearest(modules, module)
	}
	t.File, t.Path = "", classFile(r.Source, module, t.Group)
	t.Unit = path.Join(within(r.suite.dir(), module), t.Group)
	t.Detail = jvmToolFrame.ReplaceAllString(t.Detail, "")

	// Each framework has its own name for a failure in a class's set-up or tear-down.
	if slices.Contains([]string{"", t.Group, "initializationError", "executionError", "classMethod"}, t.Name) {
		t.Name, t.StandIn, t.Assertion = "(class)", true, false
	}
	t.Title = t.Name
	if match := jvmMethod.FindStringSubmatch(t.Name); match != nil {
		t.Title, t.Name = match[1], match[1]+match[2]
	}
	t.nameWithin(t.Unit)
	t.Family = t.Unit + "::" + t.Title
	return true
}

// classFile returns the file in a module that declares a class, or "".
func classFile(src *Source, module, class string) string {
	outermost, _, _ := strings.Cut(class, "$")
	name := strings.ReplaceAll(outermost, ".", "/")
	var files []string
	for _, ending := range []string{".java", ".kt", ".groovy", ".scala"} {
		files = append(files, src.named(path.Base(name)+ending)...)
	}
	files = slices.DeleteFunc(files, func(file string) bool { return !isBelow(module, file) })
	files = append(slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return !strings.Contains("/"+file, "/"+name+".")
	}), files...) // Kotlin's folders need not follow its packages
	return cmp.Or(files...)
}

// jvmFilter returns a test's class, and its method if a filter can be trusted to match that.
func jvmFilter(t *Test, separator string) string {
	if jvmIdentifier.MatchString(t.Title) && t.ID == t.Family {
		return t.Group + separator + t.Title
	}
	return t.Group
}

// addBuildFault records why a build failed: the compiler's first complaint, or else the build tool's reason.
func addBuildFault(r *Result, reason, output string) {
	output = r.withoutTree(output)
	cause := testreport.Fault{Message: testreport.FirstLine(r.withoutTree(reason)), Detail: output}
	if match := jvmCompileError.FindStringSubmatch(output); match != nil {
		place := match[1] + ":" + cmp.Or(match[2:6]...)
		cause.Message = testreport.FirstLine("does not compile: " + place + ": " + match[6])
		cause.Detail = cause.Message + "\n\n" + output
	}
	cause.Detail = testreport.Excerpt(cause.Detail)
	r.addFault(Fault{Fault: cause})
}

// isJVMTestSettings reports whether a file sets up JUnit or TestNG, or registers an extension with one of them.
func isJVMTestSettings(name string) bool {
	base := path.Base(name)
	return base == "junit-platform.properties" || base == "testng.xml" ||
		strings.HasSuffix(path.Dir(name), "META-INF/services") && hasAnyPrefix(base, "org.junit.", "org.testng.")
}

// isJVMTest reports whether a file is test code.
func isJVMTest(name string) bool { return lang.Of(name) == lang.Java && lang.Java.IsTest(name) }

// isJVMFixture also knows the projects that a build keeps among its sources, such as in src/it.
func isJVMFixture(dir string) bool {
	return isFixture(dir) || containsAny("/"+dir+"/", "/src/it/", "/resources/", "/buildSrc/")
}

// wrapperOr returns the nearest wrapper script that can run, as seen from dir, or else the program itself.
func wrapperOr(files *Files, dir, program, script, needs string) string {
	for at := dir; ; at = path.Dir(at) {
		name := path.Join(at, script)
		mode, _ := files.Mode(name) // a file that is not there has none
		if mode == snapshot.Executable && files.Has(path.Join(at, needs)) {
			if at == dir {
				return "./" + script
			}
			return within(dir, name)
		}
		if at == "." {
			return program
		}
	}
}

// setUpJava returns the step that installs the JDK that a build asks for.
func setUpJava(files *Files, dir, cache string, manifests ...string) Step {
	version := "java-version: 17" // the last that still builds for Java 7, and the first that Gradle 9 runs on
	for _, name := range manifests {
		match := javaVersion.FindStringSubmatch(files.text(dir, name))
		if match != nil && len(match[1]) == 2 && match[1] > "17" {
			version = "java-version: " + match[1]
		}
	}
	step := Step{Uses: "actions/setup-java@v5", With: []string{"distribution: temurin", "cache: " + cache}}
	if file := nearestFile(files, dir, nil, ".java-version"); file != "" {
		step.Files = map[string]string{"java-version-file": file}
	} else {
		step.With = append(step.With, version)
	}
	return step
}

// Restore puts a test's method back in its class, with the imports that it uses.
func (jvm) Restore(r *Restoration, t *Test) bool {
	old, declared := r.base.Declared(t.Path)[t.Title]
	if !declared || strings.Contains(t.Group, "$") {
		return false
	}
	r.homes[t.Family] = t.Path
	if !r.head.Has(t.Path) {
		r.texts[t.Path] = r.base.text(t.Path)
		return true
	}
	method := strings.Join(r.base.Lines(t.Path)[old.First-1:old.Last], "\n")
	lines := strings.Split(r.text(t.Path), "\n")
	for _, skipped := range slices.Backward(lang.Outline(t.Path, lines)) {
		if skipped.Name == t.Title {
			lines = slices.Delete(lines, skipped.First-1, skipped.Last)
		}
	}
	names := jvmName.FindAllString(method, -1)
	afterPackage := 1 + slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "package ") })
	for _, line := range r.base.Lines(t.Path) {
		match := jvmImport.FindStringSubmatch(line)
		isUsed := match != nil && (match[1] == "*" || slices.Contains(names, match[1]))
		if isUsed && !slices.Contains(lines, line) {
			lines = slices.Insert(lines, afterPackage, line)
		}
	}
	text := strings.Join(lines, "\n")
	classEnd := max(strings.LastIndex(text, "}"), 0)
	r.texts[t.Path] = text[:classEnd] + "\n" + method + "\n" + text[classEnd:]
	return true
}
