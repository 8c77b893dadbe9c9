package coverage

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// measured runs a script, which must succeed, in a copy of a project. It returns the record of the named file.
func measured(
	t *testing.T, options sandbox.Options, files map[string]string, name, script string,
) (target *codediff.File, record Record, out sandbox.Outcome) {
	t.Helper()
	box, err := sandbox.Open(options)
	if err != nil {
		t.Fatal(err)
	}
	defer box.Close()
	head := snapshot.New(options.Root, slices.Sorted(maps.Keys(files)))
	target = &codediff.File{Code: lang.Read(name, files[name]), Lines: []int{1}}
	err = box.Pool(head).With(t.Context(), func(tree *sandbox.Tree) error {
		meter, err := Start(tree, head, []*codediff.File{target})
		if err != nil {
			return err
		}
		command := sandbox.Command{Script: meter.Wrap("set -e; " + script), Timeout: 3 * time.Minute}
		out, err = tree.Run(t.Context(), command)
		record = meter.Read()
		return err
	})
	if err != nil || out.Exit != 0 {
		t.Fatalf("exit %d, %v\n%s%s", out.Exit, err, out.Stdout, out.Stderr)
	}
	return target, record, out
}
