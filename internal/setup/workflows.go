package setup

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
)

// gate is a workflow's step whose status gives our verdict.
type gate struct {
	file, jobID         string
	workflow, job, step *input.Node
}

var (
	usesUs      = regexp.MustCompile(`(?i)(^|/)[\w.-]*earnedpass[\w.-]*(/action/host)?/?(@|:|$)|/action/host(@|$)`)
	runsUs      = regexp.MustCompile(`(?m)^[^#\n]*\bearnedpass(@\S+|")?\s+(-C\s+\S+\s+)?(verify|gate|report)\b.*`)
	prepares    = regexp.MustCompile(`^actions/|setup|cache`)
	pipes       = regexp.MustCompile(`[^|]\|[^|]`)
	swallows    = regexp.MustCompile(`\|\|\s*(true|:|echo|exit 0)`)
	alwaysHolds = regexp.MustCompile(`^(\$\{\{)?\s*(always\(\)|!\s*cancelled\(\))\s*(\}\})?$`)
)

func (p *project) workflows() string { return path.Join(p.top, workflowsDir) }

// readGates returns the steps that give a verdict on this project,
// and a fault for each of their files that cannot be read.
func (p *project) readGates() (gates []*gate, faults map[string]error) {
	faults = map[string]error{}
	for _, name := range p.filesIn(p.workflows(), ".yml", ".yaml") {
		content := p.text(name)
		workflow, err := input.ParseYAML(name, []byte(content))
		if err != nil {
			if strings.Contains(name+content, "earnedpass") {
				faults[name] = err
			}
			continue
		}
		for _, job := range at(workflow, "jobs").Pairs {
			forOthers := func(g *gate) bool { return !g.isFor(p.prefix) }
			gates = append(gates, slices.DeleteFunc(gatesOf(name, workflow, job), forOthers)...)
		}
	}
	return gates, faults
}

// gatesOf returns the steps of a job that run us.
func gatesOf(file string, workflow *input.Node, job input.Pair) []*gate {
	var verifying, reporting, guessed []*gate
	for _, step := range at(job.Value, "steps").Items {
		g, uses := &gate{file, job.Key, workflow, job.Value, step}, at(step, "uses").Text
		// As init names its jobs. A copy of the action can have any name.
		forSubfolder := strings.HasPrefix(job.Key, "earnedpass-") && g.input("working_directory").Text != ""
		ourJob := job.Key == "earnedpass" || forSubfolder
		switch line, command := g.commandLine(); {
		case command == "report":
			reporting = append(reporting, g)
		case line != "" || usesUs.MatchString(uses):
			verifying = append(verifying, g)
		case ourJob && uses != "" && !prepares.MatchString(uses):
			guessed = []*gate{g}
		}
	}
	switch {
	case verifying != nil:
		return verifying // a report beside them only shows their verdict
	case reporting != nil:
		return reporting
	}
	return guessed
}

// commandLine returns the line of the step's script that runs us, and which command it gives.
func (g *gate) commandLine() (line, command string) {
	match := runsUs.FindStringSubmatch(strings.ReplaceAll(at(g.step, "run").Text, "\\\n", " "))
	if match == nil {
		return "", ""
	}
	return match[0], match[len(match)-1]
}

// hasPipefail reports whether a pipe in the step's script fails with its first command.
// GitHub's default shell does not.
func (g *gate) hasPipefail() bool {
	shell := cmp.Or(at(g.step, "shell").Text, at(g.job, "defaults", "run", "shell").Text,
		at(g.workflow, "defaults", "run", "shell").Text)
	script := at(g.step, "run").Text
	return shell == "bash" || strings.Contains(shell+script, "pipefail") || strings.Contains(script, "PIPESTATUS")
}

// isOn reports whether a switch is set to anything but false.
func isOn(value *input.Node) bool { return value.Text != "" && !strings.EqualFold(value.Text, "false") }

func (g *gate) input(name string) *input.Node { return at(g.step, "with", name) }

func (g *gate) isFor(prefix string) bool {
	if line, _ := g.commandLine(); line != "" {
		return !strings.Contains(line, "--shard")
	}
	// A shard gives no verdict: the job that merges them does.
	return g.input("shard").Text == "" && (prefix == "" || g.mayWorkIn(prefix))
}

// mayWorkIn reports whether the step can be about the project in this folder of the repository.
func (g *gate) mayWorkIn(prefix string) bool {
	dir := g.input("working_directory").Text
	return path.Clean(dir) == path.Clean(prefix) || strings.Contains(dir, "${{")
}

func (g *gate) checkName() string { return cmp.Or(at(g.job, "name").Text, g.jobID) }

func (g *gate) triggeredBy(event string) bool {
	return slices.Contains(words(at(g.workflow, "on")), event)
}

// checkWorkflows audits the workflows that run us, and returns the steps that can be a required check.
// Where one cannot be read, there may be more.
func (d *doctor) checkWorkflows() (gates []*gate, allRead bool) {
	gates, faults := d.readGates()
	for name, err := range faults {
		d.unreadable(name, err)
	}
	// Beside one that runs on pull requests, the others serve pushes or post a fork's results.
	onPulls := slices.DeleteFunc(slices.Clone(gates), func(g *gate) bool { return !g.triggeredBy("pull_request") })
	if len(onPulls) > 0 {
		gates = onPulls
	}
	for _, g := range gates {
		d.checked("%s: the check %q", g.file, g.checkName())
		d.checkTriggers(g)
		d.checkJob(g)
	}
	return gates, len(faults) == 0
}

func (d *doctor) checkTriggers(g *gate) {
	const kind = "check-pending"
	on, pull := place{g.file, lineOf(g.workflow, "on")}, at(g.workflow, "on", "pull_request")
	if g.triggeredBy("workflow_call") && !g.triggeredBy("pull_request") {
		d.warn(kind, on, "Another workflow calls this one, and its triggers were not audited.",
			"Give the caller `pull_request` and `merge_group`, with no filter.")
		return
	}
	if !g.triggeredBy("pull_request") {
		d.fault(kind, on,
			"The workflow does not run on `pull_request`, so a pull request is not verified against its base.",
			"Add `pull_request:` under `on`.")
	}
	if !g.triggeredBy("merge_group") {
		d.fault(kind, on, "The workflow does not run on `merge_group`, so a merge queue waits for the check for ever.",
			"Add `merge_group:` under `on`.")
	}
	for _, filter := range pull.Pairs {
		where := place{g.file, filter.Line}
		switch filter.Key {
		case "paths", "paths-ignore":
			d.fault(kind, where,
				fmt.Sprintf("With `%s`, a pull request that the filter leaves out never gets the required check, "+
					"which stays pending.", filter.Key),
				"Remove the filter. A change that touches nothing verifiable is SKIPPED, and passes.")
		case "branches", "branches-ignore":
			d.warn(kind, where, fmt.Sprintf("With `%s`, the check stays pending on any other branch that requires it.",
				filter.Key), "Remove the filter, or keep it in step with the branch rules.")
		case "types":
			types := words(filter.Value)
			if !slices.Contains(types, "opened") || !slices.Contains(types, "synchronize") {
				d.fault(kind, where, "Without the `types` opened and synchronize, a new commit's check stays pending.",
					"Add both, or remove `types`.")
			}
		}
	}
}

func (d *doctor) checkJob(g *gate) {
	const kind = "check-skippable"
	conditional := func(node *input.Node) bool {
		return node.Get("if") != nil && !alwaysHolds.MatchString(strings.TrimSpace(at(node, "if").Text))
	}
	switch {
	case conditional(g.job):
		d.fault(kind, place{g.file, lineOf(g.job, "if")}, "A job that its `if` skips passes as a required check.",
			"Remove the `if`.")
	case g.job.Get("needs") != nil && g.job.Get("if") == nil:
		d.fault(kind, place{g.file, lineOf(g.job, "needs")},
			"When a job that it `needs` fails, this one is skipped, and passes as a required check.",
			"Add `if: always()` to the job.")
	}
	if conditional(g.step) {
		d.fault(kind, place{g.file, lineOf(g.step, "if")},
			"When its `if` skips this step, the job passes without a verdict.", "Remove the `if`.")
	}
	for _, node := range []*input.Node{g.job, g.step} {
		if value := at(node, "continue-on-error"); isOn(value) {
			d.fault(kind, place{g.file, value.Line}, "With `continue-on-error`, a FAIL does not fail the run.",
				"Remove it.")
		}
	}
	if value := g.input("advisory"); isOn(value) {
		d.fault(kind, place{g.file, value.Line}, "With `advisory`, the check passes whatever the verdict.",
			"Remove it once the trial is over.")
	}
	const dropped = "The command's status is thrown away, so the check passes whatever the verdict."
	if line, _ := g.commandLine(); swallows.MatchString(line) {
		d.fault(kind, place{g.file, lineOf(g.step, "run")}, dropped, "Remove what follows the ||.")
	} else if _, after, _ := strings.Cut(line, "earnedpass"); pipes.MatchString(after) && !g.hasPipefail() {
		d.fault(kind, place{g.file, lineOf(g.step, "run")}, dropped,
			"Add `shell: bash` to the step, so that the pipe fails with it.")
	}
	if uses := at(g.step, "uses"); strings.HasPrefix(uses.Text, "OWNER/") || strings.HasSuffix(uses.Text, "@REF") {
		d.warn("placeholder", place{g.file, uses.Line},
			"The action is still a placeholder, so the job fails before it verifies anything.",
			"Replace OWNER and REF with the repository and commit that you take earnedpass from.")
	}
	for _, step := range at(g.job, "steps").Items {
		isCheckout := strings.HasPrefix(at(step, "uses").Text, "actions/checkout@")
		keepsToken := !strings.EqualFold(at(step, "with", "persist-credentials").Text, "false")
		if isCheckout && keepsToken {
			d.warn("credentials", place{g.file, step.Line},
				"The checkout leaves the job's token on disk, in a job that runs the change's code.",
				"Add `persist-credentials: false` under `with`.")
		}
	}
}
