package ring

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"
	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// Stamp identifies a version of a ring; see the message of the same name.
type Stamp struct {
	StoreID        string
	Epoch, Version uint64
	Digest         string
}

// StampOf reads a stamp. nil gives the zero Stamp.
func StampOf(s *pb.Stamp) Stamp {
	return Stamp{StoreID: s.GetStoreId(), Epoch: s.GetEpoch(), Version: s.GetVersion(), Digest: s.GetDigest()}
}

// Proto is the wire form of s.
func (s Stamp) Proto() *pb.Stamp {
	return &pb.Stamp{StoreId: s.StoreID, Epoch: s.Epoch, Version: s.Version, Digest: s.Digest}
}

// After tells whether s is a later version than other, in the same store.
func (s Stamp) After(other Stamp) bool {
	return s.StoreID == other.StoreID && (s.Epoch > other.Epoch || s.Epoch == other.Epoch && s.Version > other.Version)
}

// Covers tells whether s is other or a later version.
func (s Stamp) Covers(other Stamp) bool { return s == other || s.After(other) }

// CheckStore refuses to go from s, unless it is zero, to another store.
func (s Stamp) CheckStore(storeID string) error {
	if s.StoreID == "" || s.StoreID == storeID {
		return nil
	}
	other := fmt.Sprintf("store %q", storeID)
	if storeID == "" {
		other = "an empty store"
	}
	return Errorf(pb.Reason_REASON_WRONG_STORE, "the ring came from store %.64q, but the coordinator has %s: etcd was wiped or is the wrong one; "+
		"restore it, or restart this client without its cache file", s.StoreID, other)
}

func (r *Ring) digest() string {
	var entries uint64
	for _, e := range r.entries {
		entries += e.hash
	}
	words := make([]byte, 0, 7*8)
	for _, word := range [...]uint64{hashMessage(r.settings(false)), entries, r.tableHash} {
		words = binary.LittleEndian.AppendUint64(words, word)
	}
	if r.handoff != nil {
		words = binary.LittleEndian.AppendUint64(words, hashMessage(r.handoff.Header()))
		words = binary.LittleEndian.AppendUint64(words, r.handoff.Hash())
	}
	if r.pins != nil || r.hot != nil {
		words = binary.LittleEndian.AppendUint64(words, hashMessage(r.pins))
		words = binary.LittleEndian.AppendUint64(words, hashMessage(r.hot))
	}
	return fmt.Sprintf("%016x", xxh3.Hash(words))
}

func hashTable(cells []uint16) uint64 {
	table := xxh3.New()
	buffer := make([]byte, 0, 16<<10)
	for chunk := range slices.Chunk(cells, cap(buffer)/2) {
		_, _ = table.Write(appendCells(buffer, chunk)) // a hash never fails
	}
	return table.Sum64()
}

// hashMessage hashes the encoding, so a field that a later release adds alters
// neither stored digests nor those that an older client computes.
func hashMessage(m proto.Message) uint64 { return xxh3.Hash(Encode(m)) }

// Encode marshals a message whose text is known to be UTF-8, the one thing that
// could make marshalling fail.
func Encode(m proto.Message) []byte {
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(m)
	if err != nil {
		panic(err)
	}
	return encoded
}
