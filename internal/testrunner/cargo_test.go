package testrunner

import (
	"maps"
	"testing"

	"github.com/earnedpass/earnedpass/internal/config"
)

func wantCommands(t *testing.T, suites []*config.Suite, want map[string]string) {
	t.Helper()
	got := make(map[string]string)
	for _, s := range suites {
		got[s.Name] = s.Run
	}
	if !maps.Equal(got, want) {
		t.Fatalf("the suites are %q, want %q", got, want)
	}
}

func TestWhichCratesAreSuites(t *testing.T) {
	const test, doctest = "#[test] fn a() {}", "/// ```\r\n/// a();\r\n/// ```\r\n"
	suites := suitesOf(t, map[string]string{
		"Cargo.toml":                      "\uFEFF[workspace]\nmembers = ['a']\nexclude = ['apart']\n",
		"a/Cargo.toml":                    "",
		"a/src/lib.rs":                    test,
		"apart/Cargo.toml":                "[dependencies]\na = { path = '../a' }\n",
		"apart/src/lib.rs":                doctest,
		"fuzz/Cargo.toml":                 "[workspace]\n",
		"fuzz/src/main.rs":                "",
		"next/.config/nextest.toml":       "",
		"next/Cargo.toml":                 "[workspace]\ndefault-members = ['.']\n",
		"next/src/lib.rs":                 doctest,
		"a/tests/projects/bad/Cargo.toml": "[workspace]\n",
		"a/tests/projects/bad/src/lib.rs": test,
	})
	wantCommands(t, suites, map[string]string{
		"apart:cargo": "cargo test", "cargo": "cargo test --workspace",
		"next:nextest": "cargo nextest run && cargo test --doc",
	})
	if apart := suites[0]; !apart.Paths.Match("a/src/lib.rs") || apart.Paths.Match("next/src/lib.rs") {
		t.Errorf("%s must cover the crate that it uses, and no other", apart.Name)
	}
}

func TestWhichCMakeProjectsAreSuites(t *testing.T) {
	const tested = "enable_testing()\nadd_test(NAME a COMMAND a)\n"
	wantCommands(t, suitesOf(t, map[string]string{
		"a/CMakeLists.txt":                "option(A_BUILD_TESTS \"Tests\" OFF)\noption(A_SLOW_TESTS \"\" OFF)\n",
		"a/build/release.sh":              "",
		"a/tests/CMakeLists.txt":          tested,
		"b/CMakeLists.txt":                "# enable_testing()\n",
		"b/third_party/c/CMakeLists.txt":  tested,
		"examples/project/CMakeLists.txt": tested,
	}), map[string]string{
		"a:ctest": "cmake -S . -B cmake-build -DA_BUILD_TESTS=ON && cmake --build cmake-build && " +
			"ctest --test-dir cmake-build/tests --output-on-failure",
	})
}

func TestWhichEditsOfAManifestAreHarness(t *testing.T) {
	const loop = "\nforeach(name ${names})\nadd_test(NAME ${name} COMMAND ${name})\nendforeach()"
	const helper = "function(check name)\nadd_test(NAME ${name} COMMAND a)\nendfunction()\n"
	for _, tc := range []struct {
		file, before, after string
		want                bool
	}{
		{"Cargo.toml", "[dependencies]\na = '1'", "[dependencies]\na = '2'\n[[bin]]\nname = 'b'", false},
		{"Cargo.toml", "", "[lib]\ntest = false", true},
		{"Cargo.toml", "", "[package]\nautotests = false", true},
		{"Cargo.toml", "", "[[test]]\nname = 'a'\nharness = false", true},
		{"Cargo.toml", "", "[profile.test]\noverflow-checks = false", true},
		{"CMakeLists.txt", "add_library(a a.c)" + loop, "add_library(a a.c latest.c) # test" + loop, false},
		{"CMakeLists.txt", "set(names a b)" + loop, "set(names a)" + loop, true},
		{"CMakeLists.txt", loop, "if(OFF)" + loop + "\nendif()", true},
		{"CMakeLists.txt", helper + "check(a)", helper, true},
		{"CMakeLists.txt", "", "set_property(TEST a PROPERTY WILL_FAIL ON)", true},
		{"cmake/flags.cmake", "", "add_definitions(-DNDEBUG)", true},
	} {
		settings := cmakeSettings
		if tc.file == "Cargo.toml" {
			settings = cargoSettings
		}
		before, _ := settings(nil, tc.file, tc.before)
		if after, _ := settings(nil, tc.file, tc.after); (before != after) != tc.want {
			t.Errorf("%s: the settings of %q are %q, and of %q are %q", tc.file, tc.before, before, tc.after, after)
		}
	}
}
