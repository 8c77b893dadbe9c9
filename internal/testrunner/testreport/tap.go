package testreport

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
)

var (
	tapPlan = regexp.MustCompile(`^1\.\.(\d+)\s*(#.*)?$`)
	// A directive is a word of its own. Many runners do not escape a title such as "opens /app#todos" or "#todo".
	tapDirective = regexp.MustCompile(
		`(?:^|\s)(#(\s+(?i:skip(?:ped|ping)?|todo|expected failure)|SKIP|TODO|skip)(?:[\s:].*)?)$`)
	tapLocation = regexp.MustCompile(`^(.+?):(\d+)(?::\d+)?$`)
	tapEscapes  = strings.NewReplacer(`\#`, "#", `\\`, `\`)
)

// tapPoint is a result line, with the lines below it that say more.
type tapPoint struct {
	Test
	indent   int
	excused  bool // it has a directive
	isSuite  bool // node's describe
	isNode   bool
	inYAML   bool
	wantLine bool   // the message is on the next line
	kind     string // of the exception
	before   string // the comments above it
	detail   excerpt
}

type tapReader struct {
	report   Report
	indents  []int // for each test, that of the outermost result read so far that holds it
	point    *tapPoint
	comments excerpt

	planned, seen int // at the top level
	hasPlan       bool
}

func readTAP(r io.Reader) (*Report, error) {
	var t tapReader
	err := eachLine(r, func(line []byte) error { return t.take(string(line)) })
	if err != nil {
		return nil, err
	}
	t.finishPoint()
	switch {
	case t.report.Incomplete != "":
	case !t.hasPlan && len(t.report.Tests) == 0:
		return nil, errors.New("it is not TAP: it has neither a plan nor a result")
	case !t.hasPlan:
		t.report.Incomplete = "it has no plan (1..N), so it may have stopped early"
	case t.planned != t.seen:
		t.report.Incomplete = fmt.Sprintf("it plans %d tests and reports %d", t.planned, t.seen)
	}
	return &t.report, nil
}

func (t *tapReader) take(line string) error {
	text := strings.TrimLeft(line, " \t")
	indent := len(line) - len(text)
	if p := t.point; p != nil && p.inYAML && (indent > p.indent || text == "") {
		p.takeYAML(line, text, indent)
		return nil
	}
	switch rest, failed := strings.CutPrefix(text, "not "); {
	case rest == "ok" || strings.HasPrefix(rest, "ok "):
		t.finishPoint()
		t.startPoint(rest[len("ok"):], failed, indent)
		if indent > 4*input.MaxNesting {
			return errTooDeep
		}
		if len(t.report.Tests) > input.MaxCases {
			return errTooMany
		}
	case text == "---" && t.point != nil && indent > t.point.indent:
		t.point.inYAML = true
	case strings.HasPrefix(text, "# Subtest"):
		t.finishPoint()
	case strings.HasPrefix(text, "#"):
		comment := []byte(strings.TrimPrefix(text[1:], " ") + "\n")
		if p := t.point; p != nil && p.Status == Failed && !p.isNode {
			p.detail.add(comment)
		} else {
			t.comments.add(comment)
		}
	case strings.HasPrefix(text, "Bail out!"):
		t.report.Incomplete = "the runner gave up: " + FirstLine(text)
	case indent == 0 && tapPlan.MatchString(text):
		count, _ := strconv.Atoi(tapPlan.FindStringSubmatch(text)[1])
		t.planned, t.hasPlan = t.planned+count, true
	}
	return nil
}

func (t *tapReader) startPoint(rest string, failed bool, indent int) {
	p := &tapPoint{Test: Test{Status: Passed}, indent: indent}
	if failed {
		p.Status, p.Assertion, p.before = Failed, true, t.comments.String()
	}
	// The number is no part of the name: it shifts when an earlier test goes.
	name := strings.TrimLeft(strings.TrimLeft(rest, " "), "0123456789")
	if strings.Contains(name, "#") {
		if at := tapDirective.FindStringSubmatchIndex(name); at != nil {
			// A skip does not excuse "not ok".
			p.excused = !failed || !strings.Contains(strings.ToLower(name[at[4]:at[5]]), "skip")
			if p.excused {
				p.Status, p.Assertion, p.Message = Skipped, false, FirstLine(strings.TrimLeft(name[at[5]:], ":"))
			}
			name = name[:at[2]]
		}
		name, _, _ = strings.Cut(name, " # time=")
	}
	name = strings.TrimPrefix(strings.TrimSpace(name), "- ")
	p.Name = cmp.Or(tapEscapes.Replace(strings.TrimSuffix(name, " {")), "test")
	if indent == 0 {
		t.seen++
	}
	t.point, t.comments = p, excerpt{}
}

func (p *tapPoint) takeYAML(line, text string, indent int) {
	isKey := indent <= p.indent+2 || p.detail.start == nil
	if text == "..." && indent <= p.indent+4 && (isKey || !p.isNode) {
		p.inYAML = false
		return
	}
	key, value, _ := strings.Cut(text, ": ")
	value = strings.Trim(value, `'"`+"`")
	switch {
	case p.wantLine:
		p.Message, p.wantLine = FirstLine(text), false
	case key == "duration_ms" && isKey:
		p.isNode = true
		return
	case key == "type" && isKey:
		p.isSuite = value == "suite"
		return
	case p.Status != Failed, strings.Contains(text, "node:internal/"), strings.Contains(text, "(node:async_hooks"):
		return
	case (key == "location" || key == "at") && tapLocation.MatchString(value):
		at := tapLocation.FindStringSubmatch(value)
		p.File = at[1]
		p.Line, _ = strconv.Atoi(at[2])
		return
	case key == "failureType" && isKey:
		p.Inherited = value == "subtestsFailed"
		p.Assertion = value == "testCodeFailure"
		return
	case key == "name" && p.kind == "" && (isKey || !p.isNode):
		p.kind = value
	case (key == "error" || key == "message") && p.Message == "":
		p.Message, p.wantLine = FirstLine(value), strings.HasPrefix(value, "|") || strings.HasPrefix(value, ">")
	}
	if p.Status == Failed {
		p.detail.add([]byte(line[min(indent, p.indent+2):] + "\n"))
	}
}

// finishPoint adds the last result to the report, and puts its name on the results indented above it.
func (t *tapReader) finishPoint() {
	p := t.point
	if p == nil {
		return
	}
	t.point = nil
	first := len(t.indents)
	for first > 0 && t.indents[first-1] > p.indent {
		first--
	}
	within := t.report.Tests[first:]
	for i := range within {
		inner := &within[i]
		t.indents[first+i], inner.Name = p.indent, p.Name+Separator+inner.Name
		if !p.isSuite {
			inner.Parent = p.Name
		} else if inner.Parent != "" {
			inner.Parent = p.Name + Separator + inner.Parent
		}
		if p.excused {
			inner.Status = Skipped
		}
	}
	holdsFailure := slices.ContainsFunc(within, func(inner Test) bool { return inner.Status == Failed })

	p.StandIn = p.isNode && p.indent == 0 && len(within) == 0 && namesScript(p.Name)
	if p.Status == Failed {
		p.describeFailure(holdsFailure)
	}
	if !p.isSuite {
		t.report.Tests, t.indents = append(t.report.Tests, p.Test), append(t.indents, p.indent)
	} else if p.Status == Failed && !p.Inherited {
		t.report.Faults = append(t.report.Faults,
			Fault{Group: p.File, Message: p.Name + ": " + p.Message, Detail: p.Detail})
	}
}

func (p *tapPoint) describeFailure(holdsFailure bool) {
	p.Detail = p.detail.String()
	if p.StandIn {
		// What the file printed as it died.
		p.Detail = Excerpt(p.before + "\n" + p.Detail)
		for line := range strings.Lines(p.before) {
			if exception.MatchString(line) {
				p.Message, p.kind = FirstLine(line), exception.FindString(line)
				break
			}
		}
	}
	if p.isNode {
		p.kind = cmp.Or(p.kind, "Error") + ": " + p.Message
	} else {
		p.Inherited = holdsFailure
	}
	p.Message = cmp.Or(p.Message, FirstLine(p.Detail), "not ok")
	p.Assertion = p.Assertion && !p.Inherited && isAssertion(p.kind)
}
