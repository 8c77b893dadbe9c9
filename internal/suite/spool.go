package suite

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
)

// spool keeps a command's output on disk, up to one byte more than a report may hold.
type spool struct {
	file *os.File
	size int64
}

func newSpool() (*spool, error) {
	file, err := os.CreateTemp("", "earnedpass-output-")
	if err != nil {
		return nil, fmt.Errorf("keeping its output: %w", err)
	}
	return &spool{file: file}, os.Remove(file.Name())
}

func (s *spool) Write(p []byte) (int, error) {
	n, err := s.file.Write(p[:min(int64(len(p)), input.MaxResultsBytes+1-s.size)])
	s.size += int64(n)
	return len(p), err
}

func (s *spool) Close() error { return s.file.Close() }

func (s *spool) reader() io.Reader { return io.NewSectionReader(s.file, 0, s.size) }

// ending returns the last whole lines.
func (s *spool) ending() string {
	buffer := make([]byte, min(s.size, 4<<10))
	n, _ := s.file.ReadAt(buffer, s.size-int64(len(buffer)))
	text := string(buffer[:n])
	if _, rest, found := strings.Cut(text, "\n"); found && int64(n) < s.size {
		return rest
	}
	return text
}
