package publish

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
)

const (
	maxAttempts  = 4
	firstBackoff = 500 * time.Millisecond
	// GitHub asks for a minute's pause after a limit that names no time.
	limitBackoff = time.Minute
	// These two hold for a whole run, so that a failing API cannot hold a job for long.
	maxWaiting  = 4 * time.Minute
	maxSilences = 2

	maxResponseBytes = 64 << 20
)

// errUncertain marks a failure after which the request may or may not have taken effect.
var errUncertain = errors.New("GitHub did not answer properly")

// unrepeatable is the context key of a write that must not be sent again blindly.
type unrepeatable struct{}

// transport retries as GitHub documents. go-github does not: it misses 429 and
// 5xx, and after some limits it refuses every call for up to an hour.
type transport struct {
	next     http.RoundTripper
	timeout  time.Duration
	sleep    func(context.Context, time.Duration) error
	waited   time.Duration
	silences int
}

func newTransport(o Options) *transport {
	t := &transport{next: http.DefaultTransport, timeout: cmp.Or(o.Timeout, defaultTimeout), sleep: o.Sleep}
	if t.sleep == nil {
		t.sleep = sleep
	}
	return t
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	if request.Body != nil {
		defer request.Body.Close()
	}
	for attempt := 1; ; attempt++ {
		response, body, err := t.send(request)
		if err != nil {
			if ctx.Value(unrepeatable{}) != nil || !t.backOff(ctx, attempt) {
				return nil, err
			}
			continue
		}
		wait, limited := limitWait(response, body, attempt)
		if !limited {
			// Without this header go-github leaves the next limit to us.
			response.Header.Del("X-Ratelimit-Reset")
			return response, nil
		}
		// A limited request was not carried out, so even a write is safe to repeat.
		if !t.pause(ctx, attempt, wait) {
			return nil, fmt.Errorf("GitHub's rate limit asks for another %s, which is too long to wait",
				wait.Round(time.Second))
		}
	}
}

// send makes one attempt. It reads the whole body, so that the time limit covers a stalled one.
func (t *transport) send(request *http.Request) (*http.Response, []byte, error) {
	ctx, cancel := context.WithTimeout(request.Context(), t.timeout)
	defer cancel()
	attempt := request.Clone(ctx)
	if request.GetBody != nil {
		var err error
		attempt.Body, err = request.GetBody()
		if err != nil {
			return nil, nil, err
		}
	}
	var body []byte
	response, err := t.next.RoundTrip(attempt)
	if err == nil {
		body, err = io.ReadAll(io.LimitReader(response.Body, maxResponseBytes))
		_ = response.Body.Close()
		response.Body = io.NopCloser(bytes.NewReader(body))
	}
	switch {
	case err != nil && ctx.Err() != nil:
		t.silences++
		return nil, nil, fmt.Errorf("%w: silent for %s", errUncertain, t.timeout)
	case err != nil:
		return nil, nil, fmt.Errorf("%w: %w", errUncertain, err)
	case response.StatusCode >= 500 && response.StatusCode != http.StatusNotImplemented:
		return nil, nil, fmt.Errorf("%w: %s", errUncertain, response.Status)
	}
	return response, body, nil
}

// limitWait tells a rate limit from a missing permission, which is also a 403.
func limitWait(response *http.Response, body []byte, attempt int) (wait time.Duration, limited bool) {
	if response.StatusCode != http.StatusForbidden && response.StatusCode != http.StatusTooManyRequests {
		return 0, false
	}
	header := response.Header
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 31); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	exhausted := header.Get("X-Ratelimit-Remaining") == "0"
	if reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64); err == nil && exhausted {
		now, err := http.ParseTime(header.Get("Date")) // the runner's clock may be off
		if err != nil {
			now = time.Now()
		}
		return max(time.Unix(reset, 0).Sub(now), 0) + time.Second, true
	}
	text := bytes.ToLower(body)
	return limitBackoff << (attempt - 1), exhausted || response.StatusCode == http.StatusTooManyRequests ||
		bytes.Contains(text, []byte("rate limit")) || bytes.Contains(text, []byte("rate-limits")) ||
		bytes.Contains(text, []byte("abuse"))
}

// backOff waits after an uncertain failure, and reports whether to go on.
func (t *transport) backOff(ctx context.Context, attempt int) bool {
	return t.silences < maxSilences && t.pause(ctx, attempt, firstBackoff<<(attempt-1))
}

func (t *transport) pause(ctx context.Context, attempt int, wait time.Duration) bool {
	if attempt >= maxAttempts || wait > maxWaiting-t.waited {
		return false
	}
	t.waited += wait
	return t.sleep(ctx, wait) == nil
}

// once carries out a write that would show twice if it were repeated. After an
// uncertain failure it asks whether the write landed before it tries again.
func (c *Client) once(ctx context.Context, write func(context.Context) error, landed func() (bool, error)) error {
	for attempt := 1; ; attempt++ {
		err := write(context.WithValue(ctx, unrepeatable{}, true))
		if !errors.Is(err, errUncertain) || !c.transport.backOff(ctx, attempt) {
			return err
		}
		switch done, askErr := landed(); {
		case askErr != nil:
			return err
		case done:
			return nil
		}
	}
}
