package sandbox

// keptTail is the least that remains of a log that goes past MaxOutput.
const keptTail = 1 << 20

// tail keeps a stream whole up to MaxOutput, and only its end after that.
type tail struct{ data []byte }

func (t *tail) Write(p []byte) (int, error) {
	if len(t.data)+len(p) > MaxOutput && len(t.data) > keptTail {
		t.data = append(t.data[:0], t.data[len(t.data)-keptTail:]...)
	}
	t.data = append(t.data, p...)
	return len(p), nil
}

func (t *tail) String() string { return string(t.data) }
