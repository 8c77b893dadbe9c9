package report

import (
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	progressDelay    = time.Second
	progressInterval = 200 * time.Millisecond
	eraseLine        = "\r\x1b[K"
)

// Progress is a line on a terminal that says how far a long run has come.
// It is safe for concurrent use, and a nil *Progress shows nothing.
type Progress struct {
	mu     sync.Mutex
	w      io.Writer
	start  time.Time
	timer  *time.Timer
	text   string
	shown  bool
	closed bool
}

// NewProgress starts a line that appears once the run has lasted a second. w must be a terminal.
func NewProgress(w io.Writer) *Progress {
	p := &Progress{w: w, start: time.Now(), text: "working"}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(progressDelay, p.draw)
	return p
}

// Update sets what the line says. A total of 0 leaves the numbers out.
func (p *Progress) Update(stage string, done, total int) {
	if p == nil {
		return
	}
	// A line that wraps cannot be erased.
	const stageBytes = 50
	text := defuse(oneLine(stage, stageBytes))
	if total > 0 {
		text += fmt.Sprintf(" %d/%d", done, total)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.text = text
}

func (p *Progress) draw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed {
		fmt.Fprintf(p.w, "%s%s (%s)", eraseLine, p.text, time.Since(p.start).Truncate(time.Second))
		p.shown = true
		p.timer.Reset(progressInterval)
	}
}

// Close erases the line. Nothing is written afterwards.
func (p *Progress) Close() {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer.Stop()
	if p.shown {
		fmt.Fprint(p.w, eraseLine)
	}
	p.shown, p.closed = false, true
}
