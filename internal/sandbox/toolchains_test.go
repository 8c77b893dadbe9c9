package sandbox

import (
	"os"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

func TestToolchains(t *testing.T) {
	for program, tc := range map[string]struct {
		files  map[string]string
		script string
	}{
		"go": {
			map[string]string{
				"go.mod": "module m\n",
				"m.go":   "package main\nimport \"fmt\"\nfunc main() { fmt.Println(\"ran\") }",
			},
			"go run .",
		},
		"rustc": {map[string]string{"m.rs": `fn main() { println!("ran") }`}, "rustc m.rs && ./m"},
		"javac": {
			map[string]string{
				"M.java": `class M { public static void main(String[] a) { System.out.println("ran"); } }`,
			},
			"javac M.java && java M",
		},
		"cmake": {
			map[string]string{
				"CMakeLists.txt": "project(m C)\nadd_executable(m m.c)\n",
				"m.c":            "#include <stdio.h>\nint main() { puts(\"ran\"); }",
			},
			"{ cmake -B build && cmake --build build; } >&2 && build/m",
		},
		"npm": {
			map[string]string{"package.json": `{"scripts": {"test": "echo ran"}}`},
			"npm test --silent --no-update-notifier",
		},
	} {
		t.Run(program, func(t *testing.T) {
			testkit.Program(t, program)
			wantOutput(t, newRig(t, tc.files).start().run(Command{Script: tc.script, MemoryLimit: 1 << 30}), "ran")
		})
	}
}

func TestCachesStayWarm(t *testing.T) {
	home := testkit.NewProject(t, map[string]string{
		".npm/entry": "warm\n", ".cargo/registry/entry": "warm\n", ".m2/repository/entry": "warm\n",
		"go/pkg/mod/entry": "warm\n",
		".m2/settings.xml": "<password>" + secret + "</password>",
		"settings":         "GOFLAGS=-mod=mod\nGOSUMDB=https://me:" + secret + "@example.invalid\n",
	})
	home.Write("go/pkg/mod/large", strings.Repeat("x", 17<<20)) // or root would hand out copies
	check(t, os.Chmod(home.Dir, 0o700))
	r := newRig(t, nil)
	r.setenv("HOME="+home.Dir, "CARGO_HOME=", "GOPATH=", "GOENV="+home.Dir+"/settings")
	r.start().
		want(
			`for d in $npm_config_cache $CARGO_HOME/registry $MAVEN_USER_HOME/repository $GOMODCACHE; `+
				`do test -w $d && cat $d/entry; echo new >$d/new; done
		cat $MAVEN_USER_HOME/settings.xml; echo $GOFLAGS $GOSUMDB`, "warm\nwarm\nwarm\nwarm\n-mod=mod")
	if added := glob(home.Dir, "*/new", "*/*/new", "go/*/*/new"); len(added) != 4 {
		t.Errorf("the real caches gained %v", added)
	}
}

func TestSettingsLoseTheirCredentials(t *testing.T) {
	home := testkit.NewProject(t, map[string]string{
		".m2/settings.xml": "<settings><servers><password>" + secret +
			"</password></servers><mirrors/></settings>\n",
		".gradle/gradle.properties": "org.gradle.jvmargs=-Xmx1g\nnexus=" + secret + "\n",
		".gradle/init.d/a.gradle":   "// harmless\n",
		".gradle/init.d/b.gradle":   "password = '" + secret + "'\n",
		".bundle/config":            "BUNDLE_GEMS__EXAMPLE__COM: " + secret + "\nBUNDLE_WITHOUT: docs\n",
	})
	r := newRig(t, nil)
	r.setenv("HOME="+home.Dir, "MAVEN_ARGS=-Dpassword="+secret, "CFLAGS=-I"+r.Dir+"/include")
	r.start().want(`cat $MAVEN_USER_HOME/*.xml $GRADLE_USER_HOME/{*.properties,init.d/*} $BUNDLE_USER_CONFIG
		echo $MAVEN_ARGS ${CFLAGS/$PWD/TREE}`,
		"<settings><mirrors/></settings>\norg.gradle.jvmargs=-Xmx1g\n// harmless\nBUNDLE_WITHOUT: docs\n-ITREE/include")
}
