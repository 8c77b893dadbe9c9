package setup

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// Placeholder stands in a workflow for the place where the Action is published.
const Placeholder = "OWNER/earnedpass@REF"

var (
	actionName = regexp.MustCompile(`^([\w.-]+/[\w.-]+)@([\w./+-]+)$`)
	notInName  = regexp.MustCompile(`[^A-Za-z0-9_]+`)
	plainYAML  = regexp.MustCompile(`^[A-Za-z][\w./-]*$`)
)

// addWorkflow adds a workflow unless one runs the gate already, and returns its path.
func (in *installer) addWorkflow(action string) (string, error) {
	parts := actionName.FindStringSubmatch(cmp.Or(action, Placeholder))
	if parts == nil {
		return "", &input.Error{
			Problem: fmt.Sprintf("--action %q does not name an action", action),
			Fix:     "write it as " + Placeholder,
		}
	}
	data := struct {
		Name, Action             string
		Steps, Inputs            []string
		NeedsTags, HasSubmodules bool
	}{Name: "earnedpass", Action: parts[0], HasSubmodules: in.exists(path.Join(in.top, ".gitmodules"))}
	if in.prefix != "" {
		data.Name += "-" + notInName.ReplaceAllString(in.prefix, "-")
		data.Inputs = []string{"name: " + data.Name, "working_directory: " + yamlText(in.prefix)}
	}
	if in.resultsFile != results.DefaultFile {
		data.Inputs = append(data.Inputs, "results: "+in.resultsFile)
	}
	tools := toolchainsOf(in.files, in.checks)
	var disputed []string
	if len(tools.commands) > 0 {
		data.Action = parts[1] + "/action/host@" + parts[2]
		data.Steps, disputed = in.toolchainSteps(tools)
		data.NeedsTags = tools.needsTags()
	}

	name, check := path.Join(in.top, workflowsDir, data.Name+".yml"), data.Name
	gates, unread := in.readGates()
	gates = slices.DeleteFunc(gates, func(g *gate) bool { return !g.mayWorkIn(in.prefix) })
	if len(gates) > 0 {
		name, check = gates[0].file, gates[0].checkName()
	}
	var content strings.Builder
	layout := template.Must(template.New("").Delims("[[", "]]").Parse(templateText("workflow.yml.tmpl")))
	if err := layout.Execute(&content, data); err != nil {
		return "", fmt.Errorf("wording the workflow: %w", err)
	}
	in.create(name, content.String(), snapshot.Regular)

	switch isNew := !in.exists(name); {
	case unread[name] != nil:
		in.step("Fix the workflow, which cannot be read: %v.", unread[name])
	case !isNew && len(gates) == 0:
		in.step("Rename your own %s, which does not run earnedpass, and run init again.", name)
	case isNew && action == "", strings.Contains(in.text(name), "OWNER/earnedpass"):
		in.step("In %s, replace OWNER and REF with the repository and commit that you take earnedpass from. "+
			"For a new workflow, --action does that.", name)
	}
	if !in.exists(name) && len(tools.commands) > 0 {
		in.step("Check that the steps of %s install all that your builds and tests need.", name)
		for _, uses := range disputed {
			in.step("Your projects ask %s for different versions. Check that the first suits all of them.", uses)
		}
	}
	for _, g := range gates {
		if problem := tools.imageProblem(g); problem != "" {
			in.step("Change %s. %s %s", g.file, problem, useHostAction)
		}
	}
	in.step("Once it has run, make %q a required status check of your default branch.", check)
	return name, nil
}

func yamlText(text string) string {
	if plainYAML.MatchString(text) && !slices.Contains([]string{"true", "false", "null"}, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(text)
}
