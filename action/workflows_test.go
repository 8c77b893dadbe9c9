package action_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

func readYAML(t *testing.T, name string, into any) {
	must(t, yaml.Unmarshal([]byte(read(t, filepath.Join(testkit.Root(t), name))), into))
}

func TestBothActionsAndTheProgramAgree(t *testing.T) {
	t.Parallel()
	var container, host struct {
		Inputs  map[string]struct{ Description, Default string }
		Outputs map[string]struct{ Description string }
		Runs    struct {
			Steps []struct{ Env map[string]string }
		}
	}
	readYAML(t, "action.yml", &container)
	readYAML(t, "action/host/action.yml", &host)
	if !reflect.DeepEqual(container.Inputs, host.Inputs) || !reflect.DeepEqual(container.Outputs, host.Outputs) {
		t.Error("the two actions' inputs or outputs differ")
	}
	manual := read(t, filepath.Join(testkit.Root(t), "docs/action.md"))
	var defaults []string
	for name, input := range container.Inputs {
		variable := "INPUT_" + strings.ToUpper(name)
		equal(t, "the host action's "+variable, host.Runs.Steps[1].Env[variable], "${{ inputs."+name+" }}")
		contains(t, "the manual", manual, "\n| `"+name+"` |")
		if name != "github_token" {
			defaults = append(defaults, variable+"="+input.Default)
		}
	}
	s := newWorld(t).pushBug().pullRequest()
	unset, set := s.run().want(results.Fail), s.run(defaults...).want(results.Fail)
	equal(t, "the run with the declared defaults", fmt.Sprint(set.outputs, set.summary),
		fmt.Sprint(unset.outputs, unset.summary))
	equal(t, "the declared outputs", fmt.Sprint(slices.Sorted(maps.Keys(container.Outputs))),
		fmt.Sprint(slices.Sorted(maps.Keys(set.outputs))))
}

func recipes(t *testing.T) []string {
	var all []string
	recipes := read(t, filepath.Join(testkit.Root(t), "docs/recipes.md"))
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(recipes, -1) {
		all = append(all, block[1])
	}
	equal(t, "workflows among the recipes", len(all), 8)
	return all
}

func TestRecipesPassActionlint(t *testing.T) {
	t.Parallel()
	actionlint := testkit.Program(t, "actionlint")
	p := testkit.NewProject(t, nil)
	for _, name := range []string{"action.yml", "action/host/action.yml", "Dockerfile"} {
		p.Write(name, read(t, filepath.Join(testkit.Root(t), name)))
	}
	p.Git("init", "-q")
	// As local actions, whose inputs actionlint then knows.
	local := strings.NewReplacer("OWNER/earnedpass@REF", "./", "OWNER/earnedpass/action/host@REF", "./action/host")
	for i, recipe := range recipes(t) {
		p.Write(fmt.Sprintf(".github/workflows/%d.yml", i), local.Replace(recipe))
	}
	testkit.Run(t, p.Command(actionlint)).Want(t, 0)
	p.Replace(".github/workflows/1.yml", "advisory:", "advisery:")
	testkit.Run(t, p.Command(actionlint)).Want(t, 1, "advisery")
}

// GitHub skips a job whose needs failed, and counts a skipped job as a pass.
func TestNoRecipeCanPassByBeingSkipped(t *testing.T) {
	gates := 0
	for _, recipe := range recipes(t) {
		var workflow struct {
			Jobs map[string]struct {
				Needs, If string
				Steps     []struct{ Run string }
			}
		}
		must(t, yaml.Unmarshal([]byte(recipe), &workflow))
		for name, job := range workflow.Jobs {
			if job.Needs == "" {
				equal(t, "the condition of "+name, job.If, "")
				continue
			}
			gates++
			equal(t, "the condition of "+name, job.If, "always()")
			equal(t, "its last step", job.Steps[len(job.Steps)-1].Run,
				`test "${{ needs.`+job.Needs+`.result }}" = success`)
		}
	}
	equal(t, "gate jobs", gates, 2)
}
