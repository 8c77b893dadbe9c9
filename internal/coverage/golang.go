package coverage

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/shell"
)

var (
	// These find the ways in which a command or a test can build a target without its marks.
	buildsWithoutMarks = regexp.MustCompile(`-overlay\b|\b(build|run|install|test.* -c) .*-cover`)
	testsWithoutMarks  = regexp.MustCompile(`\s--?cover(mode|pkg|profile)?\b|GOFLAGS\s*:?=`)
	goTestSetsFlags    = regexp.MustCompile(`"(GOFLAGS|-overlay|-cover)`)
	goTestClearsEnv    = regexp.MustCompile(`\.Env = (append\()?\[\]string|Clearenv\(`)

	goTestName = regexp.MustCompile(`^(?:.*/)?[^./]+\.(Test[^./]*)[^/]*$`)

	goProfileBlock = regexp.MustCompile(`^(.+):(\d+)\.(\d+),(\d+)\.(\d+) \d+ [1-9]\d*$`)
)

// goEnvironment turns the overlay on, unless the command has one, or its own files have replaced a target.
// -count=1 is there because a test whose result go replays would log nothing.
const goEnvironment = `if [[ ${GOFLAGS-} != *-overlay* ]] &&
  cat %s 2>/dev/null | cmp -s - "$EARNEDPASS_COVERAGE/go/sources"; then
  add_to GOFLAGS " " "-count=1 -overlay=$EARNEDPASS_COVERAGE/go/overlay.json"
fi`

// golang has every go command build marked copies of the targets, through an overlay.
type golang struct{}

func (golang) setUp(m *Meter, targets []*codediff.File) setup {
	files, replaced := map[string]string{}, map[string]string{}
	var originals, sources []string
	for _, target := range targets {
		if marked := markGo(target); marked != nil {
			original := filepath.Join(m.tree.Dir(), target.Path)
			name := path.Join("go", marked.key, path.Base(target.Path))
			files[name], replaced[original] = marked.text(m.dir), m.path(name)
			originals, sources = append(originals, shell.Quote(original)), append(sources, target.Text)
		}
	}
	if len(files) == 0 || strings.ContainsAny(m.dir, " \t\n") { // GOFLAGS is split at spaces
		return setup{}
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": replaced}) // texts always encode
	files["go/overlay.json"], files["go/sources"] = string(overlay), strings.Join(sources, "")
	return setup{Files: files, Environment: fmt.Sprintf(goEnvironment, strings.Join(originals, " "))}
}

func (golang) read(m *Meter, targets []*codediff.File, into Record) {
	byKey := map[string]*markedGo{}
	for _, target := range targets {
		if marked := markGo(target); marked != nil {
			byKey[marked.key] = marked
		}
	}
	var logged, hooked, profiled, lost bool
	m.eachFile("go/log", func(log *os.File) { logged = readGoLog(m, log, byKey, into) })
	m.eachFile("go/tested", func(*os.File) { hooked = true })
	m.eachFile("go/profile", func(profile *os.File) { profiled = readGoProfile(m, profile, byKey, into) })
	m.eachFile("go/lost", func(*os.File) { lost = true })
	for name, f := range into {
		at := slices.IndexFunc(targets, func(target *codediff.File) bool { return target.Path == name })
		f.Stale = f.Stale || at >= 0 && !isUnedited(m, targets[at])
	}
	if lost || !logged && !hooked || mayBuildWithoutMarks(m, hooked, profiled) {
		return
	}
	for _, marked := range byKey {
		if isUnedited(m, marked.target) && isOnlyCopy(m, marked.target) {
			into.Of(marked.target.Path).Complete = true
		}
	}
}

// readGoLog reads lines of a key, a mark, the folder and the name of a program, and perhaps a test.
// It reports whether it read all.
func readGoLog(m *Meter, log io.Reader, byKey map[string]*markedGo, into Record) bool {
	lines := bufio.NewScanner(log)
	for lines.Scan() {
		fields := append(strings.Split(lines.Text(), "\t"), "", "", "", "")
		mark, err := strconv.Atoi(fields[1])
		if marked := byKey[fields[0]]; marked != nil && err == nil && 0 <= mark && mark < len(marked.marks) {
			by := goOrigin(m, fields[2], fields[3])
			marked.record(into, marked.marks[mark].lines, by)
			marked.recordCaller(into, marked.marks[mark].lines, by, fields[4])
		}
	}
	return lines.Err() == nil
}

// record adds lines that ran, of a file that was loaded.
func (g *markedGo) record(into Record, ran []int, by Origin) {
	if f := into.Of(g.target.Path); !f.Loaded {
		f.Loaded = true
		for _, line := range g.linesBetween(0, len(g.target.Text)) {
			into.Add(g.target, line, false, Origin{})
		}
	}
	for _, line := range ran {
		into.Add(g.target, line, true, by)
		if isHeading(g.target, line) { // unlike a loader, a mark there is inside the function
			reach, function := into.Of(g.target.Path).Reach, g.target.FunctionAt(line).Line
			if reach[function] == nil {
				reach[function] = map[Origin]bool{}
			}
			reach[function][by] = true
		}
	}
}

// recordCaller adds a test that called the function of some lines. caller is the outermost function on the stack.
func (g *markedGo) recordCaller(into Record, lines []int, by Origin, caller string) {
	name := goTestName.FindStringSubmatch(caller)
	if name == nil || by.Folder == "" || len(lines) == 0 || g.target.FunctionAt(lines[0]) == nil {
		return
	}
	f, function := into.Of(g.target.Path), g.target.FunctionAt(lines[0]).Line
	if f.Callers == nil {
		f.Callers = map[int]map[Origin]bool{}
	}
	if f.Callers[function] == nil {
		f.Callers[function] = map[Origin]bool{}
	}
	f.Callers[function][Origin{Folder: by.Folder, Title: name[1]}] = true
}

// goOrigin returns the package whose test binary a program is. Any test may have started another program.
func goOrigin(m *Meter, dir, program string) Origin {
	folder, err := filepath.Rel(m.tree.Dir(), dir)
	name, isTest := strings.CutSuffix(path.Base(program), ".test")
	isOwnFolder := name == path.Base(folder) || m.files.Has(path.Join(folder, "go.mod"))
	if err != nil || !filepath.IsLocal(folder) || !isTest || !isOwnFolder {
		return Origin{}
	}
	return Origin{Folder: folder}
}

// readGoProfile reads the project's own profile, since go takes no notice of an overlay in a package that it covers.
// It reports whether that holds anything.
func readGoProfile(m *Meter, profile io.Reader, byKey map[string]*markedGo, into Record) (found bool) {
	byImportPath := map[string]*markedGo{}
	for _, marked := range byKey {
		byImportPath[goImportPath(m, marked.target.Path)] = marked
	}
	for lines := bufio.NewScanner(profile); lines.Scan(); found = true {
		name, _, _ := strings.Cut(lines.Text(), ":")
		marked := byImportPath[name]
		if marked == nil {
			continue
		}
		var ran []int
		if block := goProfileBlock.FindStringSubmatch(lines.Text()); block != nil {
			ran = marked.linesBetween(marked.offset(block[2], block[3]), marked.offset(block[4], block[5]))
		}
		marked.record(into, ran, Origin{})
	}
	return found
}

// goImportPath returns a file's name in a profile.
func goImportPath(m *Meter, name string) string {
	dir := path.Dir(name)
	for dir != "." && !m.files.Has(dir+"/go.mod") {
		dir = path.Dir(dir)
	}
	text, _ := m.files.Read(path.Join(dir, "go.mod"), maxScriptBytes) // without it, no name matches
	return path.Join(modfile.ModulePath(text), strings.TrimPrefix(name, dir+"/"))
}

// mayBuildWithoutMarks looks for signs of that in the command and in the tests.
// The hook of go test puts our flags back, and keeps the project's profile.
func mayBuildWithoutMarks(m *Meter, hooked, profiled bool) bool {
	commands := m.withScripts(m.script)
	if buildsWithoutMarks.MatchString(commands) || clearsEnvironment.MatchString(commands) {
		return true
	}
	if !hooked && testsWithoutMarks.MatchString(commands) {
		return true
	}
	runsTests := hooked || strings.Contains(commands, "test")
	isForTests := func(name string) bool { return lang.Of(name) == lang.Go && strings.Contains(name, "test") }
	return runsTests && slices.ContainsFunc(m.files.Select(isForTests), func(name string) bool {
		data, _ := m.files.Read(name, maxScriptBytes) // one that cannot be read starts nothing
		text := string(data)
		// A covered program counts nothing in a cleared environment, and go builds no marks in one.
		needsEnvironment := profiled || strings.Contains(text, `"go"`)
		startsPrograms := strings.Contains(text, `"os/exec"`)
		return startsPrograms &&
			(goTestSetsFlags.MatchString(text) || needsEnvironment && goTestClearsEnv.MatchString(text))
	})
}

// isUnedited reports whether the command left a file as it was. The overlay hides an edit from go.
func isUnedited(m *Meter, target *codediff.File) bool {
	file, err := m.tree.Open(target.Path)
	if err != nil {
		return false
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, int64(len(target.Text))+1))
	return err == nil && string(text) == target.Text
}

// isOnlyCopy reports whether no vendored copy of a file, and no link to it, could have run in its place.
func isOnlyCopy(m *Meter, target *codediff.File) bool {
	return !slices.ContainsFunc(m.files.Paths(), func(name string) bool {
		if name == target.Path || path.Base(name) != path.Base(target.Path) {
			return false
		}
		text, _ := m.files.Read(name, maxScriptBytes) // a larger file is no copy
		return string(text) == target.Text
	})
}
