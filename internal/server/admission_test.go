package server

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

func TestHeavyCallsWaitBrieflyOrAreRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &Server{heavy: newHeavyWork()}
		call := func(request any) error {
			_, err := s.admitHeavy(t.Context(), request, nil, func(context.Context, any) (any, error) { return request, nil })
			return err
		}
		for range cap(s.heavy.running) {
			require.NoError(t, s.heavy.enter(t.Context()))
		}
		start := time.Now()
		assert.Equal(t, pb.Reason_REASON_OVERLOADED, ring.ReasonOf(call(&pb.SimulateRequest{})))
		assert.Equal(t, heavyPatience, time.Since(start))

		for range maxHeavyWaiting {
			go func() { assert.NoError(t, call(&pb.GetLayoutRequest{})) }()
		}
		synctest.Wait()
		batch := &pb.LookupBatchRequest{TextKeys: make([]string, 10_000)}
		require.NoError(t, call(batch))
		batch.ShuffleShard = &pb.ShuffleShard{Size: 100}
		require.ErrorContains(t, call(batch), "limit of heavy calls")
		assert.Equal(t, heavyPatience, time.Since(start), "with the waiting room full, the refusal is at once")
		s.heavy.leave()
		synctest.Wait()
	})
}

func TestLargeRequestsShareABudget(t *testing.T) {
	limit := newSizeLimit("ApplyRing", maxRequestBytes)
	claims := []claim{{sizeLimit: limit}, {sizeLimit: limit}, {sizeLimit: limit}}
	for i := range 2 {
		require.NoError(t, claims[i].admit(maxRequestBytes))
		require.NoError(t, claims[i].admitDecoded(maxDecodedBytes))
	}
	require.NoError(t, claims[2].admit(smallBytes))
	assert.Equal(t, pb.Reason_REASON_OVERLOADED, ring.ReasonOf(claims[2].admit(smallBytes+1)))
	claims[0].release()
	require.NoError(t, claims[2].admit(maxRequestBytes))
}

func TestHTTPRefusesSlowBodiesAndTooManyConnections(t *testing.T) {
	t.Parallel()
	site := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/watch" {
			select {
			case <-r.Context().Done():
				w.WriteHeader(http.StatusGone)
			case <-time.After(time.Second):
			}
		}
	}))
	limits := limitHTTP(site.Config)
	limits.maxConnections, site.Config.ReadTimeout, site.Config.IdleTimeout = 1, 500*time.Millisecond, time.Minute
	site.Start()
	defer site.Close()
	send := func(request string) string {
		conn, err := net.Dial("tcp", site.Listener.Addr().String())
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, conn.Close()) })
		_, err = fmt.Fprint(conn, request)
		require.NoError(t, err)
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		require.NoError(t, err)
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		return response.Status + string(body)
	}
	const rest = " HTTP/1.1\r\nHost: localhost\r\n"
	assert.Regexp(t, "^429 .*did not arrive", send("POST /v1/simulate"+rest+"Content-Length: 10\r\n\r\n{"))
	require.Eventually(t, func() bool { return limits.connections.Load() == 0 }, time.Minute, time.Millisecond)
	assert.Equal(t, "200 OK", send("GET /watch"+rest+"\r\n"), "a watch outlasts the time to send a request")
	assert.Regexp(t, "^429 .*limit of 1 HTTP connections.*REASON_OVERLOADED", send("GET /"+rest+"\r\n"))
	assert.Equal(t, "200 OK", send("GET /healthz"+rest+"\r\n"))
}
