package testrunner

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
)

var missingAutoloader = regexp.MustCompile(
	`(?i)(cannot open (file|bootstrap script)|failed opening required) .*vendor/autoload\.php`)

type composerJSON struct {
	Require    map[string]string
	RequireDev map[string]string `json:"require-dev"`
	Scripts    map[string]composerScript
	Config     struct {
		BinDir    string `json:"bin-dir"`
		VendorDir string `json:"vendor-dir"`
		Platform  struct{ PHP string }
	}
}

// composerScript is a list of commands, which composer.json may also give as one string.
type composerScript []string

func (s *composerScript) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) == nil {
		*s = []string{one}
		return nil
	}
	_ = json.Unmarshal(data, (*[]string)(s)) // Symfony's auto-scripts is an object
	return nil
}

// composerIn returns as much of a folder's composer.json as can be read.
func composerIn(files *Files, dir string) *composerJSON {
	var manifest composerJSON
	_ = json.Unmarshal([]byte(files.text(dir, "composer.json")), &manifest)
	return &manifest
}

func (m *composerJSON) binDir() string {
	return cmp.Or(m.Config.BinDir, path.Join(cmp.Or(m.Config.VendorDir, "vendor"), "bin"))
}

// composerSettings returns the scripts that have to do with tests.
func composerSettings(_ *config.Suite, name, text string) (string, bool) {
	if path.Base(name) != "composer.json" {
		return "", false
	}
	var m composerJSON
	_ = json.Unmarshal([]byte(text), &m)
	maps.DeleteFunc(m.Scripts, func(name string, script composerScript) bool {
		return !containsAny(name+strings.Join(script, " "), "test", "phpunit")
	})
	return fmt.Sprint(m.Scripts), true
}

// followComposer follows a call that runs one of Composer's scripts, and reports whether it is one.
func (p *Project) followComposer(files *Files, dir string, call Call, seen map[string]bool) bool {
	if call.program() != "composer" {
		return false
	}
	scripts := composerIn(files, dir).Scripts
	at := slices.IndexFunc(call.Words[1:], func(word string) bool { return len(scripts[word]) > 0 })
	if at < 0 {
		return false
	}
	name := call.Words[at+1]
	if key := dir + " composer " + name; !seen[key] {
		seen[key] = true
		for _, command := range scripts[name] {
			switch rest, isSpecial := strings.CutPrefix(command, "@"); {
			case strings.HasPrefix(command, `Composer\`):
			case isSpecial && !hasAnyPrefix(rest, "php ", "composer "):
				p.follow(files, dir, "composer "+rest, seen)
			default:
				p.follow(files, dir, rest, seen)
			}
		}
	}
	return true
}

// withoutPartsOfRoot leaves out the packages that the root's composer.json replaces.
// They are installed and tested from the root, and have settings of their own only for when they are split off.
func withoutPartsOfRoot(files *Files, projects []Project) []Project {
	var root struct{ Replace map[string]string }
	_ = json.Unmarshal([]byte(files.text("composer.json")), &root)
	return slices.DeleteFunc(projects, func(p Project) bool {
		var part struct{ Name string }
		_ = json.Unmarshal([]byte(files.text(p.Dir, "composer.json")), &part)
		return p.Dir != "." && root.Replace[part.Name] != ""
	})
}

func composerSteps(files *Files, dir string) []Step {
	setup, manifest := Step{Uses: "shivammathur/setup-php@v2"}, composerIn(files, dir)
	parts := strings.Split(manifest.Config.Platform.PHP, ".")
	switch versionFile := path.Join(dir, ".php-version"); {
	case files.Has(versionFile):
		setup.Files = map[string]string{"php-version-file": versionFile}
	case len(parts) > 1:
		setup.With = []string{"php-version: '" + parts[0] + "." + parts[1] + "'"}
	default:
		setup.With = []string{"php-version: latest"}
	}
	if len(manifest.RequireDev) == 0 && manifest.Require["phpunit/phpunit"] == "" {
		setup.With = append(setup.With, "tools: phpunit")
	}
	if !files.Has(path.Join(dir, "composer.json")) {
		return []Step{setup}
	}
	return []Step{setup, {Run: "composer install --no-interaction --no-progress", Dir: dir}}
}
