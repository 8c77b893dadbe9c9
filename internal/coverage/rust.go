package coverage

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"regexp"

	"github.com/earnedpass/earnedpass/internal/codediff"
)

//go:embed probes/rust.sh
var rustWrapper string

// rustEnvironment leaves the project's rustflags alone, and so its dependencies are not built again.
const rustEnvironment = `if [[ ! ${RUSTC_WORKSPACE_WRAPPER-}${RUSTDOC-} ]] &&
  "$EARNEDPASS_COVERAGE/rust/tools" check >/dev/null; then
  export RUSTC_WORKSPACE_WRAPPER=$EARNEDPASS_COVERAGE/rust/rustc RUSTDOC=$EARNEDPASS_COVERAGE/rust/rustdoc
  export LLVM_PROFILE_FILE=$EARNEDPASS_COVERAGE/rust/%4m.profraw
fi`

// rust measures the crates of a workspace with rustc's own coverage.
type rust struct{}

func (rust) setUp(m *Meter, targets []*codediff.File) setup {
	return setup{
		Files:       native{m, "rust", targets}.files(rustWrapper, "tools", "rustc", "rustdoc", "cc"),
		Environment: rustEnvironment,
		After:       `[[ ! -d $EARNEDPASS_COVERAGE/rust/programs ]] || "$EARNEDPASS_COVERAGE/rust/tools" export`,
	}
}

func (rust) read(m *Meter, targets []*codediff.File, into Record) {
	native{m, "rust", targets}.read(into)
}

// doctestCode matches the symbol of a function that is written in a doctest, whose crate is rust_out.
var doctestCode = regexp.MustCompile(`(^|[:;])_R([IMXY](s[[:alnum:]]*_)?|N[[:alpha:]])*C(s[[:alnum:]]*_)?8rust_out`)

// readDoctests calls visit for each function in llvm-cov's JSON. It leaves out the doctests' own code,
// which rustdoc places only near its comment, and so also on the lines of the function below.
func readDoctests(r io.Reader, visit func(listedFile)) error {
	var export struct {
		Data []struct {
			Functions []struct {
				Name    string       `json:"name"`
				Files   []string     `json:"filenames"`
				Regions [][8]float64 `json:"regions"`
			} `json:"functions"`
		} `json:"data"`
	}
	if err := json.NewDecoder(r).Decode(&export); err != nil {
		return fmt.Errorf("reading llvm-cov's JSON: %w", err)
	}
	const first, last, count, file, kind, maxLine = 0, 2, 4, 5, 7, 1 << 20
	for _, data := range export.Data {
		for _, function := range data.Functions {
			if len(function.Files) == 0 || doctestCode.MatchString(function.Name) {
				continue
			}
			listed := listedFile{Name: function.Files[0], Lines: map[int]bool{}}
			for _, region := range function.Regions {
				isOwnCode := region[file] == 0 && region[kind] == 0
				for line := max(int(region[first]), 1); isOwnCode && line <= min(int(region[last]), maxLine); line++ {
					listed.Lines[line] = listed.Lines[line] || region[count] != 0
				}
			}
			visit(listed)
		}
	}
	return nil
}
