package ring_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/ring/handoff"
)

// FuzzSnapshotFields alters two fields of a sound snapshot. Altering its bytes mostly
// breaks the encoding, and seldom gives parts that only contradict each other.
func FuzzSnapshotFields(f *testing.F) {
	rings := seedRings(f)
	for i := range rings {
		f.Add(uint8(i), uint16(30), uint16(1), uint16(40), uint16(0))
	}
	f.Fuzz(func(t *testing.T, index uint8, first, firstValue, second, secondValue uint16) {
		snapshot := proto.CloneOf(rings[int(index)%len(rings)].Snapshot()[0])
		alter(snapshot, first, firstValue)
		alter(snapshot, second, secondValue)
		exerciseSnapshot(t, snapshot)
	})
}

func TestCopiesOnNoNodeAreRefused(t *testing.T) {
	base := seedRings(t)[1]
	stamp := base.Stamp()
	stamp.Version++
	held := base.Handoff().Shard(0).Copies[0].Slot
	backup := func(slot uint16) *pb.Copy { return &pb.Copy{Slot: uint32(slot), State: handoff.Backup} }
	for name, copies := range map[string][]*pb.Copy{
		"on no node":     {backup(99)},
		"repeated":       {backup(held), backup(held)},
		"second primary": {{Slot: 0, State: handoff.Primary}, {Slot: 1, State: handoff.Primary}},
	} {
		delta := &pb.Delta{Stamp: stamp.Proto(), ShardStates: []*pb.ShardState{{Copies: copies}}}
		assert.Nil(t, loadRepaired(t, delta.GetStamp(), func() (*ring.Ring, error) { return base.Apply(delta) }), name)
		_, err := base.Apply(delta)
		assert.ErrorContains(t, err, name)
	}
}

func alter(snapshot *pb.Snapshot, which, value uint16) {
	all := alterations(snapshot.ProtoReflect())
	all[int(which)%len(all)](value)
}

// alterations has a way to change each field of m and of the messages in it.
func alterations(m protoreflect.Message) (all []func(uint16)) {
	for i := range m.Descriptor().Fields().Len() {
		field := m.Descriptor().Fields().Get(i)
		switch {
		case field.IsList():
			all = append(all, listAlterations(field, m.Mutable(field).List())...)
		case field.Message() == nil:
			all = append(all, func(value uint16) { m.Set(field, scalar(field, m.Get(field), value)) })
		case m.Has(field):
			all = append(append(all, func(uint16) { m.Clear(field) }), alterations(m.Mutable(field).Message())...)
		default:
			all = append(all, func(uint16) { m.Mutable(field) })
		}
	}
	return all
}

func listAlterations(field protoreflect.FieldDescriptor, list protoreflect.List) []func(uint16) {
	all := []func(uint16){func(uint16) { list.Append(list.NewElement()) }}
	for i := range list.Len() {
		all = append(all, func(uint16) { list.Append(list.Get(i)) }, func(uint16) {
			list.Set(i, list.Get(list.Len()-1))
			list.Truncate(list.Len() - 1)
		})
		if field.Message() != nil {
			all = append(all, alterations(list.Get(i).Message())...)
		} else {
			all = append(all, func(value uint16) { list.Set(i, scalar(field, list.Get(i), value)) })
		}
	}
	return all
}

func scalar(field protoreflect.FieldDescriptor, old protoreflect.Value, value uint16) protoreflect.Value {
	// The upper half of the values are negative, or near the top of an unsigned range.
	signed := int16(value)
	switch was := old.Interface().(type) {
	case bool:
		return protoreflect.ValueOf(!was)
	case protoreflect.EnumNumber:
		return protoreflect.ValueOf(protoreflect.EnumNumber(int(value) % (field.Enum().Values().Len() + 1)))
	case int32:
		return protoreflect.ValueOf(int32(signed))
	case int64:
		return protoreflect.ValueOf(int64(signed))
	case uint32:
		return protoreflect.ValueOf(uint32(signed))
	case uint64:
		return protoreflect.ValueOf(uint64(signed))
	case float64:
		return protoreflect.ValueOf(float64(signed) / 4)
	case string:
		words := []string{"", "n0", "n2", "balanced", "vnodes", "jump", "dc", "\x1b"}
		return protoreflect.ValueOf(words[int(value)%len(words)])
	case []byte:
		if was = slices.Clone(was); len(was) > 0 {
			was[int(value>>8)%len(was)] = byte(value)
		}
		return protoreflect.ValueOf(was)
	}
	return old
}
