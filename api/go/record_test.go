package wakegraph

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"wakegraph.invalid/wakegraph/internal/require"
)

var webKey = wake("", "web").Object.key()

// shelf answers a Get as the name says, and otherwise finds the object at version 7.
type shelf struct{ client.Client }

func (shelf) Scheme() *runtime.Scheme { return scheme.Scheme }

func (shelf) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }

func (shelf) Get(_ context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	switch key.Name {
	case "absent", "":
		return apierrors.NewNotFound(corev1.Resource("secrets"), key.Name)
	case "broken":
		return errors.New("broken")
	}
	obj.SetNamespace(key.Namespace)
	obj.SetResourceVersion("7")
	return nil
}

func (shelf) SubResource(string) client.SubResourceClient { return subShelf{} }

type subShelf struct{ client.SubResourceClient }

func (subShelf) Get(context.Context, client.Object, client.Object, ...client.SubResourceGetOption) error {
	return nil
}

func get(ctx context.Context, name string, obj client.Object) {
	_ = Client(shelf{}).Get(ctx, client.ObjectKey{Namespace: "shop", Name: name}, obj)
}

func list(ctx context.Context, into client.ObjectList, opts ...client.ListOption) {
	_ = Reader(shelf{}, scheme.Scheme).List(ctx, into, opts...)
}

// run is one recorded reconcile of shop/web.
func run(s *Subscription, body func(context.Context) error) error {
	_, err := s.Record(reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
		return reconcile.Result{}, body(ctx)
	})).Reconcile(context.Background(), webKey)
	return err
}

func reading(name string) func(context.Context) error {
	return func(ctx context.Context) error {
		get(ctx, name, &corev1.Secret{})
		return nil
	}
}

func recordingOperator(t *testing.T) (*fakeService, *operator, *Subscription) {
	f, o := newFakeService(t), newOperator(t)
	s := o.source(f)
	s.Record(nil)
	o.start(t, s)
	return f, o, s
}

func TestEachKindOfReadIsReported(t *testing.T) {
	ordered, _ := labels.Parse("size>3,tier in (a,b)")
	deployments := appsv1.SchemeGroupVersion.WithKind("DeploymentList")
	for name, c := range map[string]struct {
		read func(context.Context)
		want string
	}{
		"nothing":         {func(context.Context) {}, `[]`},
		"itself":          {func(ctx context.Context) { get(ctx, "web", &corev1.ConfigMap{}) }, `[]`},
		"no name":         {func(ctx context.Context) { get(ctx, "", &corev1.Secret{}) }, `[]`},
		"another context": {func(context.Context) { get(context.Background(), "db", &corev1.Secret{}) }, `[]`},
		"found twice": {
			func(ctx context.Context) {
				get(ctx, "web", &appsv1.Deployment{})
				get(ctx, "web", &appsv1.Deployment{})
			},
			`[{"group":"apps","kind":"Deployment","namespace":"shop","name":"web","resourceVersion":"7"}]`},
		"absent": {
			func(ctx context.Context) { get(ctx, "absent", retyped(&unstructured.Unstructured{}, "3")) },
			`[{"kind":"Secret","namespace":"shop","name":"absent","absent":true}]`},
		"failed": {
			func(ctx context.Context) { get(ctx, "broken", typedSecret("3")) },
			`[{"kind":"Secret","namespace":"shop","name":"broken"}]`},
		"subresource": {
			func(ctx context.Context) { _ = Client(shelf{}).SubResource("scale").Get(ctx, typedSecret("3"), nil) },
			`[{"kind":"Secret","namespace":"shop","name":"db"}]`},
		"everything": {
			func(ctx context.Context) {
				all := &metav1.PartialObjectMetadataList{}
				all.SetGroupVersionKind(deployments)
				_ = Client(shelf{}).List(ctx, all)
			},
			`[{"group":"apps","kind":"Deployment","namespace":"*","selector":""}]`},
		"labels and fields": {
			func(ctx context.Context) {
				list(ctx, &corev1.PodList{}, client.InNamespace("lab"), client.MatchingLabels{"app": "web"}, client.MatchingFields{"owner": "x"})
			},
			`[{"kind":"Pod","namespace":"lab","selector":"app=web"}]`},
		"list of one name": {
			func(ctx context.Context) {
				list(ctx, &corev1.PodList{}, client.MatchingLabels{"app": "web"}, client.MatchingFields{"metadata.name": "a", "metadata.namespace": "lab"})
			},
			`[{"kind":"Pod","namespace":"lab","name":"a"}]`},
		"list of one name anywhere": {
			func(ctx context.Context) { list(ctx, &corev1.PodList{}, client.MatchingFields{"metadata.name": "a"}) },
			`[{"kind":"Pod","namespace":"*","name":"a"}]`},
		"list of all but one name": {
			func(ctx context.Context) {
				list(ctx, &corev1.PodList{}, client.MatchingFieldsSelector{Selector: fields.ParseSelectorOrDie("metadata.name!=a,metadata.namespace!=lab")})
			},
			`[{"kind":"Pod","namespace":"*","selector":""}]`},
		"labels that the service refuses": {
			func(ctx context.Context) {
				list(ctx, &corev1.PodList{}, client.MatchingLabelsSelector{Selector: ordered}, client.MatchingLabels{"app": "a b"})
			},
			`[{"kind":"Pod","namespace":"*","selector":"tier in (a,b)"}]`},
		"too many": {
			func(ctx context.Context) {
				for i := range maxDependencies + 1 {
					get(ctx, fmt.Sprint(i), &corev1.Secret{})
				}
			},
			`[{"kind":"Secret","namespace":"*","selector":""}]`},
	} {
		t.Run(name, func(t *testing.T) {
			f, _, s := recordingOperator(t)
			_ = run(s, func(ctx context.Context) error { c.read(ctx); return nil })
			f.await(t, "a report", func() bool { return len(f.reports) == 1 })
			got, _ := json.Marshal(f.reports[0].DependsOn)
			if string(got) != c.want || f.reports[0].Object != wake("", "web").Object {
				t.Errorf("got %s for %v", got, f.reports[0].Object)
			}
		})
	}
}

func TestReadsOnManyGoroutinesAreAllReported(t *testing.T) {
	f, _, s := recordingOperator(t)
	_ = run(s, func(ctx context.Context) error {
		var readers wait.Group
		for i := range 50 {
			readers.Start(func() { get(ctx, fmt.Sprint(i), &corev1.Secret{}) })
		}
		readers.Wait()
		return nil
	})
	f.await(t, "fifty entries", func() bool { return len(f.reports) == 1 && len(f.reports[0].DependsOn) == 50 })
}

func TestALeaseIsAnsweredWithTheReconcilesOutcomeAfterItsReport(t *testing.T) {
	failure := errors.New("no room")
	for name, c := range map[string]struct {
		err  error
		want result
	}{
		"success":  {nil, result{"1", outcomeDone, ""}},
		"failure":  {failure, result{"1", outcomeRetry, "no room"}},
		"terminal": {reconcile.TerminalError(failure), result{"1", outcomeDone, ""}},
	} {
		t.Run(name, func(t *testing.T) {
			f, o, s := recordingOperator(t)
			f.send(wake("1", "web"))
			o.awaitEnqueued(t, "web", 1)
			if err := run(s, func(context.Context) error { return c.err }); err != c.err {
				t.Errorf("the controller got %v", err)
			}
			if got := f.awaitResult(t, "1", c.want.Outcome); got != c.want || !f.holds(func() bool { return len(f.reports) == 1 }) {
				t.Errorf("got %v after %v", got, f.reports)
			}
		})
	}
}

func TestAPanicPassesThroughAndItsReadsAreReported(t *testing.T) {
	f, o, s := recordingOperator(t)
	f.send(wake("1", "web"))
	o.awaitEnqueued(t, "web", 1)
	defer func() {
		if got := recover(); got != "boom" {
			t.Errorf("recovered %v", got)
		}
		f.awaitResult(t, "1", outcomeRetry)
		f.await(t, "the read", func() bool { return len(f.reports) == 1 && len(f.reports[0].DependsOn) == 1 })
	}()
	_ = run(s, func(ctx context.Context) error {
		get(ctx, "db", &corev1.Secret{})
		panic("boom")
	})
}

func TestALeaseThatComesMidReconcileIsLeftForTheNext(t *testing.T) {
	f, o, s := recordingOperator(t)
	_ = run(s, func(context.Context) error {
		f.send(wake("1", "web"))
		o.awaitEnqueued(t, "web", 1)
		return nil
	})
	f.await(t, "a report", func() bool { return len(f.reports) == 1 })
	o.stop()
	if !f.holds(func() bool { return slices.Equal(f.results, []result{{ID: "1", Outcome: outcomeRelease}}) }) {
		t.Errorf("results: %v", f.results)
	}
}

func TestTheLatestReportIsKeptUntilTheServiceTakesIt(t *testing.T) {
	f, o, s := recordingOperator(t)
	f.change(func() { f.refuse["dependencies"] = http.StatusServiceUnavailable })
	f.send(wake("1", "web"))
	o.awaitEnqueued(t, "web", 1)
	_ = run(s, reading("old"))
	f.awaitResult(t, "1", outcomeRetry)
	_ = run(s, reading("new"))
	f.change(func() { clear(f.refuse) })
	require.Eventually(t, "nothing to be pending", func() bool {
		s.reports.mu.Lock()
		defer s.reports.mu.Unlock()
		return len(s.reports.pending)+len(s.reports.failing) == 0
	})
	o.stop()
	want := []dependency{{Kind: "Secret", Namespace: "shop", Name: "new", ResourceVersion: "7"}}
	if got := f.reports[len(f.reports)-1].DependsOn; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}
