package pipeline

import (
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

// lacksContent records the files whose true content could not be had, and reports whether one of them
// blocks. Nothing is then run, since a failure could be the wrong file's doing.
func (p project) lacksContent(r *results.Results) (blocks bool) {
	for _, missing := range p.Change.Missing {
		if p.Plan.Skipped != "" && !missing.Unlisted {
			continue // nothing would read it
		}
		f := results.NewFinding(rules.ContentMissing, missing.Path, missing.Cause)
		f.Path = missing.Path
		f.Fix = "Fetch it in an earlier step: `submodules: recursive` and `fetch-depth: 0` on actions/checkout, or " +
			"git lfs fetch. " + verdict.WayOut(f.ID)
		r.Findings = append(r.Findings, f)
		lifted := p.Plan.Rules.Level(f.Kind) != rules.Block || verdict.MayBeAccepted(p.Plan.Accepted, &f)
		blocks = blocks || !lifted
	}
	return blocks
}
