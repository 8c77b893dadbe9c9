package sandbox

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/sandbox/mirror"
	"github.com/earnedpass/earnedpass/internal/sandbox/supervisor"
)

// Each of these tables maps a variable to the place that tools use without it,
// where ~ is the home and % the user's cache folder.
var (
	// Installed programs and trusted certificates. They are read-only, or a change
	// could replace a program for a later step that has secrets.
	toolchainHomes = map[string]string{
		"RUSTUP_HOME": "~/.rustup", "PYENV_ROOT": "~/.pyenv", "RBENV_ROOT": "~/.rbenv", "NVM_DIR": "~/.nvm",
		"VOLTA_HOME": "~/.volta", "ASDF_DATA_DIR": "~/.asdf", "MISE_DATA_DIR": "~/.local/share/mise",
		"UV_PYTHON_INSTALL_DIR": "~/.local/share/uv/python", "PLAYWRIGHT_BROWSERS_PATH": "%/ms-playwright",
		"GOROOT": "", "JAVA_HOME": "", "M2_HOME": "", "MAVEN_HOME": "", "GRADLE_HOME": "", "ANDROID_HOME": "",
		"DOTNET_ROOT": "", "CONDA_PREFIX": "", "GEM_HOME": "", "PNPM_HOME": "", "ASDF_DIR": "",
		"SDKROOT": "", "DEVELOPER_DIR": "", "RUNNER_TOOL_CACHE": "",
		"SSL_CERT_FILE": "", "SSL_CERT_DIR": "", "NODE_EXTRA_CA_CERTS": "", "REQUESTS_CA_BUNDLE": "",
		"CURL_CA_BUNDLE": "", "PIP_CERT": "", "GIT_SSL_CAINFO": "", "CARGO_HTTP_CAINFO": "", "NIX_SSL_CERT_FILE": "",
	}
	toolchainCaches = map[string]string{
		"GOCACHE": "%/go-build", "GOMODCACHE": "~/go/pkg/mod", "npm_config_cache": "~/.npm",
		"COREPACK_HOME":     "~/.cache/node/corepack",
		"YARN_CACHE_FOLDER": "%/yarn", "PIP_CACHE_DIR": "%/pip", "UV_CACHE_DIR": "~/.cache/uv",
		"CCACHE_DIR": "%/ccache", "DENO_DIR": "%/deno", "NUGET_PACKAGES": "~/.nuget/packages",
	}
)

// toolchainSettings are handed on unless they hold a user name or a password.
var toolchainSettings = []string{
	"GOFLAGS", "GOPROXY", "GOSUMDB", "GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOINSECURE", "GOTOOLCHAIN",
	"GOEXPERIMENT", "CGO_ENABLED",
	"RUSTUP_TOOLCHAIN", "CARGO_NET_OFFLINE", "PYENV_VERSION", "RBENV_VERSION",
	"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
	"PIP_INDEX_URL", "UV_DEFAULT_INDEX", "npm_config_registry", "NPM_CONFIG_REGISTRY", "COREPACK_NPM_REGISTRY",
}

// mixedHome is a folder where a tool keeps credentials beside its caches.
// Commands get one of the run's own, with links to the harmless parts.
type mixedHome struct {
	variable, usual, standIn string
	caches, others           []string
}

var mixedHomes = []mixedHome{
	{
		"CARGO_HOME", "~/.cargo", "cargo", []string{"registry", "git"},
		[]string{"bin", "config.toml", "credentials.toml", "credentials"},
	},
	{"GRADLE_USER_HOME", "~/.gradle", "gradle", []string{"caches", "wrapper", "jdks"}, []string{"gradle.properties"}},
	{
		"MAVEN_USER_HOME", "~/.m2", "maven/.m2", []string{"repository", "wrapper"},
		[]string{"settings.xml", "toolchains.xml"},
	},
}

// prepareToolchains opens the toolchains to commands, and decides which user will own the trees.
func (s *Sandbox) prepareToolchains() error {
	env, own := s.environ.withGoSettings(), filepath.Join(s.temp.path, "cache")
	s.tools = environ{"GOPATH": own + "/go", "GOCACHE": own + "/go-build", "npm_config_cache": own + "/npm"}
	for _, name := range toolchainSettings {
		if value := env[name]; value != "" && !strings.Contains(value, "@") && !env.withheld(name) {
			s.tools[name] = value
		}
	}
	links := map[string]string{}
	for _, home := range mixedHomes {
		s.tools[home.variable] = filepath.Join(own, home.standIn)
		s.linkMixedHome(home, env.locate(home.variable, home.usual), links)
	}
	s.tools["MAVEN_OPTS"] = "-Duser.home=" + own + "/maven" // Java ignores HOME
	for name, usual := range toolchainHomes {
		if place := env.locate(name, usual); s.policy.open(place, supervisor.Read) {
			s.tools[name] = place
		}
	}
	for name, usual := range toolchainCaches {
		if filepath.IsAbs(env[name]) && !s.policy.guards(env[name]) {
			_ = os.MkdirAll(env[name], 0o755)
		}
		if place := env.locate(name, usual); s.policy.open(place, supervisor.Write) {
			s.tools[name] = place
		}
	}
	if modules := s.tools["GOMODCACHE"]; modules != "" {
		links["go/pkg/mod"] = modules
	}
	for _, dir := range env.path() {
		if resolved, err := realPath(dir); err == nil && filepath.IsAbs(dir) && !s.inCheckout(dir) {
			s.policy.openProgramFolder(resolved)
		}
	}
	if s.policy.chooseUser() {
		s.owner = supervisor.Nobody
	}
	return s.makeOwnCaches(own, links)
}

func (s *Sandbox) linkMixedHome(home mixedHome, dir string, links map[string]string) {
	for _, name := range slices.Concat(home.caches, home.others) {
		file, access := filepath.Join(dir, name), supervisor.Read
		if slices.Contains(home.caches, name) {
			access = supervisor.Write
		}
		if mayHoldCredentials(file) {
			s.policy.hide(file)
		} else if s.policy.open(file, access) {
			links[filepath.Join(home.standIn, name)] = file
		}
	}
}

func mayHoldCredentials(file string) bool {
	if strings.HasPrefix(filepath.Base(file), "credentials") {
		return true
	}
	data, _ := os.ReadFile(file)
	text := strings.ToLower(string(data))
	hints := []string{"token", "passw", "passphrase", "secret", "key", "auth", "@"}
	return slices.ContainsFunc(hints, func(word string) bool { return strings.Contains(text, word) })
}

// makeOwnCaches makes the run's own folder of caches, which all its trees share.
func (s *Sandbox) makeOwnCaches(own string, links map[string]string) error {
	err := os.Mkdir(own, 0o755)
	for name, target := range links {
		link := filepath.Join(own, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(link), 0o755), os.Symlink(target, link))
	}
	s.policy.rules[own] = supervisor.Write
	if err != nil || s.owner == mirror.Us {
		return err
	}
	err = filepath.WalkDir(own, func(name string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(name, s.owner, s.owner))
	})
	// The folder is open to Nobody's group alone, since the trees hold the project's source.
	return errors.Join(err, os.Chown(s.temp.path, -1, s.owner), os.Chmod(s.temp.path, 0o750))
}

// locate returns the variable's value, or else the usual place.
func (e environ) locate(variable, usual string) string {
	if rest, ok := strings.CutPrefix(usual, "%"); ok {
		usual = e.userFolder("XDG_CACHE_HOME", ".cache", "Library/Caches") + rest
	} else if rest, ok := strings.CutPrefix(usual, "~"); ok {
		usual = e.home() + rest
	}
	return cmp.Or(e[variable], usual)
}

func (e environ) userFolder(variable, linux, darwin string) string {
	if runtime.GOOS == "darwin" {
		return filepath.Join(e.home(), darwin)
	}
	return cmp.Or(e[variable], filepath.Join(e.home(), linux))
}

// withGoSettings adds what `go env -w` saved in the home, and what follows from GOPATH.
func (e environ) withGoSettings() environ {
	usual := e.userFolder("XDG_CONFIG_HOME", ".config", "Library/Application Support") + "/go/env"
	saved, _ := os.ReadFile(cmp.Or(e["GOENV"], usual))
	all := parseEnviron(strings.Split(string(saved), "\n"))
	maps.Copy(all, e)
	if first, _, _ := strings.Cut(all["GOPATH"], ":"); all["GOMODCACHE"] == "" && isDir(first) {
		all["GOMODCACHE"] = filepath.Join(first, "pkg", "mod")
	}
	return all
}

// installation returns the folder that the programs in a folder may need.
func installation(dir string) string {
	parent := filepath.Dir(dir)
	if base := filepath.Base(dir); (base == "bin" || base == "shims") && filepath.Base(parent) != ".local" {
		return parent
	}
	return dir
}

// installations returns a folder on PATH, its installation, and those of the programs that it links to.
func installations(dir string) []string {
	found := []string{dir, installation(dir)}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 {
			continue
		}
		if resolved, err := realPath(filepath.Join(dir, entry.Name())); err == nil && !isDir(resolved) {
			if before, _, ok := strings.Cut(resolved, "/"+nodeModules+"/"); ok {
				resolved = filepath.Join(before, nodeModules, "program")
			}
			found = append(found, resolved, installation(filepath.Dir(resolved)))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
