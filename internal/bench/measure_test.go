package bench

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

// contender is a command that a benchmark times.
type contender struct {
	command func() *exec.Cmd
	prints  string // proof that it did the work

	wall, cpu []float64 // seconds
	peak      float64   // MB
}

// race runs each contender once to warm up, and then once in each round.
func race(b *testing.B, contenders ...*contender) {
	b.Helper()
	for _, c := range contenders {
		c.run(b)
		c.wall, c.cpu = nil, nil
	}
	for b.Loop() {
		for _, c := range contenders {
			c.run(b)
		}
	}
	b.ReportMetric(0, "ns/op")
}

func (c *contender) run(b *testing.B) {
	b.Helper()
	cmd := c.command()
	peakMB, start := testkit.MeasureMemory(cmd), time.Now()
	out := testkit.Run(b, cmd)
	c.wall = append(c.wall, time.Since(start).Seconds())
	out.Want(b, 0, c.prints)
	c.cpu = append(c.cpu, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds())
	c.peak = max(c.peak, peakMB())
}

func median(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// ratio is the median of the rounds' own ratios, which a slow minute moves less than a ratio of medians.
func ratio(these, those []float64) float64 {
	ratios := make([]float64, len(these))
	for i := range ratios {
		ratios[i] = these[i] / those[i]
	}
	return median(ratios)
}

// countCase is one call of count.sh, which every contender spells in its own way.
type countCase struct{ name, run, want string }

func countCases(n int) []countCase {
	kinds := []struct{ word, want string }{{"beta", "4"}, {"alpha", "1"}, {"gamma", "1"}}
	cases := make([]countCase, n)
	for i := range cases {
		kind := kinds[i%len(kinds)]
		cases[i] = countCase{
			fmt.Sprintf("%05d-%s", i+1, kind.word), "./count.sh " + kind.word + " sample.txt", kind.want,
		}
	}
	return cases
}

// caseEnv is what earnedpass's cases get, and so every contender's: both variables change the cost of starting bash.
func caseEnv() []string { return []string{"LANG=C.UTF-8", "SHELL=/bin/bash"} }

// countProject is examples/count with n frozen cases and further files, a hundred to a folder.
func countProject(b *testing.B, n, files int) *testkit.Project {
	b.Helper()
	p := testkit.CountProject(b)
	p.Env = append(p.Env, caseEnv()...)
	p.Git("init", "-q", "-b", "main")
	p.Git("config", "maintenance.auto", "false") // or git would repack in the background
	p.Remove(".earnedpass/cases")
	for _, c := range countCases(n) {
		p.Write(".earnedpass/cases/count/"+c.name+".yml", fmt.Sprintf("why: Speed.\nrun: %s\nexpect:\n  stdout: %s\n",
			c.run, c.want))
	}
	for i := range files {
		p.Write(fmt.Sprintf("src/%d/%d.c", i/100, i), strings.Repeat(fmt.Sprintf("int v%d;\n", i), 100))
	}
	p.Commit()
	return p
}

func earnedpassRun(b *testing.B, n, files int) *contender {
	b.Helper()
	p, binary := countProject(b, n, files), testkit.Binary(b)
	return &contender{command: func() *exec.Cmd {
		return p.Command(binary, "run")
	}, prints: fmt.Sprintf("\n%d passed, 0 failed", n)}
}
