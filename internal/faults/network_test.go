//go:build linux

package faults

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ringward/ringward/internal/nettest"
)

// mesh has a proxy from each caller to each server.
type mesh [size][size]*nettest.Proxy

func newMesh(t *testing.T, servers [size]string) (m mesh) {
	for from := range m {
		for to, server := range servers {
			m[from][to] = nettest.NewProxy(t, server)
		}
	}
	return m
}

// servers lists the addresses that one caller uses, with commas between.
func (m mesh) servers(from int) string {
	var addresses []string
	for _, proxy := range m[from] {
		addresses = append(addresses, proxy.Addr)
	}
	return strings.Join(addresses, ",")
}

// routePeers gives the URLs that etcd's members advertise to each other. A member has
// one URL for all its peers, so each connection is passed to the mesh by the sender that
// its first request names. Raft's all do; the rest go by the proxy from the member to itself.
func routePeers(t *testing.T, m mesh) (urls [size]string) {
	var listeners [size]net.Listener
	for i := range listeners {
		var err error
		listeners[i], err = net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		urls[i] = "http://" + listeners[i].Addr().String()
	}
	var routing sync.WaitGroup
	t.Cleanup(routing.Wait)
	for to, listener := range listeners {
		t.Cleanup(func() { _ = listener.Close() })
		routing.Go(func() {
			for {
				caller, err := listener.Accept()
				if err != nil {
					return
				}
				routing.Go(func() {
					sender, caller := peekSender(caller)
					from := slices.Index(urls[:], sender)
					if from < 0 {
						from = to
					}
					m[from][to].Forward(caller)
				})
			}
		})
	}
	return urls
}

// peekSender also gives the connection with nothing read from it.
func peekSender(conn net.Conn) (url string, whole net.Conn) {
	var read bytes.Buffer
	if request, err := http.ReadRequest(bufio.NewReader(io.TeeReader(conn, &read))); err == nil {
		url = request.Header.Get("X-PeerURLs")
	}
	return url, rewound{conn, io.MultiReader(&read, conn)}
}

type rewound struct {
	net.Conn
	from io.Reader
}

func (r rewound) Read(data []byte) (int, error) { return r.from.Read(data) }
