package change

import (
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// spool keeps files that the checkout lacks, in one temporary file that has no name.
// So no command can edit them, and nothing needs removing.
type spool struct {
	mu   sync.Mutex
	file *os.File
	size int64
}

func (s *spool) addFile(name string, mode fs.FileMode) (*stored, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return s.add(f, mode)
}

func (s *spool) add(content io.Reader, mode fs.FileMode) (*stored, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		file, err := os.CreateTemp("", "earnedpass-files-")
		if err != nil {
			return nil, err
		}
		s.file = file
		if err := os.Remove(file.Name()); err != nil {
			return nil, err
		}
	}
	file, start := s.file, s.size
	size, err := io.Copy(file, content)
	s.size += size
	return &stored{size: size, content: &snapshot.Content{Mode: mode, Load: func() ([]byte, error) {
		data := make([]byte, size)
		_, err := file.ReadAt(data, start)
		return data, err
	}}}, err
}
