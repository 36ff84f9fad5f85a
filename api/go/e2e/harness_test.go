//go:build e2e

// Package e2e runs the example operator against a real API server and a real
// wakegraph. .ci/suites/go provides both.
package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"wakegraph.invalid/wakegraph/examples/ipam"
	"wakegraph.invalid/wakegraph/internal/require"
)

var (
	binary     = os.Getenv("WAKEGRAPH_TEST_BINARY")
	kubeconfig = os.Getenv("WAKEGRAPH_TEST_KUBECONFIG")

	ctx     = context.Background()
	scheme  = runtime.NewScheme()
	cluster *rest.Config
	live    client.Client
)

func TestMain(m *testing.M) {
	if err := connect(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	log.SetLogger(logr.Discard())
	os.Exit(m.Run())
}

func connect() (err error) {
	if binary == "" || kubeconfig == "" {
		return fmt.Errorf("set WAKEGRAPH_TEST_BINARY and WAKEGRAPH_TEST_KUBECONFIG, or run .ci/suites/go")
	}
	for _, name := range []string{"SERVER", "TOKEN", "TOKEN_FILE", "CA_FILE"} {
		os.Unsetenv("WAKEGRAPH_" + name)
	}
	ipam.AddToScheme(scheme)
	if err := corev1.AddToScheme(scheme); err != nil {
		return err
	}
	if cluster, err = clientcmd.BuildConfigFromFlags("", kubeconfig); err != nil {
		return err
	}
	cluster.QPS = -1
	live, err = client.New(cluster, client.Options{Scheme: scheme})
	return err
}

// world is one test's namespace and service. The tests take turns, because each
// operator sees the whole cluster.
type world struct {
	*testing.T
	namespace string
	dataDir   string
	address   string
	flags     []string // More flags for the service.
	token     string   // What the test itself sends to it.
	service   *exec.Cmd
	barriers  int
}

func newWorld(t *testing.T, flags ...string) *world {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "ipam-"}}
	require.NoError(t, live.Create(ctx, namespace))
	w := &world{T: t, namespace: namespace.Name, dataDir: t.TempDir(), address: "127.0.0.1:0", flags: flags}
	t.Cleanup(func() {
		w.killService()
		for _, kind := range []client.Object{&ipam.Claim{}, &ipam.Pool{}} {
			require.NoError(t, live.DeleteAllOf(context.Background(), kind, client.InNamespace(w.namespace)))
		}
	})
	w.startService()
	return w
}

func (w *world) url() string { return "http://" + w.address }

// startService keeps the address and the data of the last one.
func (w *world) startService() {
	service := exec.Command(binary, "serve", "--data-dir", w.dataDir, "--listen", w.address, "--kubeconfig", kubeconfig, "--minimal")
	service.Args = append(service.Args, w.flags...)
	service.Stderr = newTestLog(w.T)
	stdout, err := service.StdoutPipe()
	require.NoError(w.T, err)
	require.NoError(w.T, service.Start())
	w.service = service
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(w.T, err)
	w.address = strings.TrimPrefix(strings.TrimSpace(line), "listening on http://")
}

func (w *world) killService() {
	if w.service != nil {
		_ = w.service.Process.Kill()
		_ = w.service.Wait()
		w.service = nil
	}
}

// ask says whether the service answered a GET with 200.
func (w *world) ask(path string, reply any) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, w.url()+path, nil)
	require.NoError(w.T, err)
	if w.token != "" {
		request.Header.Set("Authorization", "Bearer "+w.token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK && json.NewDecoder(response.Body).Decode(reply) == nil
}

// awaitIngested waits until the service holds the object as it now is.
func (w *world) awaitIngested(kind string, obj client.Object) {
	w.Helper()
	require.Eventually(w.T, "the service to see "+obj.GetName(), func() bool {
		var held struct{ Object metav1.PartialObjectMetadata }
		require.NoError(w.T, live.Get(ctx, client.ObjectKeyFromObject(obj), obj))
		return w.ask("/v1/objects/default/"+kind+".ipam.example.com/"+w.namespace+"/"+obj.GetName(), &held) &&
			held.Object.ResourceVersion == obj.GetResourceVersion()
	})
}

type queueDepth struct{ Ready, Delayed, Leased int }

func (w *world) awaitQueue(what string, condition func(queueDepth) bool) {
	w.Helper()
	require.Eventually(w.T, what, func() bool {
		var controller struct {
			Queue queueDepth
			Blind []any
		}
		return w.ask("/v1/controllers/ipam", &controller) && len(controller.Blind) == 0 && condition(controller.Queue)
	})
}

func (w *world) awaitEmptyQueue() {
	w.Helper()
	w.awaitQueue("the queue to empty", func(q queueDepth) bool { return q == queueDepth{} })
}

// operator runs a manager until the test ends, or stop is called.
func (w *world) operator(setup func(manager.Manager) error, edits ...func(*manager.Options)) (mgr manager.Manager, stop func()) {
	options := manager.Options{
		Scheme:  scheme,
		Metrics: metrics.Options{BindAddress: "0"},
		Logger:  logr.FromSlogHandler(slog.NewTextHandler(newTestLog(w.T), nil)),
	}
	options.Controller.SkipNameValidation = ptr.To(true)
	for _, edit := range edits {
		edit(&options)
	}
	mgr, err := manager.New(cluster, options)
	require.NoError(w.T, err)
	require.NoError(w.T, setup(mgr))
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- mgr.Start(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		require.NoError(w.T, <-ended)
	})
	w.Cleanup(stop)
	return mgr, stop
}

// testLog drops what a manager's goroutines log after their test, which would panic.
type testLog struct {
	mu sync.Mutex
	t  *testing.T
}

func newTestLog(t *testing.T) *testLog {
	l := &testLog{t: t}
	t.Cleanup(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.t = nil
	})
	return l
}

func (l *testLog) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.t != nil {
		l.t.Log(strings.TrimSpace(string(line)))
	}
	return len(line), nil
}
