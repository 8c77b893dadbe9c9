package change

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestASharedLineIsFollowedAndAnyOtherStaysInTheFile(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var from, to []string
		for i := range random.IntN(30) {
			line, side := fmt.Sprintf("line %d\n", i), random.IntN(3)
			if side != 0 {
				from = append(from, line)
			}
			if side != 1 {
				to = append(to, line)
			}
		}
		hunks := hunksBetween(strings.Join(from, ""), strings.Join(to, ""))
		for i, line := range from {
			got, want := follow(hunks, i+1), slices.Index(to, line)+1
			if want > 0 && got != want || got < 1 || got > max(len(to), 1) {
				t.Fatalf("from %q to %q, line %d became %d, want %d", from, to, i+1, got, want)
			}
		}
	}
}
