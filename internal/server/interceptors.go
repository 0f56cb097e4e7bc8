package server

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/logging"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/recovery"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/selector"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

func (s *Server) interceptors() []grpc.ServerOption {
	logger := logging.LoggerFunc(func(ctx context.Context, level logging.Level, message string, fields ...any) {
		s.log.Log(ctx, slog.Level(level), message, fields...)
	})
	logOptions := []logging.Option{logging.WithLogOnEvents(logging.FinishCall), logging.WithLevels(logLevel)}
	onPanic := recovery.WithRecoveryHandlerContext(func(ctx context.Context, cause any) error {
		s.log.ErrorContext(ctx, "a call panicked", "panic", cause, "stack", string(debug.Stack()))
		return status.Error(codes.Internal, "the call failed inside the coordinator; its log has the cause")
	})
	return []grpc.ServerOption{
		grpc.ChainUnaryInterceptor(
			s.metrics.rpc.UnaryServerInterceptor(),
			skipFrequent(logging.UnaryServerInterceptor(logger, logOptions...)),
			recovery.UnaryServerInterceptor(onPanic),
			s.authorize,
		),
		grpc.ChainStreamInterceptor(
			s.metrics.rpc.StreamServerInterceptor(),
			selector.StreamServerInterceptor(logging.StreamServerInterceptor(logger, logOptions...), selector.MatchFunc(s.logsStream)),
			recovery.StreamServerInterceptor(onPanic),
			s.authorizeStream,
			endStalls,
		),
	}
}

// skipFrequent spares the calls that come by the thousand: gathering a log line's
// fields costs more than a lookup, even if the line is then dropped.
func skipFrequent(interceptor grpc.UnaryServerInterceptor) grpc.UnaryServerInterceptor {
	return func(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
		switch info.FullMethod {
		case pb.CoordinatorService_Lookup_FullMethodName, pb.CoordinatorService_LookupBatch_FullMethodName,
			pb.CoordinatorService_RenewLease_FullMethodName, pb.CoordinatorService_ReportLoad_FullMethodName,
			healthpb.Health_Check_FullMethodName:
			return handler(ctx, request)
		}
		return interceptor(ctx, request, info, handler)
	}
}

// logsStream spares watches unless debugging: each would hold its line's fields for life.
func (s *Server) logsStream(ctx context.Context, call interceptors.CallMeta) bool {
	return call.FullMethod() != pb.CoordinatorService_WatchRing_FullMethodName || s.log.Enabled(ctx, slog.LevelDebug)
}

// logLevel keeps the default log to the coordinator's own faults. Commits and the
// store's troubles have lines of their own.
func logLevel(code codes.Code) logging.Level {
	switch code {
	case codes.Unknown, codes.Internal, codes.DataLoss:
		return logging.LevelError
	default:
		return logging.LevelDebug
	}
}

// withContextCode names the caller's own giving up. gRPC does that too, but only
// after the interceptors have counted and logged an unknown failure.
func withContextCode(err error) error {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return status.FromContextError(err).Err()
	}
	return err
}
