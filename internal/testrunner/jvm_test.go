package testrunner

import (
	"strings"
	"testing"
)

const samplePOM = `<?xml version="1.0" encoding="ISO-8859-1"?>
<project><version>1</version><name>&oslash;</name>
  <modules><module>core</module></modules>
  <properties><surefire.version>3.1</surefire.version><skipTests>false</skipTests></properties>
  <dependencies><dependency><artifactId>junit</artifactId><version>4.12</version></dependency></dependencies>
  <build><plugins><plugin>
    <artifactId>maven-surefire-plugin</artifactId><version>3.5</version>
    <configuration><excludes><exclude>Slow*</exclude></excludes></configuration>
  </plugin></plugins></build>
</project>`

const sampleGradleScript = `version = "1"
dependencies {
    testImplementation(kotlin("test", "2.0"))
}
tasks.withType<Test> {
    exclude("Slow*")
}
`

func TestOnlyTestSettingsOfABuildAreHarness(t *testing.T) {
	for _, tc := range []struct {
		file, old, replacement string
		differs                bool
	}{
		{"pom.xml", "4.12", "4.13", false},
		{"pom.xml", "3.5", "3.6", false},
		{"pom.xml", "3.1", "3.2", false},
		{"pom.xml", "\n", "\r\n  ", false},
		{"pom.xml", "Slow*", "*", true},
		{"pom.xml", "false", "true", true},
		{"pom.xml", "<module>core</module>", "", true},
		{"build.gradle.kts", "2.0", "2.1", false},
		{"build.gradle.kts", `"1"`, `"2"`, false},
		{"build.gradle.kts", "\n", "\r\n", false},
		{"build.gradle.kts", "Slow*", "*", true},
	} {
		text, settings := samplePOM, mavenSettings
		if tc.file != "pom.xml" {
			text, settings = sampleGradleScript, gradleSettings
		}
		before, _ := settings(nil, tc.file, text)
		after, _ := settings(nil, tc.file, strings.ReplaceAll(text, tc.old, tc.replacement))
		if (before != after) != tc.differs {
			t.Errorf("%+v: the settings go from\n%s\nto\n%s", tc, before, after)
		}
	}
}

func FuzzBuildSettings(f *testing.F) {
	f.Add(samplePOM)
	f.Add(sampleGradleScript)
	f.Fuzz(func(t *testing.T, text string) {
		for _, traits := range []Traits{maven{}.Traits(), gradle{}.Traits()} {
			_, isPOM := traits.Settings(nil, "pom.xml", text)
			if _, isScript := traits.Settings(nil, "build.gradle", text); isPOM == isScript {
				t.Errorf("%s must take exactly one of the two files", traits.Name)
			}
		}
	})
}

func TestDetectsEachBuildOnce(t *testing.T) {
	files := map[string]string{
		"app/pom.xml":             samplePOM,
		"app/build.gradle":        "",
		"app/src/it/demo/pom.xml": "", "app/src/it/demo/src/test/java/ATest.java": "",
		"app/core/pom.xml": "", "app/core/src/test/java/ATest.java": "",
		"untested/pom.xml": "", "untested/src/main/java/spec/ABTest.java": "",
		"tool/settings.gradle.kts":  `includeBuild("../shared")`,
		"tool/cli/build.gradle.kts": "", "tool/cli/src/commonTest/kotlin/Checks.kt": "",
		"shared/settings.gradle": "", "shared/src/main/java/A.java": "",
	}
	var got []string
	suites := suitesOf(t, files)
	for _, s := range suites {
		got = append(got, s.Name+" runs "+s.Run)
	}
	if got, want := strings.Join(got, ", "), "app:maven runs mvn test, tool:gradle runs gradle test"; got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
	if !suites[1].Paths.Match("shared/src/main/java/A.java") {
		t.Error("a change to an included build does not touch the suite")
	}
}
