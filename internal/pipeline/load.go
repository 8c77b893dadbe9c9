package pipeline

import (
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

// Load reads results files, merges them, and decides the verdict again from
// their rows. It runs nothing. A file that cannot be read is missing evidence.
// So is one that vet refuses, if vet is not nil.
func Load(root string, names []string, vet func(results.File, *results.Results) error) *results.Results {
	var parts []*results.Results
	var refusals []results.Finding
	for _, name := range names {
		file := results.File{Root: root, Name: name}
		part, err := file.Read()
		if err == nil && vet != nil {
			err = vet(file, part)
		}
		if err != nil {
			refusals = append(refusals, verdict.Refused(name, err.Error()).Findings...)
		} else {
			parts = append(parts, part)
		}
	}
	r := &results.Results{Version: results.Version, Confinement: "none"}
	if len(parts) > 0 {
		r = verdict.Merge(parts)
	}
	r.Findings = append(r.Findings, refusals...)
	r.Relocate(root)
	verdict.Decide(r, verdict.Policy{Recorded: true})
	return r
}
