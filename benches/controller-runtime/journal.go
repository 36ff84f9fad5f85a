package main

import (
	"fmt"
	"io"
	"log"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// gone stands for the version of an object that does not exist.
const gone = "gone"

// A journal tells the harness of each reconcile, as src/compare/journal.rs describes.
type journal struct {
	mutex sync.Mutex
	lines []byte
	// filled tells the writer of a first line, so that an idle operator uses no CPU time for it.
	filled chan struct{}
}

func startJournal(out io.Writer) *journal {
	j := &journal{filled: make(chan struct{}, 1)}
	go func() {
		var spare []byte
		for range j.filled {
			time.Sleep(20 * time.Millisecond)
			j.mutex.Lock()
			spare, j.lines = j.lines, spare[:0]
			j.mutex.Unlock()
			if _, err := out.Write(spare); err != nil {
				log.Fatal(err)
			}
		}
	}()
	return j
}

func (j *journal) record(key types.NamespacedName, versions [3]string) {
	now := time.Now().UnixMicro()
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if len(j.lines) == 0 {
		j.filled <- struct{}{}
	}
	j.lines = fmt.Appendf(j.lines, "%s/%s %s %s %s %d\n", key.Namespace, key.Name, versions[0], versions[1], versions[2], now)
}
