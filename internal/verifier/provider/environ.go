package provider

import (
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
)

// The variables that hold a key, or say where it goes.
const (
	AnthropicKey  = "ANTHROPIC_API_KEY"
	ClaudeToken   = "CLAUDE_CODE_OAUTH_TOKEN"
	OpenAIKey     = "OPENAI_API_KEY"
	OpenAIAddress = "OPENAI_BASE_URL"

	gatewayToken = "ANTHROPIC_AUTH_TOKEN"
	useBedrock   = "CLAUDE_CODE_USE_BEDROCK"
	useVertex    = "CLAUDE_CODE_USE_VERTEX"
)

func getenv(environ []string, name string) string {
	return strings.TrimSpace(input.Getenv(environ, name))
}

func isOn(environ []string, name string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(getenv(environ, name)))
}

// ClaudeAccess returns the name of a variable with which Claude Code can reach a model, or "".
func ClaudeAccess(environ []string) string {
	for _, name := range []string{AnthropicKey, ClaudeToken, gatewayToken} {
		if getenv(environ, name) != "" {
			return name
		}
	}
	for _, name := range []string{useBedrock, useVertex} {
		if isOn(environ, name) {
			return name
		}
	}
	return ""
}

// ClaudeAccessVariables returns every name that ClaudeAccess may return.
func ClaudeAccessVariables() []string {
	return []string{AnthropicKey, ClaudeToken, gatewayToken, useBedrock, useVertex}
}

// AnyKey returns the name of a variable that holds a key of either provider, or "".
func AnyKey(environ []string) string {
	name := ClaudeAccess(environ)
	if name == "" && getenv(environ, OpenAIKey) != "" {
		return OpenAIKey
	}
	return name
}

// OpenAIAccess is like ClaudeAccess. An address is enough, since a local server may need no key.
func OpenAIAccess(environ []string) string {
	for _, name := range []string{OpenAIKey, OpenAIAddress} {
		if getenv(environ, name) != "" {
			return name
		}
	}
	return ""
}

// claudeEnviron returns the variables that tell the client how to reach a model.
func claudeEnviron(environ []string) []string {
	prefixes := []string{
		AnthropicKey + "=", ClaudeToken + "=", gatewayToken + "=",
		"ANTHROPIC_BASE_URL=", "ANTHROPIC_CUSTOM_HEADERS=", "ANTHROPIC_DEFAULT_", "ANTHROPIC_SMALL_FAST_MODEL",
		"CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS=", "DISABLE_PROMPT_CACHING=",
		"HTTP_PROXY=", "HTTPS_PROXY=", "NO_PROXY=", "NODE_EXTRA_CA_CERTS=", "SSL_CERT_FILE=", "SSL_CERT_DIR=",
	}
	if isOn(environ, useBedrock) {
		prefixes = append(prefixes, useBedrock+"=", "CLAUDE_CODE_SKIP_BEDROCK_AUTH=", "ANTHROPIC_BEDROCK_", "AWS_")
	}
	if isOn(environ, useVertex) {
		prefixes = append(prefixes, useVertex+"=", "CLAUDE_CODE_SKIP_VERTEX_AUTH=", "ANTHROPIC_VERTEX_",
			"CLOUD_ML_REGION=", "VERTEX_REGION_", "GOOGLE_APPLICATION_CREDENTIALS=", "GOOGLE_CLOUD_PROJECT=",
			"GCLOUD_PROJECT=")
	}
	var kept []string
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		isWanted := func(prefix string) bool { return strings.HasPrefix(strings.ToUpper(name)+"=", prefix) }
		if slices.ContainsFunc(prefixes, isWanted) {
			kept = append(kept, name+"="+strings.TrimSpace(value))
		}
	}
	return kept
}

// holdsKey reports whether an entry of an environment is a secret of a provider's.
func holdsKey(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return slices.Contains([]string{
		AnthropicKey, ClaudeToken, gatewayToken, OpenAIKey, "ANTHROPIC_CUSTOM_HEADERS",
		"AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK",
	}, name)
}

// keyMask hides an environment's keys, which a server may repeat in what it answers.
func keyMask(environ []string) *strings.Replacer {
	const shortestKey = 8 // a shorter one would match ordinary text
	var pairs []string
	for _, entry := range environ {
		_, value, _ := strings.Cut(entry, "=")
		for line := range strings.Lines(value) {
			words := strings.Fields(line) // in a header, the key is the last word
			if holdsKey(entry) && len(words) > 0 && len(words[len(words)-1]) >= shortestKey {
				pairs = append(pairs, words[len(words)-1], "***")
			}
		}
	}
	return strings.NewReplacer(pairs...)
}
