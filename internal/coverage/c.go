package coverage

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/earnedpass/earnedpass/internal/codediff"
)

//go:embed probes/c.sh
var cWrapper string

// cEnvironment puts a wrapper on PATH, since a Makefile that sets CFLAGS would drop flags in the environment.
const cEnvironment = `[[ -d $EARNEDPASS_COVERAGE/c/bin ]] || "$EARNEDPASS_COVERAGE/c/compiler" install
add_to PATH : "$EARNEDPASS_COVERAGE/c/bin"`

// cFamily measures C and C++: with gcov for gcc, and with llvm-cov for clang.
type cFamily struct{}

// gcovUnit is what gcov says of one compiled file and all that it includes.
type gcovUnit struct {
	Folder string `json:"current_working_directory"`
	Files  []struct {
		Name  string `json:"file"`
		Lines []struct {
			Number int     `json:"line_number"`
			Count  float64 `json:"count"`
		} `json:"lines"`
	} `json:"files"`
}

func (cFamily) setUp(m *Meter, targets []*codediff.File) setup {
	return setup{
		Files: native{m, "c", targets}.files(cWrapper, "compiler"), Environment: cEnvironment,
		After: `[[ ! -d $EARNEDPASS_COVERAGE/c/known ]] || "$EARNEDPASS_COVERAGE/c/compiler" export`,
	}
}

func (cFamily) read(m *Meter, targets []*codediff.File, into Record) {
	native{m, "c", targets}.read(into)
}

// readGcov calls visit for each file in a series of units.
func readGcov(units io.Reader, visit func(listedFile)) error {
	for decoder := json.NewDecoder(units); ; {
		var unit gcovUnit
		if err := decoder.Decode(&unit); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading gcov's JSON: %w", err)
		}
		for _, file := range unit.Files {
			listed := listedFile{Name: file.Name, Lines: map[int]bool{}}
			if !filepath.IsAbs(file.Name) {
				listed.Name = filepath.Join(unit.Folder, file.Name)
			}
			for _, line := range file.Lines {
				listed.Lines[line.Number] = listed.Lines[line.Number] || line.Count != 0
			}
			visit(listed)
		}
	}
}
