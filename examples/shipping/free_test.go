package shipping

import "testing"

func TestFreeFromFifty(t *testing.T) {
	if got := Cost(100, 5000); got != 0 {
		t.Errorf("got %d, want 0", got)
	}
}
