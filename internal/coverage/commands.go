package coverage

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
)

// maxScriptBytes is the size of the largest file that is searched for commands.
const maxScriptBytes = 1 << 20

var (
	clearsEnvironment = regexp.MustCompile(`\benv\s+(-i?\s|--ignore-environment)|\bsudo\s|\b(docker|podman)\s`)
	startsMake        = regexp.MustCompile(`\bmake\b`)
)

// withScripts returns commands together with the project's scripts that they name, and those that these name.
// No instrument sees what a shell starts, so this text is the only sign of a process that escapes one.
func (m *Meter) withScripts(commands string) string {
	isMakefile := func(name string) bool { return strings.HasSuffix(strings.ToLower(name), "makefile") }
	scripts := m.files.Select(func(name string) bool {
		return lang.Of(name) == lang.Shell || path.Ext(name) == "" || path.Ext(name) == ".mk"
	})
	texts := []string{commands}
	for i := 0; i < len(texts); i++ {
		usesMake := startsMake.MatchString(texts[i])
		scripts = slices.DeleteFunc(scripts, func(name string) bool {
			isNamed := strings.Contains(texts[i], path.Base(name)) || usesMake && isMakefile(name)
			if isNamed {
				text, _ := m.files.Read(name, maxScriptBytes) // one that cannot be read is no script
				texts = append(texts, string(text))
			}
			return isNamed
		})
	}
	return strings.Join(texts, "\n")
}
