package coverage

import (
	"archive/zip"
	"bufio"
	_ "embed"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/codediff"
)

var (
	//go:embed probes/java.sh
	javaBuilder string
	//go:embed probes/EarnedpassAgent.java
	javaAgent string
	//go:embed probes/EarnedpassRewriter.java
	javaRewriter string
)

const javaManifest = "Premain-Class: EarnedpassAgent\nCan-Retransform-Classes: true\nClass-Path: classes/\n"

// javaWatcher stands in front of java, to note a JVM that the command starts beside Maven or Gradle.
const javaWatcher = `#!/usr/bin/env bash
[[ $* =~ classworlds|org\.gradle|org\.apache\.maven|-version$ ]] || echo doubt >"${0%/*}/../other.log"
PATH=${PATH//"${0%/*}:"/}
exec java "$@"
`

const javaEnvironment = `! type -P java >/dev/null || add_to PATH : "$EARNEDPASS_COVERAGE/java/bin"`

var (
	javaPackage = regexp.MustCompile(`(?m)^\x{FEFF}?\s*package\s+([^\s;]+)\s*;`)
	// javaUnforked matches the settings under which Maven runs tests, or the project's code, in its own JVM.
	javaUnforked = regexp.MustCompile(`forkCount>\s*0\s*<|forkMode>\s*(never|none)|exec-maven-plugin`)
)

// java measures the JVMs in which Maven and Gradle run tests. Their hooks ask probes/java.sh for the agent.
type java struct{}

func (java) setUp(m *Meter, targets []*codediff.File) setup {
	var jar strings.Builder
	archive := zip.NewWriter(&jar)
	manifest, _ := archive.Create("META-INF/MANIFEST.MF") // writing to memory cannot fail
	_, _ = io.WriteString(manifest, javaManifest)
	_ = archive.Close()
	var sources strings.Builder
	for _, target := range targets {
		sources.WriteString(javaSource(m, target) + "\n")
	}
	return setup{Environment: javaEnvironment, Files: map[string]string{
		"java/agent": javaBuilder, "java/agent.jar": jar.String(), "java/targets": sources.String(),
		"java/EarnedpassAgent.java": javaAgent, "java/EarnedpassRewriter.java": javaRewriter,
		"java/bin/java": javaWatcher,
	}}
}

// javaSource returns a target as its classes name it, such as shop/Cart.java.
// It returns "" for one that is not Java, or that those words do not tell from another file.
func javaSource(m *Meter, target *codediff.File) string {
	source := path.Base(target.Path)
	if match := javaPackage.FindStringSubmatch(target.Text); match != nil {
		source = path.Join(strings.ReplaceAll(match[1], ".", "/"), source)
	}
	isTwin := func(name string) bool {
		return name != target.Path && (name == source || strings.HasSuffix(name, "/"+source))
	}
	if path.Ext(source) != ".java" || slices.ContainsFunc(m.files.Paths(), isTwin) {
		return ""
	}
	return source
}

func (java) read(m *Meter, targets []*codediff.File, into Record) {
	isSeen, isWhole := false, true
	m.eachFile("java/*.log", func(log *os.File) {
		isSeen = true
		for lines := bufio.NewScanner(log); lines.Scan(); {
			var word string
			var target, line uint16
			_, err := fmt.Sscan(lines.Text(), &word, &target, &line)
			if err != nil || int(target) >= len(targets) {
				isWhole = false
				continue
			}
			into.addKnown(targets[target], int(line), word == "ran")
		}
	})
	if isSeen && isWhole && !slices.ContainsFunc(m.files.Paths(), m.runsCodeInMaven) {
		into.complete(targets)
	}
}

func (m *Meter) runsCodeInMaven(name string) bool {
	const maxPOM = 1 << 20
	if path.Base(name) != "pom.xml" {
		return false
	}
	text, _ := m.files.Read(name, maxPOM) // Maven cannot read it either
	return javaUnforked.Match(text)
}
