package server_test

import (
	"context"
	"encoding/binary"
	"io"
	"net/http"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/coordinatortest"
)

// This rests on methods that grpc-go does not document, so an upgrade may break it; see rawStream.
func TestARequestIsRefusedBeforeItsMessageArrives(t *testing.T) {
	t.Parallel()
	security := coordinatortest.NewSecurity(t)
	url := "https://" + security.Embedded(t).Addr + pb.CoordinatorService_Lookup_FullMethodName
	transport := &http.Transport{TLSClientConfig: security.CA.ClientConfig(), ForceAttemptHTTP2: true}
	defer transport.CloseIdleConnections()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()

	for token, want := range map[string]codes.Code{security.AdminToken: codes.ResourceExhausted, "unknown": codes.Unauthenticated} {
		// The prefix announces 2 MiB, which never come.
		body, sender := io.Pipe()
		go func() { _, _ = sender.Write(binary.BigEndian.AppendUint32([]byte{0}, 2<<20)) }() // a refusal may come first
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, body)
		require.NoError(t, err)
		request.Header = http.Header{"Content-Type": {"application/grpc"}, "Authorization": {"Bearer " + token}}
		response, err := transport.RoundTrip(request)
		require.NoError(t, err, "the coordinator waits for the message")
		assert.Equal(t, strconv.Itoa(int(want)), response.Header.Get("Grpc-Status"), response.Header.Get("Grpc-Message"))
		require.NoError(t, body.Close())
		require.NoError(t, response.Body.Close())
	}
}
