package wakegraph

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
)

type goMod struct {
	Go      string
	Require []struct{ Path, Version string }
}

// goCommand ignores GOFLAGS, which may name another go.mod than the module's own.
func goCommand(t *testing.T, reply any, args ...string) {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOFLAGS=-mod=readonly"), os.Stderr
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, reply)
	}
	if err != nil {
		t.Fatalf("go %s: %v", strings.Join(args, " "), err)
	}
}

// An importer gets the highest version that anything requires.
func TestTheModuleRequiresOnlyWhatTheOldestControllerRuntimeDoes(t *testing.T) {
	const path, version = "sigs.k8s.io/controller-runtime", "v0.19.0"
	var ours, theirs goMod
	var oldest struct{ GoMod string }
	goCommand(t, &ours, "mod", "edit", "-json", "go.mod")
	goCommand(t, &oldest, "list", "-m", "-json", path)
	goCommand(t, &theirs, "mod", "edit", "-json", oldest.GoMod)
	allowed := map[string]string{path: version}
	for _, it := range theirs.Require {
		allowed[it.Path] = it.Version
	}
	for _, it := range ours.Require {
		if it.Version != allowed[it.Path] {
			t.Errorf("%s is at %s, where controller-runtime %s has %q", it.Path, it.Version, version, allowed[it.Path])
		}
	}
	if ours.Go != theirs.Go {
		t.Errorf("go %s, not %s", ours.Go, theirs.Go)
	}
}
