package coverage

import (
	_ "embed"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/shell"
)

var (
	//go:embed probes/earnedpass_coverage.cjs
	nodeProbe string
	//go:embed probes/earnedpass_log.cjs
	nodeProbeLog string
	//go:embed probes/earnedpass_sources.cjs
	nodeProbeSources string
)

// nodeProbeFile is in a node_modules folder, so that the project's own coverage leaves it out.
const nodeProbeFile = "node_modules/earnedpass_coverage.cjs"

// nodeOnPath stands in front of node, for a command that replaces NODE_OPTIONS or clears the environment.
const nodeOnPath = `#!/usr/bin/env bash
bin=${0%/*}
option="--require \"${bin%/*}/` + nodeProbeFile + `\""
if [[ ${NODE_OPTIONS-} == *"$option"* ]]; then
  :
elif [[ ${EARNEDPASS_COVERAGE-} ]]; then
  export NODE_OPTIONS="$option ${NODE_OPTIONS-}"
else
  echo '{"missed": "a cleared environment"}' >>"${bin%/*}/node-cleared.log"
fi
exec "$(PATH=${PATH##*"$bin:"} type -P node)" "$@"
`

var buildFolder = regexp.MustCompile(`(^|/)(dist|build|out)/`)

// javaScript reads V8's own counts, which a probe takes in each Node process. So it is the same for every runner.
type javaScript struct{}

func (javaScript) setUp(m *Meter, targets []*codediff.File) setup {
	var paths []string
	for _, target := range targets {
		paths = append(paths, filepath.Join(m.tree.Dir(), target.Path))
	}
	list, _ := json.Marshal(paths) // strings cannot fail
	return setup{
		Files: map[string]string{
			nodeProbeFile: nodeProbe, "node-targets": string(list), "node-bin/node": nodeOnPath,
			"node_modules/earnedpass_log.cjs": nodeProbeLog, "node_modules/earnedpass_sources.cjs": nodeProbeSources,
		},
		Environment: "add_to NODE_OPTIONS ' ' " + shell.Quote(`--require "`+m.path(nodeProbeFile)+`"`) +
			"\nexport NODE_DISABLE_COMPILE_CACHE=1" + // code from that cache has no counters
			"\n! type -P node >/dev/null || add_to PATH : " + shell.Quote(m.path("node-bin")),
	}
}

// nodeEvent is a line of the log that the probe keeps for each thread.
type nodeEvent struct {
	Loaded *loadedScript
	Counts *struct {
		ID        string
		Functions []v8Function
		Tests     []string // the test files that ran meanwhile, where the probe knows them
	}
	Flushed bool   // the log holds all that has run so far
	Missed  string // why some code may have run unseen
}

// loadedScript is a script that V8 compiled. Its paths are absolute.
type loadedScript struct {
	ID, File string
	Sources  []string // what its source map names, or else its own file
	Copy     string   // the file that holds its text and map, if it has to do with a target
}

// nodeReader turns the logs into a record.
type nodeReader struct {
	*Meter
	targets []*codediff.File
	into    Record
	started time.Time
	layouts map[string][]*scriptLayout // by Copy

	missedAny bool
	missed    map[*codediff.File]bool
}

// read leaves out a file that no script held: a browser or another runtime may have run it.
func (javaScript) read(m *Meter, targets []*codediff.File, into Record) {
	r := &nodeReader{
		Meter: m, targets: targets, into: into, started: m.modified(m.path("node-targets")),
		layouts: map[string][]*scriptLayout{}, missed: map[*codediff.File]bool{},
	}
	m.eachFile("node-*.log", r.readThread)
	for _, target := range targets {
		if f := into[target.Path]; f != nil {
			f.Complete = !r.missedAny && !r.missed[target]
		}
	}
}

func (r *nodeReader) readThread(log *os.File) {
	scripts, isFlushed := map[string][]*scriptLayout{}, false
	for decoder := json.NewDecoder(log); ; {
		var event nodeEvent
		if err := decoder.Decode(&event); err != nil {
			r.missedAny = r.missedAny || !errors.Is(err, io.EOF)
			break
		}
		isFlushed = event.Flushed
		switch {
		case event.Missed != "":
			r.missedAny = true
		case event.Loaded != nil:
			scripts[event.Loaded.ID] = r.load(event.Loaded)
		case event.Counts != nil:
			for _, layout := range scripts[event.Counts.ID] {
				r.count(layout, event.Counts.Functions, event.Counts.Tests)
			}
		}
	}
	for _, layouts := range scripts {
		for _, layout := range layouts {
			r.missed[layout.target] = r.missed[layout.target] || !isFlushed
		}
	}
}

// load returns where a script holds each target.
func (r *nodeReader) load(script *loadedScript) []*scriptLayout {
	if script.Copy == "" && !slices.ContainsFunc(script.Sources, r.isSource) {
		r.missedAny = true // it may have been built from any target
	}
	if layouts, ok := r.layouts[script.Copy]; ok || script.Copy == "" {
		return layouts
	}
	var saved savedScript
	r.eachFile(script.Copy, func(file *os.File) { _ = json.NewDecoder(file).Decode(&saved) }) // empty: no layout
	var layouts []*scriptLayout
	for _, target := range r.targets {
		source := filepath.Join(r.tree.Dir(), target.Path)
		if source != script.File && !slices.Contains(script.Sources, source) {
			continue
		}
		isFresh := source == script.File || !r.isStored(script.File)
		if layout := saved.layOut(target, source, isFresh); layout != nil {
			layouts = append(layouts, layout)
		} else {
			r.missed[target] = true
		}
	}
	r.layouts[script.Copy] = layouts
	return layouts
}

func (r *nodeReader) count(layout *scriptLayout, functions []v8Function, tests []string) {
	origins := []Origin{{}}
	if len(tests) > 0 && !slices.ContainsFunc(tests, func(test string) bool { return !r.isSource(test) }) {
		origins = nil
		for _, test := range tests {
			origins = append(origins, Origin{File: r.fromRoot(test)})
		}
	}
	lines, isExact := layout.linesRun(functions)
	r.missed[layout.target] = r.missed[layout.target] || !isExact
	for line, ran := range lines {
		for _, origin := range origins {
			r.into.Add(layout.target, line, ran, origin)
		}
	}
}

func (r *nodeReader) fromRoot(file string) string { return strings.TrimPrefix(file, r.tree.Dir()+"/") }

// isStored reports whether a file is part of the revision, and the command has not written it anew.
func (r *nodeReader) isStored(file string) bool {
	name := r.fromRoot(file)
	return r.files.Has(name) && !r.modified(name).After(r.started)
}

// isSource reports whether a file is one that people wrote, as far as its place shows.
func (r *nodeReader) isSource(file string) bool {
	return r.isStored(file) && !buildFolder.MatchString(r.fromRoot(file))
}

// modified returns when a file of the tree or the meter was last written, or the zero time.
func (m *Meter) modified(name string) time.Time {
	file, err := m.tree.Open(name)
	if err != nil {
		return time.Time{}
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
