package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

const (
	defaultAddress   = "https://api.openai.com/v1"
	maxResponseBytes = 8 << 20
	firstBackoff     = 500 * time.Millisecond
)

// OpenAI is a server of OpenAI's Chat Completions API, whoever runs it.
type OpenAI struct {
	endpoint, key string
	mask          *strings.Replacer
	client        *http.Client
	// wantsNewCap is set once the server has taken max_completion_tokens in place of max_tokens.
	wantsNewCap atomic.Bool
	// down is why no call can work: the address is wrong, or the server has already refused us.
	down atomic.Pointer[Failure]
}

// NewOpenAI takes the key and the address from an environment, which no repository can set. It sends no request.
func NewOpenAI(environ []string) *OpenAI {
	o := &OpenAI{key: getenv(environ, OpenAIKey), mask: keyMask(environ), client: &http.Client{
		// A redirect would take the source to an address that nobody named.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	address, err := url.Parse(cmp.Or(getenv(environ, OpenAIAddress), defaultAddress))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		// The value is not repeated, since it may hold a password.
		o.down.Store(&Failure{
			Cause: OpenAIAddress + " is not an address", Fix: "write one such as http://127.0.0.1:8080/v1",
		})
		return o
	}
	address.Path = strings.TrimSuffix(strings.TrimRight(address.Path, "/"), "/chat/completions") + "/chat/completions"
	o.endpoint = address.String()
	return o
}

// response is what came of one request. Its status is 0 if nothing did, and its body then says why.
type response struct {
	status     int
	body       string
	retryAfter time.Duration
}

// complete asks for one reply of at most so many tokens. An answer has a choice with a message.
func (o *OpenAI) complete(ctx context.Context, request object, tokens int) (*completion, error) {
	// The older name goes first: a server that does not know it says so, while many ignore the newer one.
	newCap := o.wantsNewCap.Load()
	r := o.postWithRetries(ctx, capped(request, newCap, tokens))
	isRefused := r.status == http.StatusBadRequest || r.status == http.StatusUnprocessableEntity
	if isRefused && (strings.Contains(r.body, "max_tokens") || strings.Contains(r.body, "max_completion_tokens")) {
		r = o.postWithRetries(ctx, capped(request, !newCap, tokens))
		if r.status == http.StatusOK {
			o.wantsNewCap.Store(!newCap)
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if r.status != http.StatusOK {
		server := api{"the model's server", "openai_api_key or " + OpenAIKey, OpenAIAddress}
		f, lasts := server.failure(r.status, complaint(r.body))
		if lasts {
			o.down.Store(f)
		}
		return nil, f
	}
	answer, ok := parseCompletion(r.body)
	if !ok {
		return nil, &Failure{
			Cause: "the model's server sent no chat completion, but: " + OneLine(complaint(r.body)),
			Fix:   "check " + OpenAIAddress + ", which usually ends in /v1",
		}
	}
	return answer, nil
}

func parseCompletion(body string) (*completion, bool) {
	var answer completion
	// A field of another type than ours, such as a count in quotes, is left out, and the rest is still read.
	_ = json.Unmarshal([]byte(body), &answer)
	return &answer, len(answer.Choices) > 0 && answer.Choices[0].Message != nil
}

func capped(request object, newCap bool, tokens int) []byte {
	name := "max_tokens"
	if newCap {
		name = "max_completion_tokens"
	}
	request = maps.Clone(request)
	request[name] = tokens
	return encode(request)
}

// complaint returns the message of an error in OpenAI's form, or else the whole body.
func complaint(body string) string {
	var parsed struct{ Error struct{ Message string } }
	_ = json.Unmarshal([]byte(body), &parsed)
	return cmp.Or(parsed.Error.Message, body)
}

func (o *OpenAI) postWithRetries(ctx context.Context, body []byte) response {
	var waited time.Duration
	for retries := 0; ; retries++ {
		r := o.post(ctx, body)
		mayPass := r.status == 0 || r.status == http.StatusTooManyRequests || r.status >= http.StatusInternalServerError
		wait := max(r.retryAfter, firstBackoff<<retries)
		waited += wait
		if !mayPass || retries == maxRetries || waited > retryLimit {
			return r
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return r
		}
	}
}

func (o *OpenAI) post(ctx context.Context, body []byte) response {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, o.endpoint, bytes.NewReader(body))
	if err != nil {
		return o.unanswered(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "earnedpass")
	if o.key != "" {
		request.Header.Set("Authorization", "Bearer "+o.key)
	}
	answer, err := o.client.Do(request)
	if err != nil {
		return o.unanswered(err)
	}
	defer answer.Body.Close()
	data, err := io.ReadAll(io.LimitReader(answer.Body, maxResponseBytes))
	if err != nil {
		return o.unanswered(err)
	}
	seconds, _ := strconv.ParseUint(answer.Header.Get("Retry-After"), 10, 16)
	return response{answer.StatusCode, o.mask.Replace(string(data)), time.Duration(seconds) * time.Second}
}

// unanswered leaves the address out of an error, since its query may hold a key.
func (o *OpenAI) unanswered(err error) response {
	if withAddress, ok := errors.AsType[*url.Error](err); ok {
		err = withAddress.Err
	}
	return response{body: o.mask.Replace(err.Error())}
}
