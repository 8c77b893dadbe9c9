package setup_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

const codeowners = ".github/CODEOWNERS"

func trust(p *testkit.Project) {
	p.Write(".home/.claude.json", fmt.Sprintf(`{"projects": {%q: {"hasTrustDialogAccepted": true}}}`, p.Dir))
	p.Env = append(p.Env, "CLAUDE_CONFIG_DIR="+filepath.Join(p.Dir, ".home"))
}

// adopted returns a project in which init has run, and a person has done the rest.
func adopted(t *testing.T) *testkit.Project {
	t.Helper()
	p := testkit.NewProject(t, specProject())
	p.Run("init", "--claude", "--action", "acme/earnedpass@v1").Want(t, 0)
	p.Write(codeowners, "/.earnedpass/ @acme/leads\n/.github/ @acme/leads\n")
	trust(p)
	return p
}

func TestDoctorIsContentOnceAPersonHasDoneTheSteps(t *testing.T) {
	p := testkit.NewProject(t, specProject())
	p.Commit()
	steps := p.Run("init", "--claude").Stdout
	p.Run("doctor").Want(t, 1, "[no-codeowners]", "[untrusted]", "faults: 3,")

	p.Write(codeowners, strings.Join(regexp.MustCompile(`(?m)/.* @OWNER$`).FindAllString(steps, -1), "\n"))
	trust(p)
	p.Run("doctor").Want(t, 0, "fired the hook with no results: it blocked", "[placeholder]", "faults: 0, warnings: 1")
	wantText(t, p.Run("init", "--claude").Stdout, "!CODEOWNERS", "!trust")
}

// wantFinding wants a finding of the kind, on a line that holds the text.
func wantFinding(t *testing.T, p *testkit.Project, level, kind, file, text string) {
	t.Helper()
	out := p.Run("doctor")
	for _, match := range regexp.MustCompile(`(?m)^(.+):(\d+): (\w+): .* \[(.+)\]\n  fix: \S`).
		FindAllStringSubmatch(out.Stdout, -1) {
		line, _ := strconv.Atoi(match[2])
		if match[1] == file && match[3] == level && match[4] == kind &&
			(text == "" || strings.Contains(strings.Split(p.Read(file), "\n")[line-1], text)) {
			out.Want(t, map[string]int{"fault": 1, "warning": 0}[level])
			return
		}
	}
	t.Errorf("want a %s [%s] at %q in %s:\n%s%s", level, kind, text, file, out.Stdout, out.Stderr)
}

func TestDoctorFindsEachEditThatOpensAHole(t *testing.T) {
	const job, uses = "    runs-on:", "      - uses: acme/earnedpass@v1\n"
	for _, tc := range []struct{ file, old, now, kind, at string }{
		{workflow, "  pull_request:\n", "  pull_request:\n    paths: [src/**]\n", "check-pending", "paths:"},
		{workflow, "  pull_request:\n", "  pull_request:\n    types: [opened]\n", "check-pending", "types:"},
		{workflow, "  pull_request:\n", "  push:\n", "check-pending", "on:"},
		{workflow, "  merge_group:\n", "", "check-pending", "on:"},
		{workflow, job, "    if: github.actor != 'bot'\n" + job, "check-skippable", "if:"},
		{workflow, job, "    needs: build\n" + job, "check-skippable", "needs:"},
		{workflow, uses, uses + "        if: env.KEY\n", "check-skippable", "if:"},
		{workflow, uses, uses + "        continue-on-error: true\n", "check-skippable", "continue-on-error"},
		{workflow, uses, uses + "        with: {advisory: true}\n", "check-skippable", "advisory"},
		{workflow, uses, "      - run: earnedpass verify || true\n", "check-skippable", "|| true"},
		{workflow, uses, "      - run: earnedpass verify | tee log\n", "check-skippable", "| tee"},
		{
			workflow, uses, "      - run: |\n          earnedpass verify \\\n            --base main || true\n",
			"check-skippable", "run:",
		},
		{workflow, uses, "      - uses: ./\n        if: env.KEY\n", "check-skippable", "if:"},
		{workflow, "jobs:\n", "jobs: [\n", "unreadable", ""},
		{codeowners, "/.earnedpass/ ", "/.earnedpass/* ", "no-codeowners", ""},
		{codeowners, "/.github/ @acme/leads\n", "/.github/ @acme/leads\n*.yml\n", "no-codeowners", "*.yml"},
		{codeowners, "/.github/ @acme/leads", "/.github/ leads", "no-codeowners", ""},
		{codeowners, "/.github/ ", "/.earnedpass/cases/root/\n/.github/ ", "no-codeowners", "cases/root"},
		{
			agent, "tools: Bash, Read, Grep, Glob\ndisallowedTools: Edit,", "tools: Bash, Edit\ndisallowedTools:",
			"verifier-edits", "tools:",
		},
		{
			agent, "tools: Bash, Read, Grep, Glob\ndisallowedTools: Edit, Write, NotebookEdit\n", "",
			"verifier-edits", "name:",
		},
		{agent, "maxTurns: 12\n", "", "verifier-turns", "name:"},
		{agent, "model: haiku", "model: inherit", "verifier-model", "model:"},
		{agent, "model: haiku", "model: claude-opus-5-6", "verifier-model", "model:"},
		{settings, `"matcher": "verifier"`, `"matcher": "verif"`, "hook-unmatched", "verif"},
		{settings, `"SubagentStop"`, `"SubAgentStop"`, "hook-unmatched", "SubAgentStop"},
		{settings, `"PostToolUse"`, `"Notification"`, "hook-missing", ""},
		{settings, " || exit 2", "", "exit-1", "command"},
		{settings, `"timeout": 600`, `"timeout": 5`, "cannot-block", "timeout"},
		{settings, `"timeout": 600`, `"timeout": "600"`, "unreadable", "timeout"},
		{settings, `"timeout": 600`, `"async": true`, "cannot-block", "command"},
		{
			settings, `"permissions": {`, `"disableAllHooks": true, "permissions": {`, "hooks-disabled",
			"disableAllHooks",
		},
		{settings, "require-results.sh", "moved.sh", "hook-missing", "moved.sh"},
		{script, "event=$(cat)", "exit 0", "hook-not-fired", ""},
		{script, "\n", "\r\n", "hook-not-executable", "#!"},
		{".earnedpass/config.yml", "version: 1", "versions: 1", "unreadable", "versions"},
	} {
		t.Run(tc.kind+" "+tc.at, func(t *testing.T) {
			t.Parallel()
			p := adopted(t)
			p.Write(".earnedpass/cases/root/001.yml", "run: ./hello.sh\nexpect: {stdout: hello}\n")
			p.Replace(tc.file, tc.old, tc.now)
			wantFinding(t, p, "fault", tc.kind, tc.file, tc.at)
		})
	}
}

func TestDoctorAcceptsOtherSoundWorkflows(t *testing.T) {
	const uses = "      - uses: acme/earnedpass@v1\n"
	for name, now := range map[string]string{
		"an action of another name": "      - uses: acme/gate@v1\n      - uses: actions/upload-artifact@v4\n" +
			"        if: failure()\n",
		"an image":              "      - uses: docker://example.com/earnedpass:1\n",
		"go run":                "      - run: go run example.com/earnedpass/cmd/earnedpass@v1 verify\n",
		"a pipe that can fail":  "      - run: earnedpass verify | tee log\n        shell: bash\n",
		"a report on a failure": uses + "      - run: earnedpass report results.json || true\n        if: failure()\n",
		"False with a capital":  uses + "        continue-on-error: False\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := adopted(t)
			p.Replace(workflow, uses, now)
			p.Run("doctor").Want(t, 0, "faults: 0, warnings: 0")
			wantText(t, p.Run("init").Stdout, "!Rename")
		})
	}
}

func TestAnUnreadableWorkflowIsNotCalledMissing(t *testing.T) {
	p := adopted(t)
	p.Replace(workflow, "jobs:\n", "jobs: [\n")
	wantText(t, p.Run("doctor").Stdout, "[unreadable]", "![no-gate]")
	wantText(t, p.Run("init").Stdout, "cannot be read", "!Rename")
}

func TestDoctorFindsWhatTheFilesAloneDoNotShow(t *testing.T) {
	p := adopted(t)
	p.Run("doctor").Want(t, 0, "faults: 0, warnings: 0")
	usual := p.Env

	p.Env = slices.Concat(usual, []string{"ANTHROPIC_MODEL=claude-haiku-5-5"})
	wantFinding(t, p, "fault", "verifier-model", agent, "model:")
	p.Env = slices.Concat(usual, []string{"PATH=/usr/bin:/bin"})
	wantFinding(t, p, "fault", "hook-missing", settings, "command")
	p.Write("bin/earnedpass", "#!/bin/sh\nexit 0\n")
	p.Env = slices.Concat(usual, []string{"PATH=" + p.Dir + "/bin:/usr/bin:/bin"})
	wantFinding(t, p, "fault", "hook-not-fired", settings, "command")

	p.Env = usual
	if err := os.Chmod(filepath.Join(p.Dir, script), 0o644); err != nil {
		t.Fatal(err)
	}
	wantFinding(t, p, "fault", "hook-not-executable", script, "")
}

func hookOn(event, matcher, command string) string {
	return fmt.Sprintf(
		"{\"hooks\": {%q: [{\n\"matcher\": %q,\n\"hooks\": [{\"type\": \"command\", \"command\": %q}]}]}}",
		event, matcher, command)
}

func TestDoctorReadsOtherPeoplesHooks(t *testing.T) {
	const gate, run = ".claude/hooks/gate", "${CLAUDE_PROJECT_DIR}/.claude/hooks/gate"
	const exitTwo, exitOne = "#!/bin/sh\ngrep -q rm || exit 0\nexit 2\n", "#!/bin/sh\n# exit 2 would be ruder\n" +
		"grep -q rm && exit 1\nexit 0\n"
	for name, tc := range map[string]struct{ event, matcher, command, script, level, kind, file, at string }{
		"exit 2":          {"PreToolUse", "Bash", run, exitTwo, "", "", "", ""},
		"exit 1":          {"PreToolUse", "Bash", run, exitOne, "fault", "exit-1", gate, "exit 1"},
		"exit 1, wrapped": {"PreToolUse", "Bash", run + " || exit 2", exitOne, "", "", "", ""},
		"exit 2, thrown away": {
			"PreToolUse", "Bash", run + " || true", exitTwo, "fault", "exit-1", settings, "true",
		},
		"exit 1 in Python": {
			"Stop", "", run, "#!/usr/bin/env python3\nimport sys\nsys.exit(1)\n", "fault", "exit-1", gate, "sys.exit",
		},
		"exit 1 beside exit 2": {
			"Stop", "", "sh " + gate, "command -v jq || exit 1\njq -e .ok || exit 2\n", "warning",
			"exit-1", gate, "exit 1",
		},
		"a decision in JSON": {"Stop", "", run, "#!/bin/sh\necho '{\"decision\": \"block\"}'\n", "", "", "", ""},
		"a bare test":        {"Stop", "", "test -s out.txt", "", "fault", "exit-1", settings, "test -s"},
		"bare tests":         {"Stop", "", "go test ./...", "", "fault", "exit-1", settings, "go test"},
		"tests in a script": {
			"Stop", "", run, "#!/bin/sh\ncd app\nnpm test\n", "fault", "exit-1", gate, "npm test",
		},
		"tests under set -e": {
			"Stop", "", run, "#!/bin/bash\nset -euo pipefail\npytest -q\necho done\n", "fault", "exit-1",
			gate, "pytest",
		},
		"tests that block": {
			"Stop", "", run, "#!/bin/sh\nset -e\nif ! pytest; then exit 2; fi\nnpm test || exit 2\n", "", "", "", "",
		},
		"tests that only inform": {"Stop", "", run, "#!/bin/sh\nnpm test >log || true\n", "", "", "", ""},
		"a last grep": {
			"Stop", "", run, "#!/bin/sh\ntest -f out && grep -q PASS out\n", "fault", "exit-1", gate, "grep",
		},
		"exit 1 under sh -c": {
			"PreToolUse", "Bash", "sh -c 'grep -q rm && exit 1; exit 0'", "", "fault", "exit-1", settings, "sh -c",
		},
		"exit 2 under sh -c": {"PreToolUse", "Bash", "sh -c 'grep -q rm && exit 2; exit 0'", "", "", "", "", ""},
		"a message as the status": {
			"Stop", "", run, "#!/usr/bin/env python3\nimport sys\nsys.exit('no')\n", "fault", "exit-1",
			gate, "sys.exit",
		},
		"existence, in Python": {
			"Stop", "", run, "#!/usr/bin/env python3\nimport os, sys\nif not os.path.exists('out'):\n  sys.exit(2)\n",
			"fault", "file-exists", gate, "exists",
		},
		"content, in Python": {
			"Stop", "", run, "#!/usr/bin/env python3\nimport os, sys\n" +
				"if not os.path.exists('out') or not open('out').read():\n  sys.exit(2)\n", "", "", "", "",
		},
		"existence, asked once": {
			"Stop", "", run, "#!/bin/sh\njq -e .stop_hook_active && exit 0\n[ -f out ] || exit 2\n",
			"fault", "file-exists", gate, "-f out",
		},
		"a notice that may fail": {"Stop", "", run, "#!/bin/sh\ncd logs || exit 1\ndate >> stops\n", "", "", "", ""},
		"a script in a folder": {
			"PostToolUse", "", "cd .claude/hooks && ./gate", "#!/bin/sh\ndate\n", "", "", "", "",
		},
		"exit 1 in a folder": {
			"Stop", "", `cd "$CLAUDE_PROJECT_DIR/.claude" && hooks/gate`, exitOne, "fault", "exit-1", gate, "exit 1",
		},
		"a folder that is sought": {
			"PostToolUse", "", `cd "$(git rev-parse --show-toplevel)" && ./fmt`, "", "", "", "", "",
		},
		"tests after set +e": {
			"Stop", "", run, "#!/bin/sh\nset -e\nset +e\nnpm test\necho done\n", "", "", "", "",
		},
		"a log":               {"PostToolUse", "", "cat >> log.txt", "", "", "", "", ""},
		"after the tool":      {"PostToolUse", "Bash", run, exitTwo, "fault", "cannot-block", settings, "command"},
		"at an agent's start": {"SubagentStart", "", run, exitTwo, "fault", "cannot-block", settings, "command"},
		"a linter's feedback": {
			"PostToolUse", "Edit|Write", run, exitTwo, "warning", "cannot-block", settings, "command",
		},
		"a tool in lower case": {"PreToolUse", "bash", run, exitTwo, "fault", "hook-unmatched", settings, "bash"},
		"a program that is gone": {
			"PreToolUse", "Bash", "no-such-guard --strict", "", "fault", "hook-missing", settings, "no-such-guard",
		},
		"a file's existence": {
			"Stop", "", run, "#!/bin/bash\nif [[ ! -e out.json ]]; then\n echo no >&2; exit 2\nfi\n",
			"fault", "file-exists", gate, "-e out",
		},
		"a file's content": {
			"Stop", "", run, "#!/bin/sh\n[ -f out ] && ./check out || exit 2\n", "", "", "", "",
		},
		"words that undo exit 2": {
			"Stop", "", run, "#!/bin/sh\n./check || { echo No such file >&2; exit 2; }\n", "warning",
			"cannot-block", settings, "command",
		},
		"a script that is unused": {"Stop", "", "echo bye", exitTwo, "warning", "hook-unmatched", gate, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := testkit.NewProject(t, files{settings: hookOn(tc.event, tc.matcher, tc.command), gate: tc.script})
			if tc.level == "" {
				p.Run("doctor").Want(t, 0, "[no-gate]", "faults: 0, warnings: 1")
			} else {
				wantFinding(t, p, tc.level, tc.kind, tc.file, tc.at)
			}
			if tc.kind == "cannot-block" && tc.event != "Stop" {
				wantText(t, p.Run("doctor").Stdout, tc.event+" cannot block")
			}
		})
	}
}

func TestDoctorOnAVerifierThatIsOnlyAskedForAFile(t *testing.T) {
	p := testkit.NewProject(t, files{
		agent: "---\nname: verifier\ndescription: Use when: done\ntools: Bash, Read, Write\n" +
			"model: haiku\nmaxTurns: 12\n---\nCheck that it works.\n",
		script:                        "#!/bin/sh\ntouch ran\n[ -f results.json ] || exit 2\n",
		settings:                      hookOn("SubagentStop", "", "$CLAUDE_PROJECT_DIR/"+script),
		".claude/settings.local.json": `{"permissions": {"allow": ["Bash"]}}`,
	})
	out := p.Run("doctor")
	out.Want(t, 1, "[verifier-criteria]", "[hook-too-wide]", "warning: The verifier cannot use Edit")
	wantText(t, out.Stdout, "![untrusted]")
	if _, err := os.Stat(filepath.Join(p.Dir, "ran")); err == nil {
		t.Error("doctor ran the project's script")
	}
	p.Commit()
	wantFinding(t, p, "fault", "untrusted", ".claude/settings.local.json", "allow")
	p.Remove(settings)
	wantFinding(t, p, "fault", "hook-missing", agent, "name:")
}

func TestDoctorFollowsAHooksArguments(t *testing.T) {
	p := testkit.NewProject(t, files{
		"my gate.sh": "./check || exit 1\n",
		settings: `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "sh", ` +
			`"args": ["${CLAUDE_PROJECT_DIR}/my gate.sh"]}]}]}}`,
	})
	wantFinding(t, p, "fault", "exit-1", "my gate.sh", "exit 1")
}

func TestDoctorWithNoGateAtAll(t *testing.T) {
	testkit.NewProject(t, nil).Run("doctor").Want(t, 1, "[no-gate]", "earnedpass init")
}
