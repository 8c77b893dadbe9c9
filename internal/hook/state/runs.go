package state

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/results"
)

// Each run has a folder, named PROJECT-SESSION-AGENT by their digests.
const (
	runsDir    = "runs"
	recordFile = "run.json"
	treeFile   = "tree.json"
	// journalFile holds the rows that have failed. It exists for as long as the run is open.
	journalFile = "failed.jsonl"

	keptFor = 48 * time.Hour
)

// Run is the record of one verifier agent's work.
type Run struct {
	Root    string    `json:"root"`
	Session string    `json:"session"`
	Agent   string    `json:"agent"`
	Started time.Time `json:"started"`
	Fault   string    `json:"fault,omitempty"` // why the project could not be read at the start

	// Inherited is the stamp of the results file that was there at the start and had to stay.
	Inherited string `json:"inherited,omitempty"`
	// Handback is the report that the agent delivered through a tool.
	Handback string `json:"handback,omitempty"`
	// Report is our own account of the run, once it is over.
	Report string `json:"report,omitempty"`
	// Agreed is set where the agent stopped with the verdict that Report gives.
	Agreed bool `json:"agreed,omitempty"`
	// Told is set once the parent has been given Report.
	Told bool `json:"told,omitempty"`
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

func (r *Run) folder() string {
	return filepath.Join(runsDir, digest(r.Root)+"-"+digest(r.Session)+"-"+digest(r.Agent))
}

// folders returns the runs' folders whose names hold the text.
func (s Store) folders(text string) []string {
	if s.Dir == "" {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Join(s.Dir, runsDir)) // no folder, no runs
	var found []string
	for _, entry := range entries {
		if strings.Contains("-"+entry.Name()+"-", text) {
			found = append(found, filepath.Join(s.Dir, runsDir, entry.Name()))
		}
	}
	return found
}

func (s Store) runs(owner string) []*Run {
	var runs []*Run
	for _, folder := range s.folders("-" + digest(owner) + "-") {
		var r Run
		if data, err := os.ReadFile(filepath.Join(folder, recordFile)); err == nil && json.Unmarshal(data, &r) == nil {
			runs = append(runs, &r)
		}
	}
	return runs
}

// InSession returns the runs of one Claude Code session.
func (s Store) InSession(session string) []*Run { return s.runs(session) }

// InProject returns the runs at a root, of every session.
func (s Store) InProject(root string) []*Run { return s.runs(root) }

// Begin opens a run with the project's files as they are now, and forgets runs that are long over.
func (s Store) Begin(r *Run, tree Tree) error {
	for _, folder := range s.folders("") {
		if info, err := os.Stat(folder); err == nil && time.Since(info.ModTime()) > keptFor {
			_ = os.RemoveAll(folder) // the next run tries again
		}
	}
	data, _ := json.Marshal(tree) // strings always encode
	return errors.Join(s.write(r, treeFile, data), s.write(r, journalFile, nil), s.Save(r))
}

// Save stores the run's record. One whose parent has been told is closed.
func (s Store) Save(r *Run) error {
	data, _ := json.Marshal(r) // strings and a time of this era always encode
	if err := s.write(r, recordFile, data); err != nil || !r.Told {
		return err
	}
	return errors.Join(os.RemoveAll(s.path(r, journalFile)), os.RemoveAll(s.path(r, treeFile)))
}

func (s Store) path(r *Run, name string) string { return filepath.Join(s.Dir, r.folder(), name) }

func (s Store) write(r *Run, name string, data []byte) error {
	dir, err := s.open(r.folder())
	if err != nil {
		return fmt.Errorf("recording the verifier's run: %w", err)
	}
	defer dir.Close()
	return input.Replace(dir, name, data)
}

// Tree returns the project's files as they were when an open run began.
func (s Store) Tree(r *Run) (tree Tree, err error) {
	data, err := os.ReadFile(s.path(r, treeFile))
	if err == nil {
		err = json.Unmarshal(data, &tree)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the record of the verifier's start: %w", err)
	}
	return tree, nil
}

// Failures returns, as JSON Lines, every row that has failed since an open run began.
func (s Store) Failures(r *Run) ([]byte, error) {
	return input.ReadFile(s.path(r, journalFile), "the record of failed cases", input.MaxResultsBytes)
}

// noteFailures adds the failed rows to every run that is open at the root, so
// that taking one out of the results file does not undo it.
func (s Store) noteFailures(root string, rows []results.Row) error {
	var errs []error
	for _, folder := range s.folders("-" + digest(root) + "-") {
		journal, err := os.OpenFile(filepath.Join(folder, journalFile), os.O_WRONLY|os.O_APPEND, 0)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			errs = append(errs, err)
			continue
		}
		for i := range rows {
			row := &rows[i]
			ranHere := row.Seal != "" || row.Source == results.FromSuite || row.FromBase
			if row.Blocks() && ranHere {
				errs = append(errs, json.NewEncoder(journal).Encode(row))
			}
		}
		errs = append(errs, journal.Close())
	}
	return errors.Join(errs...)
}
