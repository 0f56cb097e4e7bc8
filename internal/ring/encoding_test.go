package ring

import (
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// Other languages encode fields in ascending order, as Stamp.digest asks. Go puts a oneof
// last, so it agrees with them only while no other field has a higher number.
func TestHashedMessagesEncodeInAscendingOrder(t *testing.T) {
	var check func(protoreflect.MessageDescriptor)
	check = func(message protoreflect.MessageDescriptor) {
		fields := message.Fields()
		for i := range fields.Len() {
			field := fields.Get(i)
			require.False(t, field.IsMap(), "%s has no fixed order", field.FullName())
			if field.Message() != nil {
				check(field.Message())
			}
			oneof := field.ContainingOneof()
			if oneof == nil || oneof.IsSynthetic() {
				continue
			}
			for j := range fields.Len() {
				if other := fields.Get(j); other.ContainingOneof() != oneof {
					require.Less(t, other.Number(), field.Number(), "%s must come before %s", other.FullName(), field.FullName())
				}
			}
		}
	}
	for _, hashed := range []proto.Message{&pb.Settings{}, &pb.Entry{}, &pb.HandoffState{}, &pb.Pins{}, &pb.HotKeys{}} {
		check(hashed.ProtoReflect().Descriptor())
	}
}
