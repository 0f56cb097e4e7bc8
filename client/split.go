package client

import (
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"
)

// maxSplit is the most nodes that one key is split over.
const maxSplit = 256

// Split is a key that takes too many writes for one node, as sub-keys.
type Split struct {
	// Write has sub-keys on distinct nodes. Send each write to any one of them. Another
	// version of the ring may choose others.
	Write []string
	// Read has the key itself and every sub-key that any version can put in Write. Merge
	// the values of all that exist: reading only Write would miss earlier writes.
	Read []string
}

// SplitKey splits a key over n nodes, from 1 to 256. Callers with the same version get
// the same Write. Read has 4n + 17 keys and depends only on the key, n and the ring's hash
// tag; it includes that of any smaller n.
//
// If the sub-keys reach fewer than n nodes that are up, it fails with [ErrTooFewNodes].
// The split is then still sound, with a shorter Write, which may be empty. It also fails
// with [ErrEmptyRing] or [ErrKeyTooLong].
func (v *View) SplitKey(key string, n int) (Split, error) {
	if n < 1 || n > maxSplit {
		return Split{}, fmt.Errorf("cannot split a key over %d nodes; use 1 to %d", n, maxSplit)
	}
	// Enough to reach n equal nodes all but surely, if the ring has half as many again.
	count, tag := 4*n+16, v.ring.Settings().GetHashTag()
	if longest := len(prefix("", count-1, tag)) + len(key); longest > v.maxKeyBytes {
		return Split{}, v.refuse(longest)
	}
	split, taken := Split{Read: append(make([]string, 0, 1+count), key)}, make(map[*Node]bool, n)
	for i := range count {
		subKey := prefix(key, i, tag) + key
		split.Read = append(split.Read, subKey)
		if len(split.Write) == n {
			continue
		}
		if node, err := v.Lookup(subKey); err == nil && !taken[node] {
			taken[node], split.Write = true, append(split.Write, subKey)
		}
	}
	if len(split.Write) < n {
		return split, fmt.Errorf("%w: the key's %d sub-keys reach %d of the %d nodes in ring %q, not %d; split it over fewer, or add nodes",
			ErrTooFewNodes, count, len(split.Write), v.ring.Len(), v.ring.Name(), n)
	}
	return split, nil
}

// prefix names stored data, so it must never change. Under a hash tag it is the first tag,
// and so all that is hashed: its digest keeps different keys' sub-keys apart.
func prefix(key string, index int, tag string) string {
	label := fmt.Sprintf("%d.%08x", index, uint32(xxh3.HashStringSeed(key, uint64(index))))
	if tag == "" {
		return label + ":"
	}
	return tag[:1] + strings.ReplaceAll(label, tag[1:], "_") + tag[1:]
}
