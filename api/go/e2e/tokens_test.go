//go:build e2e

package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"wakegraph.invalid/wakegraph"
	"wakegraph.invalid/wakegraph/internal/require"
)

func TestAWorkersTokenIsEnoughOnceAnAdminHasAppliedTheRules(t *testing.T) {
	for name, rules := range map[string]string{"rules": "rules.yaml", "recording": "recorded.yaml"} {
		t.Run(name, func(t *testing.T) {
			tokens := filepath.Join(t.TempDir(), "tokens")
			newToken := func(scope string) string {
				token, err := exec.Command(binary, "token", "test", scope, "--append", tokens).Output()
				require.NoError(t, err)
				return strings.TrimSpace(string(token))
			}
			reader, worker := newToken("read"), newToken("worker:ipam")
			w := newWorld(t, "--token-file", tokens, "--rules", "../examples/ipam/"+rules)
			if w.ask("/v1/status", new(any)) {
				t.Fatal("the service asks for no token")
			}
			w.token = reader

			w.operator(w.with(adapters[name], wakegraph.WithToken(worker)))
			_, waiter := w.exhaustAndSettle()
			w.growPool()
			w.awaitStatus(waiter, secondAddress)
		})
	}
}
