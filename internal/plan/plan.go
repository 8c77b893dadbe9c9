// Package plan decides what must run: the base's checks, plus what the head adds.
package plan

import (
	"github.com/earnedpass/earnedpass/internal/accept"
	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/change"
	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// Plan is everything that a change must pass.
type Plan struct {
	Artifacts []*Artifact // all of them, whether or not they run
	Suites    []*Suite

	Verifier config.Verifier
	// VerifierAdded is set where the change itself brings Verifier.Command,
	// which must then run beside the base's verifier and not in its place.
	VerifierAdded bool
	// VerifierOnBase is set where the base's config asks for a verifier.
	VerifierOnBase bool
	// ModelEdited is set where the change edits settings of the model, which apply only once it is merged.
	ModelEdited bool

	Plant   config.Plant
	Rules   rules.Set
	PassEnv []string
	Share   []string
	Ignore  config.PathSet // code that need not run
	Jobs    int            // 0 where the config is silent

	OnlyReviews bool // no file can accept a finding
	Notices     []string

	Accepted []results.Acceptance
	Findings []results.Finding
	Skipped  string // why nothing needs to run, or ""
}

// Artifact is an artifact with its cases. Its path sets cover both revisions.
type Artifact struct {
	config.Artifact
	OnBase *config.Artifact // nil for one that the change adds, and without a base

	Touched bool     // it must show evidence
	Runs    bool     // touched, or near enough to the change that its cases run
	Changed []string // its changed files, those of Paths first
	Jobs    []*Job
	// CoveredBy names the suites that stand in for cases where it has none.
	CoveredBy []string

	firstPath string
	firstLine int
}

// Locate returns where a failure is shown: the artifact's first changed line, or else the given place.
func (a *Artifact) Locate(path string, line int) (string, int) {
	switch {
	case a.firstPath != "":
		return a.firstPath, a.firstLine
	case path == "":
		return "", 0
	}
	return path, line
}

// Job is one case to execute.
type Job struct {
	cases.Entry
	Source   results.Source
	FromBase bool
	// Finding is raised if the job fails, and decides whether that failure blocks.
	Finding *results.Finding
}

// Suite is a suite with the base's command. Its path sets cover both revisions.
type Suite struct {
	config.Suite
	OnBase  *config.Suite // nil for one that the change adds, and without a base
	Touched bool
}

// Scope says which cases a plan reads.
type Scope int

// The scopes.
const (
	AllCases   Scope = iota
	FrozenOnly       // no spec is read
)

// Options are what the caller adds to the project's files.
type Options struct {
	Scope       Scope
	TestCommand string               // a suite of both revisions, in place of the detected ones
	Reviewed    []results.Acceptance // what reviewers have accepted
}

// builder holds what the steps of Build share.
type builder struct {
	*Plan
	change     *change.Change
	options    Options
	head, base *config.Config // base is nil without one
	retired    []*config.Artifact
	retiredAny config.PathSet // the files of every artifact and suite that an acceptance retires
}

// Build works out the plan. It omits the shared folders from the change.
func Build(c *change.Change, options Options) (*Plan, error) {
	b := &builder{Plan: &Plan{}, change: c, options: options}
	for _, step := range []func() error{b.readConfigs, b.mergeEntries, b.gatherCases} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	b.markTouched()
	return b.Plan, nil
}

func (b *builder) readConfigs() (err error) {
	b.head, err = config.Read(b.change.HeadFiles)
	if err != nil {
		return err
	}
	b.change.OmitUntracked(b.head.IsShared)
	if err := b.complete(b.head, b.change.HeadFiles); err != nil || !b.change.HasBase() {
		return err
	}
	b.base, err = config.Read(b.change.BaseFiles)
	if err == nil {
		err = b.complete(b.base, b.change.BaseFiles)
	}
	if isUsersFault(err) {
		// Otherwise the change that fixes a broken config could never pass. The
		// head's entries stand in, so that the base's cases still have artifacts.
		b.baseUnusable("config", err)
		standIn := *b.head
		standIn.Rules, standIn.Verifier = rules.Set{}, config.Default().Verifier
		standIn.Verifier.Command = b.head.Verifier.Command
		b.base, err = &standIn, nil
	}
	if err != nil {
		return err
	}
	return b.readAcceptances()
}

// readAcceptances takes the reviews, and the change's own files unless the base allows only reviews.
func (b *builder) readAcceptances() error {
	files, err := accept.Added(b.change)
	b.OnlyReviews = b.base.OnlyReviews
	b.Accepted = append(b.Accepted, b.options.Reviewed...)
	for _, a := range files {
		if b.OnlyReviews {
			b.Notices = append(b.Notices, a.Path+" lifts nothing: the base's config says `accept: review`.")
		} else {
			b.Accepted = append(b.Accepted, a)
		}
	}
	return err
}

// complete adds to a revision's config what the file does not list.
func (b *builder) complete(c *config.Config, files *snapshot.Snapshot) error {
	if err := c.Detect(files, testrunner.Detect); err != nil || b.options.TestCommand == "" {
		return err
	}
	return c.UseTestCommand(b.options.TestCommand)
}

func (b *builder) baseUnusable(subject string, err error) {
	message := "The base's version cannot be read, so it does not apply: " + err.Error()
	b.Findings = append(b.Findings, results.NewFinding(rules.BaseUnusable, subject, message))
}

// Artifact returns the artifact of that name, or nil.
func (p *Plan) Artifact(name string) *Artifact {
	for _, a := range p.Artifacts {
		if a.Name == name {
			return a
		}
	}
	return nil
}

// ArtifactNames returns the name of every artifact.
func (p *Plan) ArtifactNames() []string {
	names := make([]string, len(p.Artifacts))
	for i, a := range p.Artifacts {
		names[i] = a.Name
	}
	return names
}
