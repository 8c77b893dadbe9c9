// Package schema checks the JSON Schemas beside it against the program.
package schema

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

func compile(t *testing.T, name string) *jsonschema.Schema {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile(name)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

// validate checks a YAML or JSON document.
func validate(t *testing.T, schema *jsonschema.Schema, document string) error {
	t.Helper()
	var value any
	if err := yaml.Unmarshal([]byte(document), &value); err != nil {
		t.Fatal(err)
	}
	return schema.Validate(value)
}

func TestRealResultsFitTheSchema(t *testing.T) {
	schema := compile(t, "results.schema.json")
	p := testkit.CountProject(t)
	base := p.Commit()
	check := func(want results.Verdict, args ...string) {
		t.Helper()
		p.Run(append([]string{"verify", "--base", base}, args...)...)
		if err := validate(t, schema, p.Read("results.json")); err != nil || p.Results().Verdict != want {
			t.Errorf("%s, want %s: %v", p.Results().Verdict, want, err)
		}
	}
	check(results.Skipped)
	check(results.Unverified, "--shard", "1/2")
	p.Remove(".earnedpass/cases/count/001-occurrences-not-lines.yml")
	p.Write("count.sh", testkit.BuggyCount)
	check(results.Fail)
	p.Run("accept", "001-occurrences-not-lines", "--why", "x")
	check(results.Pass)
	p.Write(".earnedpass/config.yml", "x: 1")
	check(results.Error)
	if validate(t, schema, `{"version": 1, "verdict": "OK", "artifacts": [], "cases": [], "findings": []}`) == nil {
		t.Error("an unknown verdict fits")
	}
}

func TestTheSchemaDescribesEveryKeyThatIsWritten(t *testing.T) {
	var check func(where string, goType reflect.Type, schema *jsonschema.Schema)
	check = func(where string, goType reflect.Type, schema *jsonschema.Schema) {
		switch {
		case schema.Ref != nil:
			check(where, goType, schema.Ref)
		case goType.Kind() == reflect.Pointer:
			check(where, goType.Elem(), schema)
		case goType.Kind() == reflect.Slice && schema.Items2020 != nil:
			check(where, goType.Elem(), schema.Items2020)
		case goType.Kind() == reflect.Struct && !goType.Implements(reflect.TypeFor[json.Marshaler]()):
			for field := range goType.Fields() {
				key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				if property := schema.Properties[key]; property != nil {
					check(where+"."+key, field.Type, property)
				} else if key != "-" && field.IsExported() {
					t.Errorf("the schema lacks %s.%s", where, key)
				}
			}
		}
	}
	check("results", reflect.TypeFor[results.Results](), compile(t, "results.schema.json"))
}

func TestTheSchemasAgreeWithTheReaders(t *testing.T) {
	p := testkit.CountProject(t)
	configs := map[string]bool{
		p.Read(".earnedpass/config.yml"): true,
		"suites: [{name: a, run: b, format: tap, dir: c, report: d, timeout: 5m, paths: e, tests: " +
			"[f], harness: g}]": true,
		"verifier: {model: m, max_turns: 3, budget_usd: 0.1, command: c}\nplant: {max_defects: 0, budget: 1m30s}\n" +
			"share: [a, b]": true,
		"artifacts: [{name: a}]":    false,
		"rules: {uncovered: loud}":  false,
		"rules: {no-evidence: off}": false,
		"verifier: {provider: openai, model: m, budget_tokens: 9000, max_reply_tokens: 500}": true,
		"verifier: {provider: openai}":                                           false,
		"verifier: {provider: openai, model: m, base_url: 'http://127.0.0.1:1'}": false,
		"artefacts: []": false,
	}
	for _, kind := range rules.Adjustable() {
		configs["rules: {"+string(kind)+": warn}"] = true
	}
	agree(t, "config.schema.json", configs, func(data []byte) error {
		_, err := config.Parse("x.yml", data)
		return err
	})
	agree(t, "case.schema.json", map[string]bool{
		p.Read(".earnedpass/cases/count/002-absent-pattern.yml"):                               true,
		"{why: a, run: b, env: {A: 1}, timeout: 2s, expect: {exit: [0, 1], stdout_json: [1]}}": true,
		"{run: b, expect: {exit: 0}}":                                                          false,
		"{why: a, run: b, expect: {}}":                                                         false,
		"{why: a, run: b, expect: {exit: some}}":                                               false,
	}, func(data []byte) error { _, err := cases.ParseFrozen("x.yml", data); return err })
}

func agree(t *testing.T, name string, documents map[string]bool, read func([]byte) error) {
	t.Helper()
	schema := compile(t, name)
	for _, document := range slices.Sorted(maps.Keys(documents)) {
		bySchema, byReader := validate(t, schema, document), read([]byte(document))
		if valid := documents[document]; (bySchema == nil) != valid || (byReader == nil) != valid {
			t.Errorf("%s\nshould be valid: %t\nschema: %v\nreader: %v", document, valid, bySchema, byReader)
		}
	}
}
