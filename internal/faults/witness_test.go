//go:build linux

package faults

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/ringward/ringward/client"
)

// witness is told what any caller or cached ring sees, and keeps what must not be.
type witness struct {
	lookups atomic.Int64

	mu      sync.Mutex
	digests map[ringVersion]string
	// saved is, for an epoch that a restore rewound, the version that it went back to.
	// Only the later ones may be made twice.
	saved map[ringEpoch]uint64
	// reused counts the sightings that this excused.
	reused   int
	breaches []error
}

type ringEpoch struct {
	ring  string
	epoch uint64
}

type ringVersion struct {
	ringEpoch
	version uint64
}

// maxBreaches is enough to see a pattern in.
const maxBreaches = 20

func newWitness() *witness {
	return &witness{digests: map[ringVersion]string{}, saved: map[ringEpoch]uint64{}}
}

func (w *witness) breach(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.breaches) < maxBreaches {
		w.breaches = append(w.breaches, fmt.Errorf(format, args...))
	}
}

func (w *witness) err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return errors.Join(w.breaches...)
}

func (w *witness) rewind(ring string, to stamp) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.saved[ringEpoch{ring, to.epoch}] = to.version
}

func (w *witness) see(ring string, at stamp, digest string) {
	key := ringVersion{ringEpoch{ring, at.epoch}, at.version}
	w.mu.Lock()
	first, seen := w.digests[key]
	saved, rewound := w.saved[key.ringEpoch]
	differs, excused := seen && first != digest, rewound && at.version > saved
	if !seen {
		w.digests[key] = digest
	} else if differs && excused {
		w.reused++
	}
	w.mu.Unlock()
	if differs && !excused {
		w.breach("ring %q has two digests at %v: %s and %s", ring, at, first, digest)
	}
}

func (w *witness) seeStep(ring string, from, to stamp) {
	if !from.before(to) {
		w.breach("a cached ring %q went from %v back to %v", ring, from, to)
	}
}

func (w *witness) seeLookup(ring string, node *client.Node, err error) {
	w.lookups.Add(1)
	if err != nil || node.State != client.Up {
		w.breach("a cached lookup in ring %q failed: %v, %v", ring, node, err)
	}
}
