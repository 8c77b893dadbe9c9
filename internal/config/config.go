// Package config reads .earnedpass/config.yml, and detects what it would say where there is none.
package config

import (
	"time"

	"github.com/earnedpass/earnedpass/internal/rules"
)

// Dir holds a project's config, frozen cases and acceptances.
const Dir = ".earnedpass"

// Config is what one revision says must be verified.
type Config struct {
	Path      string // of the file; "" where there is none
	Detected  bool   // Artifacts and Suites were found, not listed
	Artifacts []*Artifact
	Suites    []*Suite
	Verifier  Verifier
	Plant     Plant
	Rules     rules.Set
	PassEnv   []string
	Share     []string
	Ignore    PathSet // code that need not run
	Jobs      int     // commands at one time; 0: one for each core

	OnlyReviews bool // `accept: review`
}

// Artifact is a thing that cases verify.
type Artifact struct {
	Name  string
	Line  int     // in the config
	Paths PathSet // the thing itself; the control run takes these away
	Watch PathSet // also touch it, and stay
	Spec  string
	Build string
	Run   string // a template for result rows that give only parameters
}

// Format is the kind of report that a suite writes.
type Format string

// The report formats.
const (
	JUnit    Format = "junit"
	GoJSON   Format = "go-json"
	JestJSON Format = "jest-json"
	TAP      Format = "tap"
	TRX      Format = "trx"
	// Auto has each runner that the command starts leave a report. If it starts none, it is like None.
	Auto Format = "auto"
	// None has no report: the command is one test, which passes by its exit status.
	None Format = "none"
)

// Suite is one of the project's own test suites.
type Suite struct {
	Name     string
	Line     int // in the config
	Run      string
	Dir      string // where Run starts; "" is the root. Globs are from the root.
	Format   Format
	Report   string // a glob, where the report goes neither to $REPORT nor to stdout
	Coverage string // a glob of the LCOV, Cobertura or JaCoCo files that Run writes
	Timeout  time.Duration
	Paths    PathSet // what it covers
	Tests    PathSet
	Harness  PathSet

	Detected bool     // it was found, and not listed
	Steps    []string // of a detected suite: the calls that Run comes down to
	Notes    []string // of a detected suite: what was left out of the project's own command
}

// Provider is a way to reach a model.
type Provider string

// The providers.
const (
	Claude Provider = "claude" // Claude Code
	OpenAI Provider = "openai" // any server of OpenAI's Chat Completions API
)

// DefaultModel is Claude Code's model where none is named.
const DefaultModel = "haiku"

// Verifier says who proposes cases: a model, or else Command.
type Verifier struct {
	Provider                     Provider // "" where the file names none
	Model                        string   // likewise
	MaxTurns                     int
	BudgetUSD                    float64 // for Claude Code
	BudgetTokens, MaxReplyTokens int     // for an OpenAI-compatible server
	Command                      string

	Configured bool // the file has a `verifier:` block
}

// Plant caps the sample of defects that the Action plants.
type Plant struct {
	MaxDefects int // 0 turns it off
	Budget     time.Duration
	// BudgetIsSet says that the config gives the budget. By default, the checks' own cost bounds planting too.
	BudgetIsSet bool
}

// MaxJobs is the most that `jobs` can be.
const MaxJobs = 1024

// DefaultSuiteTimeout bounds one run of a suite that sets no time-out.
const DefaultSuiteTimeout = 30 * time.Minute

// Default returns the settings that apply where the file is silent.
func Default() *Config {
	return &Config{
		Verifier: Verifier{MaxTurns: 12, BudgetUSD: 0.50, BudgetTokens: 600_000, MaxReplyTokens: 16_000},
		Plant:    Plant{MaxDefects: 20, Budget: 2 * time.Minute},
		Rules:    rules.Set{},
		Share:    []string{"node_modules", ".venv", "venv"},
	}
}
