package testrunner

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

var rakeTestTask = regexp.MustCompile(`(?m)TestTask\.(new|create)\b[ (]*([:'"]test\b|do\b|\{|\)|$)|` +
	`\bHoe\.spec\b|^task[ (]+(:test\b|test:)`)

var minitestClosingLine = regexp.MustCompile(`^(\d+) (?:runs|tests), \d+ assertions, `)

type minitest struct{ ruby }

func (minitest) Traits() Traits {
	t := rubyTraits("minitest", "test_helper.rb")
	t.Tally, t.TitlesFromTables = Tally{Line: minitestClosingLine}, true
	return t
}

func isMinitestFile(base string) bool {
	isNamedTest := strings.HasPrefix(base, "test_") || strings.HasSuffix(base, "_test.rb") || isSpecFile(base)
	return isNamedTest && base != "test_helper.rb"
}

func (minitest) Detect(files *Files) []Project {
	folders := rubyFolders(files, "test", isMinitestFile)
	for dir, specs := range rubyFolders(files, "spec", isSpecFile) {
		if usesMinitest(files, dir, specs) {
			folders[dir] = append(folders[dir], specs...)
		}
	}
	return rubyProjects(folders, func(dir string) Project {
		switch {
		case files.Has(path.Join(dir, "bin/rails")):
			return Project{Run: "bin/rails test"}
		case rakeTestTask.MatchString(files.text(dir, "Rakefile")):
			return Project{Run: bundled(files, dir, "rake test")}
		}
		// `ruby test/*.rb` would run only the first file.
		const loadAll = `ruby -Ilib -Itest -Ispec -e ` +
			`'Dir["{test,spec}/**/{test_*,*_test,*_spec}.rb"].sort.each { |file| require "./#{file}" }'`
		isInSpecs := func(name string) bool { return isBelow(path.Join(dir, "spec"), name) }
		if slices.ContainsFunc(folders[dir], isInSpecs) {
			return Project{Run: bundled(files, dir, loadAll)}
		}
		withoutSpecs := strings.NewReplacer(" -Ispec", "", "{test,spec}", "test").Replace(loadAll)
		return Project{Run: bundled(files, dir, withoutSpecs)}
	})
}

func (minitest) Starts(call Call) bool {
	switch call.program() {
	case "rake", "rails":
		return call.has("test")
	case "ruby":
		return call.has("-Itest", "-Ilib:test", "-Itest:lib", "-rminitest/autorun")
	}
	return call.program() == "minitest"
}

func (minitest) Hook(r Request) Hook { return rubyHook(r, "minitest") }

func (minitest) Replay(s *Suite, call Call, t *Test) string {
	if t == nil || t.Path == "" {
		return s.Run
	}
	file := argument(s.dir(), t.Path)
	if call.program() == "rails" {
		return call.with(file + ":" + strconv.Itoa(t.Line)).String()
	}
	class, method, _ := strings.Cut(t.Name, testreport.Separator)
	if !strings.HasPrefix(method, "test_") { // a spec's method has its position in front
		method = `/^` + regexp.QuoteMeta(class) + `#test_\d+_` + regexp.QuoteMeta(method) + `$/`
	}
	call.Words = []string{"ruby", "-Ilib", "-I" + quoteAll(strings.Split(file, "/"))[0]}
	return call.with(file, "-n", method).String()
}

// Identify leaves a file outside the project, such as a gem's with shared tests, out of a test's ID.
func (minitest) Identify(_ *Result, t *Test) bool {
	if t.Path == "" {
		t.Unit = ""
	}
	t.nameWithin(t.Unit)
	return true
}
