//go:build e2e

package wakegraphtest_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"wakegraph.invalid/wakegraph"
	"wakegraph.invalid/wakegraph/examples/ipam"
	"wakegraph.invalid/wakegraph/internal/require"
	"wakegraph.invalid/wakegraph/wakegraphtest"
)

var (
	ctx    = context.Background()
	scheme = runtime.NewScheme()
	cfg    *rest.Config
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	ipam.AddToScheme(scheme)
	_ = corev1.AddToScheme(scheme)
	env := envtest.Environment{
		CRDDirectoryPaths:        []string{"../examples/ipam/crds.yaml"},
		UseExistingCluster:       ptr.To(false),
		ControlPlaneStartTimeout: 90 * time.Second,
	}
	var err error
	if cfg, err = env.Start(); err != nil {
		fmt.Fprintln(os.Stderr, "set KUBEBUILDER_ASSETS, or run .ci/suites/go:", err)
		os.Exit(1)
	}
	defer env.Stop()
	m.Run()
}

// growAFullPool runs an operator, and returns when a claim that waited is bound.
func growAFullPool(t *testing.T, mgr manager.Manager) {
	running, stop := context.WithCancel(ctx)
	ended := make(chan error)
	go func() { ended <- mgr.Start(running) }()
	defer func() { stop(); require.NoError(t, <-ended) }()

	c, err := client.New(cfg, client.Options{Scheme: scheme})
	require.NoError(t, err)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "ipam-"}}
	require.NoError(t, c.Create(ctx, namespace))
	meta := metav1.ObjectMeta{Namespace: namespace.Name, Name: "nodes"}
	pool := &ipam.Pool{ObjectMeta: meta, Spec: ipam.PoolSpec{Addresses: []string{}}}
	claim := &ipam.Claim{ObjectMeta: meta, Spec: ipam.ClaimSpec{Pool: pool.Name}}
	await := func(want ipam.ClaimStatus) {
		require.NoError(t, wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
			err := c.Get(ctx, client.ObjectKeyFromObject(claim), claim)
			return claim.Status == want, err
		}))
	}
	require.NoError(t, c.Create(ctx, pool))
	require.NoError(t, c.Create(ctx, claim))
	await(ipam.ClaimStatus{Reason: "PoolFull"})
	time.Sleep(2 * time.Second) // The change must not pass for part of the claim's creation.
	require.NoError(t, c.Patch(ctx, pool, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"addresses": ["192.0.2.1"]}}`))))
	claim.Status = ipam.ClaimStatus{}
	await(ipam.ClaimStatus{Address: "192.0.2.1"})
}

func managerOptions() manager.Options {
	options := manager.Options{Scheme: scheme}
	options.Metrics.BindAddress, options.Controller.SkipNameValidation = "0", ptr.To(true)
	return options
}

func TestAnOperatorThatMissesNoWakePasses(t *testing.T) {
	options := managerOptions()
	service := wakegraphtest.Run(t, cfg, wakegraphtest.Options{LateAfter: 2 * time.Second})
	mgr, err := manager.New(service.OperatorConfig(), options)
	require.NoError(t, err)
	require.NoError(t, ipam.SetupWithRules(mgr, wakegraph.WithServer(service.URL)))
	growAFullPool(t, mgr)
}

// failures is a test that keeps its errors.
type failures struct {
	*testing.T
	errors []any
}

func (f *failures) Error(errors ...any) { f.errors = append(f.errors, errors...) }

func TestAnOperatorThatOnlyPollsFailsItsTest(t *testing.T) {
	var test failures
	t.Run("operator", func(t *testing.T) {
		test.T = t
		rules := "{kind: EdgeType, name: claim-pool, from: Claim.ipam.example.com, to: Pool.ipam.example.com, ref: spec.pool}"
		service := wakegraphtest.Run(&test, cfg, wakegraphtest.Options{LateAfter: 2 * time.Second, Rules: []byte(rules)})
		mgr, err := manager.New(service.OperatorConfig(), managerOptions())
		require.NoError(t, err)
		poll := func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
			_, err := (&ipam.Reconciler{Client: mgr.GetClient()}).Reconcile(ctx, req)
			return reconcile.Result{RequeueAfter: 8 * time.Second}, err
		}
		require.NoError(t, builder.ControllerManagedBy(mgr).For(&ipam.Claim{}).Complete(reconcile.Func(poll)))
		growAFullPool(t, mgr)
	})
	got := fmt.Sprint(test.errors...)
	for _, want := range []string{"missed wake: operator does not wake Claim.ipam.example.com", "claim-pool", "spec.addresses", "after Pool ipam-"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in %q", want, got)
		}
	}
}

func TestStopLeavesNothingBehindAndNoLaterCheckPasses(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	t.Setenv("WAKEGRAPH_RULES", "/a/developer's/own")
	service, err := wakegraphtest.Start(ctx, cfg, wakegraphtest.Options{})
	require.NoError(t, err)
	require.NoError(t, service.Stop())
	require.NoError(t, service.Stop())
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
	if _, err := http.Get(service.URL); err == nil {
		t.Error("it still answers")
	}
	if service.CheckLate(ctx) == nil {
		t.Error("a service that does not run vouched for the operator")
	}
}

func TestAStartThatFailsNamesTheCause(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	stranger := rest.AnonymousClientConfig(cfg)
	stranger.BearerToken = "wrong"
	for want, c := range map[string]struct {
		cfg     *rest.Config
		options wakegraphtest.Options
	}{
		"config is nil":         {nil, wakegraphtest.Options{}},
		"no Host":               {&rest.Config{}, wakegraphtest.Options{}},
		"WAKEGRAPH_TEST_BINARY": {cfg, wakegraphtest.Options{Binary: "/no/such/wakegraph"}},
		"--no-such-flag":        {cfg, wakegraphtest.Options{Args: []string{"--no-such-flag"}}},
		"Contoller":             {cfg, wakegraphtest.Options{Rules: []byte("{kind: Contoller, name: a}")}},
		"not connected":         {stranger, wakegraphtest.Options{}},
	} {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		_, err := wakegraphtest.Start(ctx, c.cfg, c.options)
		cancel()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}
