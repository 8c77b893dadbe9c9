package testrunner

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
)

// Raised says where a failure was raised. The zero value means that the runner's words do not say.
type Raised struct {
	// File and Line are the innermost frame that is the project's. A crash may be known to be in the code without one.
	File string
	Line int
	// InCode is set where that frame is product code, and not a test or what supports one.
	InCode bool
	// MissingAPI is set where the test asks for a name or a signature that the code does not offer, or has deprecated.
	MissingAPI bool
}

// IsCrashInCode reports whether the code itself failed on a call that it offers.
func (r Raised) IsCrashInCode() bool { return r.InCode && !r.MissingAPI }

// traceFormat is how one language prints a stack trace.
type traceFormat struct {
	frame         *regexp.Regexp // matches a file and a line
	innermostLast bool
}

var traceFormats = []traceFormat{
	{regexp.MustCompile(`(?m)^([^\sE>].*?\.py|E\S*\.py):(\d+):(?: |$)`), true},                     // pytest
	{regexp.MustCompile(`(?m)^(?:E)?\s*File "(.+?)", line (\d+)`), true},                           // Python
	{regexp.MustCompile(`(?m)^\t(.+\.go):(\d+)(?: \+0x\w+)?(?: fp=.*)?$`), false},                  // Go
	{regexp.MustCompile(`(?m)^\s*at \S+\(([^():]+):(\d+)\)$`), false},                              // the JVM
	{regexp.MustCompile(`(?m)^(?:\s*from )?\s*(.+?\.rb):(\d+):in `), false},                        // Ruby
	{regexp.MustCompile(`(?m)^(.+\.php):(\d+)$`), false},                                           // PHP
	{regexp.MustCompile(`(?m)(?:\(|^\s*(?:at (?:async )?)?)([^()\n]+\.\w+):(\d+):\d+\)?$`), false}, // JavaScript
}

var (
	missingName = regexp.MustCompile(`\b(?:AttributeError|ImportError|ModuleNotFoundError|NameError|ReferenceError|` +
		`NoMethodError|LoadError|NoSuch(?:Method|Field)Error|NoClassDefFoundError)\b|` +
		`is not a (?:function|constructor)|does not provide an export|Cannot find (?:module|package)|` +
		`Failed to (?:load|resolve|open)|Call to (?:undefined|private|protected)|Undefined (?:constant|property)|` +
		`" not found|does not (?:build|compile)|: undefined: `)
	wrongCall = regexp.MustCompile(`unexpected keyword argument|required (?:positional|keyword-only) argument|` +
		`takes .* (?:positional )?arguments?|multiple values for argument`)
	// Ruby and PHP raise these in the function that was called, so the frame before it is the one at fault.
	refusedCall = regexp.MustCompile(`wrong number of arguments|(?:missing|unknown) keywords?:|Too few arguments|` +
		`Unknown named parameter|Argument #\d+ .*must be of type`)
	deprecation = regexp.MustCompile(`\w*(?:Deprecat\w+|Future)Warning\b`)
	lastQuoted  = regexp.MustCompile("['`](\\w+)'[^']*$")
	forwards    = regexp.MustCompile(`\*\*?\w*(?:args|kw)|__getattr__|method_missing`)
)

type frame struct {
	file string
	line int
}

// Raised returns where a failed test's failure was raised.
func (s *Source) Raised(t *Test) Raised {
	src := s.from(t.dir)
	own, _ := s.Declaration(t)
	if finder, ok := t.runner.(raiseFinder); ok {
		if raised, known := finder.raised(src, t); known {
			return raised
		}
	}
	words := t.Message + "\n" + firstLines(t.Detail)
	if t.ID == CommandTest { // its output may name the exception anywhere
		words = t.Message + "\n" + t.Detail
	}
	frames := src.frames(t.Detail, own, t.Folder)
	if len(frames) == 0 { // a check that prints no trace
		file, line := src.placeIn(t.Message+"\n"+t.Detail, own, t.Folder)
		return Raised{File: file, Line: line, MissingAPI: !t.Assertion && missingName.MatchString(words)}
	}
	raised := src.raisedAt(frames, own, words)
	raised.MissingAPI = raised.MissingAPI && !t.Assertion
	return raised
}

// CaughtMissingAPI reports whether a check failed on the error of a name that is gone, as assert.throws does.
func (t *Test) CaughtMissingAPI() bool {
	return t.Assertion && missingName.MatchString(t.Message+"\n"+t.Detail)
}

// RaisedBy is Raised for a unit that did not build or load.
func (s *Source) RaisedBy(cause Fault) Raised {
	if frames := s.frames(cause.Detail, cause.Path, ""); len(frames) > 0 {
		return s.raisedAt(frames, cause.Path, cause.Message+"\n"+firstLines(cause.Detail))
	}
	file, line := s.PlaceOf(cause)
	inCode := file != cause.Path && s.IsCode(file) && !s.MayMixTests(file)
	lacksName := missingName.MatchString(cause.Message)
	return Raised{File: file, Line: line, InCode: inCode, MissingAPI: !inCode && lacksName}
}

// raiseFinder is a Runner whose failures come with no stack trace.
type raiseFinder interface {
	raised(src *Source, t *Test) (r Raised, known bool)
}

// firstLines returns the part of a failure's text in which any runner names the exception.
func firstLines(detail string) string {
	const count = 8
	lines := strings.SplitN(detail, "\n", count+1)
	return strings.Join(lines[:min(len(lines), count)], "\n")
}

// raisedAt takes a failure's frames, its test's file and its words.
func (s *Source) raisedAt(frames []frame, own, words string) Raised {
	inTests := func(f frame) bool { return f.file == own || !s.IsCode(f.file) }
	innermost, caller := frames[0], slices.IndexFunc(frames, inTests)
	raised := Raised{File: innermost.file, Line: innermost.line, InCode: caller != 0}
	lacksName := missingName.MatchString(words) || wrongCall.MatchString(words)
	switch {
	case deprecation.MatchString(words):
		raised.MissingAPI = true
	case refusedCall.MatchString(words):
		raised.MissingAPI = caller == 0 || caller == 1
	case caller == 0:
		raised.MissingAPI = lacksName
	case lacksName && caller > 0:
		raised.MissingAPI = s.onlyPassesOn(innermost, frames[caller], words)
	}
	return raised
}

// onlyPassesOn reports whether code failed on a name or an argument that it took from the test, as a decorator does.
func (s *Source) onlyPassesOn(code, test frame, words string) bool {
	message, _, _ := strings.Cut(words, "\n")
	if wrongCall.MatchString(message) && forwards.MatchString(s.Lines(code.file)[code.line-1]) {
		return true
	}
	name := lastQuoted.FindStringSubmatch(message)
	spells := func(lines ...string) bool {
		return containsWord(strings.Split(strings.Join(lines, " "), "."), name[1])
	}
	// Code that spells the name itself did not get it from the test.
	return name != nil && spells(s.Block(test.file, test.line)...) && !spells(s.Lines(code.file)[code.line-1])
}

// IsCode reports whether a file is, by its name, the product and none of the suite's checks.
func (s *Source) IsCode(file string) bool {
	isCheck := s.TestFiles.Match(file) || once(s.Files, "harness", s.suite.HarnessFiles).Match(file)
	return file != "" && (lang.IsProductCode(file) && !isCheck || s.MayMixTests(file))
}

// frames returns the project's frames in a stack trace, from the innermost.
func (s *Source) frames(trace, own, near string) []frame {
	for _, format := range traceFormats {
		var frames []frame
		for _, match := range format.frame.FindAllStringSubmatch(trace, -1) {
			file := s.resolveLoosely(strings.TrimSpace(match[1]), near)
			if strings.HasSuffix(own, "/"+match[1]) && lang.Of(own) == lang.Java {
				file = own
			}
			line, _ := strconv.Atoi(match[2])
			if file != "" && !lang.IsVendored(file) && line >= 1 && line <= len(s.Lines(file)) {
				frames = append(frames, frame{file, line})
			}
		}
		if format.innermostLast {
			slices.Reverse(frames)
		}
		if len(frames) > 0 {
			return frames
		}
	}
	return nil
}
