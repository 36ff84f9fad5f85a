package main

import (
	"fmt"
	"io"
	"log"
	"sync"
	"time"
)

// A journal tells the harness of each reconcile, as src/compare/journal.rs describes.
type journal struct {
	mutex sync.Mutex
	lines []byte
}

func startJournal(out io.Writer) *journal {
	j := &journal{}
	go func() {
		var spare []byte
		for range time.Tick(20 * time.Millisecond) {
			j.mutex.Lock()
			spare, j.lines = j.lines, spare[:0]
			j.mutex.Unlock()
			if len(spare) == 0 {
				continue
			}
			if _, err := out.Write(spare); err != nil {
				log.Fatal(err)
			}
		}
	}()
	return j
}

func (j *journal) record(namespace, name, pod, secret string) {
	now := time.Now().UnixMicro()
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.lines = fmt.Appendf(j.lines, "%s/%s %s %s %d\n", namespace, name, pod, secret, now)
}
