package shipping

import "testing"

func TestLightParcel(t *testing.T) {
	if got := Cost(2000, 1000); got != 450 {
		t.Errorf("got %d, want 450", got)
	}
}

func TestHeavyParcel(t *testing.T) {
	if got := Cost(2001, 1000); got != 900 {
		t.Errorf("got %d, want 900", got)
	}
}
