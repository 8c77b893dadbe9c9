package testrunner

import (
	"slices"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
)

// untestedBuild returns a suite that only compiles, for a Maven or Gradle project at the root that has no test.
// Otherwise a stray test in another language would be all that stood between broken Java and a merge.
// It returns nil for any other project.
func untestedBuild(files *Files, others projectsByDir) *config.Suite {
	isJava := func(name string) bool { return lang.Of(name) == lang.Java }
	isTested := slices.ContainsFunc(others["."], func(p *Project) bool {
		return p.Language == lang.Java || p.Language == lang.None
	})
	if len(others) == 0 || isTested || !slices.ContainsFunc(files.Below("src/main"), isJava) {
		return nil
	}
	s := &config.Suite{
		Format: config.None, Timeout: config.DefaultSuiteTimeout, Detected: true,
		Paths: config.Where(func(name string) bool { return isJava(name) && isBelow("src/main", name) }),
		Notes: []string{"The project has no test in this language, so its code is only compiled."},
	}
	switch {
	case files.Has("pom.xml"):
		s.Name, s.Run = "maven", mavenProgram(files, ".")+" compile"
	case files.Has("build.gradle") || files.Has("build.gradle.kts"):
		s.Name, s.Run = "gradle", gradleProgram(files, ".")+" classes"
	default:
		return nil
	}
	return s
}
