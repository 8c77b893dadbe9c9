package check

import (
	"context"
	"path"

	"github.com/earnedpass/earnedpass/internal/coverage"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/sandbox"
)

// Measured returns the case with a RunWithReruns that also records, under id, which lines of the log's targets ran.
// Coverage never decides the case: a failure under it is judged by runs without it. A nil log measures nothing.
func (c Case) Measured(log *coverage.Log, id string) Case {
	if log != nil && len(log.Targets) > 0 {
		c.log, c.id = log, id
	}
	return c
}

// Build makes, once, the build that cases measured in the log start from. With a nil log it is the plain one.
// A failed build is a *BuildError.
func (r *Revision) Build(ctx context.Context, command string, log *coverage.Log) error {
	b, err := r.measuredBuild(ctx, command, log)
	if err == nil && b == nil {
		_, err = r.Pool(ctx, command)
	}
	return err
}

// measuredBuild runs a build under the instruments, since some languages are instrumented as they compile.
// It returns nil where the plain build must serve: no instrument applies, or the build fails under them.
func (r *Revision) measuredBuild(ctx context.Context, command string, log *coverage.Log) (*build, error) {
	if log == nil {
		return nil, nil
	}
	b := r.buildOf(buildKey{command, log})
	b.once.Do(func() {
		b.meters = coverage.NewMeters(r.files, log.Targets)
		if b.meters == nil || command == "" {
			return
		}
		b.pool, _, b.err = r.unbuilt.BuildWith(ctx, func(tree *sandbox.Tree) (sandbox.Outcome, error) {
			// The meter's folder stays with the build's tree, since what was built may name it.
			meter, err := coverage.Start(tree, r.files, log.Targets)
			if err != nil {
				return sandbox.Outcome{}, err
			}
			out, err := tree.Run(ctx, sandbox.Command{Script: meter.Wrap(command), Timeout: BuildTimeout, Logs: true})
			b.record = meter.Read()
			return out, err
		})
		if b.pool == nil || b.record.IsStale() {
			b.meters = nil
		}
	})
	if b.meters == nil {
		return nil, b.err
	}
	return b, nil
}

// onceMeasured is once, under the instruments if the case is measured and any applies.
func (c Case) onceMeasured(ctx context.Context) (Execution, error) {
	b, err := c.on.measuredBuild(ctx, c.build, c.log)
	if err != nil {
		return Execution{}, err
	}
	if b == nil {
		if c.log != nil {
			c.log.Put(c.id, nil) // it may run lines that other checks miss
		}
		return c.once(ctx)
	}
	pool := b.pool
	if c.build == "" {
		pool = c.on.unbuilt
	}
	var out sandbox.Outcome
	var record coverage.Record
	err = pool.With(ctx, func(tree *sandbox.Tree) error {
		meter, err := b.meters.Start(tree)
		if err != nil {
			return err
		}
		command := c.command()
		command.Script = meter.Wrap(command.Script)
		out, err = tree.Run(ctx, command)
		record = meter.Read()
		return err
	})
	e, err := c.judge(ctx, out, err)
	if err != nil {
		return e, err
	}
	e.measured = record != nil || c.build != ""
	for name := range c.c.Files { // the case's own version ran
		delete(record, path.Clean(name))
	}
	if e.Status != results.Passed {
		record.Doubt()
	}
	if record != nil {
		record.AddRan(b.record)
	}
	c.log.Put(c.id, record)
	if record.IsStale() {
		return c.once(ctx)
	}
	return e, nil
}

// rerunMeasured runs a case alone and under coverage until it passes. It returns the latest failure.
func (c Case) rerunMeasured(ctx context.Context, failure Execution) (_ Execution, passed bool, _ error) {
	for range reruns {
		again, err := c.onceMeasured(sandbox.Alone(ctx))
		if err != nil || again.Status == results.Passed {
			return failure, err == nil, err
		}
		if again.Status == results.Failed {
			failure = again
		}
	}
	return failure, false, nil
}
