package main

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"

	corev1 "k8s.io/api/core/v1"
)

// transcode reads lines of `KIND JSON`, and writes each object as protobuf, behind its length.
// It refuses unknown fields, so it also proves that the made-up objects are Kubernetes' own.
func transcode(in io.Reader, out io.Writer) error {
	lines := bufio.NewScanner(in)
	for lines.Scan() {
		kind, body, _ := bytes.Cut(lines.Bytes(), []byte(" "))
		var object interface{ Marshal() ([]byte, error) }
		switch string(kind) {
		case "Pod":
			object = &corev1.Pod{}
		case "Secret":
			object = &corev1.Secret{}
		case "ConfigMap":
			object = &corev1.ConfigMap{}
		default:
			return fmt.Errorf("unknown kind %q", kind)
		}
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(object); err != nil {
			return err
		}
		encoded, err := object.Marshal()
		if err != nil {
			return err
		}
		framed := append(binary.BigEndian.AppendUint32(nil, uint32(len(encoded))), encoded...)
		if _, err := out.Write(framed); err != nil {
			return err
		}
	}
	return lines.Err()
}
