// The controller-runtime peer: a controller for Pods that watches their Secrets, tuned.
//
// It drops managedFields, maps a Secret to its Pods through a field index, reads from the cache
// without copying, and has no client rate limit, metrics server or log.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"runtime"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

const secretsField = "secrets"

func main() {
	flags := flag.NewFlagSet("controller-runtime", flag.ExitOnError)
	kubeconfig := flags.String("kubeconfig", "", "the stand-in's kubeconfig")
	protobuf := flags.Bool("protobuf", false, "ask for protobuf and not JSON")
	transcoding := flags.Bool("transcode", false, "only turn JSON objects into protobuf")
	_ = flags.Parse(os.Args[1:]) // It exits on an error.

	var err error
	switch {
	case *transcoding:
		err = transcode(os.Stdin, os.Stdout)
	case *kubeconfig == "":
		log.Fatal("-kubeconfig is required")
	default:
		err = run(context.Background(), *kubeconfig, *protobuf)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, kubeconfig string, protobuf bool) error {
	ctrl.SetLogger(logr.Discard())
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	config.QPS = -1
	if !protobuf {
		config.ContentType = "application/json"
	}
	manager, err := ctrl.NewManager(config, ctrl.Options{
		Metrics: metrics.Options{BindAddress: "0"},
		Cache: cache.Options{
			DefaultTransform:             cache.TransformStripManagedFields(),
			DefaultUnsafeDisableDeepCopy: new(true),
		},
	})
	if err != nil {
		return err
	}
	index := func(pod client.Object) []string { return secretsOf(pod.(*corev1.Pod)) }
	if err := manager.GetFieldIndexer().IndexField(ctx, &corev1.Pod{}, secretsField, index); err != nil {
		return err
	}
	r := &reconciler{cache: manager.GetCache(), journal: startJournal(os.Stdout)}
	err = ctrl.NewControllerManagedBy(manager).
		For(&corev1.Pod{}).
		Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(r.podsOf)).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: runtime.GOMAXPROCS(0),
			CacheSyncTimeout:        time.Hour,
		}).
		Complete(r)
	if err != nil {
		return err
	}
	return manager.Start(ctx)
}

type reconciler struct {
	cache   client.Reader
	journal *journal
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var pod corev1.Pod
	if err := r.cache.Get(ctx, request.NamespacedName, &pod); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	// Each Pod here names one Secret, if several times.
	var secret corev1.Secret
	key := client.ObjectKey{Namespace: pod.Namespace, Name: secretsOf(&pod)[0]}
	if err := r.cache.Get(ctx, key, &secret); err != nil {
		return ctrl.Result{}, err
	}
	r.journal.record(pod.Namespace, pod.Name, pod.ResourceVersion, secret.ResourceVersion)
	return ctrl.Result{}, nil
}

func (r *reconciler) podsOf(ctx context.Context, secret client.Object) []ctrl.Request {
	var pods corev1.PodList
	uses := client.MatchingFields{secretsField: secret.GetName()}
	if err := r.cache.List(ctx, &pods, client.InNamespace(secret.GetNamespace()), uses); err != nil {
		log.Fatal(err)
	}
	requests := make([]ctrl.Request, len(pods.Items))
	for i := range pods.Items {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&pods.Items[i])
	}
	return requests
}

// secretsOf gives the names of the Secrets that a Pod uses in the common ways.
func secretsOf(pod *corev1.Pod) []string {
	var names []string
	for i := range pod.Spec.Volumes {
		volume := &pod.Spec.Volumes[i]
		if volume.Secret != nil {
			names = append(names, volume.Secret.SecretName)
		}
		if volume.Projected != nil {
			for _, source := range volume.Projected.Sources {
				if source.Secret != nil {
					names = append(names, source.Secret.Name)
				}
			}
		}
	}
	for _, containers := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for i := range containers {
			for _, variable := range containers[i].Env {
				if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
					names = append(names, from.SecretKeyRef.Name)
				}
			}
			for _, source := range containers[i].EnvFrom {
				if source.SecretRef != nil {
					names = append(names, source.SecretRef.Name)
				}
			}
		}
	}
	for _, secret := range pod.Spec.ImagePullSecrets {
		names = append(names, secret.Name)
	}
	return names
}
