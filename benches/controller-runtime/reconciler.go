package main

import (
	"context"
	"log"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
)

const (
	secret    = "Secret"
	configMap = "ConfigMap"
)

// dependencies are in the order of the journal's columns.
var dependencies = [...]string{secret, configMap}

// A subject is a kind that is reconciled.
type subject struct {
	object func() client.Object
	list   func() client.ObjectList
	// uses gives the names of an object's dependencies of one kind.
	uses func(object client.Object, kind string) []string
}

// A form makes an empty Secret or ConfigMap to watch or to read into.
type form func(kind string) client.Object

func whole(kind string) client.Object {
	if kind == secret {
		return &corev1.Secret{}
	}
	return &corev1.ConfigMap{}
}

func metadataOf(kind string) client.Object {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}}
}

type reconciler struct {
	subject
	reader  client.Reader
	form    form
	journal *journal
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	object := r.object()
	if err := r.reader.Get(ctx, request.NamespacedName, object); apierrors.IsNotFound(err) {
		r.journal.record(request.NamespacedName, [...]string{gone, "0", "0"})
		return ctrl.Result{}, nil
	} else if err != nil {
		return ctrl.Result{}, err
	}
	versions := [3]string{object.GetResourceVersion()}
	for i, kind := range dependencies {
		// Of the names that an object has for a kind, the stand-in serves only the first.
		dependency, key := r.form(kind), client.ObjectKey{Namespace: request.Namespace, Name: r.uses(object, kind)[0]}
		if err := r.reader.Get(ctx, key, dependency); err != nil {
			log.Printf("cannot read the %s %s: %v", kind, key, err)
			return ctrl.Result{}, err
		}
		versions[1+i] = dependency.GetResourceVersion()
	}
	r.journal.record(request.NamespacedName, versions)
	return ctrl.Result{}, nil
}

// setupWithWatches adds a controller that maps each dependency to its users through a field index.
func (r *reconciler) setupWithWatches(ctx context.Context, manager ctrl.Manager, watched form) error {
	builder := ctrl.NewControllerManagedBy(manager).For(r.object())
	for _, kind := range dependencies {
		index := func(object client.Object) []string { return r.uses(object, kind) }
		if err := manager.GetFieldIndexer().IndexField(ctx, r.object(), kind, index); err != nil {
			return err
		}
		builder.Watches(watched(kind), handler.EnqueueRequestsFromMapFunc(r.usersOf(kind)))
	}
	return builder.Complete(r)
}

func (r *reconciler) usersOf(kind string) handler.MapFunc {
	return func(ctx context.Context, dependency client.Object) (requests []ctrl.Request) {
		users, uses := r.list(), client.MatchingFields{kind: dependency.GetName()}
		err := r.reader.List(ctx, users, client.InNamespace(dependency.GetNamespace()), uses, client.UnsafeDisableDeepCopy)
		if err == nil {
			err = meta.EachListItem(users, func(user runtime.Object) error {
				requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(user.(client.Object))})
				return nil
			})
		}
		if err != nil {
			log.Fatal(err)
		}
		return requests
	}
}
