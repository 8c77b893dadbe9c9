package sandbox

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// maxSettings is the largest settings file that is handed on.
const maxSettings = 1 << 20

// harmlessSettings returns a tool's settings file without its credentials,
// or false if there is no such file or what is left may still hold one.
func harmlessSettings(file string) (string, bool) {
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxSettings {
		return "", false
	}
	data, err := os.ReadFile(file)
	if err != nil || strings.HasPrefix(filepath.Base(file), "credentials") {
		return "", false
	}
	text := string(data)
	switch filepath.Ext(file) {
	case ".xml": // Maven's mirrors and profiles stay
		text = regexp.MustCompile(`(?s)<!--.*?-->|<servers>.*?</servers>|<proxies>.*?</proxies>`).
			ReplaceAllString(text, "")
	case ".properties": // a user's own properties are often credentials, whatever their names
		text = linesMatching(text, `^(org\.gradle|kotlin|android|systemProp\.https?\.(nonP|p)roxy(Host|Port))`)
	}
	return text, !hintsAtCredentials(text)
}

// bundlerSettings keeps what says where gems are and which are wanted. Bundler saves a
// server's credentials in the same file, under the server's name.
func bundlerSettings(text string) string {
	const wanted = `^(---|BUNDLE_(PATH|PATH__SYSTEM|WITH|WITHOUT|ONLY|DEPLOYMENT|FROZEN|GEMFILE|BIN|CACHE_PATH|` +
		`DISABLE_SHARED_GEMS|FORCE_RUBY_PLATFORM):)`
	return linesMatching(text, wanted)
}

func linesMatching(text, pattern string) string {
	wanted := regexp.MustCompile(pattern)
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if wanted.MatchString(line) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func hintsAtCredentials(text string) bool {
	text = strings.ToLower(text)
	hints := []string{"token", "passw", "passphrase", "secret", "key", "auth", "credential", "@"}
	return slices.ContainsFunc(hints, func(word string) bool { return strings.Contains(text, word) })
}
