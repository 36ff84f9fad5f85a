package wakegraphtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// source is the service's watch of one kind.
type source struct {
	Group, Kind, Namespace string
	State, Error           string
	ResourceVersion        string
}

func (s source) groupKind() schema.GroupKind { return schema.GroupKind{Group: s.Group, Kind: s.Kind} }

// sources returns the watches that run, unless the service is still to catch up.
func (s *Service) sources(ctx context.Context) (synced []source, err error) {
	var status struct {
		Sources  []source
		Clusters []struct {
			Connected bool
			Error     string
		}
	}
	if err := s.get(ctx, "/v1/status", &status); err != nil {
		return nil, err
	}
	for _, cluster := range status.Clusters {
		if !cluster.Connected {
			return nil, fmt.Errorf("it is not connected to the API server: %s", cluster.Error)
		}
	}
	for _, it := range status.Sources {
		switch it.State {
		case "synced":
			synced = append(synced, it)
		case "not-served", "forbidden": // No wait ends these. An answer that they spoil says so.
		default:
			return nil, fmt.Errorf("its watch of %s is %s %s", it.groupKind(), it.State, it.Error)
		}
	}
	if len(synced) == 0 && len(status.Clusters) == 0 {
		return nil, errors.New("it watches no cluster yet")
	}
	return synced, nil
}

// awaitSync waits until the same watches have run for a while, since what one
// finds, such as a CRD, starts others.
func (s *Service) awaitSync(ctx context.Context) (synced []source, err error) {
	const calm = 500 * time.Millisecond
	since := time.Now()
	err = s.poll(ctx, func() error {
		now, err := s.sources(ctx)
		if err != nil || len(now) != len(synced) {
			since = time.Now()
		}
		if synced = now; err == nil && time.Since(since) < calm {
			return errors.New("its watches keep changing")
		}
		return err
	})
	return synced, err
}

// catchUp waits until the service has every object as it now is, so that the
// operator's last write is judged too.
func (s *Service) catchUp(ctx context.Context) error {
	synced, err := s.awaitSync(ctx)
	if err != nil {
		return err
	}
	cluster := rest.CopyConfig(s.cluster)
	cluster.QPS, cluster.RateLimiter, cluster.WarningHandler = -1, nil, rest.NoWarnings{}
	reader, err := client.New(cluster, client.Options{})
	if err != nil {
		return err
	}
	type watch struct{ group, kind, namespace string }
	newest := map[watch]uint64{}
	for _, it := range synced {
		mapping, err := reader.RESTMapper().RESTMapping(it.groupKind())
		if err != nil {
			return err
		}
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(mapping.GroupVersionKind.GroupVersion().WithKind(it.Kind + "List"))
		if err := reader.List(ctx, &list, client.InNamespace(it.Namespace)); err != nil {
			return err
		}
		// The list's own version counts writes to every kind, which a watch never sees.
		key := watch{it.Group, it.Kind, it.Namespace}
		for _, item := range list.Items {
			newest[key] = max(newest[key], number(item.ResourceVersion))
		}
	}
	return s.poll(ctx, func() error {
		now, err := s.sources(ctx)
		for _, it := range now {
			if number(it.ResourceVersion) < newest[watch{it.Group, it.Kind, it.Namespace}] {
				return fmt.Errorf("its watch of %s is behind", it.groupKind())
			}
		}
		return err
	})
}

func number(version string) uint64 {
	n, _ := strconv.ParseUint(version, 10, 64)
	return n
}

// poll calls check until it passes, and otherwise says what it last failed for.
func (s *Service) poll(ctx context.Context, check func() error) error {
	var last error
	for {
		err := check()
		if err == nil {
			return nil
		}
		if ctx.Err() == nil {
			last = err
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-s.exited:
			return s.exitedEarly()
		case <-ctx.Done():
			return errors.Join(last, ctx.Err())
		}
	}
}

func (s *Service) get(ctx context.Context, path string, reply any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL+path, nil)
	if err != nil {
		return err
	}
	// An idle connection would fail a suite that checks for leaked goroutines.
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		problem, _ := io.ReadAll(response.Body)
		return fmt.Errorf("GET %s: %s: %s", path, response.Status, problem)
	}
	return json.NewDecoder(response.Body).Decode(reply)
}
