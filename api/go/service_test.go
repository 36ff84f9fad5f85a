package wakegraph

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"wakegraph.invalid/wakegraph/internal/require"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func echoToken(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(w, "%q", r.Header.Get("Authorization"))
}

func connect(t *testing.T, options ...Option) *service {
	s, err := newService(newConfig(options))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func assertAnswer(t *testing.T, s *service, want string) {
	t.Helper()
	var got string
	if err := s.call(ctx, http.MethodPost, "/", "body", &got); err != nil || got != want {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
}

func writeFile(t *testing.T, path string, text []byte) string {
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestATokenFileIsReadAgainWhenItRotates(t *testing.T) {
	path := writeFile(t, filepath.Join(t.TempDir(), "token"), []byte("old\n"))
	s := connect(t, WithServer(serve(t, echoToken)), WithTokenFile(path))
	assertAnswer(t, s, "Bearer old")
	writeFile(t, path, []byte("new"))
	assertAnswer(t, s, "Bearer new")
}

func TestTheEnvironmentGivesDefaultsAndOptionsWin(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(echoToken))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	t.Setenv("WAKEGRAPH_SERVER", server.URL+"/")
	if err := connect(t).call(ctx, http.MethodGet, "/", nil, nil); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("an unknown CA gave %v", err)
	}

	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	t.Setenv("WAKEGRAPH_CA_FILE", writeFile(t, filepath.Join(t.TempDir(), "ca"), ca))
	assertAnswer(t, connect(t), "")
	t.Setenv("WAKEGRAPH_TOKEN", "variable")
	assertAnswer(t, connect(t), "Bearer variable")
	t.Setenv("WAKEGRAPH_TOKEN_FILE", writeFile(t, filepath.Join(t.TempDir(), "token"), []byte("file")))
	assertAnswer(t, connect(t), "Bearer file")
	assertAnswer(t, connect(t, WithToken("option")), "Bearer option")
}

func TestCallsMoveOnToTheServerThatWorksAndStayThere(t *testing.T) {
	var active, standbyCalls atomic.Int32
	replica := func(n int32) string {
		return serve(t, func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); active.Load() == n {
				fmt.Fprintf(w, `"%d got %d bytes"`, n, len(body))
				return
			}
			standbyCalls.Add(1)
			w.Header().Set("Retry-After", "300")
			w.WriteHeader(http.StatusServiceUnavailable)
		})
	}
	broken := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	s := connect(t, WithServer(broken+", "+replica(1), replica(2)))
	active.Store(2)
	assertAnswer(t, s, "2 got 6 bytes")
	assertAnswer(t, s, "2 got 6 bytes")
	if n := standbyCalls.Load(); n != 1 {
		t.Errorf("the standby was asked %d times", n)
	}
	active.Store(1)
	assertAnswer(t, s, "1 got 6 bytes")

	active.Store(0)
	err := s.call(ctx, http.MethodGet, "/", nil, nil)
	if pause := new(backoff).next(err); !isTransient(err) || pause < 300*time.Second {
		t.Errorf("a pause of %s after %v", pause, err)
	}
}

func TestAServerThatHangsIsLeft(t *testing.T) {
	hanging := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	s := connect(t, WithServer(hanging, serve(t, echoToken)))
	require.Eventually(t, "an answer", func() bool {
		return s.exchange(ctx, http.MethodGet, "/", nil, 200*time.Millisecond, nil) == nil
	})
}

func TestARefusalGivesItsCauseAndIsNotTakenElsewhere(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the other server was asked") })
	for _, status := range []int{http.StatusFound, http.StatusUnauthorized, http.StatusTooManyRequests} {
		s := connect(t, WithToken("hush"), WithServer(serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", other)
			w.Header().Set("Retry-After", "7")
			http.Error(w, `{"detail": "the cause"}`, status)
		}), other))
		err := s.call(ctx, http.MethodPost, "/", nil, nil)
		if statusOf(err) != status || !strings.HasSuffix(err.Error(), ": the cause") || strings.Contains(err.Error(), "hush") {
			t.Errorf("%d gave %v", status, err)
		}
		if pause := new(backoff).next(err); pause < 7*time.Second {
			t.Errorf("%d gave a pause of %s", status, pause)
		}
	}
}

func TestRetryAfterIsSecondsOrADateAndIsBounded(t *testing.T) {
	tomorrow := time.Now().Add(24 * time.Hour).UTC().Format(http.TimeFormat)
	for header, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-1": 0, "3": 3 * time.Second, "86400": 5 * time.Minute, tomorrow: 5 * time.Minute,
	} {
		if got := parseRetryAfter(header); got != want {
			t.Errorf("%q gave %s", header, got)
		}
	}
}

func TestPausesGrowToABoundAndAreJittered(t *testing.T) {
	var b backoff
	late := map[time.Duration]bool{}
	for i := range 20 {
		if pause := b.next(errors.New("down")); i >= 10 {
			late[pause] = true
			if pause < 5*time.Second || pause > 10*time.Second {
				t.Errorf("pause %d is %s", i, pause)
			}
		}
	}
	if len(late) == 1 {
		t.Error("the pauses are all alike")
	}
}
