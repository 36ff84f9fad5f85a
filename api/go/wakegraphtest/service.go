// Package wakegraphtest runs wakegraph beside a test's API server, such as
// envtest's, and fails the test if the operator has missed a wake:
//
//	service := wakegraphtest.Run(t, cfg, wakegraphtest.Options{})
//	mgr, err := manager.New(service.OperatorConfig(), manager.Options{})
//
// The operator need not use wakegraph. If it does, pass [Service.URL] to
// wakegraph.WithServer. A TestMain or a Ginkgo suite calls [Start],
// [Service.CheckLate] and [Service.Stop] itself.
package wakegraphtest

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
)

// Options configure the service. The zero value is ready to use.
type Options struct {
	// Binary is the wakegraph program. The default is $WAKEGRAPH_TEST_BINARY, or
	// else wakegraph on the PATH. It gets none of the test's WAKEGRAPH_ variables.
	Binary string
	// LateAfter is how long an operator may take to react. The default is the
	// service's, 5 seconds.
	LateAfter time.Duration
	// Rules, as YAML or JSON, are in force from the start. They can state the edge
	// types that the CRDs' schemas do not show.
	Rules []byte
	// Args are more flags for `wakegraph serve`.
	Args []string
}

// A Service is a running wakegraph that watches one cluster.
type Service struct {
	// URL is its address, on loopback.
	URL string

	cluster *rest.Config
	// dir holds its store, its log and the cluster's credentials.
	dir string
	// exited is closed when the process has ended, with exitErr.
	exited  chan struct{}
	exitErr error
	stop    func() error
	// operatorNamed is set once the operator's writes can be told from the test's.
	operatorNamed atomic.Bool
}

// patience bounds each wait whose context does not.
const patience = time.Minute

// Start runs the service, and returns once it is in sync with the cluster. Install
// the CRDs first, as envtest does. The context bounds only the start.
func Start(ctx context.Context, cluster *rest.Config, options Options) (*Service, error) {
	if cluster == nil {
		return nil, errors.New("starting wakegraph: the config is nil; start the API server first")
	}
	dir, err := os.MkdirTemp("", "wakegraphtest-")
	if err != nil {
		return nil, err
	}
	s := &Service{cluster: rest.CopyConfig(cluster), dir: dir, exited: make(chan struct{})}
	s.stop = func() error { return os.RemoveAll(dir) }
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err = s.launch(ctx, options); err == nil {
		_, err = s.awaitSync(ctx)
	}
	if err != nil {
		_ = s.Stop() // It can only repeat err.
		return nil, fmt.Errorf("starting wakegraph: %w", err)
	}
	return s, nil
}

// Stop ends the service and deletes its files. It may be called more than once.
func (s *Service) Stop() error { return s.stop() }

// TB is what [Run] needs of a *testing.T, or of Ginkgo's GinkgoT().
type TB interface {
	Helper()
	Cleanup(func())
	Error(...any)
	Fatal(...any)
}

// Run starts the service for one test. When the test ends, it fails the test if
// the operator has missed a wake, and stops the service.
func Run(t TB, cluster *rest.Config, options Options) *Service {
	t.Helper()
	s, err := Start(context.Background(), cluster, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		t.Helper()
		if err := errors.Join(s.CheckLate(context.Background()), s.Stop()); err != nil {
			t.Error(err)
		}
	})
	return s
}

func (s *Service) command(options Options) (*exec.Cmd, error) {
	binary, err := exec.LookPath(cmp.Or(options.Binary, os.Getenv("WAKEGRAPH_TEST_BINARY"), "wakegraph"))
	if err != nil {
		return nil, fmt.Errorf("%w; install wakegraph, or name it in WAKEGRAPH_TEST_BINARY", err)
	}
	kubeconfig := filepath.Join(s.dir, "kubeconfig")
	if err := writeKubeconfig(kubeconfig, s.cluster); err != nil {
		return nil, err
	}
	cmd := exec.Command(binary, "serve", "--listen", "127.0.0.1:0", "--data-dir", filepath.Join(s.dir, "data"), "--kubeconfig", kubeconfig)
	if options.LateAfter != 0 {
		cmd.Args = append(cmd.Args, fmt.Sprintf("--late-after=%dms", options.LateAfter.Milliseconds()))
	}
	if len(options.Rules) > 0 {
		rules := filepath.Join(s.dir, "rules.yaml")
		if err := os.WriteFile(rules, options.Rules, 0o600); err != nil {
			return nil, err
		}
		cmd.Args = append(cmd.Args, "--rules", rules)
	}
	cmd.Args = append(cmd.Args, options.Args...)
	// A developer's own settings could point the service at a real store or cluster.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "WAKEGRAPH_") })
	return cmd, nil
}

// launch returns once the service listens.
func (s *Service) launch(ctx context.Context, options Options) error {
	cmd, err := s.command(options)
	if err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stderr = log
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	address := make(chan string, 1)
	go func() {
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			if url, ok := strings.CutPrefix(lines.Text(), "listening on "); ok && len(address) == 0 {
				address <- url
			}
		}
		s.exitErr = cmd.Wait()
		close(s.exited)
	}()
	s.stop = sync.OnceValue(func() error {
		early := s.exitedEarly()
		// Nothing that it holds is worth a clean shutdown.
		_ = cmd.Process.Kill()
		<-s.exited
		return errors.Join(early, os.RemoveAll(s.dir))
	})
	select {
	case s.URL = <-address:
		return nil
	case <-s.exited:
		return s.exitedEarly()
	case <-ctx.Done():
		return fmt.Errorf("it does not listen: %w", ctx.Err())
	}
}

// exitedEarly gives nil while the process runs, and otherwise the end of its log.
func (s *Service) exitedEarly() error {
	select {
	case <-s.exited:
		log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
		return fmt.Errorf("wakegraph has exited (%v):\n%s", s.exitErr, log[max(0, len(log)-4096):])
	default:
		return nil
	}
}
