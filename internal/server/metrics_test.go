package server_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/access"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/store/etcdtest"
)

// series maps each line of a scrape, up to its value and without "ringward_", to that value.
type series map[string]float64

func scrapeWith(t require.TestingT, client *http.Client, origin, token string) series {
	request, err := http.NewRequest(http.MethodGet, origin+"/metrics", nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := client.Do(request)
	require.NoError(t, err)
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	all := series{}
	for line := range strings.Lines(string(text)) {
		if last := strings.LastIndex(line, " "); line[0] != '#' {
			all[strings.TrimPrefix(line[:last], "ringward_")], err = strconv.ParseFloat(strings.TrimSpace(line[last:]), 64)
			require.NoError(t, err, line)
		}
	}
	return all
}

func scrape(t require.TestingT, c *coordinatortest.Coordinator) series {
	return scrapeWith(t, http.DefaultClient, "http://"+c.HTTPAddr, "")
}

func awaitSeries(t *testing.T, c *coordinatortest.Coordinator, want series) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) { assert.Subset(t, scrape(t, c), want) }, patience, tick)
}

func TestMetricsFollowARingUntilItIsDeleted(t *testing.T) {
	t.Parallel()
	c := coordinatortest.Embedded(t)
	apply(t, c, &pb.Settings{Scheme: "vnodes"}, 6)
	stream, err := c.API.WatchRing(t.Context(), &pb.WatchRingRequest{})
	require.NoError(t, err)
	(&watcher{t: t, stream: stream}).untilHeartbeat()
	awaitSeries(t, c, series{`ring_nodes{ring="default",state="up"}`: 6, `ring_watchers{ring="default"}`: 1, "propagation_seconds_count": 0})

	began := time.Now()
	for i, request := range []*pb.UpdateNodeRequest{{Id: "node-0", Down: new(true)}, {Id: "node-1", Drained: new(true)}, {Id: "node-2", Drained: new(true)}} {
		_, err := c.API.UpdateNode(t.Context(), request)
		require.NoError(t, err)
		awaitSeries(t, c, series{"propagation_seconds_count": float64(i + 1)})
	}
	_, err = c.API.UpdateNode(t.Context(), &pb.UpdateNodeRequest{Id: "node-3", Down: new(true), Options: &pb.ChangeOptions{DryRun: true}})
	require.NoError(t, err)
	got := scrape(t, c)
	assert.Subset(t, got, series{
		`ring_version{ring="default"}`: 5, `ring_imbalance{ring="default"}`: describe(t, c).GetImbalance(), `ring_nodes_lapsed{ring="default"}`: 0,
		`ring_nodes{ring="default",state="up"}`: 3, `ring_nodes{ring="default",state="down"}`: 1, `ring_nodes{ring="default",state="drained"}`: 2,
		`commit_attempts_total{outcome="committed"}`: 5, `commit_attempts_total{outcome="unwritten"}`: 1, `commit_attempts_total{outcome="failed"}`: 0,
		"commit_seconds_count": 5, "commit_batch_size_sum": 5, "change_queue_seconds_count": 6, "store_limit_bytes": 1 << 30,
	})
	assert.Positive(t, got["store_history_bytes"], "the change of scheme closed a segment")
	assert.Greater(t, got["store_bytes"], got["store_history_bytes"])
	assert.Positive(t, got["propagation_seconds_sum"])
	assert.Less(t, got["propagation_seconds_sum"], time.Since(began).Seconds())

	_, err = c.API.DeleteRing(t.Context(), &pb.DeleteRingRequest{Options: &pb.ChangeOptions{Force: true}})
	require.NoError(t, err)
	for name := range scrape(t, c) {
		assert.NotContains(t, name, `ring="`)
	}
}

func TestMetricsShowTheLeaderAndTheGuardOnEveryCoordinator(t *testing.T) {
	if testing.Short() {
		t.Skip("this test waits out a lease")
	}
	t.Parallel()
	leader, follower, _ := leaderAndFollower(t)
	awaitSeries(t, leader, series{"leader": 1, "coordinators": 2})
	awaitSeries(t, follower, series{"leader": 0, "coordinators": 2, `ring_mass_failure{ring="default"}`: 0})
	require.NoError(t, register(t, follower, memberRef("lapsing")))
	awaitSeries(t, follower, series{`ring_mass_failure{ring="default"}`: 1, `ring_nodes_lapsed{ring="default"}`: 1})
	leader.Stop()
	awaitSeries(t, follower, series{"leader": 1, "coordinators": 1})
}

func TestMetricsShowRefusalsAndTheStateOfTheSecurityFiles(t *testing.T) {
	t.Parallel()
	token := access.NewToken()
	reader := coordinatortest.Holder("prometheus", token, access.Reader, access.AllRings)
	security := coordinatortest.NewSecurity(t, reader)
	c := security.Embedded(t)
	web := &http.Client{Transport: &http.Transport{TLSClientConfig: security.CA.ClientConfig(), DisableKeepAlives: true}}
	await := func(want series) {
		t.Helper()
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			assert.Subset(t, scrapeWith(t, web, "https://"+c.HTTPAddr, token), want)
		}, patience, tick)
	}
	addAs := func(token, id string) {
		_, err := pb.NewCoordinatorServiceClient(security.Dial(t, c.Addr, token)).AddNode(t.Context(), &pb.AddNodeRequest{Node: &pb.Node{Id: id}})
		require.Error(t, err)
	}
	addAs("", "a")
	addAs(token, "a")
	addAs(security.AdminToken, strings.Repeat("a", 5<<20))
	const refused = `grpc_server_handled_total{grpc_code=%q,grpc_method="AddNode",grpc_service="ringward.v1.CoordinatorService",grpc_type="unary"}`
	const accessFile, certificate, expiry = `reload_failing{file="access file"}`, `reload_failing{file="TLS certificate"}`, "certificate_expiry_timestamp_seconds"
	await(series{
		"unauthenticated_total": 1, fmt.Sprintf(refused, "PermissionDenied"): 1, fmt.Sprintf(refused, "ResourceExhausted"): 1,
		accessFile: 0, expiry: float64(security.CA.TLS.Leaf.NotAfter.Unix()),
	})

	require.NoError(t, os.WriteFile(security.Files.Access, []byte("principals: {"), 0o600))
	await(series{accessFile: 1, certificate: 0})
	security.SetPrincipals(t, reader)
	soon := time.Now().Add(time.Hour)
	renewed := security.CA.IssueUntil(t, soon, "127.0.0.1")
	require.NoError(t, os.Rename(renewed.CertFile, security.Files.Cert))
	require.NoError(t, os.Rename(renewed.KeyFile, security.Files.Key))
	await(series{accessFile: 0, certificate: 0, expiry: float64(soon.Unix())})
}

func BenchmarkScrapeOfAThousandRings(b *testing.B) {
	c := coordinatortest.OnEtcd(b, etcdtest.Start(b, etcdtest.NoSync).Endpoint)
	request := &pb.ApplyRingRequest{Settings: &pb.Settings{Shards: new(uint32(1024))}}
	for i := range 50 {
		request.Nodes = append(request.Nodes, &pb.Node{Id: fmt.Sprint("node-", i), Address: fmt.Sprint("node:", i+1)})
	}
	for i := range 1000 {
		request.Ring = fmt.Sprint("ring-", i)
		_, err := c.API.ApplyRing(b.Context(), request)
		require.NoError(b, err)
	}
	count := 0
	for b.Loop() {
		count = len(scrape(b, c))
	}
	b.ReportMetric(float64(count), "series")
}
