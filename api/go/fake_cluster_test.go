package wakegraph

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// feed is the watch of one informer.
type feed chan watch.Event

func (f feed) Add(object client.Object)    { f.Action(watch.Added, object) }
func (f feed) Modify(object client.Object) { f.Action(watch.Modified, object) }
func (f feed) Delete(object client.Object) { f.Action(watch.Deleted, object) }

func (f feed) Action(action watch.EventType, object client.Object) {
	f <- watch.Event{Type: action, Object: object.DeepCopyObject()}
}

// serveAPI is the API server. An informer lists nothing at version 1, and then
// gets what its feed is given.
func (o *operator) serveAPI(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	gvk := corev1.SchemeGroupVersion.WithKind(map[string]string{"configmaps": "ConfigMap", "secrets": "Secret"}[path.Base(r.URL.Path)])
	if strings.Contains(r.Header.Get("Accept"), "PartialObjectMetadata") {
		gvk = metav1.SchemeGroupVersion.WithKind("PartialObjectMetadata")
	}
	list := fmt.Sprintf(`"apiVersion": %q, "kind": "%sList"`, gvk.GroupVersion(), gvk.Kind)
	switch query := r.URL.Query(); {
	case query.Has("sendInitialEvents"):
		w.WriteHeader(http.StatusUnprocessableEntity)
	case query.Has("watch"):
		o.serveWatch(w, r, gvk)
	case query.Has("resourceVersion"):
		o.mu.Lock()
		defer o.mu.Unlock()
		o.feeds = append(o.feeds, make(feed, 100))
		// The number of its leading zeros is how the watch from that version finds its feed.
		fmt.Fprintf(w, `{%s, "metadata": {"resourceVersion": "%0*d"}}`, list, len(o.feeds), 1)
	default:
		serveLive(w, r, list)
	}
}

func (o *operator) serveWatch(w http.ResponseWriter, r *http.Request, gvk schema.GroupVersionKind) {
	o.mu.Lock()
	events := o.feeds[len(r.URL.Query().Get("resourceVersion"))-1]
	o.mu.Unlock()
	for {
		w.(http.Flusher).Flush()
		select {
		case event := <-events:
			event.Object.GetObjectKind().SetGroupVersionKind(gvk)
			_ = json.NewEncoder(w).Encode(map[string]any{"type": event.Type, "object": event.Object})
		case <-r.Context().Done():
			return
		}
	}
}

// serveLive has two ConfigMaps, on a page each, for the reads that bypass the cache.
func serveLive(w http.ResponseWriter, r *http.Request, list string) {
	name, next := "live-1", "more"
	if r.URL.Query().Get("continue") != "" || strings.HasSuffix(r.URL.Path, "/live-2") {
		name, next = "live-2", ""
	}
	item := `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "shop", "name": "` + name + `"}, "data": {"owner": "` + name + `"}}`
	switch path.Base(r.URL.Path) {
	case "configmaps":
		fmt.Fprintf(w, `{%s, "metadata": {"continue": %q}, "items": [%s]}`, list, next, item)
	case name:
		fmt.Fprint(w, item)
	default:
		w.WriteHeader(http.StatusForbidden)
	}
}
