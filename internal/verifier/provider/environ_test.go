package provider

import (
	"slices"
	"testing"
)

func TestWhatTheClientIsGiven(t *testing.T) {
	others := []string{
		"OPENAI_API_KEY=x", "GITHUB_TOKEN=x", "AWS_SECRET_ACCESS_KEY=x", "GOOGLE_APPLICATION_CREDENTIALS=x",
	}
	for access, given := range map[string][]string{
		"":           {"https_proxy=x"},
		ClaudeToken:  {"CLAUDE_CODE_OAUTH_TOKEN=x", "ANTHROPIC_DEFAULT_HAIKU_MODEL=x"},
		gatewayToken: {"ANTHROPIC_AUTH_TOKEN=x", "ANTHROPIC_BASE_URL=x", "ANTHROPIC_CUSTOM_HEADERS=x"},
		useBedrock:   {"CLAUDE_CODE_USE_BEDROCK=1", "AWS_REGION=x", "AWS_SECRET_ACCESS_KEY=x"},
		useVertex:    {"CLAUDE_CODE_USE_VERTEX=1", "ANTHROPIC_VERTEX_PROJECT_ID=x", "GOOGLE_APPLICATION_CREDENTIALS=x"},
	} {
		environ := slices.Compact(slices.Sorted(slices.Values(slices.Concat(given, others))))
		slices.Sort(given)
		if got := claudeEnviron(environ); !slices.Equal(got, given) || ClaudeAccess(environ) != access {
			t.Errorf("got %q by %q, want %q by %q", got, ClaudeAccess(environ), given, access)
		}
	}
}
