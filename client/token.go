package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"google.golang.org/grpc/credentials"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/pemfile"
	"github.com/ringward/ringward/internal/ring"
)

const maxTokenBytes = 4096

// bearer puts a token on each call. No error here quotes the token, nor the path of
// a file that could not be opened: one is easily given for the other.
type bearer struct{ token func() string }

func newBearer(text string) (*bearer, error) {
	token, err := parseToken(text)
	return &bearer{func() string { return token }}, err
}

func newFileBearer(path string, log *slog.Logger) (*bearer, error) {
	token, err := pemfile.Reloading(log, func() (string, error) { return readToken(path) }, path)
	return &bearer{token}, err
}

func readToken(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("cannot open the token file: %w; give the path of a file that holds the token", errors.Unwrap(err))
	}
	defer func() { _ = file.Close() }() // it was only read
	content, err := io.ReadAll(io.LimitReader(file, maxTokenBytes+1))
	if err != nil {
		return "", fmt.Errorf("the token file: %w", err)
	}
	token, err := parseToken(string(content))
	if err != nil {
		return "", fmt.Errorf("token file %q: %w", path, err)
	}
	return token, nil
}

// parseToken drops what editors and shells add.
func parseToken(text string) (string, error) {
	switch token := strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")); {
	case len(text) > maxTokenBytes:
		return "", fmt.Errorf("the token is over %d bytes; give only the token", maxTokenBytes)
	case token == "":
		return "", errors.New(`the token is empty; "coordinator token" makes one`)
	case strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return "", errors.New("the token has a space, a line break or a byte that is not printable ASCII; give only the token, in UTF-8")
	case strings.HasPrefix(token, "sha256:"):
		return "", errors.New(`the token is a hash from the access file; give the token that "coordinator token" printed with it`)
	default:
		return token, nil
	}
}

// RequireTransportSecurity would rule out loopback too, so GetRequestMetadata decides.
func (*bearer) RequireTransportSecurity() bool { return false }

// GetRequestMetadata judges the very connection that the call is about to use.
func (b *bearer) GetRequestMetadata(ctx context.Context, _ ...string) (map[string]string, error) {
	call, _ := credentials.RequestInfoFromContext(ctx)
	// Transport credentials from WithDialOptions do not tell their peer.
	peer, private := "an unknown peer", false
	switch link := call.AuthInfo.(type) {
	case plainInfo:
		peer, private = link.peer.String(), isLocal(link.peer)
	case interface {
		GetCommonAuthInfo() credentials.CommonAuthInfo
	}:
		private = link.GetCommonAuthInfo().SecurityLevel == credentials.PrivacyAndIntegrity
	}
	if !private {
		return nil, ring.Errorf(pb.Reason_REASON_UNAUTHENTICATED, "the token was not sent, as it would go in clear to %s, beyond loopback; turn on TLS", peer)
	}
	return map[string]string{"authorization": "Bearer " + b.token()}, nil
}
