package testreport

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
)

var (
	goLogLine     = regexp.MustCompile(`(?m)^\s*\S.*?\.go:\d+(?::\d+)?: (.*)$`)
	goFailedBuild = regexp.MustCompile(`^FAIL\s+(\S+) \[(?:build|setup) failed\]`)
	goCrash       = regexp.MustCompile(`(?m)^(panic|fatal error): .*$`)
)

type goEvent struct {
	Action, Package, Test, Output string
	ImportPath, FailedBuild       string
}

type goPackage struct {
	name    string
	output  excerpt
	running map[string]*goTest
	failed  []int // indexes into the report's tests
	ended   bool
}

type goTest struct {
	index  int
	output excerpt
}

type goReader struct {
	report   Report
	packages map[string]*goPackage
	builds   map[string]*excerpt
	building string // the package that the lines outside any event are about
}

func readGo(r io.Reader) (*Report, error) {
	g := goReader{packages: make(map[string]*goPackage), builds: make(map[string]*excerpt)}
	err := eachLine(r, func(line []byte) error {
		var event goEvent
		if !bytes.HasPrefix(line, []byte("{")) {
			g.takeText(string(line))
			return nil
		}
		if json.Unmarshal(line, &event) == nil {
			g.take(&event)
		} else if bytes.HasPrefix(line, []byte(`{"`)) {
			g.report.Incomplete = "an event in it is cut off"
		}
		if len(g.report.Tests) > input.MaxCases {
			return errTooMany
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(g.packages) == 0 && len(g.builds) == 0 {
		return nil, errors.New("it holds no event of go test -json")
	}
	for _, name := range slices.Sorted(maps.Keys(g.packages)) {
		if p := g.packages[name]; !p.ended {
			g.settle(p)
			g.report.Incomplete = "the tests of " + name + " stopped before their end"
		}
	}
	if len(g.packages) == 0 && len(g.report.Faults) == 0 {
		for _, name := range slices.Sorted(maps.Keys(g.builds)) {
			g.addFault(name, "does not build", g.builds[name].String())
		}
	}
	return &g.report, nil
}

// takeText reads a line that is no event. Before Go 1.24, that is how a failed build is told.
// Other such lines are what a wrapper or a TestMain printed.
func (g *goReader) takeText(line string) {
	if match := goFailedBuild.FindStringSubmatch(line); match != nil {
		g.addFault(match[1], "does not build", g.textBuild(match[1]))
		return
	}
	if header, ok := strings.CutPrefix(line, "# "); ok {
		g.building, _, _ = strings.Cut(header, " ")
	}
	if g.building != "" {
		g.take(&goEvent{Action: "build-output", ImportPath: g.building, Output: line + "\n"})
	}
}

// textBuild returns the compiler's errors for a package, or else the last ones, which are of a package that it imports.
func (g *goReader) textBuild(pkg string) string {
	if build := cmp.Or(g.builds[pkg], g.builds[pkg+"_test"], g.builds[g.building]); build != nil {
		return build.String()
	}
	return ""
}

func (g *goReader) take(e *goEvent) {
	if e.Action == "build-output" {
		if g.builds[e.ImportPath] == nil {
			g.builds[e.ImportPath] = new(excerpt)
		}
		g.builds[e.ImportPath].add([]byte(e.Output))
		return
	}
	if e.Action == "" || e.Action == "build-fail" {
		return
	}
	p := g.packages[e.Package]
	if p == nil {
		p = &goPackage{name: e.Package, running: make(map[string]*goTest)}
		g.packages[e.Package] = p
	}
	switch {
	case e.Action == "output":
		g.takeOutput(p, e)
	case e.Action == "start":
		p.ended = false
	case e.Test == "":
		if e.Action == "pass" || e.Action == "fail" || e.Action == "skip" {
			g.endPackage(p, e)
		}
	case strings.HasPrefix(e.Test, "Benchmark") && e.Action != "fail":
		// A benchmark checks nothing, and has no end event when all goes well.
	case e.Action == "run":
		g.start(p, e.Test)
	case e.Action == "pass":
		g.end(p, e.Test, Passed)
	case e.Action == "fail":
		g.end(p, e.Test, Failed)
	case e.Action == "skip":
		g.end(p, e.Test, Skipped)
	}
}

func (g *goReader) takeOutput(p *goPackage, e *goEvent) {
	line := strings.TrimLeft(e.Output, " ")
	switch t := p.running[e.Test]; {
	case isGoStatusLine(line):
	case t != nil:
		t.output.add([]byte(e.Output))
	case strings.HasPrefix(line, "ok  \t") && strings.Contains(line, "\t(cached)"):
		g.report.Incomplete = "the results of " + p.name + " are from go's cache; add -count=1"
	default:
		p.output.add([]byte(e.Output))
	}
}

// isGoStatusLine reports whether a line only repeats what an event says.
func isGoStatusLine(line string) bool {
	return slices.ContainsFunc([]string{"=== ", "--- PASS: ", "--- FAIL: ", "--- SKIP: "}, func(start string) bool {
		return strings.HasPrefix(line, start)
	})
}

func (g *goReader) start(p *goPackage, name string) *goTest {
	// Until it ends, it has failed.
	test := Test{Group: p.name, Name: name, Status: Failed, Message: "started and never ended"}
	if parent, _, nested := strings.Cut(name, "/"); nested {
		test.Parent = parent
	}
	t := &goTest{index: len(g.report.Tests)}
	g.report.Tests = append(g.report.Tests, test)
	p.running[name], p.ended = t, false
	return t
}

func (g *goReader) end(p *goPackage, name string, status Status) {
	running := p.running[name]
	if running == nil {
		running = g.start(p, name)
	}
	delete(p.running, name)
	t := &g.report.Tests[running.index]
	t.Status, t.Message = status, ""
	switch status {
	case Skipped:
		t.Message = goMessage(running.output.String())
	case Failed:
		t.Detail = running.output.String()
		t.Message, t.Assertion = cmp.Or(goMessage(t.Detail), "failed"), !goCrash.MatchString(t.Detail)
		p.failed = append(p.failed, running.index)
	}
}

func (g *goReader) endPackage(p *goPackage, e *goEvent) {
	g.settle(p)
	switch build := g.builds[e.FailedBuild]; {
	case build != nil:
		g.addFault(p.name, "does not build", build.String())
	case goFailedBuild.MatchString(p.output.String()) && g.building != "":
		g.addFault(p.name, "does not build", g.textBuild(p.name))
	case e.Action == "fail" && len(p.failed) == 0:
		g.addFault(p.name, "failed outside any test", p.output.String())
	}
	*p = goPackage{name: p.name, running: p.running, ended: true}
}

// settle completes a package's failures with what only its other tests show.
func (g *goReader) settle(p *goPackage) {
	for _, running := range p.running {
		t := &g.report.Tests[running.index]
		t.Detail = cmp.Or(running.output.String(), p.output.String())
		t.Message = cmp.Or(FirstLine(goCrash.FindString(t.Detail)), t.Message)
		p.failed = append(p.failed, running.index)
	}
	clear(p.running)

	// A subtest's panic is printed under the test that encloses it.
	crashes, enclosing := make(map[string]*Test), make(map[string]bool)
	for _, i := range p.failed {
		t := &g.report.Tests[i]
		if goCrash.MatchString(t.Detail) {
			crashes[cmp.Or(t.Parent, t.Name)] = t
		}
		for at, c := range t.Name {
			if c == '/' {
				enclosing[t.Name[:at]] = true
			}
		}
	}
	for _, i := range p.failed {
		t := &g.report.Tests[i]
		switch crash := crashes[cmp.Or(t.Parent, t.Name)]; {
		case t.Detail == "" && enclosing[t.Name]:
			t.Message, t.Assertion, t.Inherited = "a subtest failed", false, true
		case t.Detail == "" && crash != nil:
			t.Message, t.Detail, t.Assertion = crash.Message, crash.Detail, false
		}
	}
}

func (g *goReader) addFault(pkg, what, detail string) {
	if cause := goMessage(detail); cause != "" {
		what += ": " + cause
	}
	g.report.Faults = append(g.report.Faults, Fault{Group: pkg, Message: what, Detail: detail})
}

func goMessage(output string) string {
	if crash := goCrash.FindString(output); crash != "" {
		return FirstLine(crash)
	}
	if at := goLogLine.FindStringSubmatchIndex(output); at != nil {
		return FirstLine(output[at[2]:])
	}
	return FirstLine(output)
}
