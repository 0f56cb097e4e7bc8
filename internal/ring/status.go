package ring

import (
	"strconv"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

const (
	errorDomain = "ringward"
	// These name the metadata of a Refusal.
	epochKey, versionKey = "epoch", "version"
)

var reasonCodes = map[pb.Reason]codes.Code{
	pb.Reason_REASON_INVALID:          codes.InvalidArgument,
	pb.Reason_REASON_RING_NOT_FOUND:   codes.NotFound,
	pb.Reason_REASON_NODE_NOT_FOUND:   codes.NotFound,
	pb.Reason_REASON_ALREADY_EXISTS:   codes.AlreadyExists,
	pb.Reason_REASON_RING_EMPTY:       codes.FailedPrecondition,
	pb.Reason_REASON_NEEDS_FORCE:      codes.FailedPrecondition,
	pb.Reason_REASON_VERSION_MISMATCH: codes.Aborted,
	pb.Reason_REASON_LIMIT_REACHED:    codes.ResourceExhausted,
	pb.Reason_REASON_OUTCOME_UNKNOWN:  codes.FailedPrecondition,
	pb.Reason_REASON_UNAVAILABLE:      codes.Unavailable,
	pb.Reason_REASON_WRONG_STORE:      codes.FailedPrecondition,
	pb.Reason_REASON_UNSUPPORTED:      codes.FailedPrecondition,
	pb.Reason_REASON_VERSION_NOT_KEPT: codes.OutOfRange,
	pb.Reason_REASON_STORE_LOST:       codes.Unavailable,
	pb.Reason_REASON_NODE_DOWN:        codes.FailedPrecondition,
	pb.Reason_REASON_LEASE_ENDED:      codes.FailedPrecondition,
	pb.Reason_REASON_ID_IN_USE:        codes.AlreadyExists,
	pb.Reason_REASON_REMOVED:          codes.FailedPrecondition,
	pb.Reason_REASON_SHARD_MOVING:     codes.Unavailable,
	pb.Reason_REASON_NOT_YET:          codes.FailedPrecondition,
	pb.Reason_REASON_UNAUTHENTICATED:  codes.Unauthenticated,
	pb.Reason_REASON_FORBIDDEN:        codes.PermissionDenied,
	pb.Reason_REASON_OVERLOADED:       codes.ResourceExhausted,
	pb.Reason_REASON_CORRUPT:          codes.DataLoss,
}

// GRPCStatus is the error's wire form, which gRPC finds through any wrapping.
func (e *Error) GRPCStatus() *status.Status { return newStatus(e.Reason, e.Error(), nil) }

func newStatus(reason pb.Reason, message string, metadata map[string]string) *status.Status {
	plain := status.New(reasonCodes[reason], message)
	detailed, err := plain.WithDetails(&errdetails.ErrorInfo{Domain: errorDomain, Reason: reason.String(), Metadata: metadata})
	if err != nil {
		return plain
	}
	return detailed
}

// WithCode changes the gRPC code of an error, and keeps its reason.
func WithCode(err error, code codes.Code) error {
	wire := status.Convert(err).Proto()
	wire.Code = int32(code)
	return status.ErrorProto(wire)
}

// ReasonOf gives the reason of an Error, wrapped or received over gRPC.
func ReasonOf(err error) pb.Reason { return pb.Reason(pb.Reason_value[infoOf(err).GetReason()]) }

func infoOf(err error) *errdetails.ErrorInfo {
	for _, detail := range status.Convert(err).Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok && info.GetDomain() == errorDomain {
			return info
		}
	}
	return nil
}

// Refusal is a node's answer to a call for a shard that it does not serve at its
// version. It promises that the call had no effect.
func Refusal(message string, at Stamp) *status.Status {
	return newStatus(pb.Reason_REASON_SHARD_MOVING, message, map[string]string{
		epochKey: strconv.FormatUint(at.Epoch, 10), versionKey: strconv.FormatUint(at.Version, 10),
	})
}

// RefusedAt reads the epoch and version of a Refusal. The reason alone does not make one:
// a node may have passed on a failed lookup of its own, halfway through its work.
func RefusedAt(err error) (at Stamp, refused bool) {
	if status.Code(err) != codes.Unavailable || ReasonOf(err) != pb.Reason_REASON_SHARD_MOVING {
		return Stamp{}, false
	}
	metadata := infoOf(err).GetMetadata()
	epoch, badEpoch := strconv.ParseUint(metadata[epochKey], 10, 64)
	version, badVersion := strconv.ParseUint(metadata[versionKey], 10, 64)
	return Stamp{Epoch: epoch, Version: version}, badEpoch == nil && badVersion == nil
}
