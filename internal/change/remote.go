package change

import (
	"encoding/base64"
	"path/filepath"
	"regexp"
	"strings"
)

// Remote is the server that a checkout came from.
type Remote struct {
	Server     string // such as https://github.com; the token goes nowhere else
	Repository string // OWNER/NAME; "" for a submodule
	Token      string
}

// login returns the value of an Authorization header, or "".
func (r Remote) login() string {
	if r.Server == "" || r.Token == "" {
		return ""
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+r.Token))
}

// origin returns the address to fetch from.
func (r *Repo) origin() string {
	origin, server := r.config.get("remote.origin.url"), r.remote.Server
	// An SSH key was the checkout step's, and is not ours to use.
	overSSH := regexp.MustCompile(`^(?:ssh://[^/]+/|[^/]+@[^/]+:)(.*)`).FindStringSubmatch(origin)
	switch {
	case server != "" && r.remote.Repository != "" && (origin == "" || overSSH != nil):
		return server + "/" + r.remote.Repository
	case server != "" && overSSH != nil:
		return server + "/" + overSSH[1]
	case strings.HasPrefix(origin, "."):
		return filepath.Join(r.TopLevel, origin)
	}
	return origin
}

func (r *Repo) fetchSettings() settings {
	all := settings{{"remote.origin.url", r.origin()}, {"http.lowSpeedLimit", "1"}, {"http.lowSpeedTime", "60"}}
	if r.remote.Server == "" { // on the command line, the user's own ways to reach it apply
		return append(all, r.config.startingWith("http.", "url.", "credential.", "core.sshcommand")...)
	}
	// The token's header would follow a redirect.
	all = append(all, setting{"credential.helper", ""}, setting{"http.followRedirects", "false"})
	if login := r.remote.login(); login != "" {
		key := "http." + r.remote.Server + "/.extraHeader"
		all = append(all, setting{key, ""}, setting{key, "Authorization: " + login})
	}
	return all
}
