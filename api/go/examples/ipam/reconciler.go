// Package ipam is a small operator that binds claims to addresses from pools.
// It has no watch on pools: wakegraph wakes a waiting claim.
package ipam

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Reconciler reconciles claims. It knows nothing of wakegraph.
type Reconciler struct {
	Client client.Client
}

// Reconcile binds a claim if its pool has room, and frees the address of one that is gone.
func (r *Reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	var claim Claim
	err := r.Client.Get(ctx, req.NamespacedName, &claim)
	if apierrors.IsNotFound(err) {
		return reconcile.Result{}, r.free(ctx, req.NamespacedName)
	}
	if err != nil || claim.Status.Address != "" {
		return reconcile.Result{}, err
	}
	status, err := r.allocate(ctx, &claim)
	if err != nil || status == claim.Status {
		return reconcile.Result{}, err
	}
	claim.Status = status
	return reconcile.Result{}, r.Client.Status().Update(ctx, &claim)
}

func (r *Reconciler) allocate(ctx context.Context, claim *Claim) (ClaimStatus, error) {
	var pool Pool
	if err := r.Client.Get(ctx, client.ObjectKey{Namespace: claim.Namespace, Name: claim.Spec.Pool}, &pool); err != nil {
		return ClaimStatus{Reason: "NoSuchPool"}, client.IgnoreNotFound(err)
	}
	if address, ok := pool.Status.Claims[claim.Name]; ok {
		return ClaimStatus{Address: address}, nil
	}
	taken := map[string]bool{}
	for _, address := range pool.Status.Claims {
		taken[address] = true
	}
	for _, address := range pool.Spec.Addresses {
		if taken[address] {
			continue
		}
		if pool.Status.Claims == nil {
			pool.Status.Claims = map[string]string{}
		}
		pool.Status.Claims[claim.Name] = address
		// The update fails if the pool has changed, so no address is given twice.
		return ClaimStatus{Address: address}, r.Client.Status().Update(ctx, &pool)
	}
	return ClaimStatus{Reason: "PoolFull"}, nil
}

// free is kept short for the example. A real operator would use a finalizer, so
// as not to miss a claim that is deleted while it is down.
func (r *Reconciler) free(ctx context.Context, claim client.ObjectKey) error {
	var pools PoolList
	if err := r.Client.List(ctx, &pools, client.InNamespace(claim.Namespace)); err != nil {
		return err
	}
	for _, pool := range pools.Items {
		if _, ok := pool.Status.Claims[claim.Name]; ok {
			delete(pool.Status.Claims, claim.Name)
			return r.Client.Status().Update(ctx, &pool)
		}
	}
	return nil
}
