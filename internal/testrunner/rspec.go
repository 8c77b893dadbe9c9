package testrunner

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var rspecTask = regexp.MustCompile(`(?m)^RSpec::Core::RakeTask\.new[ (]*[:'"]?(\w*)`)

var rspecClosingLine = regexp.MustCompile(`^(\d+) examples?, \d+ failures?`)

type rspec struct{ ruby }

func (rspec) Traits() Traits {
	t := rubyTraits("rspec", ".rspec", "spec_helper.rb", "rails_helper.rb")
	t.TitlesFromTables = true
	t.Tally = Tally{Line: rspecClosingLine}
	return t
}

func isSpecFile(base string) bool { return strings.HasSuffix(base, "_spec.rb") }

// usesMinitest reports whether specs or their helper are minitest's, which look like rspec's.
func usesMinitest(files *Files, dir string, specs []string) bool {
	text := files.text(dir, "spec/spec_helper.rb") + files.text(specs[0])
	return strings.Contains(text, "minitest/") && !strings.Contains(text, "RSpec")
}

// Detect prefers the Rakefile's task, which may choose files or build something first.
func (rspec) Detect(files *Files) []Project {
	folders := rubyFolders(files, "spec", isSpecFile)
	others := rubyFolders(files, "test", isMinitestFile)
	isDeclared := strings.Contains(strings.Join(declaredGems(files), " "), "rspec")
	for dir, specs := range folders {
		// Bundler starts only a declared gem, so beside other tests such specs are left over.
		_, usesBundler := gemfileFolder(files, dir)
		isLeftOver := usesBundler && !isDeclared && len(others[dir]) > 0
		if isLeftOver || usesMinitest(files, dir, specs) {
			delete(folders, dir)
		}
	}
	return rubyProjects(folders, func(dir string) Project {
		var tasks []string
		for _, match := range rspecTask.FindAllStringSubmatch(files.text(dir, "Rakefile"), -1) {
			tasks = append(tasks, cmp.Or(strings.TrimPrefix(match[1], "do"), "spec"))
		}
		p := Project{Run: bundled(files, dir, "rspec")}
		if at := slices.IndexFunc(tasks, func(task string) bool { return task == "spec" || task == "test" }); at >= 0 {
			p.Steps, p.Run = []string{p.Run}, bundled(files, dir, "rake "+tasks[at])
		}
		return p
	})
}

func (rspec) Starts(call Call) bool {
	return call.program() == "rspec" || call.program() == "rake" && call.has("spec")
}

func (rspec) Hook(r Request) Hook { return rubyHook(r, "rspec") }

func (rspec) Replay(s *Suite, call Call, t *Test) string {
	if t == nil || t.Path == "" || t.Line == 0 {
		return s.Run
	}
	if call.program() == "rake" {
		call.Words = []string{"rspec"}
	}
	return call.with(argument(s.dir(), t.Path) + ":" + strconv.Itoa(t.Line)).String()
}
