//go:build e2e

package late

import (
	_ "embed"
	"fmt"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	controller "wakegraph.invalid/wakegraph/e2e/late/printed"
	"wakegraph.invalid/wakegraph/internal/require"
)

// printed is what `wakegraph late -o go` prints for the case "found". It is compiled as it is.
//
//go:embed printed/watch.go
var printed string

// By the operator's field manager. No name is a part of another, since Leases go by those.
var cases = map[string]func(*world){
	"found": func(w *world) {
		w.start(&operator{})
		w.missOnce("first")
		if delay, _ := time.ParseDuration(w.expectFinding("first").Longest); delay < long-time.Second {
			w.Errorf("the delay is %v", delay)
		}
		if code, _ := w.run("", "late", "-o", "go"); code != printed {
			w.Errorf("printed/watch.go is not what is printed:\n%s", code)
		}

		w.killService()
		w.startService()
		w.expectFinding("first")
		w.expectMetric(`wakegraph_late_reactions_total{kind="Claim.late.example.com",manager="found",edge_type="` + edgeType + `"} 1`)

		// There is no other resync, so only the rule can have the second claim bound.
		w.applyRules("")
		w.wait("second")
		w.setPool(`{"free": 1}`)
		w.await("Bound", "second")
		w.expectFinding("first")
		w.run("", "late", "--clear")
		w.expectNone()
	},
	"printed-go": func(w *world) {
		w.start(&operator{extra: controller.WatchPoolForClaim4331})
		w.wait("a")
		w.setPool(`{"free": 1}`)
		w.await("Bound", "a")
		w.expectNone()
	},
	"probed": func(w *world) {
		w.start(&operator{stamps: true})
		w.wait("a")
		time.Sleep(long)
		if output, code := w.run("", "late", "--probe", "claims.late.example.com"); code != 0 ||
			!strings.Contains(output, "Claim.late.example.com/"+w.namespace+"/a\n") ||
			!strings.Contains(output, "Nudged 1 object") {
			w.Fatalf("a claim that is up to date: exit code %d, %s", code, output)
		}
		w.setPool(`{"free": 1}`)
		time.Sleep(long)
		w.run("", "late", "--probe", "claims.late.example.com", "--dry-run")
		w.await("Waiting", "a")
		if output, code := w.run("", "late", "--probe", "claims.late.example.com"); code != 1 || !strings.Contains(output, "status.phase") {
			w.Fatalf("a claim that is out of date: exit code %d, %s", code, output)
		}
		w.expectFinding("a")
	},

	"fixed": func(w *world) {
		w.start(&operator{fixed: true})
		w.wait("a")
		w.setPool(`{"zone": "b"}`)
		time.Sleep(long)
		w.setPool(`{"free": 1}`)
		w.await("Bound", "a")
		w.expectNone()
	},
	"pool-heartbeat": func(w *world) {
		w.start(&operator{})
		w.wait("a")
		w.setPool(fmt.Sprintf(`{"checked": %q}`, time.Now().Format(time.RFC3339)))
		time.Sleep(long)
		w.operator.approved.Store(true)
		w.resync()
		w.await("Bound", "a")
		w.expectNone()
	},
	"own-heartbeat": func(w *world) {
		w.start(&operator{stamps: true})
		w.wait("a")
		w.setPool(`{"zone": "b"}`)
		time.Sleep(long)
		w.resync()
		time.Sleep(2 * time.Second)
		w.expectNone()
		w.missOnce("a2")
		if findings := w.findings(); len(findings) != 1 {
			w.Errorf("a timestamp beside a real change hid it: %+v", findings)
		}
	},
	"first-start": func(w *world) {
		require.NoError(w.T, live.Create(ctx, w.claim("a")))
		time.Sleep(2 * time.Second)
		w.setPool(`{"free": 1}`)
		time.Sleep(long)
		w.start(&operator{})
		w.await("Bound", "a")
		w.expectNone()
	},
	"new-leader": func(w *world) {
		w.start(&operator{elects: true})
		w.wait("a")
		w.stopOperator()
		w.setPool(`{"free": 1}`)
		time.Sleep(long)
		w.start(&operator{elects: true})
		w.await("Bound", "a")
		w.expectNone()
		w.missOnce("b")
		w.expectFinding("b")
	},
	"backlog": func(w *world) {
		claims := strings.Split("abcdefghij", "")
		w.start(&operator{fixed: true, work: 1200 * time.Millisecond})
		w.wait(claims...)
		w.setPool(`{"free": 10}`)
		w.await("Bound", claims...)
		w.expectNone()
	},
	"slow-work": func(w *world) {
		w.start(&operator{fixed: true, work: long, announces: true})
		w.wait("a")
		w.setPool(`{"free": 1}`)
		w.await("Bound", "a")
		w.expectNone()
	},
	"edited": func(w *world) {
		w.start(&operator{})
		w.wait("by-hand", "by-git", "forced")
		w.setPool(`{"free": 3}`)
		time.Sleep(long)
		require.NoError(w.T, live.Status().Patch(ctx, w.claim("forced"), merge(`{"status": {"phase": "Bound"}}`), client.FieldOwner("kubectl-patch")))
		require.NoError(w.T, live.Patch(ctx, w.claim("by-hand"), merge(`{"metadata": {"annotations": {"try": "again"}}}`), client.FieldOwner("kubectl-annotate")))
		require.NoError(w.T, live.Patch(ctx, w.claim("by-git"), merge(`{"spec": {"size": 2}}`), client.FieldOwner("kustomize-controller")))
		w.await("Bound", "by-hand", "by-git")
		w.expectNone()
	},
	"nudged": func(w *world) {
		w.start(&operator{})
		w.missOnce("a")
		w.expectFinding("a")
		w.applyRules("debounce: 7s\n")
		w.wait("b")
		w.setPool(`{"free": 1}`)
		w.await("Bound", "b")
		w.expectFinding("a")
	},
	"our-restart": func(w *world) {
		w.start(&operator{fixed: true})
		w.wait("a")
		w.setPool(`{"zone": "b"}`)
		w.expectNone()
		w.killService()
		w.setPool(`{"free": 1}`)
		w.await("Bound", "a")
		time.Sleep(long)
		w.startService()
		w.expectNone()
	},
	"our-pause": func(w *world) {
		w.start(&operator{fixed: true, work: 2 * time.Second})
		w.wait("a")
		w.setPool(`{"free": 1}`)
		time.Sleep(time.Second)
		require.NoError(w.T, w.service.Process.Signal(syscall.SIGSTOP))
		time.Sleep(long)
		require.NoError(w.T, w.service.Process.Signal(syscall.SIGCONT))
		w.await("Bound", "a")
		w.expectNone()
	},
}

// The cases mostly sleep, so they all run at once. t.Parallel would keep to one for each core.
func TestLate(t *testing.T) {
	connect(t)
	var running sync.WaitGroup
	for name, play := range cases {
		running.Add(1)
		go func() {
			defer running.Done()
			t.Run(name, func(t *testing.T) { play(newWorld(t, name)) })
		}()
		// Starting is what takes the processor.
		time.Sleep(700 * time.Millisecond)
	}
	running.Wait()
}

func (w *world) applyRules(more string) {
	rules, _ := w.run("", "late", "-o", "rules")
	if output, code := w.run(rules+more, "apply", "-f", "-"); code != 0 {
		w.Fatalf("%s\n%s", rules, output)
	}
}

func (w *world) expectMetric(line string) {
	if !strings.Contains(w.get("/metrics"), line+"\n") {
		w.Errorf("the metrics lack %s", line)
	}
}
