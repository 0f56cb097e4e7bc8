package client

import (
	"math/rand/v2"

	"github.com/zeebo/xxh3"
)

// IsHot tells whether the ring publishes a key as too heavy for one node. Such a key is
// worth keeping in the caller's own memory for a moment.
func (v *View) IsHot(key string) bool {
	return len(key) <= v.maxKeyBytes && v.ring.IsHot(v.placement.Position(key))
}

// LookupReader gives a node to read a key from. For a hot key that is an even, random
// pick among [View.AppendReaders], and for any other what [View.Lookup] gives. It fails
// as Lookup does.
//
// Nothing copies a key's data to its readers: each must be able to fetch it, as a
// read-through cache does.
func (v *View) LookupReader(key string) (*Node, error) {
	if len(key) <= v.maxDirectBytes {
		position := xxh3.HashString(key)
		if node := v.upAt(v.directReads.Primary(position)); node != nil && !v.pinnedOrHot.MayHave(position) {
			return node, nil
		}
		return v.drawReader(position)
	}
	if len(key) > v.maxKeyBytes {
		return nil, v.refuse(len(key))
	}
	return v.drawReader(v.placement.Position(key))
}

func (v *View) drawReader(position uint64) (*Node, error) {
	owner, err := v.lookUpAt(position)
	readers := v.ring.Readers(position)
	for err == nil && len(readers) > 0 {
		drawn := rand.IntN(len(readers) + 1)
		if drawn == len(readers) {
			break
		}
		// An owner that is also a reader must not have two chances.
		if node := v.bySlot[readers[drawn]]; node != owner {
			return node, nil
		}
	}
	return owner, err
}

// AppendReaders appends to dst every node that [View.LookupReader] can give for a key,
// the one that [View.Lookup] gives first. It allocates only if dst lacks room. It fails
// as Lookup does, and then gives dst unchanged.
//
// These are the nodes on which a writer invalidates the key. A node that was a reader in
// another version may keep an old copy and become one again, so copies also need an expiry.
func (v *View) AppendReaders(dst []*Node, key string) ([]*Node, error) {
	owner, err := v.Lookup(key)
	if err != nil {
		return dst, err
	}
	dst = append(dst, owner)
	for _, slot := range v.ring.Readers(v.placement.Position(key)) {
		if node := v.bySlot[slot]; node != owner {
			dst = append(dst, node)
		}
	}
	return dst, nil
}
