package nettest

import (
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

// Listen takes a free port on loopback, until the test ends at the latest.
func Listen(t testing.TB) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() }) // its server may have closed it
	return listener
}
