//go:build e2e

package e2e

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"wakegraph.invalid/wakegraph"
	"wakegraph.invalid/wakegraph/examples/ipam"
	"wakegraph.invalid/wakegraph/internal/require"
)

type adapter func(manager.Manager, ...wakegraph.Option) error

var adapters = map[string]adapter{"rules": ipam.SetupWithRules, "recording": ipam.SetupWithRecording}

// with turns the fallback off unless the options say otherwise, so that only the
// service can be what wakes a claim.
func (w *world) with(setup adapter, options ...wakegraph.Option) func(manager.Manager) error {
	defaults := []wakegraph.Option{wakegraph.WithServer(w.url()), wakegraph.WithFallbackPeriod(time.Hour)}
	return func(mgr manager.Manager) error { return setup(mgr, append(defaults, options...)...) }
}

var (
	firstAddress  = ipam.ClaimStatus{Address: "192.0.2.1"}
	secondAddress = ipam.ClaimStatus{Address: "192.0.2.2"}
	poolFull      = ipam.ClaimStatus{Reason: "PoolFull"}
	noSuchPool    = ipam.ClaimStatus{Reason: "NoSuchPool"}
)

func (w *world) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: w.namespace, Name: name}
}

func (w *world) pool() *ipam.Pool { return &ipam.Pool{ObjectMeta: w.meta("nodes")} }

func (w *world) createPool() {
	pool := w.pool()
	pool.Spec.Addresses = []string{firstAddress.Address}
	require.NoError(w.T, live.Create(ctx, pool))
}

func (w *world) growPool() {
	patch := `{"spec": {"addresses": ["192.0.2.1", "192.0.2.2"]}}`
	require.NoError(w.T, live.Patch(ctx, w.pool(), client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (w *world) createClaim(name, pool string) *ipam.Claim {
	claim := &ipam.Claim{ObjectMeta: w.meta(name), Spec: ipam.ClaimSpec{Pool: pool}}
	require.NoError(w.T, live.Create(ctx, claim))
	return claim
}

func (w *world) status(claim *ipam.Claim) ipam.ClaimStatus {
	var now ipam.Claim
	require.NoError(w.T, live.Get(ctx, client.ObjectKeyFromObject(claim), &now))
	return now.Status
}

func (w *world) awaitStatus(claim *ipam.Claim, want ipam.ClaimStatus) {
	w.Helper()
	require.Eventually(w.T, fmt.Sprintf("%s to have %+v", claim.Name, want), func() bool { return w.status(claim) == want })
}

// drainOperator returns once the operator has reconciled every earlier change
// to a claim, since it has one worker and takes them in order.
func (w *world) drainOperator() {
	w.barriers++
	w.awaitStatus(w.createClaim(fmt.Sprint("barrier-", w.barriers), "none"), noSuchPool)
}

// settle returns once nothing that has happened so far will wake the claim again.
func (w *world) settle(claim *ipam.Claim) {
	w.Helper()
	w.awaitIngested("Claim", claim)
	for range 2 {
		w.drainOperator()
		w.awaitEmptyQueue()
	}
}

// exhaust makes a pool of one address, a claim that holds it, and one that waits.
func (w *world) exhaust() (holder, waiter *ipam.Claim) {
	w.Helper()
	w.createPool()
	holder = w.createClaim("holder", "nodes")
	w.awaitStatus(holder, firstAddress)
	waiter = w.createClaim("waiter", "nodes")
	w.awaitStatus(waiter, poolFull)
	return holder, waiter
}

// exhaustAndSettle is exhaust for an operator that uses the service.
func (w *world) exhaustAndSettle() (holder, waiter *ipam.Claim) {
	w.Helper()
	holder, waiter = w.exhaust()
	w.awaitIngested("Pool", w.pool())
	w.settle(waiter)
	return holder, waiter
}
