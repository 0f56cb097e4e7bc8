package server

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/tap"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/access"
	"github.com/ringward/ringward/internal/ring"
)

const authorizationHeader = "authorization"

func newUnauthenticatedCounter() prometheus.Counter {
	return prometheus.NewCounter(prometheus.CounterOpts{
		Name: "ringward_unauthenticated_total", Help: "Calls refused for a credential that is missing, unknown or expired.",
	})
}

// authenticate runs on a call's headers, so a stranger's message is never read. It must not block.
func (s *Server) authenticate(ctx context.Context, call *tap.Info) (context.Context, error) {
	scope := rules[call.FullMethodName].scope
	if !s.authority.Enforces() || scope == anyone {
		return ctx, nil
	}
	conn, err := connectionOf(ctx, call.Header)
	if err != nil {
		return ctx, err
	}
	caller, err := s.identify(conn, call.Header)
	if err != nil {
		s.unauthenticated.Inc()
		return ctx, err
	}
	if scope == noRule {
		return ctx, errNoRule
	}
	return access.NewContext(ctx, caller), nil
}

// identify says whom a call's headers and connection stand for now.
func (s *Server) identify(conn *connection, header metadata.MD) (*access.Caller, error) {
	if conn.peerKey != nil {
		return relayedCaller(conn.peerKey, header, s.control.Coordinators())
	}
	caller, err := s.authority.Authenticate(access.Credential{Authorization: header[authorizationHeader], Certificate: conn.certificate})
	if errors.Is(err, access.ErrLapsed) && conn.raw != nil {
		// The client may have a new certificate, which only a new connection can show. To
		// lose this one makes it try again, where a refusal would not.
		_ = conn.raw.Close() // it may be closed already
	}
	return caller, err
}

var clearConnection = &connection{}

func connectionOf(ctx context.Context, header metadata.MD) (*connection, error) {
	if other, ok := peer.FromContext(ctx); ok {
		switch info := other.AuthInfo.(type) {
		case *connection:
			return info, nil
		case overBridge:
			return bridgedConnection(header)
		}
	}
	return clearConnection, nil
}

// authorize applies the rules to a unary call that authenticate has let in.
func (s *Server) authorize(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	if r := rules[info.FullMethod]; s.authority.Enforces() && r.scope != anyone {
		if err := r.check(access.CallerOf(ctx), request); err != nil {
			return nil, err
		}
	}
	return handler(ctx, request)
}

// authenticateHTTP refuses a stranger before any body is read. The gateway's call is then
// judged as any other is.
func (s *Server) authenticateHTTP(next http.Handler) http.Handler {
	if !s.authority.Enforces() {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := s.checkHTTP(r)
		if err == nil {
			next.ServeHTTP(w, r)
			return
		}
		if ring.ReasonOf(err) == pb.Reason_REASON_UNAUTHENTICATED {
			s.unauthenticated.Inc()
			w.Header().Set("WWW-Authenticate", `Bearer realm="ringward"`)
		}
		if r.ContentLength != 0 {
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(time.Second)) // the connection may have closed
		}
		s.Site.Guard(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { refuseHTTP(w, err) })).ServeHTTP(w, r)
	})
}

func (s *Server) checkHTTP(r *http.Request) error {
	needed := httpRule(r)
	if needed.scope == anyone {
		return nil
	}
	caller, err := s.authority.Authenticate(access.Credential{
		Authorization: r.Header.Values(authorizationHeader), Certificate: access.NewCertificate(verifiedChain(r.TLS)),
	})
	if err != nil {
		return err
	}
	return needed.check(caller, nil)
}
