package fakegithub

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"regexp"
)

// Fault is a way in which the server misbehaves.
type Fault struct {
	Match   string // a regular expression for "METHOD /path"
	Times   int    // 0 is always
	Applied bool   // the request takes effect although its answer is lost

	Status  int // 0 is no answer at all
	Header  map[string]string
	Message string
}

// Inject makes the server misbehave on the requests that match.
func (s *Server) Inject(f Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f.Times == 0 {
		f.Times = -1
	}
	s.faults = append(s.faults, &f)
}

func (s *Server) takeFault(r Request) *Fault {
	for _, f := range s.faults {
		if f.Times != 0 && regexp.MustCompile(f.Match).MatchString(r.Method+" "+r.Path) {
			f.Times--
			return f
		}
	}
	return nil
}

func (s *Server) inflict(f *Fault, w http.ResponseWriter, r *http.Request) {
	if f.Applied {
		s.routes.ServeHTTP(httptest.NewRecorder(), r)
	}
	if f.Status == 0 {
		select {
		case <-r.Context().Done():
		case <-s.closing:
		}
		return
	}
	for name, value := range f.Header {
		w.Header().Set(name, value)
	}
	w.WriteHeader(f.Status)
	_ = json.NewEncoder(w).Encode(object{"message": f.Message})
}
