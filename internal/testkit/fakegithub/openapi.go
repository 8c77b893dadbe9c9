package fakegithub

import (
	"bytes"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

// Description is GitHub's own OpenAPI description of its REST API.
type Description struct{ root object }

// LoadDescription reads @octokit/openapi, or skips the test.
func LoadDescription(t testing.TB) *Description {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testkit.Installed(t, "node_modules/@octokit/openapi"), "generated",
		"api.github.com.json"))
	if err != nil {
		t.Fatal(err)
	}
	root, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return &Description{root.(object)}
}

// Check returns the name of the request's operation, and how the request departs from it.
func (d *Description) Check(r Request) (string, error) {
	operation := d.operation(r)
	if operation == nil {
		return "", fmt.Errorf("%s %s is no operation", r.Method, r.Path)
	}
	name := operation["operationId"].(string)
	query, err := url.ParseQuery(r.Query)
	if err != nil {
		return name, err
	}
	parameters, _ := operation["parameters"].([]any)
	for _, parameter := range parameters {
		delete(query, d.resolve(parameter)["name"].(string))
	}
	if len(query) > 0 {
		return name, fmt.Errorf("%s takes no %s", name, query.Encode())
	}
	if len(r.Body) == 0 && operation["requestBody"] == nil {
		return name, nil
	}
	return name, checkBody(d.at(operation, "requestBody", "content", "application/json", "schema"), r.Body)
}

// operation finds the matching path with the fewest parameters.
func (d *Description) operation(r Request) (best object) {
	parameter := regexp.MustCompile(`\{[^}]+\}`)
	fewest := len(r.Path)
	for template, item := range d.at(d.root, "paths") {
		operation, ok := item.(object)[strings.ToLower(r.Method)].(object)
		if !ok || strings.Count(template, "/") != strings.Count(r.Path, "/") {
			continue
		}
		matches, _ := filepath.Match(parameter.ReplaceAllString(template, "*"), r.Path)
		if n := strings.Count(template, "{"); matches && n < fewest {
			best, fewest = operation, n
		}
	}
	return best
}

func (d *Description) at(node object, keys ...string) object {
	for _, key := range keys {
		node = d.resolve(node[key])
	}
	return node
}

func (d *Description) resolve(node any) object {
	o, _ := node.(object)
	if ref, ok := o["$ref"].(string); ok {
		return d.at(d.root, strings.Split(ref, "/")[1:]...)
	}
	return o
}

func checkBody(schema object, body []byte) error {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
	if err != nil {
		return err
	}
	fields, _ := value.(object)
	known, _ := schema["properties"].(object)
	for name := range fields {
		if known[name] == nil {
			return fmt.Errorf("the body has an unknown field, %s", name)
		}
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("body.json", schema); err != nil {
		return err
	}
	compiled, err := compiler.Compile("body.json")
	if err != nil {
		return err
	}
	return compiled.Validate(value)
}
