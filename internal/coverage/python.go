package coverage

import (
	"bufio"
	_ "embed"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/shell"
)

var (
	//go:embed probes/python/sitecustomize.py
	pythonStart string
	//go:embed probes/python/earnedpass_follow.py
	pythonFollow string
	//go:embed probes/python/earnedpass_mark.py
	pythonMark string
)

// pythonEnvironment puts the probe on Python's path. A command may replace PYTHONPATH, so the tree's own virtual
// environment gets a path file too, and so does the user's site folder, which is ours unless the job has one.
const pythonEnvironment = `add_to PYTHONPATH : "$EARNEDPASS_COVERAGE/python"
export PYTHONUSERBASE=${PYTHONUSERBASE:-$EARNEDPASS_COVERAGE/python/user}
for earnedpass_site in {"${VIRTUAL_ENV-}",{"$PWD",%[1]s}/{.venv,venv}}/lib/*/site-packages; do
  if [[ $earnedpass_site == %[1]s/* && -w $earnedpass_site && $(cd "$earnedpass_site" && pwd -P) == %[1]s/* ]]; then
    echo %[2]s >"$earnedpass_site/earnedpass_coverage.pth"
  fi
done
unset earnedpass_site`

// Python's user site folder is named for its version. These are the minor versions that get a path file there.
const oldestPython, newestPython = 8, 16

var (
	isolatesPython = regexp.MustCompile(`(?i:python|pypy)[\d.]*["'})]*(\s+-[WX]\s*\S+|\s+-\w+)*\s+-[a-zA-VYZ]*[IES]`)
	setsPythonPath = regexp.MustCompile(`PYTHONPATH\s*:?=\S*|(unset|-u) PYTHONPATH`)
)

// python compiles the targets with a mark before each changed statement, in every Python process.
type python struct{}

func (python) setUp(m *Meter, targets []*codediff.File) setup {
	// A path file can outlive the meter, in a tree that was built under it.
	pathFile := fmt.Sprintf("import os, sys; os.path.isdir(%[1]q) and sys.path.insert(0, %[1]q)", m.path("python"))
	files := map[string]string{
		"python/sitecustomize.py":     pythonStart,
		"python/earnedpass_follow.py": pythonFollow,
		"python/earnedpass_mark.py":   pythonMark,
	}
	for minor := oldestPython; minor <= newestPython; minor++ {
		files[fmt.Sprintf("python/user/lib/python3.%d/site-packages/earnedpass.pth", minor)] = pathFile
	}
	var rows []string
	for number, target := range targets {
		if isPlainName(target.Path) {
			files[fmt.Sprintf("python/%d.source", number)] = target.Text
			rows = append(rows, fmt.Sprintf("%d\t%d\t%s\t%s\t%s", number, len(target.Text),
				strings.Trim(fmt.Sprint(target.Lines), "[]"),
				filepath.Join(m.tree.Dir(), target.Path), installedPath(m, target.Path)))
		}
	}
	if len(rows) == 0 {
		return setup{}
	}
	files["python/targets"] = strings.Join(rows, "\n")
	environment := fmt.Sprintf(pythonEnvironment, shell.Quote(m.tree.Dir()), shell.Quote(pathFile))
	return setup{Files: files, Environment: environment}
}

// isPlainName reports whether a path fits in a field of the list of targets.
func isPlainName(name string) bool { return !strings.ContainsAny(name, "\t\n") }

// installedPath returns how the path of an installed copy of a module ends.
func installedPath(m *Meter, name string) string {
	root := path.Dir(name)
	for root != "." && m.files.Has(root+"/__init__.py") {
		root = path.Dir(root)
	}
	if root == path.Dir(name) {
		return "-packages/" + path.Base(name)
	}
	return "/" + strings.TrimPrefix(name, root+"/")
}

// pythonLog is what the processes of one command logged.
type pythonLog struct {
	*Meter
	targets []*codediff.File
	into    Record

	started, lost bool
	unmarked      map[*codediff.File]bool // these also ran without marks
	children      map[string]bool         // the commands that Python started
}

func (python) read(m *Meter, targets []*codediff.File, into Record) {
	log := &pythonLog{
		Meter: m, targets: targets, into: into, unmarked: map[*codediff.File]bool{}, children: map[string]bool{},
	}
	m.eachFile("python/log", func(file *os.File) {
		lines := bufio.NewScanner(file)
		lines.Buffer(nil, maxScriptBytes)
		for lines.Scan() {
			log.add(strings.Split(lines.Text(), "\t"))
		}
		log.lost = log.lost || lines.Err() != nil
	})
	commands := []string{m.script}
	for child := range log.children {
		commands = append(commands, child)
	}
	text := m.withScripts(strings.Join(commands, "\n"))
	if !log.started || log.lost || isolatesPython.MatchString(text) || clearsEnvironment.MatchString(text) {
		return
	}
	replacesPath := slices.ContainsFunc(setsPythonPath.FindAllString(text, -1), func(setting string) bool {
		return strings.Count(setting, "PYTHONPATH") == 1
	})
	for _, target := range targets {
		// A process that we did not follow leaves a .pyc file of what it imports, but none of its script.
		mayBeScript := into[target.Path] == nil || strings.Contains(target.Text, "__main__")
		shebang, _, _ := strings.Cut(target.Text, "\n")
		ranUnseen := log.unmarked[target] || hasBytecode(m, target.Path) || isolatesPython.MatchString(shebang)
		mayHaveRunUnseen := ranUnseen || replacesPath && mayBeScript
		if isPlainName(target.Path) && !mayHaveRunUnseen {
			into.Of(target.Path).Complete = true
		}
	}
}

func (l *pythonLog) add(fields []string) {
	event, fields := fields[0], fields[1:]
	switch event {
	case "started":
		l.started = true
		return
	case "child":
		l.children[strings.Join(fields, " ")] = true
		return
	}
	fields = append(fields, "", "", "", "") // those that an event lacks are empty
	number, err := strconv.Atoi(fields[0])
	if err != nil || number < 0 || number >= len(l.targets) {
		l.lost = true
		return
	}
	switch target := l.targets[number]; event {
	case "loaded":
		l.into.Of(target.Path).Loaded = true
		for _, span := range fields[1:] {
			l.addSpan(target, span, false, Origin{})
		}
	case "ran":
		var by Origin
		if file, inTree := strings.CutPrefix(fields[2], l.tree.Dir()+"/"); inTree {
			by = Origin{File: file, Title: fields[3]}
		}
		l.addSpan(target, fields[1], true, by)
	default:
		l.unmarked[target] = true
	}
}

// addSpan adds the lines FIRST-LAST.
func (l *pythonLog) addSpan(target *codediff.File, span string, ran bool, by Origin) {
	from, to, _ := strings.Cut(span, "-")
	first, _ := strconv.Atoi(from)
	last, _ := strconv.Atoi(to)
	if first < 1 || last > strings.Count(target.Text, "\n")+1 {
		return
	}
	for line := first; line <= last; line++ {
		l.into.Add(target, line, ran, by)
	}
}

// hasBytecode reports whether the tree holds a .pyc file of a module.
func hasBytecode(m *Meter, name string) bool {
	cached, _ := os.ReadDir(filepath.Join(m.tree.Dir(), path.Dir(name), "__pycache__"))
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name)) + "."
	return slices.ContainsFunc(cached, func(entry os.DirEntry) bool { return strings.HasPrefix(entry.Name(), stem) })
}
