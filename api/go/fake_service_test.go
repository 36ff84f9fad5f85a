package wakegraph

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"wakegraph.invalid/wakegraph/internal/require"
)

// fakeService speaks the worker's side of the API for the controller "maps".
type fakeService struct {
	*httptest.Server
	frames chan string

	mu sync.Mutex
	// rule is the controller's document, or "" if there is no such controller.
	rule string
	// refuse gives a status to answer with, by the last segment of the path.
	refuse  map[string]int
	calls   map[string]int
	results []result
	reports []report
}

const mapsRule = `{"kind": "Controller", "name": "maps", "for": "ConfigMap"}`

func newFakeService(t *testing.T) *fakeService {
	f := &fakeService{frames: make(chan string, 100)}
	f.rule, f.refuse, f.calls = mapsRule, map[string]int{}, map[string]int{}
	f.Server = httptest.NewServer(f)
	t.Cleanup(f.Close)
	return f
}

func (f *fakeService) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !f.answer(w, r) {
		return
	}
	for frame := `{"type": "hello", "blind": []}`; frame != ""; {
		fmt.Fprintln(w, frame)
		w.(http.Flusher).Flush()
		select {
		case frame = <-f.frames:
		case <-r.Context().Done():
			return
		}
	}
}

// answer returns true if a stream is to follow.
func (f *fakeService) answer(w http.ResponseWriter, r *http.Request) bool {
	body, _ := io.ReadAll(r.Body)
	route := r.URL.Path[strings.LastIndex(r.URL.Path, "/")+1:]
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls[route]++
	switch {
	case f.refuse[route] != 0:
		http.Error(w, `{"detail": "refused"}`, f.refuse[route])
	case route == "rules" && f.rule == "":
		f.rule = string(body)
		fmt.Fprint(w, `{"changed": ["maps"]}`)
	case route == "rules":
		fmt.Fprint(w, `{"changed": []}`)
	case f.rule == "":
		http.NotFound(w, r)
	case route == "maps":
		fmt.Fprint(w, f.rule)
	case route == "results":
		var batch []result
		_ = json.Unmarshal(body, &batch)
		f.results = append(f.results, batch...)
	case route == "dependencies":
		var sent report
		_ = json.Unmarshal(body, &sent)
		f.reports = append(f.reports, sent)
	case route == "requests":
		return true
	}
	return false
}

func (f *fakeService) change(edit func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	edit()
}

func (f *fakeService) holds(condition func() bool) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return condition()
}

func (f *fakeService) await(t *testing.T, what string, condition func() bool) {
	t.Helper()
	require.Eventually(t, what, func() bool { return f.holds(condition) })
}

// awaitResult returns the first result with that id and outcome.
func (f *fakeService) awaitResult(t *testing.T, id string, want outcome) (found result) {
	t.Helper()
	f.await(t, fmt.Sprintf("%s for %s", want, id), func() bool {
		i := slices.IndexFunc(f.results, func(r result) bool { return r.ID == id && r.Outcome == want })
		if i >= 0 {
			found = f.results[i]
		}
		return i >= 0
	})
	return found
}

func (f *fakeService) send(r request) {
	line, _ := json.Marshal(frame{Type: "reconcile", request: r})
	f.frames <- string(line)
}

func (f *fakeService) hangUp() { f.frames <- "" }

// wake is a first attempt at the ConfigMap shop/name.
func wake(id, name string, versions ...after) request {
	return request{ID: id, Object: ref{clusterKind{"default", "", "ConfigMap"}, "shop", name}, Attempt: 1, After: versions}
}

func secretsAt(version string) after {
	return after{clusterKind{"default", "", "Secret"}, version}
}
