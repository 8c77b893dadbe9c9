package coverage

import (
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

// scriptRun is a command, and how much of it an instrument must see.
type scriptRun struct {
	command    string
	incomplete bool // lines that are marked as missed must be unknown
	unseen     bool // all lines must be unknown
	reachedBy  Origin
}

// checkScripts runs each command with and without coverage. Lines of the files end in "# ran" or "# missed".
func checkScripts(t *testing.T, texts map[string]string, runs []scriptRun) {
	t.Helper()
	var targets []*codediff.File
	want := map[*codediff.File]map[int]State{}
	for name, text := range texts {
		target, states := &codediff.File{Code: lang.Read(name, text)}, map[int]State{}
		for i, line := range strings.Split(text, "\n") {
			_, mark, _ := strings.Cut(line, " # ")
			if state := map[string]State{"ran": Ran, "missed": Missed}[mark]; state != Unknown {
				target.Lines, states[i+1] = append(target.Lines, i+1), state
			}
		}
		if len(states) > 0 {
			targets, want[target] = append(targets, target), states
		}
	}
	inPrivateTree(t, texts, func(tree *sandbox.Tree, files *snapshot.Snapshot) {
		for _, run := range runs {
			meter, err := Start(tree, files, targets)
			if err != nil {
				t.Fatal(err)
			}
			plain, _ := tree.Run(t.Context(), sandbox.Command{Script: run.command})
			out, err := tree.Run(t.Context(), sandbox.Command{Script: meter.Wrap(run.command)})
			printsTheSame := out.Stdout == plain.Stdout && out.Stderr == plain.Stderr
			if err != nil || out.Exit != 0 || plain.Exit != 0 || !printsTheSame {
				t.Errorf("%s: %v\nmeasured: %+v\nplain: %+v", run.command, err, out, plain)
			}
			run.compare(t, meter.Read(), want)
		}
	})
}

func (run scriptRun) compare(t *testing.T, record Record, want map[*codediff.File]map[int]State) {
	t.Helper()
	for target, states := range want {
		for line, state := range states {
			if run.unseen || run.incomplete && state == Missed {
				state = Unknown
			}
			if got := record.State(target, line); got != state {
				t.Errorf("%s: %s:%d is %v, want %v", run.command, target.Path, line, got, state)
			}
		}
		if run.reachedBy == (Origin{}) {
			continue
		}
		if reach := record.Of(target.Path).Reach[target.Functions[0].Line]; len(reach) != 1 || !reach[run.reachedBy] {
			t.Errorf("%s: reached by %v, want %v", run.command, reach, run.reachedBy)
		}
	}
}

func TestBash(t *testing.T) {
	checkScripts(t, map[string]string{
		"tool.sh": `#!/usr/bin/env bash
set -euo pipefail # ran
. ./lib/a.sh # ran
clean() {
  echo clean # ran
}
trap clean EXIT # ran
cd lib # ran
used one two # ran
echo "$_" # ran
! false | true || echo "${PIPESTATUS[*]}" # ran
echo a \
  b # ran
echo x | while read -r word; do
  (echo "$word") # ran
done
case ${1-} in
never)
  unused # missed
  ;;
*)
  set -x # ran
  ;;
esac
used "$(echo traced)" # ran
`,
		"lib/a.sh": `used() {
  if [[ $1 == never ]]; then # ran
    echo never # missed
  fi
}
unused() { echo unused; } # missed
`,
		"returns": "#!/bin/bash\ng() { :; }\nf() { trap 'echo left' RETURN; g; }\nf\n",
	}, []scriptRun{
		{command: "./tool.sh; true"},
		{command: "bash -x tool.sh 2>&1 | sort"}, // the commands of a pipeline are traced in any order
		{command: ". ./tool.sh 2>/dev/null; true"},
		{command: "./tool.sh; ./returns; trap -p", incomplete: true},
		{command: "./tool.sh; env -i ./tool.sh", incomplete: true},
		{command: "./tool.sh; sh -c '. lib/a.sh; unused'", incomplete: true},
		{command: "bash --posix tool.sh", unseen: true},
		{command: "env -i ./tool.sh", unseen: true},
	})
}

func TestRuby(t *testing.T) {
	testkit.Program(t, "rspec")
	const loads = "require_relative '../lib/cart'\n"
	checkScripts(t, map[string]string{
		"lib/cart.rb": `class Cart
  def total(items) # ran
    return 0 if items.empty? # ran
    items.sum # missed
  end
  def used; 1; end # ran
  def unused; 2; end # missed
  def never # missed
    3 # missed
  end
end
`,
		"bin/main.rb": loads + "Process.wait(fork { Cart.new.used; exit! 0 })\nputs Cart.new.total([])\n",
		"bin/own.rb": "require 'coverage'\nCoverage.start\n" + loads +
			"Cart.new.total([]) + Cart.new.used\np Coverage.result.values\n",
		"spec/cart_spec.rb": loads + "describe(Cart) { it('adds') { Cart.new.total([]) }; it { Cart.new.used } }\n",
		"test/cart_test.rb": loads + "require 'minitest/autorun'\nclass CartTest < Minitest::Test\n" +
			"def test_total; Cart.new.total([]); end\ndef test_used; Cart.new.used; end\nend\n",
		"Rakefile": "require 'rake/testtask'\nRake::TestTask.new { |t| t.pattern = 'test/*_test.rb' }\n",
	}, []scriptRun{
		{command: "ruby -w bin/main.rb"},
		{command: "ruby bin/own.rb"},
		{command: "rspec >/dev/null", reachedBy: Origin{File: "spec/cart_spec.rb", Title: "adds"}},
		{command: "rake test >/dev/null", reachedBy: Origin{File: "test/cart_test.rb", Title: "test_total"}},
		{command: `ruby bin/main.rb; env -i "$(type -P ruby)" bin/main.rb`, incomplete: true},
		{command: "RUBYOPT= ruby bin/main.rb", unseen: true},
	})
}
