package cli

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	grpchealth "google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/nettest"
)

func TestAgentRefusesBadSettings(t *testing.T) {
	t.Parallel()
	sh := offlineShell(t)
	sh.fails(exitUsage, "RINGWARD_ID", "agent")
	sh.fails(exitUsage, "RINGWARD_ADDRESS", "agent --id a")
	sh = sh.with("RINGWARD_ID", "a").with("RINGWARD_ADDRESS", nettest.NewProxy(t, "").Addr)
	for flags, want := range map[string]string{
		"--ephemeral --on-exit stop":       "cannot keep its place",
		"--address nowhere":                "not host:port",
		"--check ping":                     "tcp, http, grpc",
		"--check-path /readyz":             "needs --check http",
		"--check http --check-path readyz": "such as /readyz",
		"--check http --check-service s":   "needs --check grpc",
		"--check-failures 0":               "from 1",
		"--weight 0":                       "above 0",
	} {
		sh.fails(exitUsage, want, "agent "+flags)
	}
}

func TestHealthNeedsResultsInARow(t *testing.T) {
	t.Parallel()
	// A verdict is a new one (+ or -) or none (.).
	for results, want := range map[string]string{
		"--+":          "-.+",
		"+--+--+":      "+......",
		"+---+-+-++--": "+..-.....+..",
	} {
		h, got := health{thresholds: thresholds{failures: 3, passes: 2}}, []byte(results)
		for i, result := range got {
			if !h.observe(result == '+') {
				got[i] = '.'
			}
		}
		assert.Equal(t, want, string(got), results)
	}
}

func TestAgentChecks(t *testing.T) {
	t.Parallel()
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.RequestURI() {
		case "/", "/ready?deep=1":
		case "/moved":
			http.Redirect(w, r, "/", http.StatusFound)
		case "/hung":
			<-r.Context().Done()
		default:
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(web.Close)
	listener := nettest.Listen(t)
	rpc, services := grpc.NewServer(), grpchealth.NewServer()
	services.SetServingStatus("sick", healthpb.HealthCheckResponse_NOT_SERVING)
	healthpb.RegisterHealthServer(rpc, services)
	go func() { _ = rpc.Serve(listener) }()
	t.Cleanup(rpc.Stop)

	webAddress, rpcAddress := web.Listener.Addr().String(), listener.Addr().String()
	for check, want := range map[healthCheck]string{
		{kind: checkTCP, address: webAddress}:                         "",
		{kind: checkHTTP, address: webAddress}:                        "",
		{kind: checkHTTP, address: webAddress, path: "/ready?deep=1"}: "",
		{kind: checkHTTP, address: webAddress, path: "/sick"}:         "GET /sick answered 503",
		{kind: checkHTTP, address: webAddress, path: "/moved"}:        "302",
		{kind: checkGRPC, address: rpcAddress}:                        "",
		{kind: checkGRPC, address: rpcAddress, service: "sick"}:       "NOT_SERVING",
		{kind: checkGRPC, address: rpcAddress, service: "typo"}:       "unknown service",
	} {
		if check.timeout = patience; want == "" {
			require.NoError(t, check.run(t.Context()), check)
		} else {
			require.ErrorContains(t, check.run(t.Context()), want)
		}
	}
	hung := healthCheck{kind: checkHTTP, address: webAddress, path: "/hung", timeout: 50 * time.Millisecond}
	require.Error(t, hung.run(t.Context()))
}

func TestAgentFollowsItsProgram(t *testing.T) {
	t.Parallel()
	sh, coordinator := newShell(t)
	var healthy atomic.Bool
	program := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !healthy.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(program.Close)
	line := "agent --id a --address a:1 --weight 2 --zone z --rack r --check http --check-interval 20ms --check-address " + program.Listener.Addr().String()
	awaitCause := func(want string) {
		t.Helper()
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			if nodes := sh.ring("default").GetNodes(); assert.Len(t, nodes, 1) {
				assert.Equal(t, want, strings.TrimPrefix(nodes[0].GetDownCause().String(), "DOWN_CAUSE_"))
			}
		}, patience, 20*time.Millisecond)
	}
	sh.fails(exitFailure, `ring "missing" does not exist`, line+" --ring missing")

	late := nettest.NewProxy(t, "")
	agent := sh.with("RINGWARD_SERVER", late.Addr).start(line)
	agent.stderr.await(t, "waiting to try again")
	late.Retarget(coordinator.Addr)
	agent.stderr.await(t, "not healthy.*503")
	assert.Empty(t, sh.ring("default").GetNodes())

	healthy.Store(true)
	awaitCause("UNSPECIFIED")
	node := sh.ring("default").GetNodes()[0]
	assert.Equal(t, []any{"a:1", 2.0, "z", "r"}, []any{node.GetAddress(), node.GetWeight(), node.GetZone(), node.GetRack()})
	healthy.Store(false)
	awaitCause("NOT_READY")
	healthy.Store(true)
	awaitCause("UNSPECIFIED")
	assert.Equal(t, exitOK, agent.stop())
	awaitCause("STOPPED")
}

func TestOnlyAnAnswerShowsThatAProgramDoesNotHang(t *testing.T) {
	t.Parallel()
	program := nettest.Listen(t)
	check := healthCheck{kind: checkTCP, address: program.Addr().String(), line: "PING", timeout: 50 * time.Millisecond}
	require.Error(t, check.run(t.Context()))

	answering := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(answering.Close)
	check.address, check.timeout = answering.Listener.Addr().String(), time.Minute
	require.NoError(t, check.run(t.Context()))
}

func TestALeavingAgentStaysUntilItsShardsHaveMoved(t *testing.T) {
	t.Parallel()
	sh, coordinator := newShell(t)
	sh.ok("ring update --handoff --shards 4")
	agent := sh.start("agent --id a --ephemeral --check-interval 20ms --address " + coordinator.HTTPAddr)
	require.Eventually(t, func() bool { return len(sh.ring("default").GetNodes()) == 1 }, patience, 20*time.Millisecond)
	sh.ok("node add b")
	exited := make(chan int, 1)
	go func() { exited <- agent.stop() }()
	agent.stderr.await(t, "staying until")
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		pending, err := coordinator.API.ListMoves(t.Context(), &pb.ListMovesRequest{})
		require.NoError(c, err)
		for _, step := range pending.GetSteps() {
			_, err := coordinator.API.ConfirmMoves(t.Context(), &pb.ConfirmMovesRequest{
				Member:  &pb.MemberRef{Id: step.GetNodeId()},
				Reports: []*pb.StepReport{{Shard: step.GetShard(), MoveId: step.GetMoveId(), Step: step.GetStep()}},
			})
			require.NoError(c, err)
		}
		assert.Len(c, sh.ring("default").GetNodes(), 1)
	}, patience, 20*time.Millisecond)
	assert.Equal(t, exitOK, <-exited)
	assert.Contains(t, sh.ok("lookup key -o tsv"), "\tb")
}
