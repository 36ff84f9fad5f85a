// Command ipam runs the example operator.
package main

import (
	"flag"
	"fmt"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"wakegraph.invalid/wakegraph/examples/ipam"
)

func main() {
	wakes := flag.String("wakes", "rules", "what wakes a waiting claim: rules, recording or nothing")
	flag.Parse()
	log.SetLogger(logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil)))
	if err := run(*wakes); err != nil {
		fmt.Fprintln(os.Stderr, "ipam:", err)
		os.Exit(1)
	}
}

func run(wakes string) error {
	cluster, err := config.GetConfig()
	if err != nil {
		return err
	}
	scheme := runtime.NewScheme()
	ipam.AddToScheme(scheme)
	mgr, err := manager.New(cluster, manager.Options{Scheme: scheme, Metrics: metrics.Options{BindAddress: "0"}})
	if err != nil {
		return err
	}
	switch wakes {
	case "rules":
		err = ipam.SetupWithRules(mgr)
	case "recording":
		err = ipam.SetupWithRecording(mgr)
	case "nothing":
		err = ipam.SetupAlone(mgr)
	default:
		err = fmt.Errorf("--wakes is rules, recording or nothing, not %q", wakes)
	}
	if err != nil {
		return err
	}
	return mgr.Start(signals.SetupSignalHandler())
}
