package sandbox

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/sandbox/mirror"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// yarnLocation matches where Yarn's Plug'n'Play data says that a package lies outside the project: up some
// folders, or in a virtual folder whose number says how far up from .yarn.
const yarnLocation = `("packageLocation": *")(?:((?:\.\./)+)|(\./\.yarn/__virtual__/[^/"]+/)([0-9]+)/)([^"]*)"`

// fillYarnLoader copies the Plug'n'Play data. Its paths to Yarn's global cache
// are relative to the checkout, so each is made to lead there from the tree.
func (f *farm) fillYarnLoader() {
	data, _ := os.ReadFile(f.source)
	location := regexp.MustCompile(yarnLocation)
	text := location.ReplaceAllStringFunc(string(data), func(match string) string {
		parts := location.FindStringSubmatch(match)
		start, up, virtual, rest := parts[1], parts[2], parts[3], parts[5]
		if levels, _ := strconv.Atoi(parts[4]); virtual != "" && levels > 1 {
			up = strings.Repeat("../", levels-1)
		}
		if up == "" {
			return match
		}
		target := filepath.Join(filepath.Dir(f.source), up, rest)
		if archive, _, found := strings.Cut(target, ".zip/"); found {
			f.need(archive + ".zip")
		}
		// The way there is the same from every tree's folder.
		way, _ := filepath.Rel(path.Join(f.box.temp.path, "1", path.Dir(f.name)), target)
		if virtual == "" {
			return start + way + `/"`
		}
		levels := strings.Count(way, "../") + 1
		return start + virtual + strconv.Itoa(levels) + "/" + strings.ReplaceAll(way, "../", "") + `/"`
	})
	f.files.add(f.name, mirror.Text(snapshot.Executable, text))
}
