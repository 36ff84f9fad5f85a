package wakegraph

import (
	"bufio"
	"bytes"
	"encoding/json"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	// The one path to this parser that every supported controller-runtime already requires.
	yaml "sigs.k8s.io/yaml/goyaml.v3"
)

// findController looks for one Controller among rules, and gives its `for`, or
// nil. Mistakes in them are for the service to report.
func findController(rules []byte, name string) any {
	documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(rules)))
	for {
		document, err := documents.Read()
		if err != nil {
			return nil
		}
		for _, value := range decodeDocument(document) {
			list, ok := value.([]any)
			if !ok {
				list = []any{value}
			}
			for _, item := range list {
				if rule, _ := item.(map[string]any); rule["kind"] == "Controller" && rule["name"] == name {
					return rule["for"]
				}
			}
		}
	}
}

// decodeDocument reads one YAML value, or any number of JSON values.
func decodeDocument(document []byte) (values []any) {
	var node yaml.Node
	for decoder := json.NewDecoder(bytes.NewReader(document)); ; {
		var value any
		if decoder.Decode(&value) != nil {
			break
		}
		values = append(values, value)
	}
	if len(values) > 0 || yaml.Unmarshal(document, &node) != nil {
		return values
	}
	keepSpelling(&node)
	var value any
	_ = node.Decode(&value)
	return []any{value}
}

// keepSpelling makes every scalar text, so that the label `version: 1.10` is not 1.1.
func keepSpelling(node *yaml.Node) {
	if node.Kind == yaml.ScalarNode && node.Tag != "!!null" && node.Tag != "!!merge" {
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		keepSpelling(child)
	}
}
