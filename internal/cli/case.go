package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/hook"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/report"
	"github.com/earnedpass/earnedpass/internal/results"
)

// caseFlag is a flag that stands for a key of a case file.
type caseFlag struct {
	name, key, usage string
	kind             input.Kind // Scalar is given once; List repeats; Map repeats, as NAME=VALUE
}

func caseFlags() []caseFlag {
	return []caseFlag{
		{"run", "run", "the `COMMAND`, run by bash at the root of a private tree (required)", input.Scalar},
		{"dir", "dir", "start the command in `FOLDER`", input.Scalar},
		{"env", "env", "set a variable, as `NAME=VALUE` (repeatable)", input.Map},
		{"stdin", "stdin", "feed `TEXT` to the command", input.Scalar},
		{"file", "files", "write a file first, as `NAME=CONTENT` (repeatable)", input.Map},
		{"timeout", "timeout", "fail after `DURATION`, such as 2s (default 30s)", input.Scalar},
		{"why", "why", "what the case guards against, as `TEXT`", input.Scalar},
		{"quote", "quote", "the spec's `WORDS` that demand it", input.Scalar},
	}
}

func expectFlags() []caseFlag {
	flags := []caseFlag{
		{"exit", "exit", "expect `STATUS`: a number, nonzero or any (repeatable; default 0)", input.List},
	}
	for _, stream := range []string{"stdout", "stderr"} {
		flags = append(flags,
			caseFlag{stream, stream, "expect exactly `TEXT` on " + stream + ", but for final newlines", input.Scalar},
			caseFlag{
				stream + "-contains",
				stream + "_contains",
				"expect `TEXT` somewhere on " + stream + " (repeatable)",
				input.List,
			},
			caseFlag{
				stream + "-matches",
				stream + "_matches",
				"expect " + stream + " to match `REGEXP` (repeatable)",
				input.List,
			},
			caseFlag{stream + "-json", stream + "_json", "expect this `JSON` value on " + stream, input.Scalar},
		)
	}
	return append(flags, caseFlag{
		"expect-file", "files", "expect a file afterwards, as `NAME=CONTENT` (repeatable)", input.Map,
	})
}

func (a *App) caseCommand() *cobra.Command {
	var artifact, file string
	var test testFlags
	typed := typedFlags{}
	cmd := &cobra.Command{
		Use:   "case --run COMMAND [--stdout TEXT] [--exit N]",
		Short: "Execute one proposed case, and add it to results.json",
		Long: `Execute one proposed case, and add it to results.json. A failed row is never replaced.

Exit status: 0 if the case passed; 1 if it failed, was flaky, could not run, or
also passes with the artifact taken away; 3 if it is not a valid case.`,
		Example: `  earnedpass case --run './count.sh beta in.txt' --file 'in.txt=beta beta' --stdout 2
  earnedpass case --artifact count --run './count.sh' --exit nonzero --stderr-contains usage
  earnedpass case --test tests/test_more.py --source "$(cat /tmp/test_more.py)"`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if file == "" {
				return errors.New("--results is empty; name a file")
			}
			opts := a.options()
			opts.Results = file
			if test.path != "" {
				return a.runTestFile(cmd, opts, test, typed)
			}
			c, err := typed.parse()
			if err != nil {
				return err
			}
			added, err := hook.AddCase(cmd.Context(), opts, artifact, c)
			if err != nil {
				return err
			}
			return a.showCase(added)
		},
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().
		StringVar(&artifact, "artifact", "", "the `NAME` of the artifact under test; needed where there are several")
	for _, flag := range append(caseFlags(), expectFlags()...) {
		typed[flag.name] = cmd.Flags().StringArray(flag.name, nil, flag.usage)
	}
	cmd.Flags().StringVar(&file, "results", results.DefaultFile, "add the row to `FILE`")
	test.register(cmd)
	return cmd
}

func (a *App) showCase(added *hook.Added) error {
	if err := report.Case(a.Stdout, added.Results, report.TextOptions{Color: a.color()}); err != nil {
		return err
	}
	for _, note := range added.Notes {
		a.complain(note)
	}
	if slices.ContainsFunc(added.Results.Cases, func(row results.Row) bool { return row.Status != results.Passed }) {
		return exit(results.Fail.ExitCode())
	}
	return nil
}

// typedFlags holds the values that were given, by the flag's name.
type typedFlags map[string]*[]string

// keyInMessage matches a case file's key where an error names it.
var keyInMessage = regexp.MustCompile("`(run|stdout|exit):?`")

// parse gives the flags the checks that a case file gets.
func (t typedFlags) parse() (*cases.Case, error) {
	node, err := t.node(caseFlags())
	if err != nil {
		return nil, err
	}
	expect, err := t.node(expectFlags())
	if err != nil {
		return nil, err
	}
	node.Pairs = append(node.Pairs, input.Pair{Key: "expect", Value: expect})
	c, err := cases.FromNode("", node)
	if fault, ok := errors.AsType[*input.Error](err); ok {
		fault.Problem = keyInMessage.ReplaceAllString(fault.Problem, "--$1")
		fault.Fix = keyInMessage.ReplaceAllString(fault.Fix, "--$1")
	}
	return c, err
}

func (t typedFlags) node(flags []caseFlag) (*input.Node, error) {
	node := &input.Node{Kind: input.Map}
	for _, flag := range flags {
		if values := *t[flag.name]; len(values) > 0 {
			value, err := flag.node(values)
			if err != nil {
				return nil, err
			}
			node.Pairs = append(node.Pairs, input.Pair{Key: flag.key, Value: value})
		}
	}
	return node, nil
}

func (f caseFlag) node(values []string) (*input.Node, error) {
	scalar := func(text string) *input.Node { return &input.Node{Kind: input.Scalar, Text: text, Quoted: true} }
	node := &input.Node{Kind: f.kind}
	for _, value := range values {
		name, content, paired := strings.Cut(value, "=")
		switch {
		case !utf8.ValidString(value):
			return nil, fmt.Errorf("--%s is not UTF-8 text, which a results file cannot hold; "+
				"have the command make those bytes with printf", f.name)
		case f.kind != input.Map:
			node.Items = append(node.Items, scalar(value))
		case !paired:
			return nil, fmt.Errorf("--%s %q has no =; write the name, then = and the text", f.name, value)
		case node.Get(name) != nil:
			return nil, fmt.Errorf("--%s gives %q twice; keep one of the two", f.name, name)
		default:
			node.Pairs = append(node.Pairs, input.Pair{Key: name, Value: scalar(content)})
		}
	}
	switch {
	case len(node.Items) == 1:
		return node.Items[0], nil
	case f.kind == input.Scalar:
		return nil, fmt.Errorf("--%s is given %d times; keep one", f.name, len(values))
	}
	return node, nil
}
