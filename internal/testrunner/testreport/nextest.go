package testreport

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"io"
	"regexp"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
)

// Nextest is the line of cargo metadata, what cargo nextest prints, and then its JUnit file if it wrote one.
// A test's Group is its target's first source file, as in Cargo.
const Nextest config.Format = "nextest"

// nextestSkip matches a test that did not run. The JUnit file has no row for it.
var nextestSkip = regexp.MustCompile(`^ +SKIP \[[^\]]*\] +(?:\(.*?\) +)?(\S+) +(\S+)$`)

func readNextest(r io.Reader) (*Report, error) {
	data, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	log, junit, hasJUnit := bytes.Cut(data, []byte("\n<?xml "))
	metadata, _, _ := bytes.Cut(log, []byte("\n"))
	var build cargoBuild
	var skipped []Test
	for line := range strings.Lines(string(log)) {
		line = strings.TrimRight(line, "\r\n")
		build.read(line)
		if match := nextestSkip.FindStringSubmatch(line); match != nil {
			skipped = append(skipped, Test{Group: match[1], Name: match[2], Status: Skipped})
		}
	}
	if !hasJUnit {
		return &Report{Faults: build.faults()}, nil
	}
	report, err := readNextestJUnit(append([]byte("<?xml "), junit...))
	if err != nil {
		return nil, err
	}
	report.Tests = append(report.Tests, skipped...)
	sources := nextestSources(metadata)
	for i := range report.Tests {
		t := &report.Tests[i]
		t.Group = cmp.Or(sources[t.Group], t.Group)
	}
	return report, nil
}

func readNextestJUnit(data []byte) (*Report, error) {
	report, err := readJUnit(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	for i := range report.Tests {
		if t := &report.Tests[i]; t.Status == Failed {
			t.failWith(t.Detail)
		} else if t.Retried {
			t.Message = rustReason(t.Detail)
		}
	}
	// nextest passes any test whose process ends with 0, also one that exits before its checks.
	var file struct {
		Cases []struct {
			Name    string    `xml:"name,attr"`
			Failure *struct{} `xml:"failure"`
			Error   *struct{} `xml:"error"`
			Output  string    `xml:"system-out"`
		} `xml:"testsuite>testcase"`
	}
	err = xml.Unmarshal(data, &file)
	for _, c := range file.Cases {
		isUnfinished := strings.Contains(c.Output, "running 1 test") && !strings.Contains(c.Output, "test result: ")
		if isUnfinished && c.Failure == nil && c.Error == nil {
			report.Incomplete = FirstLine(c.Name + " ended its process before it had a result")
		}
	}
	return report, err
}

// nextestSources maps nextest's name for each target to the target's first source file.
func nextestSources(metadata []byte) map[string]string {
	var workspace struct {
		Packages []struct {
			Name    string
			Targets []struct {
				Name   string
				Kind   []string
				Source string `json:"src_path"`
			}
		}
	}
	_ = json.Unmarshal(metadata, &workspace) // without it, tests keep nextest's names
	sources := make(map[string]string)
	for _, p := range workspace.Packages {
		for _, target := range p.Targets {
			switch kind := strings.Join(target.Kind, ","); kind {
			case "test":
				sources[p.Name+"::"+target.Name] = target.Source
			case "bin", "bench", "example", "custom-build":
				sources[p.Name+"::"+kind+"/"+target.Name] = target.Source
			default:
				sources[p.Name] = target.Source
			}
		}
	}
	return sources
}
