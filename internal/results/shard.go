package results

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
)

const maxShards = 1000

// Shard is one part of a run that is split over several jobs. A nil *Shard is the whole run.
type Shard struct {
	Index int    `json:"index"` // from 1
	Count int    `json:"count"`
	Plan  string `json:"plan"` // a digest of the work that was split; shards of one run agree on it
}

// ParseShard reads "I/N". It returns nil for "".
func ParseShard(text string) (*Shard, error) {
	if text == "" {
		return nil, nil
	}
	left, right, _ := strings.Cut(text, "/")
	index, _ := strconv.Atoi(strings.TrimSpace(left))
	count, _ := strconv.Atoi(strings.TrimSpace(right))
	if index < 1 || index > count || count > maxShards {
		return nil, fmt.Errorf("%q is not a shard; write I/N with I from 1 to N, such as 2/3", text)
	}
	return &Shard{Index: index, Count: count}, nil
}

// Owns reports whether the work with this id falls to the shard.
func (s *Shard) Owns(id string) bool {
	if s == nil {
		return true
	}
	sum := sha256.Sum256([]byte(id))
	return int(binary.BigEndian.Uint32(sum[:])>>1)%s.Count == s.Index-1
}

func (s *Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// ExitCode returns the process status for the results. A shard knows too little
// to be UNVERIFIED: it fails only where something in it did, and the merge decides.
func (r *Results) ExitCode() int {
	if r.Shard != nil && r.Verdict == Unverified {
		return 0
	}
	return r.Verdict.ExitCode()
}
