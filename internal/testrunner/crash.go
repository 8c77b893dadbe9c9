package testrunner

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
)

var (
	errorType     = regexp.MustCompile(`\b(?:\w+(?:\.|::|\\))*[A-Z]\w*(?:Error|Exception)\b`)
	handlesErrors = regexp.MustCompile(`(?i)raise|throw|reject|except|catch|rescue|recover|panic`)
)

// HandlesErrors is a hint that a test's lines expect or catch an error.
func HandlesErrors(lines []string) bool { return slices.ContainsFunc(lines, handlesErrors.MatchString) }

// CrashLike turns a trap, which no handler may catch, into an error like the one on which a test crashed.
// Whatever would catch that crash also catches this one.
func CrashLike(t *Test, language lang.Language, trap lang.Edit) lang.Edit {
	name := errorType.FindString(t.Message + "\n" + firstLines(t.Detail))
	bare := name[strings.LastIndex(name, ".")+1:]
	var swaps []string
	switch language {
	case lang.Go:
		swaps = []string{"go panic(", "panic("}
	case lang.Rust:
		swaps = []string{"trap::process::exit(97)", "panic!()"}
	case lang.PHP:
		swaps = []string{"exit(97)", `throw new \` + cmp.Or(name, "Exception") + "()"}
	case lang.Ruby:
		swaps = []string{"::Exception", "::" + cmp.Or(name, "RuntimeError")}
	case lang.Java:
		swaps = []string{"java.lang.Error", cmp.Or(name, "java.lang.RuntimeException")}
	case lang.Python: // the name is looked up in the function's own module
		raised := cmp.Or(bare, "Exception") + `(m)"`
		swaps = []string{"atexit.register(os._exit, 97); ", "", `BaseException(m)", {}`, raised}
	case lang.JavaScript:
		thrown := "new (globalThis." + cmp.Or(bare, "Error") + " || Error)"
		swaps = []string{"process.exitCode = 97; ", "", "new Error", thrown}
	}
	trap.New = strings.NewReplacer(swaps...).Replace(trap.New)
	return trap
}
