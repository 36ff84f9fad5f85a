//go:build e2e

// Package late runs `wakegraph late` against a small operator on a real API server.
// .ci/suites/go provides the program and the server.
package late

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"wakegraph.invalid/wakegraph/internal/require"
)

const (
	edgeType = "claim-pool.late.example.com"
	// long is more than the default of --late-after.
	long = 7 * time.Second
)

var (
	//go:embed crds.yaml
	crds string

	binary     = os.Getenv("WAKEGRAPH_TEST_BINARY")
	kubeconfig = os.Getenv("WAKEGRAPH_TEST_KUBECONFIG")

	ctx     = context.Background()
	scheme  = runtime.NewScheme()
	cluster *rest.Config
	live    client.Client
)

func connect(t *testing.T) {
	if binary == "" || kubeconfig == "" {
		t.Fatal("set WAKEGRAPH_TEST_BINARY and WAKEGRAPH_TEST_KUBECONFIG, or run .ci/suites/go")
	}
	for _, name := range []string{"TOKEN", "TOKEN_FILE", "CA_FILE"} {
		t.Setenv("WAKEGRAPH_"+name, "")
	}
	log.SetLogger(logr.Discard())
	scheme.AddKnownTypes(group, &Claim{}, &ClaimList{})
	metav1.AddToGroupVersion(scheme, group)
	require.NoError(t, corev1.AddToScheme(scheme))
	var err error
	cluster, err = clientcmd.BuildConfigFromFlags("", kubeconfig)
	require.NoError(t, err)
	cluster.QPS = -1
	live, err = client.New(cluster, client.Options{Scheme: scheme})
	require.NoError(t, err)
	for _, text := range strings.Split(crds, "---\n") {
		crd := &unstructured.Unstructured{}
		require.NoError(t, yaml.Unmarshal([]byte(text), crd))
		require.NoError(t, client.IgnoreAlreadyExists(live.Create(ctx, crd)))
	}
	require.Eventually(t, "the CRDs", func() bool {
		pool := newPool("default")
		return live.List(ctx, &ClaimList{}) == nil && live.Create(ctx, pool, client.DryRunAll) == nil
	})
}

// world is one case's namespace, with a full pool, and a service that has no rules.
type world struct {
	*testing.T
	name         string
	namespace    string
	dataDir      string
	url          string
	service      *exec.Cmd
	operator     *operator
	stopOperator func()
}

func newWorld(t *testing.T, name string) *world {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "late-"}}
	require.NoError(t, live.Create(ctx, namespace))
	w := &world{T: t, name: name, namespace: namespace.Name, dataDir: t.TempDir()}
	require.NoError(t, live.Create(ctx, newPool(w.namespace)))
	w.setPool(`{"free": 0}`)
	t.Cleanup(w.killService)
	w.startService()
	return w
}

func (w *world) startService() {
	w.service = exec.Command(binary, "serve", "--data-dir", w.dataDir, "--listen", "127.0.0.1:0",
		"--kubeconfig", kubeconfig, "--namespace", w.namespace, "--allow-nudge", "--minimal", "--no-packs",
		"--watch", "Claim.late.example.com,Pool.late.example.com,CustomResourceDefinition")
	stdout, err := w.service.StdoutPipe()
	require.NoError(w.T, err)
	require.NoError(w.T, w.service.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(w.T, err)
	w.url = strings.TrimPrefix(strings.TrimSpace(line), "listening on ")
	require.Eventually(w.T, "the watches and the inferred edge type", func() bool {
		return strings.Count(w.get("/v1/status"), `"state":"synced"`) == 3 &&
			strings.Contains(w.get("/v1/edge-types/"+edgeType), `"inferred"`)
	})
}

func (w *world) killService() {
	if w.service.Process != nil {
		_ = w.service.Process.Kill()
		_ = w.service.Wait()
	}
}

func (w *world) get(path string) string {
	reply, err := http.Get(w.url + path)
	require.NoError(w.T, err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	require.NoError(w.T, err)
	return string(text)
}

// run gives the output and the exit code of a command against the service.
func (w *world) run(input string, args ...string) (string, int) {
	var stderr bytes.Buffer
	command := exec.Command(binary, append(args, "--server", w.url)...)
	command.Stdin, command.Stderr = strings.NewReader(input), &stderr
	output, _ := command.Output()
	if len(output) == 0 {
		output = stderr.Bytes()
	}
	return string(output), command.ProcessState.ExitCode()
}

func (w *world) start(o *operator) {
	stop, err := o.start(w.name, w.namespace)
	require.NoError(w.T, err)
	w.operator, w.stopOperator = o, sync.OnceFunc(func() {
		if err := stop(); err != nil && !o.elects {
			w.Error(err)
		}
	})
	w.Cleanup(w.stopOperator)
}

// resync stands for the operator's resync period, which a test cannot wait for.
func (w *world) resync() {
	w.operator.resyncs <- event.GenericEvent{Object: newPool(w.namespace)}
}

func (w *world) claim(name string) *Claim {
	claim := &Claim{ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: name}}
	claim.Spec.PoolRef.Name = "pool"
	return claim
}

// wait makes claims, and returns once the operator has said that they wait.
func (w *world) wait(names ...string) {
	for _, name := range names {
		require.NoError(w.T, live.Create(ctx, w.claim(name)))
	}
	w.await("Waiting", names...)
}

func (w *world) await(phase string, names ...string) {
	w.Helper()
	for _, name := range names {
		claim := w.claim(name)
		require.Eventually(w.T, fmt.Sprintf("claim %s to be %s", name, phase), func() bool {
			return live.Get(ctx, client.ObjectKeyFromObject(claim), claim) == nil && claim.Status.Phase == phase
		})
	}
}

func merge(patch string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(patch)) }

func (w *world) setPool(status string) {
	patch := merge(`{"status": ` + status + `}`)
	require.NoError(w.T, live.Status().Patch(ctx, newPool(w.namespace), patch, client.FieldOwner("pool-keeper")))
}

// missOnce has a claim bound late, and leaves the pool full.
func (w *world) missOnce(name string) {
	w.setPool(`{"free": 0}`)
	time.Sleep(time.Second)
	w.wait(name)
	w.setPool(`{"free": 1}`)
	time.Sleep(long)
	w.await("Waiting", name)
	w.resync()
	w.await("Bound", name)
	w.setPool(`{"free": 0}`)
}

type finding struct {
	Group, Kind, Manager, EdgeType, Longest string
	Fields                                  []string
	Count                                   int
	Examples                                []struct{ Object, Changed struct{ Name string } }
}

// findings gives them once the service has seen every claim as it is now.
func (w *world) findings() []finding {
	var claims ClaimList
	require.NoError(w.T, live.List(ctx, &claims, client.InNamespace(w.namespace)))
	for _, claim := range claims.Items {
		require.Eventually(w.T, "the service to see "+claim.Name, func() bool {
			stored := w.get("/v1/objects/default/Claim.late.example.com/" + w.namespace + "/" + claim.Name)
			return strings.Contains(stored, fmt.Sprintf(`"resourceVersion":%q`, claim.ResourceVersion))
		})
	}
	var reply struct{ Items []finding }
	output, code := w.run("", "late", "-o", "json")
	require.NoError(w.T, json.Unmarshal([]byte(output), &reply))
	if code != min(len(reply.Items), 1) {
		w.Fatalf("exit code %d for %s", code, output)
	}
	return reply.Items
}

// expectFinding checks that there is one, about the one late reaction to this claim.
func (w *world) expectFinding(claim string) finding {
	w.Helper()
	findings := w.findings()
	if len(findings) != 1 || len(findings[0].Examples) != 1 {
		w.Fatalf("want one finding with one example, got %+v", findings)
	}
	it, example := findings[0], findings[0].Examples[0]
	got := fmt.Sprintln(it.Kind, it.Group, it.Manager, it.EdgeType, it.Fields, it.Count, example.Object.Name, example.Changed.Name)
	if want := fmt.Sprintln("Claim", group.Group, w.name, edgeType, "[status.free]", 1, claim, "pool"); got != want {
		w.Fatalf("got %swant %s", got, want)
	}
	return it
}

func (w *world) expectNone() {
	w.Helper()
	if findings := w.findings(); len(findings) > 0 {
		w.Fatalf("want no finding, got %+v", findings)
	}
}
