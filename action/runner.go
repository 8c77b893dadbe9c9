package action

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/sethvargo/go-githubactions"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/report"
	"github.com/earnedpass/earnedpass/internal/results"
)

const (
	// Past 1 MiB the runner drops the whole summary. It masks first, which can lengthen it.
	maxSummaryBytes = 1000 << 10
	// The runner shows this many annotations of each level for a step.
	maxLogAnnotations = 10
)

// runner is what a step can say without a token: its log, its summary and its outputs.
type runner struct {
	*githubactions.Action
	log     io.Writer
	secrets *secrets
}

func newRunner(environ []string, log io.Writer, secrets *secrets) *runner {
	// The input's default, for a step that runs the program itself. An empty input comes later, and wins.
	environ = append([]string{"INPUT_GITHUB_TOKEN=" + input.Getenv(environ, "GITHUB_TOKEN")}, environ...)
	getenv := func(name string) string { return input.Getenv(environ, name) }
	return &runner{githubactions.New(githubactions.WithWriter(log), githubactions.WithGetenv(getenv)), log, secrets}
}

// command writes one line that the runner reads as a message of a level.
func (r *runner) command(level, message string, properties githubactions.CommandProperties) {
	r.IssueCommand(&githubactions.Command{
		Name:       level,
		Message:    report.Plain(r.secrets.mask(message)),
		Properties: properties,
	})
}

func (r *runner) notice(message string) { r.command("notice", message, nil) }

// warn reports an error that leaves the verdict as it is.
func (r *runner) warn(err error) {
	if err != nil {
		r.command("warning", "earnedpass: "+err.Error(), nil)
	}
}

// annotate needs no token, so it also reaches a fork's pull request. A red job always says why it is red.
func (r *runner) annotate(res *results.Results, annotations []report.Annotation, advisory bool) {
	if res.Verdict.ExitCode() != 0 && (len(annotations) == 0 || annotations[0].Level != report.LevelFailure) {
		annotations = slices.Insert(annotations, 0, report.Annotation{
			Level:   report.LevelFailure,
			Message: report.Headline(res),
		})
	}
	shown := map[string]int{}
	for _, a := range annotations {
		level := "warning"
		if a.Level == report.LevelFailure && !advisory {
			level = "error"
		}
		shown[level]++
		if shown[level] > maxLogAnnotations {
			continue
		}
		properties := githubactions.CommandProperties{"title": strings.TrimSuffix("earnedpass: "+a.Title, ": ")}
		if a.Path != "" {
			properties["file"], properties["line"] = report.Plain(a.Path), strconv.Itoa(a.Line)
		}
		r.command(level, a.Message, properties)
	}
}

// setOutputs writes values of one line each, which the library's fixed delimiter needs.
func (r *runner) setOutputs(res *results.Results, file string) {
	counts := res.Count()
	r.toFile("GITHUB_OUTPUT", func() {
		r.SetOutput("verdict", string(res.Verdict))
		r.SetOutput("passed", strconv.Itoa(counts.Passed))
		r.SetOutput("failed", strconv.Itoa(counts.Failed))
		r.SetOutput("results", file)
	})
}

func (r *runner) summarise(markdown string) {
	r.toFile("GITHUB_STEP_SUMMARY", func() { r.AddStepSummary(markdown) })
}

// toFile calls the library, which panics if it cannot write a command file.
func (r *runner) toFile(variable string, write func()) {
	defer func() {
		if fault := recover(); fault != nil {
			r.warn(fmt.Errorf("writing %s: %v", variable, fault))
		}
	}()
	if r.Getenv(variable) != "" {
		write()
	}
}
