package server

import (
	"context"
	"encoding/binary"
	"io"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// rawStream is what grpc-go's transport stream offers beyond its documented interface.
// The library has one size limit for all methods, and takes in a whole message before
// any hook sees it. Reading here lets a request be refused by its length prefix.
type rawStream interface {
	ReadMessageHeader(header []byte) error
	Read(n int) (mem.BufferSlice, error)
	RecvCompress() string
}

// sizedService is the service with a sizeLimit on each unary method.
func (s *Server) sizedService() *grpc.ServiceDesc {
	service := pb.CoordinatorService_ServiceDesc
	service.Methods = slices.Clone(service.Methods)
	for i, method := range service.Methods {
		limit := newSizeLimit(method.MethodName, usualRequestBytes)
		for _, large := range largeRequests {
			if large.method == method.MethodName {
				limit.bytes = large.bytes
			}
		}
		info := &grpc.UnaryServerInfo{FullMethod: "/" + service.ServiceName + "/" + method.MethodName}
		service.Methods[i].Handler = func(server any, ctx context.Context, _ func(any) error, interceptor grpc.UnaryServerInterceptor) (any, error) {
			c := claim{sizeLimit: limit}
			defer c.release()
			return method.Handler(server, ctx, func(request any) error {
				err := c.receive(ctx, request.(proto.Message))
				if err != nil {
					// No interceptor will see this call, and refusals belong in the metrics.
					_, err = s.metrics.rpc.UnaryServerInterceptor()(ctx, request, info, func(context.Context, any) (any, error) { return nil, err })
				}
				return err
			}, interceptor)
		}
	}
	return &service
}

func (c *claim) receive(ctx context.Context, request proto.Message) error {
	stream := grpc.ServerTransportStreamFromContext(ctx).(rawStream)
	var header [5]byte
	if err := stream.ReadMessageHeader(header[:]); err != nil {
		return unreadable(err)
	}
	size := int(binary.BigEndian.Uint32(header[1:]))
	if err := c.admit(size); err != nil {
		return err
	}
	parts, err := readInTime(ctx, stream, size)
	if err != nil {
		return unreadable(err)
	}
	defer parts.Free()
	var wire []byte
	if isCompressed := header[0] != 0; isCompressed {
		if wire, err = c.decompress(parts, stream.RecvCompress()); err != nil {
			return unreadable(err)
		}
	} else {
		whole := parts.MaterializeToBuffer(mem.DefaultBufferPool())
		defer whole.Free()
		wire = whole.ReadOnlyData()
	}
	// No byte decodes to more than a message, so most requests need no closer look.
	if len(wire)*messageBytes > smallBytes {
		if err := c.admitDecoded(len(wire) + wireOverhead(wire, request.ProtoReflect().Descriptor())); err != nil {
			return err
		}
	}
	return unreadable(proto.Unmarshal(wire, request))
}

func readInTime(ctx context.Context, stream rawStream, size int) (mem.BufferSlice, error) {
	if size <= smallBytes {
		return stream.Read(size)
	}
	var parts mem.BufferSlice
	err := receiveInTime(ctx, func() (err error) {
		parts, err = stream.Read(size)
		return err
	})
	if err != nil {
		return nil, err
	}
	return parts, nil
}

func (c *claim) decompress(parts mem.BufferSlice, name string) ([]byte, error) {
	compressor := encoding.GetCompressor(name)
	if compressor == nil {
		return nil, status.Errorf(codes.Internal, "the request is marked as compressed, but with encoding %q", name)
	}
	compressed := parts.Reader()
	defer func() { _ = compressed.Close() }() // it never fails
	plain, err := compressor.Decompress(compressed)
	if err != nil {
		return nil, err
	}
	return c.readAll(plain)
}

// readAll reads a request of unknown size, and claims room for it as it comes.
func (c *claim) readAll(from io.Reader) ([]byte, error) {
	return io.ReadAll(io.TeeReader(from, &admitter{claim: c}))
}

type admitter struct {
	claim *claim
	size  int
}

func (a *admitter) Write(p []byte) (int, error) {
	a.size += len(p)
	return len(p), a.claim.admit(a.size)
}

// unreadable leaves nil, and any error that has a status, as it is.
func unreadable(err error) error {
	if _, ok := status.FromError(err); ok {
		return err
	}
	return ring.Errorf(pb.Reason_REASON_INVALID, "cannot read the request: %v", err)
}
