package sandbox

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"os"
	"path"
	"path/filepath"

	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// installed returns what Composer, Bundler, Yarn and Poetry installed for each of the project's packages.
// It is shared whatever `share` says, since a bare name such as vendor means other things elsewhere.
func (s *Sandbox) installed(files *snapshot.Snapshot) []share {
	var shares []share
	for _, name := range files.Paths() {
		add := func(kind shareKind, places ...string) {
			for _, place := range places {
				shares = s.addShare(shares, s.root, path.Join(path.Dir(name), place), kind)
			}
		}
		switch path.Base(name) {
		case "composer.json":
			add(composerVendor, vendorDir(files, name))
		case "Gemfile", "gems.rb":
			add(plainShare, "vendor/bundle", ".bundle/ruby")
			add(bundlerConfig, ".bundle/config")
		case ".yarnrc.yml", "yarn.lock":
			add(yarnLoader, ".pnp.cjs", ".pnp.data.json")
			add(plainShare, ".pnp.loader.mjs", ".yarn/cache", ".yarn/unplugged", ".yarn/install-state.gz")
		case "pyproject.toml":
			dir := filepath.Join(s.root, path.Dir(name))
			if env := s.poetryEnv(dir); env != "" && !exists(filepath.Join(dir, ".venv")) {
				shares = append(shares, share{place: filepath.Join(dir, ".venv"), source: env, kind: poetryEnv})
			}
		}
	}
	return shares
}

func vendorDir(files *snapshot.Snapshot, manifest string) string {
	var composer struct {
		Config struct {
			VendorDir string `json:"vendor-dir"`
		}
	}
	data, _ := files.Read(manifest, maxSettings)
	_ = json.Unmarshal(data, &composer) // Composer reports a broken file itself
	return cmp.Or(composer.Config.VendorDir, "vendor")
}

// poetryEnv returns the newest virtual environment that Poetry keeps in its cache for a folder, or "".
// Poetry names it after a hash of that folder's path, so it would not find it from a tree.
func (s *Sandbox) poetryEnv(project string) string {
	cache := s.environ.locate("POETRY_CACHE_DIR", "%/pypoetry")
	envs := cmp.Or(s.environ["POETRY_VIRTUALENVS_PATH"], filepath.Join(cache, "virtualenvs"))
	hash := sha256.Sum256([]byte(project))
	var newest string
	var made int64
	for _, name := range glob(envs, "*-"+base64.URLEncoding.EncodeToString(hash[:])[:8]+"-py*/pyvenv.cfg") {
		if info, err := os.Stat(filepath.Join(envs, name)); err == nil && info.ModTime().UnixNano() > made {
			newest, made = filepath.Join(envs, path.Dir(name)), info.ModTime().UnixNano()
		}
	}
	if newest == "" || s.throughTrackedLink(newest) {
		return ""
	}
	resolved, _ := realPath(newest)
	return resolved
}
