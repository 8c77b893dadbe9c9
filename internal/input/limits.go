package input

import (
	"fmt"
	"io"
	"os"
)

// Limits on what is read. Past one, the input is refused and the limit named.
const (
	MaxConfigBytes  = 1 << 20
	MaxCaseBytes    = 8 << 20
	MaxSpecBytes    = 8 << 20
	MaxResultsBytes = 256 << 20 // also a test report
	MaxNesting      = 100
	MaxCases        = 100_000
)

// TooLarge is the refusal of a file that is past a size limit.
func TooLarge(name string, limit int64) *Error {
	return &Error{
		File:    name,
		Problem: fmt.Sprintf("larger than the limit of %d MiB", limit>>20),
		Fix:     "split it or make it smaller",
	}
}

// TooManyCases is the refusal of a source that holds more than MaxCases.
func TooManyCases(name string) *Error {
	return &Error{
		File:    name,
		Problem: "more than the limit of 100,000 cases",
		Fix:     "remove some, or split the project and use -C",
	}
}

// ReadFile reads the regular file at path, which errors call name.
func ReadFile(path, name string, limit int64) ([]byte, error) {
	// Before opening, because opening a named pipe blocks.
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", name, err)
	case !info.Mode().IsRegular():
		return nil, &Error{File: name, Problem: "not a regular file", Fix: "put a file there"}
	case info.Size() > limit:
		return nil, TooLarge(name, limit)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	defer f.Close()
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(f, data); err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	return data, nil
}
