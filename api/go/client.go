package wakegraph

import (
	"cmp"
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// Client wraps a client of the manager's cluster so that its reads count as
// dependencies of the reconcile whose context they are given; see
// [Subscription.Record]. With any other context it only passes calls on.
//
// A Get depends on the object of that name, also if it finds nothing or fails, and
// the read of a subresource on its parent. A Get of the reconciled object itself is
// left out. A List depends on all that its namespace and labels select. A field
// selector narrows that only where it fixes metadata.name or metadata.namespace;
// any other field is ignored, which adds wakes and is logged once for each kind.
// With over 10,000 distinct reads, the object depends on the whole of those kinds.
//
// Put client.NewNamespacedClient outside this wrapper, not inside, where it
// would hide the namespace that is read.
func Client(c client.Client) client.Client {
	return recordingClient{Client: c, reader: recordingReader{c, c.Scheme()}}
}

// Reader does the same as [Client] for a reader, such as the manager's APIReader.
func Reader(r client.Reader, scheme *runtime.Scheme) client.Reader {
	return recordingReader{r, scheme}
}

type recordingReader struct {
	inner  client.Reader
	scheme *runtime.Scheme
}

func (r recordingReader) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	reads, read := r.begin(ctx, obj)
	err := r.inner.Get(ctx, key, obj, opts...)
	if reads != nil && key.Name != "" {
		read.Namespace, read.Name = key.Namespace, key.Name
		if err == nil {
			read.Namespace, read.ResourceVersion = obj.GetNamespace(), obj.GetResourceVersion()
			read.UID = string(obj.GetUID())
		}
		// After any other error the entry claims nothing about the object.
		read.Absent = apierrors.IsNotFound(err)
		reads.add(read)
	}
	return err
}

// List depends on all that it could return, not on what it did: an object that
// comes to match must wake the reader too.
func (r recordingReader) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	if reads, read := r.begin(ctx, list); reads != nil {
		options := (&client.ListOptions{}).ApplyOptions(opts)
		read.Kind = strings.TrimSuffix(read.Kind, "List")
		read.Namespace = cmp.Or(options.Namespace, allNamespaces)
		read.Selector = selectorText(options.LabelSelector)
		if ignored := narrow(&read, options.FieldSelector); len(ignored) > 0 && read.Name == "" {
			reads.warnOfFields(read, ignored)
		}
		reads.add(read)
	}
	return r.inner.List(ctx, list, opts...)
}

// narrow applies the terms of a field selector that fix the name or the namespace,
// and returns the other fields. Those may be the operator's own indexes, whose
// functions the service cannot run.
func narrow(read *dependency, selector fields.Selector) (ignored []string) {
	if selector == nil {
		return nil
	}
	for _, term := range selector.Requirements() {
		exact := term.Value != "" && (term.Operator == selection.Equals || term.Operator == selection.DoubleEquals)
		switch {
		case exact && term.Field == "metadata.name":
			read.Name, read.Selector = term.Value, nil
		case exact && term.Field == "metadata.namespace" && read.Namespace == allNamespaces:
			read.Namespace = term.Value
		case term.Field != "metadata.namespace":
			ignored = append(ignored, term.Field)
		}
	}
	return ignored
}

// begin gives the set to record in, if any, and an entry with obj's kind. It
// comes before the read, which may clear the kind of an unstructured object.
func (r recordingReader) begin(ctx context.Context, obj runtime.Object) (*readSet, dependency) {
	reads := readSetOf(ctx)
	if reads == nil {
		return nil, dependency{}
	}
	gvk, err := apiutil.GVKForObject(obj, r.scheme)
	if err != nil {
		return nil, dependency{} // The read fails for the same reason.
	}
	return reads, dependency{Group: gvk.Group, Kind: gvk.Kind}
}

// selectorText leaves out the requirements that the service would refuse, which
// can only select more.
func selectorText(selector labels.Selector) string {
	if selector == nil {
		return ""
	}
	requirements, _ := selector.Requirements()
	var terms []string
	for _, r := range requirements {
		_, err := labels.NewRequirement(r.Key(), r.Operator(), r.ValuesUnsorted())
		if err == nil && r.Operator() != selection.GreaterThan && r.Operator() != selection.LessThan {
			terms = append(terms, r.String())
		}
	}
	return strings.Join(terms, ",")
}

type recordingClient struct {
	client.Client
	reader recordingReader
}

func (c recordingClient) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	return c.reader.Get(ctx, key, obj, opts...)
}

func (c recordingClient) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	return c.reader.List(ctx, list, opts...)
}

func (c recordingClient) SubResource(name string) client.SubResourceClient {
	return recordingSubResource{c.Client.SubResource(name), c.reader}
}

type recordingSubResource struct {
	client.SubResourceClient
	reader recordingReader
}

// Get depends on the parent, at a version that a subresource need not tell.
func (c recordingSubResource) Get(ctx context.Context, parent, sub client.Object, opts ...client.SubResourceGetOption) error {
	if reads, read := c.reader.begin(ctx, parent); reads != nil && parent.GetName() != "" {
		read.Namespace, read.Name = parent.GetNamespace(), parent.GetName()
		reads.add(read)
	}
	return c.SubResourceClient.Get(ctx, parent, sub, opts...)
}
