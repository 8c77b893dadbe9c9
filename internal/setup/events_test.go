package setup_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

func TestDoctorKnowsClaudeCodesEvents(t *testing.T) {
	events := strings.Fields(`PreToolUse PostToolUse PostToolUseFailure PostToolBatch Notification UserPromptSubmit
		UserPromptExpansion SessionStart SessionEnd Stop StopFailure Interrupt SubagentStart SubagentStop PreCompact
		PostCompact PreModelSwitch PostModelSwitch PermissionRequest PermissionDenied Setup TeammateIdle TaskCreated
		TaskCompleted Elicitation ElicitationResult ConfigChange WorktreeCreate WorktreeRemove InstructionsLoaded
		CwdChanged FileChanged DirectoryAdded MessageDisplay PreSkillShellCommand`)
	p := testkit.NewProject(t, map[string]string{
		".claude/settings.json": fmt.Sprintf(`{"hooks": {"%s": [], "Invented": []}}`, strings.Join(events, `": [], "`)),
	})
	out := p.Run("doctor")
	text := out.Stdout + out.Stderr
	if strings.Count(text, "hook-unmatched") != 1 || !strings.Contains(text, "Invented") {
		t.Errorf("only the invented event is unknown, but doctor says:\n%s", text)
	}
}
