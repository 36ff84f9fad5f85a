// The controller-runtime sides of the comparison. Each reconciles an object when it changes, and
// when a Secret or a ConfigMap that it uses does.
//
// All drop managedFields from their caches, ask for Kubernetes' own kinds in protobuf, and have no
// client rate limit, metrics server or log.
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
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/clientcmd"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"wakegraph.invalid/wakegraph"
)

type options struct {
	kubeconfig, group, server string
	operator, lean            bool
}

func main() {
	var o options
	flags := flag.NewFlagSet("controller-runtime", flag.ExitOnError)
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "the stand-in's kubeconfig")
	flags.StringVar(&o.group, "group", "", "the API group of the Backups")
	flags.BoolVar(&o.operator, "operator", false, "reconcile only Backups, and read what they refer to")
	flags.BoolVar(&o.lean, "lean", false, "as an operator, read Secrets and ConfigMaps from the API server")
	flags.StringVar(&o.server, "wakegraph", "", "as an operator, be woken by the service at this URL")
	transcoding := flags.Bool("transcode", false, "only turn JSON objects into protobuf")
	_ = flags.Parse(os.Args[1:]) // It exits on an error.

	var err error
	switch {
	case *transcoding:
		err = transcode(os.Stdin, os.Stdout)
	case o.kubeconfig == "" || o.group == "":
		log.Fatal("-kubeconfig and -group are required")
	default:
		err = run(context.Background(), o)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, o options) error {
	ctrl.SetLogger(logr.Discard())
	cluster, err := clientcmd.BuildConfigFromFlags("", o.kubeconfig)
	if err != nil {
		return err
	}
	cluster.QPS = -1
	addBackups(scheme.Scheme, o.group)
	settings := ctrl.Options{
		Metrics: metrics.Options{BindAddress: "0"},
		Cache: cache.Options{
			DefaultTransform:             cache.TransformStripManagedFields(),
			DefaultUnsafeDisableDeepCopy: new(!o.operator),
		},
		Controller: config.Controller{MaxConcurrentReconciles: runtime.GOMAXPROCS(0), CacheSyncTimeout: time.Hour},
	}
	if o.lean {
		settings.Client.Cache = &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}, &corev1.ConfigMap{}}}
	}
	manager, err := ctrl.NewManager(cluster, settings)
	if err != nil {
		return err
	}
	setup := setupPeer
	if o.operator {
		setup = o.setupOperator
	}
	if err := setup(ctx, manager, startJournal(os.Stdout)); err != nil {
		return err
	}
	return manager.Start(ctx)
}

// setupPeer adds the controllers for the mixed stream. They need only to be woken, so they watch
// and cache nothing of Secrets and ConfigMaps but their metadata.
func setupPeer(ctx context.Context, manager ctrl.Manager, journal *journal) error {
	for _, subject := range []subject{pods, backups} {
		r := &reconciler{subject: subject, reader: manager.GetCache(), form: metadataOf, journal: journal}
		if err := r.setupWithWatches(ctx, manager, metadataOf); err != nil {
			return err
		}
	}
	return nil
}

// setupOperator adds a controller that reads a Backup's Secret and ConfigMap in every reconcile.
func (o options) setupOperator(ctx context.Context, manager ctrl.Manager, journal *journal) error {
	r := &reconciler{subject: backups, reader: manager.GetClient(), form: whole, journal: journal}
	switch {
	case o.server != "":
		return ctrl.NewControllerManagedBy(manager).
			For(&Backup{}).
			WatchesRawSource(wakegraph.Source(manager, o.group, wakegraph.WithServer(o.server))).
			Complete(r)
	case o.lean:
		return r.setupWithWatches(ctx, manager, metadataOf)
	default:
		return r.setupWithWatches(ctx, manager, whole)
	}
}
