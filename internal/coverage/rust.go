package coverage

import (
	_ "embed"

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
