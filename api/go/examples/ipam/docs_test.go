package ipam

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestTheManualQuotesThisExample(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	tests := strings.ReplaceAll(read("../../wakegraphtest/envtest_test.go"), "\n\t", "\n")
	sources := map[string]string{"go": read("setup.go") + tests, "yaml": string(rules) + string(recordedRules)}
	snippets := regexp.MustCompile("(?s)```(go|yaml)\n(.*?)```").FindAllStringSubmatch(read("../../../../docs/guides/go-controller.md"), -1)
	if len(snippets) == 0 {
		t.Fatal("the manual has no snippets")
	}
	for _, snippet := range snippets {
		if !strings.Contains(sources[snippet[1]], snippet[2]) {
			t.Errorf("this is not in the example:\n%s", snippet[2])
		}
	}
}
