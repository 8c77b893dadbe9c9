package testrunner

import (
	"cmp"
	"fmt"
	"go/parser"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/shell"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

// goHook copies go's output to the report. Before Go 1.24, a compiler's errors are only on stderr.
const goHook = `[[ ${args[0]} == test ]] && ! has -c -list || return
begin go
disarm -update --update
drop -json --json -failfast
ours=(-json -count=1 $failfast)
[[ $("${program[@]}" env GOVERSION) =~ ^go1\.(1?[0-9]|20)($|[^0-9]) ]] || ours+=(-fullpath)
if ((${#selection[@]})) && ! has -run --run -args; then
  if ((${#packages[@]})) && [[ $PWD == "$module" ]] && has ./...; then
    drop ./...
    selection+=("${packages[@]}")
  fi
  select_with "${selection[@]}"
fi
` + goFindProfile + `
GOFLAGS="$vet $GOFLAGS" "${program[@]}" test "${ours[@]}" "${args[@]:1}" 2>&1 | tee "$run/report"
status=${PIPESTATUS[0]}
[[ ! $profile ]] || cat "$profile" >>"$measured/profile" 2>/dev/null || : >"$measured/lost"
finish "$status"`

// goFindProfile tells the instrument that tests ran. It cannot see into a package that the project covers
// itself, so it gets the project's profile.
const goFindProfile = `measured=$EARNEDPASS_COVERAGE/go profile=
if [[ -f $measured/overlay.json && $GOFLAGS == *"$measured"* ]]; then
  : >"$measured/tested"
  if [[ " ${args[*]} $GOFLAGS" =~ .*\ --?coverprofile[=\ ]([^ ]+) ]]; then
    profile=${BASH_REMATCH[1]}
    has -outputdir -C && : >"$measured/lost"
  elif [[ " ${args[*]} $GOFLAGS" =~ \ --?cover ]]; then
    profile=$run/profile ours+=("-coverprofile=$profile")
  fi
fi`

var (
	goNotInstalled  = regexp.MustCompile(`\S+ requires go >= .*|toolchain not available`)
	goCannotFetch   = regexp.MustCompile(`.*(dial tcp|module lookup disabled|C compiler ".*" not found).*`)
	goImportVersion = regexp.MustCompile(`[./]v\d+$`)
)

var goResultLine = regexp.MustCompile(`^--- (?:PASS|FAIL|SKIP): `)

// goTest is go test.
type goTest struct{ defaults }

func (goTest) Traits() Traits {
	return Traits{
		Name: "go", Language: lang.Go, Format: config.GoJSON, Adopts: config.GoJSON, Programs: []string{"go"},
		IsManifest:    func(name string) bool { return strings.HasPrefix(path.Base(name), "go.work") },
		HookLine:      func(files *Files, name string) int { return files.Declared(name)["TestMain"].Line },
		NotInstalled:  goNotInstalled,
		UnitIsPackage: true, SharesProcess: true, StaysInTree: true,
		Tally: Tally{Line: goResultLine, Verbose: `export GOFLAGS="$GOFLAGS -v"`},
	}
}

// Detect returns each module that has a test.
func (goTest) Detect(files *Files) []Project {
	modules, tested := files.foldersHolding("go.mod"), make(map[string]bool)
	for _, name := range files.Select(lang.Go.IsTestModule) {
		dir, inModule := nearest(modules, name)
		if inModule && !isFixture(dir) && !lang.AnyFolder(below(dir, name), isIgnoredByGo) {
			tested[dir] = true
		}
	}
	uses := goUses(files, modules)
	var projects []Project
	for dir := range tested {
		projects = append(projects, Project{Dir: dir, Run: "go test ./...", Uses: reachable(uses, dir)})
	}
	return projects
}

// isIgnoredByGo reports whether ./... leaves out a folder of this name.
func isIgnoredByGo(folder string) bool {
	return folder == "testdata" || folder == "vendor" || hasAnyPrefix(folder, ".", "_")
}

// goUses maps each module's folder to those of the repository's modules that it uses.
func goUses(files *Files, modules map[string]bool) map[string][]string {
	folders := make(map[string]string)
	for dir := range modules {
		if !isFixture(dir) {
			folders[modfile.ModulePath([]byte(files.text(dir, "go.mod")))] = dir
		}
	}
	workspaces, uses := files.foldersHolding("go.work"), make(map[string][]string)
	for _, dir := range folders {
		needed := goRequirements(files, dir)
		if _, inWorkspace := nearest(workspaces, path.Join(dir, "go.mod")); inWorkspace {
			needed = append(needed, goImports(files, dir)...) // there, a module may import another unannounced
		}
		for _, name := range needed {
			for folders[name] == "" && strings.Contains(name, "/") {
				name = name[:strings.LastIndex(name, "/")]
			}
			if used := folders[name]; used != "" {
				uses[dir] = append(uses[dir], used)
			}
		}
	}
	return uses
}

func goRequirements(files *Files, dir string) (modules []string) {
	parsed, err := modfile.ParseLax("go.mod", []byte(files.text(dir, "go.mod")), nil)
	if err != nil {
		return nil
	}
	for _, required := range parsed.Require {
		modules = append(modules, required.Mod.Path)
	}
	return modules
}

func goImports(files *Files, dir string) (packages []string) {
	for _, name := range files.Below(dir) {
		if lang.Of(name) != lang.Go {
			continue
		}
		// A file with an error still gives the imports above it.
		parsed, _ := parser.ParseFile(token.NewFileSet(), name, files.text(name), parser.ImportsOnly)
		for _, spec := range parsed.Imports {
			packages = append(packages, strings.Trim(spec.Path.Value, "\"`"))
		}
	}
	return packages
}

func (goTest) Starts(call Call) bool {
	return call.program() == "go" && slices.Index(call.Words, "test") == 1 || call.program() == "gotestsum"
}

// Setup keeps go from replaying the results of an earlier run.
func (goTest) Setup(r Request) string {
	if r.Suite.Format != config.GoJSON {
		return ""
	}
	return `export GOFLAGS="-count=1 $GOFLAGS"`
}

func (goTest) Hook(r Request) Hook {
	selection, packages := goSelection(r.Suite, r.Selection.Only)
	if len(selection) == 0 && len(r.Selection.Files) > 0 {
		selection = []string{"-run=."}
		for _, folder := range r.Selection.Files {
			packages = append(packages, strings.TrimSuffix("./"+within(r.Suite.Dir, folder), "/."))
		}
	}
	script := bashArray("selection", selection) + bashArray("packages", packages) +
		"module=" + shell.Quote(r.absolute(r.Suite.Dir)) + " vet= failfast=\n"
	if r.Warm {
		return Hook{Programs: []string{"go"}, Script: script + goServe, Files: map[string]string{"keep": goKeep}}
	}
	if r.FailFast {
		script += "failfast=-failfast\n"
	}
	if r.Comparing { // a complaint of vet about the base's tests would hide their results
		script += "vet=-vet=off\n"
	}
	return Hook{Programs: []string{"go"}, Script: script + goHook}
}

// goSelection returns the flag that picks the tests, and the packages that can stand for ./... in the suite's folder.
func goSelection(s *Suite, tests []*Test) (flag, packages []string) {
	if len(tests) == 0 {
		return nil, nil
	}
	flag = []string{"-run=" + anyOf(tests, func(t *Test) string {
		function, _, _ := strings.Cut(t.Name, "/")
		return regexp.QuoteMeta(function)
	})}
	if slices.ContainsFunc(tests, func(t *Test) bool { return t.Folder == "" || t.dir != s.dir() }) {
		return flag, nil
	}
	return flag, Distinct(tests, func(t *Test) string { return strings.TrimSuffix("./"+t.Unit, "/.") })
}

func (goTest) Replay(s *Suite, call Call, t *Test) string {
	if call.program() != "go" {
		return s.Run
	}
	call = call.withoutReporting("-json", "--json", "-fullpath")
	// Without -v, go hides a failure whose status TestMain drops.
	call.Words = slices.Insert(call.Words, slices.Index(call.Words, "test")+1, "-v")
	if t == nil || call.has("-run", "--run", "-args") {
		return call.String()
	}
	flag, packages := goSelection(s, []*Test{t})
	if at := slices.Index(call.Words, "./..."); at >= 0 && packages != nil {
		call.Words, flag = slices.Delete(call.Words, at, at+1), append(flag, packages...)
	}
	return call.with(flag...).String()
}

// BaseSelection takes the tests that did not pass, and those in the base's files that have no result.
func (goTest) BaseSelection(base *Source, onNewCode *Result) (Selection, bool) {
	inOtherModule := func(t *Test) bool { return t.dir != onNewCode.dir }
	if goModuleOf(onNewCode.Source).name == "" || slices.ContainsFunc(onNewCode.Tests, inOtherModule) {
		return Selection{}, true
	}
	only := slices.Concat(
		onNewCode.Where(func(t *Test) bool { return !t.Passed() }),
		Filter(writtenGoTests(base), func(t *Test) bool { return onNewCode.ByID[t.ID] == nil }))
	return Selection{Only: only}, len(only) > 0
}

// writtenGoTests lists, without running anything, every function that go test might take for a test.
func writtenGoTests(src *Source) []*Test {
	var tests []*Test
	module := goModuleOf(src)
	for _, file := range src.Below(path.Clean(module.dir)) {
		if !lang.Go.IsTestModule(file) || !module.reaches(src, file) {
			continue
		}
		checksOutput := strings.Contains(strings.ToLower(src.text(file)), "output:")
		for _, d := range lang.Outline(file, src.Lines(file)) {
			isFunction := strings.HasPrefix(src.Lines(file)[d.Line-1], "func "+d.Name+"(")
			if isFunction && (d.IsTest || checksOutput && strings.HasPrefix(d.Name, "Example")) {
				t := &Test{Test: &testreport.Test{Name: d.Name}, Folder: path.Dir(file), runner: goTest{}, dir: src.dir}
				t.Unit = within(src.suite.Dir, t.Folder)
				goTest{}.name(t)
				tests = append(tests, t)
			}
		}
	}
	return tests
}

// goModule is the module that a suite's folder is in. The zero value is none.
type goModule struct{ name, dir string }

func goModuleOf(src *Source) goModule {
	return once(src.Files, "go module of "+src.dir, func() goModule {
		file := src.resolve("go.mod")
		if file == "" {
			return goModule{}
		}
		return goModule{modfile.ModulePath([]byte(src.text(file))), path.Dir(file)}
	})
}

// reaches reports whether ./... reaches a file.
func (m goModule) reaches(src *Source, file string) bool {
	for dir := path.Dir(file); dir != m.dir && dir != "."; dir = path.Dir(dir) {
		if isIgnoredByGo(path.Base(dir)) || src.Has(dir+"/go.mod") {
			return false
		}
	}
	return true
}

func (goTest) folderOf(src *Source, pkg string) (string, bool) {
	module := goModuleOf(src)
	rest, ok := strings.CutPrefix(pkg+"/", module.name+"/")
	return path.Join(module.dir, rest), ok && module.name != ""
}

func (g goTest) Identify(r *Result, t *Test) bool {
	if names := strings.SplitN(t.Name, "/", 3); len(names) > 1 && strings.HasPrefix(names[1], "Test") {
		t.Parent = names[0] + "/" + names[1] // a method of a suite, as in testify, is a whole test
	}
	g.name(t)
	if !t.Assertion {
		return true
	}
	// A report cannot tell what a test printed where it failed from what it only logged.
	if file, line := r.Failure(t); file != "" {
		_, said, _ := strings.Cut(t.Detail, fmt.Sprintf("%s:%d: ", path.Base(file), line))
		t.Message = cmp.Or(testreport.FirstLine(said), t.Message)
	}
	return true
}

func (goTest) name(t *Test) {
	t.Title = path.Base(t.outermost())
	if t.Unit == "." {
		t.nameWithin("")
	} else {
		t.nameWithin(t.Unit)
	}
}

func (goTest) MissingDependency(_ *Source, cause Fault) string {
	if !strings.HasPrefix(cause.Message, "does not build") {
		return ""
	}
	return goCannotFetch.FindString(cause.Detail)
}
