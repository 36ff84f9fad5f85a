//go:build e2e

package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"wakegraph.invalid/wakegraph"
	"wakegraph.invalid/wakegraph/examples/ipam"
	"wakegraph.invalid/wakegraph/internal/require"
)

func withEachAdapter(t *testing.T, test func(*world, adapter)) {
	for name, setup := range adapters {
		t.Run(name, func(t *testing.T) { test(newWorld(t), setup) })
	}
}

func TestWithoutTheAdapterAClaimStaysStuckAfterAnAddressIsFreed(t *testing.T) {
	w := newWorld(t)
	mgr, _ := w.operator(ipam.SetupAlone)
	holder, waiter := w.exhaust()
	w.drainOperator()
	require.NoError(t, live.Delete(ctx, holder))
	require.Eventually(t, "the operator's cache to show the free address", func() bool {
		pool := w.pool()
		require.NoError(t, mgr.GetCache().Get(ctx, client.ObjectKeyFromObject(pool), pool))
		return len(pool.Status.Claims) == 0
	})
	w.drainOperator()
	if got := w.status(waiter); got != poolFull {
		t.Errorf("the claim has %+v", got)
	}
}

func TestAClaimIsBoundWhenAnAddressIsFreed(t *testing.T) {
	withEachAdapter(t, func(w *world, setup adapter) {
		w.operator(w.with(setup))
		holder, waiter := w.exhaustAndSettle()
		require.NoError(w.T, live.Delete(ctx, holder))
		w.awaitStatus(waiter, firstAddress)
	})
}

func TestAClaimIsBoundWhenItsPoolIsCreatedLater(t *testing.T) {
	withEachAdapter(t, func(w *world, setup adapter) {
		w.operator(w.with(setup))
		claim := w.createClaim("early", "nodes")
		w.awaitStatus(claim, noSuchPool)
		w.settle(claim)
		w.createPool()
		w.awaitStatus(claim, firstAddress)
	})
}

func TestAChangeWhileTheServiceIsDeadWakesTheClaimOnceItIsBack(t *testing.T) {
	withEachAdapter(t, func(w *world, setup adapter) {
		w.operator(w.with(setup))
		_, waiter := w.exhaustAndSettle()
		w.killService()
		w.growPool()
		w.drainOperator()
		if got := w.status(waiter); got != poolFull {
			w.Fatalf("with no service the claim has %+v", got)
		}
		w.startService()
		w.awaitStatus(waiter, secondAddress)
	})
}

func TestTheFallbackBindsAClaimWhileTheServiceIsDead(t *testing.T) {
	withEachAdapter(t, func(w *world, setup adapter) {
		w.killService()
		w.operator(w.with(setup, wakegraph.WithFallbackPeriod(200*time.Millisecond)))
		_, waiter := w.exhaust()
		w.drainOperator()
		w.growPool()
		w.awaitStatus(waiter, secondAddress)
	})
}

func TestAPausedClaimIsBoundNeitherByAWakeNorByTheFallback(t *testing.T) {
	withEachAdapter(t, func(w *world, setup adapter) {
		w.operator(w.with(setup, wakegraph.WithFallbackPeriod(100*time.Millisecond)))
		_, waiter := w.exhaustAndSettle()
		pause := func(value string) {
			patch := `{"metadata": {"annotations": {"ipam.example.com/paused": ` + value + `}}}`
			require.NoError(w.T, live.Patch(ctx, waiter, client.RawPatch(types.MergePatchType, []byte(patch))))
		}
		pause(`""`)
		w.settle(waiter)
		w.growPool()
		pool := w.pool()
		require.NoError(w.T, live.Get(ctx, client.ObjectKeyFromObject(pool), pool))
		w.awaitIngested("Pool", pool)
		w.settle(waiter)

		// Only the fallback can bind this claim, so it shows that a round has run.
		w.killService()
		witness := w.createClaim("witness", "spare")
		w.awaitStatus(witness, noSuchPool)
		spare := &ipam.Pool{ObjectMeta: w.meta("spare")}
		spare.Spec.Addresses = []string{firstAddress.Address}
		require.NoError(w.T, live.Create(ctx, spare))
		w.awaitStatus(witness, firstAddress)
		w.drainOperator()
		if got := w.status(waiter); got != poolFull {
			w.Fatalf("the paused claim has %+v", got)
		}
		pause("null")
		w.awaitStatus(waiter, secondAddress)
	})
}

func TestAServiceThatLostItsDataGetsTheRulesAndDependenciesBack(t *testing.T) {
	withEachAdapter(t, func(w *world, setup adapter) {
		w.operator(w.with(setup))
		_, waiter := w.exhaustAndSettle()
		w.killService()
		w.dataDir = filepath.Join(w.dataDir, "new")
		w.startService()
		w.awaitIngested("Pool", w.pool())
		w.settle(waiter)
		w.growPool()
		w.awaitStatus(waiter, secondAddress)
	})
}

func TestAWarmStandbyLeavesTheServiceAloneUntilItLeads(t *testing.T) {
	w := newWorld(t)
	elect := func(o *manager.Options) {
		o.LeaderElection, o.LeaderElectionID, o.LeaderElectionNamespace = true, "ipam", w.namespace
		o.LeaderElectionReleaseOnCancel, o.RetryPeriod = true, ptr.To(200*time.Millisecond)
		// Older releases of controller-runtime lack the option, and never start a standby's sources.
		require.NoError(t, json.Unmarshal([]byte(`{"EnableWarmup": true}`), &o.Controller))
	}
	var calls atomic.Int32
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: w.address})
	counted := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		proxy.ServeHTTP(out, r)
	}))
	t.Cleanup(counted.Close)

	leader, stopLeader := w.operator(w.with(ipam.SetupWithRules), elect)
	<-leader.Elected()
	w.operator(w.with(ipam.SetupWithRules, wakegraph.WithServer(counted.URL)), elect)
	_, waiter := w.exhaustAndSettle()
	if n := calls.Load(); n != 0 {
		t.Fatalf("the standby made %d calls", n)
	}
	stopLeader()
	require.Eventually(t, "the standby to call", func() bool { return calls.Load() > 0 })
	w.settle(waiter)
	w.growPool()
	w.awaitStatus(waiter, secondAddress)
}

func TestTheExampleProgramWorksAndStopsOnSIGTERM(t *testing.T) {
	program := filepath.Join(t.TempDir(), "ipam")
	if out, err := exec.Command("go", "build", "-race", "-o", program, "../examples/ipam/cmd/ipam").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	w := newWorld(t)
	operator := exec.Command(program, "--kubeconfig", kubeconfig)
	operator.Env, operator.Stderr = append(os.Environ(), "WAKEGRAPH_SERVER="+w.url()), newTestLog(t)
	require.NoError(t, operator.Start())
	t.Cleanup(func() {
		require.NoError(t, operator.Process.Signal(syscall.SIGTERM))
		require.NoError(t, operator.Wait())
	})
	holder, waiter := w.exhaustAndSettle()
	require.NoError(t, live.Delete(ctx, holder))
	w.awaitStatus(waiter, firstAddress)
}
