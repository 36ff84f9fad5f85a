package wakegraph

import (
	"context"
	"net/http"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"wakegraph.invalid/wakegraph/internal/require"
)

var ctx = context.Background()

func TestMain(m *testing.M) {
	for _, name := range []string{"SERVER", "TOKEN", "TOKEN_FILE", "CA_FILE"} {
		os.Unsetenv("WAKEGRAPH_" + name)
	}
	logf.SetLogger(logr.Discard())
	os.Exit(m.Run())
}

// operator is a real manager and cache, whose informers the test feeds through a
// fake API server, and a queue that notes what a source adds.
type operator struct {
	manager.Manager
	stop func()

	mu sync.Mutex
	// feeds has the watch of each informer, in the order of their creation.
	feeds    []feed
	enqueued []entry
}

type entry struct {
	name     string
	priority int
}

func newOperator(t *testing.T, edits ...func(*manager.Options)) *operator {
	o := &operator{}
	mapper := meta.NewDefaultRESTMapper([]schema.GroupVersion{corev1.SchemeGroupVersion})
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ConfigMap"), meta.RESTScopeNamespace)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Secret"), meta.RESTScopeNamespace)
	options := manager.Options{
		Metrics:        metricsserver.Options{BindAddress: "0"},
		MapperProvider: func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return mapper, nil },
	}
	for _, edit := range edits {
		edit(&options)
	}
	var err error
	if o.Manager, err = manager.New(&rest.Config{Host: serve(t, o.serveAPI)}, options); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- o.Manager.Start(ctx) }()
	o.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(o.stop)
	<-o.Elected()
	return o
}

// cache starts the informers for objects like example, and returns their feeds.
func (o *operator) cache(t *testing.T, example client.Object) []feed {
	before := o.informerCount()
	if _, err := o.GetCache().GetInformer(ctx, example); err != nil {
		t.Fatal(err)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.feeds[before:]
}

func (o *operator) informerCount() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.feeds)
}

// source returns a source that has not been started. Unless the options say
// otherwise, it waits for the cache for longer than any test.
func (o *operator) source(f *fakeService, options ...Option) *Subscription {
	return Source(o.Manager, "maps", append([]Option{WithServer(f.URL), withPatience(time.Hour), WithFallbackPeriod(time.Hour)}, options...)...)
}

func (o *operator) start(t *testing.T, s *Subscription) {
	if err := s.Start(context.Background(), notingQueue{operator: o}); err != nil {
		t.Fatal(err)
	}
}

func (o *operator) subscribe(t *testing.T, f *fakeService, options ...Option) *Subscription {
	s := o.source(f, options...)
	o.start(t, s)
	return s
}

func withPatience(d time.Duration) Option { return func(c *config) { c.patience = d } }

// notingQueue has the priority queue's method, as of controller-runtime 0.22.
type notingQueue struct {
	workqueue.TypedRateLimitingInterface[reconcile.Request]
	operator *operator
}

type addOpts struct{ Priority *int }

func (q notingQueue) Add(key reconcile.Request) { q.AddWithOpts(addOpts{new(int)}, key) }

func (q notingQueue) AddWithOpts(opts addOpts, keys ...reconcile.Request) {
	q.operator.mu.Lock()
	defer q.operator.mu.Unlock()
	for _, key := range keys {
		q.operator.enqueued = append(q.operator.enqueued, entry{key.Name, *opts.Priority})
	}
}

// entries returns the times that an object was enqueued.
func (o *operator) entries(name string) []entry {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(o.enqueued), func(e entry) bool { return e.name != name })
}

func (o *operator) awaitEnqueued(t *testing.T, name string, times int) {
	t.Helper()
	require.Eventually(t, name+" to be enqueued", func() bool { return len(o.entries(name)) >= times })
}

func (o *operator) assertEnqueued(t *testing.T, name string, times int) {
	t.Helper()
	if got := len(o.entries(name)); got != times {
		t.Fatalf("%s was enqueued %d times, not %d", name, got, times)
	}
}

func inShop(name, version string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "shop", Name: name, ResourceVersion: version}
}
