package action_test

import (
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
)

func TestASurvivingDefectIsAWarningOnItsLine(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Replace("count.sh", "grep -o", "grep -F -o")
	w.push().run().want(results.Pass)
	notes := w.check().Annotations
	if len(notes) != 1 {
		t.Fatalf("got the annotations %+v", notes)
	}
	contains(t, "the annotation", notes[0].Message, "drop -F from grep", "+grep -o --")
	equal(t, "failures", w.failures(), "")
	contains(t, "the comment", w.comment(), "1 warning", "defect-survived:count.sh:2",
		"4 planted defects: 3 caught, 1 survived")
}
