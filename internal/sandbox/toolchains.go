package sandbox

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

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
		"SDKROOT": "", "DEVELOPER_DIR": "", "RUNNER_TOOL_CACHE": "", "VCPKG_ROOT": "", "SDKMAN_DIR": "~/.sdkman",
		"SSL_CERT_FILE": "", "SSL_CERT_DIR": "", "NODE_EXTRA_CA_CERTS": "", "REQUESTS_CA_BUNDLE": "",
		"CURL_CA_BUNDLE": "", "PIP_CERT": "", "GIT_SSL_CAINFO": "", "CARGO_HTTP_CAINFO": "", "NIX_SSL_CERT_FILE": "",
	}
	toolchainCaches = map[string]string{
		"GOCACHE": "%/go-build", "GOMODCACHE": "~/go/pkg/mod", "npm_config_cache": "~/.npm",
		"COREPACK_HOME": "%/node/corepack", "COMPOSER_CACHE_DIR": "%/composer",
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
	"COREPACK_ENABLE_STRICT", "COREPACK_ENABLE_AUTO_PIN", "COREPACK_ENABLE_NETWORK", "COREPACK_INTEGRITY_KEYS",
	"UV_PYTHON", "UV_OFFLINE", "UV_FROZEN", "UV_LOCKED", "UV_NO_SYNC", "RUSTUP_AUTO_INSTALL",
}

// buildOptions are free text for compilers and build tools. They are handed on unless they hint
// at a credential, and paths in them to the project's own files lead to the tree.
var buildOptions = []string{
	"CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "PKG_CONFIG_PATH",
	"CMAKE_PREFIX_PATH", "CMAKE_GENERATOR", "CMAKE_TOOLCHAIN_FILE", "CMAKE_BUILD_TYPE",
	"RUSTFLAGS", "RUSTDOCFLAGS", "RUST_MIN_STACK", "MAVEN_OPTS", "MAVEN_ARGS", "GRADLE_OPTS",
	"BUNDLE_PATH", "BUNDLE_GEMFILE", "BUNDLE_WITH", "BUNDLE_WITHOUT", "BUNDLE_DEPLOYMENT", "BUNDLE_FROZEN",
}

// mixedHome is a folder where a tool keeps credentials beside its caches. Commands get one
// of the run's own, with links to the caches and programs, and copies of the harmless settings.
type mixedHome struct {
	variable, usual, standIn string
	caches, programs         []string
	settings                 []string // globs
}

var mixedHomes = []mixedHome{
	{
		"CARGO_HOME", "~/.cargo", "cargo", []string{"registry", "git"}, []string{"bin"},
		[]string{"config.toml", "config", "credentials.toml", "credentials"},
	},
	{
		"GRADLE_USER_HOME", "~/.gradle", "gradle", []string{"caches", "wrapper", "jdks"}, nil,
		[]string{"gradle.properties", "init.gradle", "init.gradle.kts", "init.d/*"},
	},
	{
		"MAVEN_USER_HOME", "~/.m2", "maven/.m2", []string{"repository", "wrapper"}, nil,
		[]string{"settings.xml", "settings-security.xml", "toolchains.xml"},
	},
}

// prepareToolchains opens the toolchains to commands, and decides which user will own the trees.
func (s *Sandbox) prepareToolchains() error {
	env, own := s.environ.withGoSettings(), s.ownCachesDir()
	s.tools = environ{
		"GOPATH": own + "/go", "GOCACHE": own + "/go-build", "npm_config_cache": own + "/npm",
		"UV_CACHE_DIR": own + "/uv", "COREPACK_HOME": own + "/corepack",
		// Through a hard link, a write in a tree would reach uv's cache.
		"UV_LINK_MODE": "copy",
		// pnpm would install everything again, because the project has moved.
		"pnpm_config_verify_deps_before_run": "false",
	}
	for _, name := range toolchainSettings {
		if value := env[name]; value != "" && !strings.Contains(value, "@") && !env.withheld(name) {
			s.tools[name] = value
		}
	}
	made := ownCaches{links: map[string]string{}, texts: map[string]string{}, copies: map[string]string{}}
	for _, home := range mixedHomes {
		s.tools[home.variable] = filepath.Join(own, home.standIn)
		s.openMixedHome(home, env.locate(home.variable, home.usual), made)
	}
	s.openGems(env, made)
	for name, usual := range toolchainHomes {
		if place := env.locate(name, usual); s.policy.open(place, supervisor.Read) {
			s.tools[name] = place
		}
	}
	for _, dir := range env.path() {
		if resolved, err := realPath(dir); err == nil && filepath.IsAbs(dir) && !s.inCheckout(dir) {
			s.policy.openProgramFolder(resolved)
		}
	}
	s.openCaches(s.findCaches(env), made)
	if s.policy.chooseUser() {
		s.owner = supervisor.Nobody
	}
	return s.makeOwnCaches(made)
}

func (s *Sandbox) findCaches(env environ) []cache {
	var caches []cache
	for name, usual := range toolchainCaches {
		c := cache{place: env.locate(name, usual), variable: name, standIn: "named/" + name}
		c.installed = slices.Contains([]string{"GOMODCACHE", "COREPACK_HOME", "NUGET_PACKAGES", "DENO_DIR"}, name)
		if name == "GOMODCACHE" {
			c.standIn = "go/pkg/mod"
		}
		if filepath.IsAbs(env[name]) && !s.policy.guards(c.place) && !s.policy.support.ChangeUser {
			_ = os.MkdirAll(c.place, 0o755)
		}
		caches = append(caches, c)
	}
	for _, home := range mixedHomes {
		for _, name := range home.caches {
			place := filepath.Join(env.locate(home.variable, home.usual), name)
			caches = append(caches, cache{place: place, standIn: filepath.Join(home.standIn, name), installed: true})
		}
	}
	return caches
}

func (s *Sandbox) openMixedHome(home mixedHome, dir string, caches ownCaches) {
	for _, name := range home.programs {
		if file := filepath.Join(dir, name); s.policy.open(file, supervisor.Read) {
			caches.links[filepath.Join(home.standIn, name)] = file
		}
	}
	for _, name := range glob(dir, home.settings...) {
		file := filepath.Join(dir, name)
		if s.inCheckout(file) { // a change could make it a link to anything
			continue
		}
		s.policy.hide(file)
		if text, ok := harmlessSettings(file); ok {
			caches.texts[filepath.Join(home.standIn, name)] = text
		}
	}
}

// openGems keeps the gems that were installed in the user's home, and Bundler's settings there.
func (s *Sandbox) openGems(env environ, caches ownCaches) {
	dirs := filepath.SplitList(env["GEM_PATH"])
	for _, name := range glob(env.home(), ".gem/ruby/*", ".local/share/gem/ruby/*") {
		dirs = append(dirs, filepath.Join(env.home(), name))
	}
	dirs = slices.DeleteFunc(dirs, func(dir string) bool {
		return s.inCheckout(dir) || !s.policy.open(dir, supervisor.Read)
	})
	if len(dirs) > 0 {
		s.tools["GEM_PATH"] = strings.Join(dirs, ":") + ":" // the last colon adds Ruby's own folders
	}
	if text, err := os.ReadFile(env.locate("BUNDLE_USER_CONFIG", "~/.bundle/config")); err == nil {
		caches.texts["bundle/config"] = bundlerSettings(string(text))
		s.tools["BUNDLE_USER_CONFIG"] = filepath.Join(s.ownCachesDir(), "bundle", "config")
	}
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
	switch filepath.Base(dir) {
	case "bin", "shims", ".bin":
		if filepath.Base(parent) != ".local" {
			return parent
		}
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
