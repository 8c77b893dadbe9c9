package coverage

import (
	"bufio"
	_ "embed"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/shell"
)

//go:embed probes/earnedpass_coverage.rb
var rubyProbe string

// ruby measures with trace points on the targets' compiled code. The probe says what its log holds.
type ruby struct{}

func (ruby) setUp(m *Meter, targets []*codediff.File) setup {
	paths := []string{m.tree.Dir()}
	for _, target := range targets {
		paths = append(paths, path.Join(m.tree.Dir(), target.Path))
	}
	folder := shell.Quote(m.path("ruby"))
	return setup{
		Files: map[string]string{
			"ruby/earnedpass_coverage.rb": rubyProbe, "ruby/targets": strings.Join(paths, "\x00"),
		},
		Environment: "add_to RUBYLIB : " + folder + "; add_to RUBYOPT ' ' -rearnedpass_coverage",
	}
}

func (ruby) read(m *Meter, targets []*codediff.File, into Record) {
	commands := m.withScripts(m.script)
	doubted := clearsEnvironment.MatchString(commands) || strings.Contains(commands, "RUBYOPT")
	definesMethod := map[*codediff.File]map[int]bool{}
	m.eachFile("ruby/log", func(log *os.File) {
		const longestEvent = 1 << 20
		events := bufio.NewScanner(log)
		events.Buffer(nil, longestEvent)
		for events.Scan() {
			fields := append(strings.Split(events.Text(), "\t"), "", "", "", "")
			number, err := strconv.Atoi(fields[1])
			if err != nil || number < 0 || number >= len(targets) {
				doubted = true
				continue
			}
			target := targets[number]
			if fields[0] == "code" {
				definesMethod[target] = addRubyCode(target, fields[2], fields[3], into)
				continue
			}
			by := Origin{File: fields[3], Title: fields[4]}
			if path.IsAbs(by.File) {
				by = Origin{}
			}
			for _, line := range rubyLines(target, fields[2]) {
				if fields[0] == "call" {
					into.addRubyCall(target, line, by)
				} else if !definesMethod[target][line] { // to define a method is not to run it
					into.Add(target, line, true, by)
				}
			}
		}
		doubted = doubted || events.Err() != nil
	})
	for target := range definesMethod {
		f := into.Of(target.Path)
		f.Loaded, f.Complete = true, !doubted
	}
}

// addRubyCode adds a loaded file's executable lines, and returns those that define a method.
func addRubyCode(target *codediff.File, lines, methods string, into Record) map[int]bool {
	definesMethod := map[int]bool{}
	for _, line := range rubyLines(target, methods) {
		definesMethod[line] = true
	}
	for _, line := range rubyLines(target, lines+" "+methods) {
		into.Add(target, line, false, Origin{})
	}
	return definesMethod
}

// addRubyCall records that a method was called. Its body may have no line of its own.
func (r Record) addRubyCall(target *codediff.File, line int, by Origin) {
	r.Add(target, line, true, by)
	if function := target.FunctionAt(line); function != nil {
		r.AddRan(Record{target.Path: {Reach: map[int]map[Origin]bool{function.Line: {by: true}}}})
	}
}

// rubyLines returns the numbers in a text that are lines of the target.
func rubyLines(target *codediff.File, text string) []int {
	var lines []int
	last := strings.Count(target.Text, "\n") + 1
	for word := range strings.FieldsSeq(text) {
		if line, err := strconv.Atoi(word); err == nil && 1 <= line && line <= last {
			lines = append(lines, line)
		}
	}
	return lines
}
