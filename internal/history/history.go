// Package history replays past commits through the pipeline, to show what the gate would have done to them.
package history

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"syscall"
	"time"

	"github.com/earnedpass/earnedpass/internal/change"
	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/pipeline"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// Options says which commits to replay, and how.
type Options struct {
	Range   string // a revision or a range, as git reads it
	Limit   int    // the most commits; 0: all of the range
	Plant   bool   // plant defects, as the Action does
	Results string // a folder for each commit's results file; "" keeps none
}

// Replay is a list of commits, and today's settings for them.
type Replay struct {
	Commits []change.Commit // newest first

	where      workspace.Options
	opts       Options
	today      *snapshot.Snapshot
	config     *config.Config
	configText []byte
}

// Open lists the commits and reads today's config. It runs none of the project's code.
func Open(ctx context.Context, where workspace.Options, opts Options) (_ *Replay, err error) {
	p := &Replay{where: where, opts: opts}
	p.where.Root, err = workspace.ResolveRoot(where.Root)
	if err != nil {
		return nil, err
	}
	repo, err := change.Open(ctx, p.where.Root, where.Environ)
	if err != nil {
		return nil, fmt.Errorf("reading the history: %w", err)
	}
	if opts.Range == "HEAD" && repo.Head(ctx) == "" {
		return nil, &input.Error{Problem: "this branch has no commit yet", Fix: "name one that has"}
	}
	p.Commits, err = repo.FirstParents(ctx, opts.Range, opts.Limit)
	if err != nil {
		return nil, err
	}
	working, err := repo.Working(ctx)
	if err != nil {
		return nil, err
	}
	p.today = working.HeadFiles
	return p, p.readConfig()
}

func (p *Replay) readConfig() (err error) {
	p.config, err = config.Read(p.today)
	if err != nil || p.config.Path == "" {
		return err
	}
	// Where these block, a replay without planting would show too few reds.
	levels := p.config.Rules
	p.opts.Plant = p.opts.Plant ||
		levels.Level(rules.NotChecked) == rules.Block || levels.Level(rules.DefectSurvived) == rules.Block
	p.configText, err = p.today.Read(p.config.Path, input.MaxConfigBytes)
	return err
}

// Judge compares one commit with its first parent. It fails only if it is interrupted, or cannot keep the results.
func (p *Replay) Judge(
	ctx context.Context, commit change.Commit, progress workspace.Progress,
) (results.PastCommit, error) {
	start, startCPU := time.Now(), cpuTime()
	where := p.where
	where.Progress = progress
	past := results.PastCommit{Commit: commit.ID, Subject: commit.Subject, Findings: []rules.Kind{}}
	where, err := p.prepare(ctx, where, commit.ID)
	if err != nil {
		leaveOut(&past, err)
		return past, ctx.Err()
	}
	r := pipeline.Verify(ctx, where, pipeline.Options{Plant: p.opts.Plant, NoVerifier: true})
	past.Seconds, past.CPUSeconds = seconds(time.Since(start)), seconds(cpuTime()-startCPU)
	describe(&past, r)
	if past.IsRed() {
		p.excuse(ctx, &past, r, where)
	}
	if ctx.Err() != nil {
		return past, ctx.Err()
	}
	return past, p.keep(commit.ID, r)
}

// prepare points a run at a commit and its first parent, both with today's config.
func (p *Replay) prepare(ctx context.Context, where workspace.Options, commit string) (workspace.Options, error) {
	// A repository holds the files that it has read, so each commit opens its own.
	repo, err := change.Open(ctx, where.Root, where.Environ)
	if err != nil {
		return where, err
	}
	parents, err := repo.Parents(ctx, commit)
	if err != nil {
		return where, err
	}
	if len(parents) == 0 {
		return where, noParent("It is the first commit, so there is nothing to compare it with.")
	}
	if _, err := repo.Resolve(ctx, parents[0]); err != nil {
		return where, noParent("This shallow clone ends here. `git fetch --unshallow` brings the rest.")
	}
	c, err := repo.Between(ctx, parents[0], commit)
	if err != nil {
		return where, err
	}
	c.Omit(append(c.HeadFiles.Select(config.IsFile), c.BaseFiles.Select(config.IsFile)...)...)
	if p.config.Path != "" {
		c.Put(p.config.Path, p.configText)
	}
	where.Repo, where.Past = repo, c
	return where, nil
}

func (p *Replay) keep(commit string, r *results.Results) error {
	if p.opts.Results == "" {
		return nil
	}
	file := results.File{Root: p.where.Root, Name: filepath.Join(p.opts.Results, commit+".json")}
	if err := file.CheckReplaceable(); err != nil {
		return err
	}
	return file.Write(r)
}

// cpuTime returns what this process and its ended children have used so far.
func cpuTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage)
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

func seconds(d time.Duration) float64 { return math.Round(d.Seconds()*100) / 100 }
