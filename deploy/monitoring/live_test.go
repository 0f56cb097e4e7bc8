package monitoring

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/clientmetrics"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/logtest"
	"github.com/ringward/ringward/member"
)

const patience, tick = time.Minute, 100 * time.Millisecond

func TestARealPrometheusHasDataForEveryQuery(t *testing.T) {
	if testing.Short() {
		t.Skip("this test runs Prometheus")
	}
	t.Parallel()
	security := coordinatortest.NewSecurity(t)
	coordinator := security.Embedded(t)
	c := coordinatortest.Client(t, coordinator.Addr, client.WithCAFile(security.CA.CertFile), client.WithToken(security.AdminToken))
	registry := prometheus.NewRegistry()
	registry.MustRegister(clientmetrics.NewCollector(c))
	service := httptest.NewServer(promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	t.Cleanup(service.Close)
	server := startPrometheus(t, documentedScrape(t, security, coordinator.HTTPAddr)+fmt.Sprintf(`
  - {job_name: service, static_configs: [targets: [%q]]}
global: {scrape_interval: 200ms}
`, service.Listener.Addr()))
	work := startTraffic(t, c)

	queries := dashboardQueries(t)
	for _, r := range rules(t) {
		queries = append(queries, captures(`(\b(?:up|ringward_\w+|grpc_server_\w+)\b(?:\{.*?\})?)`, r.Expr)...)
	}
	documented := captures("`(ringward_\\w+)", read(t, manual))
	for _, name := range documented {
		queries = append(queries, fmt.Sprintf(`{__name__=~"%s(_count)?"}`, name))
	}
	deadline := time.Now().Add(patience)
	for _, query := range queries {
		for !hasData(t, server, query) {
			require.True(t, time.Now().Before(deadline), "no data for %s", query)
			work()
			time.Sleep(tick)
		}
	}
	exported := ask[map[string]json.RawMessage](t, server+"metadata")
	require.Contains(t, exported, "ringward_leader")
	for name := range exported {
		if strings.HasPrefix(name, "ringward_") {
			assert.Contains(t, documented, name)
		}
	}
}

// documentedScrape is the manual's configuration, with this test's files and its one target.
func documentedScrape(t *testing.T, security *coordinatortest.Security, target string) string {
	t.Helper()
	token := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(token, []byte(security.AdminToken+"\n"), 0o600))
	config, _, found := strings.Cut(captures("(?s)(scrape_configs:.*?)```", read(t, manual))[0], "targets:")
	require.True(t, found)
	return strings.NewReplacer("ca.crt", security.CA.CertFile, "prometheus.token", token).Replace(config) + fmt.Sprintf("targets: [%q]", target)
}

// dashboardQueries fills in the variables as Grafana would.
func dashboardQueries(t *testing.T) (queries []string) {
	t.Helper()
	dashboard := load[struct {
		Panels     []struct{ Targets []struct{ Expr string } }
		Templating struct{ List []struct{ Query string } }
	}](t, "dashboard.json")
	variables := strings.NewReplacer("$job", "ringward", "$ring", ".+", "$__rate_interval", "1m")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, variables.Replace(target.Expr))
		}
	}
	require.NotEmpty(t, queries)
	for _, variable := range dashboard.Templating.List {
		queries = append(queries, captures(`label_values\((.+), \w+\)`, variables.Replace(variable.Query))...)
	}
	return queries
}

// hasData does not count NaN, which is what a quantile of no events gives.
func hasData(t *testing.T, server, query string) bool {
	t.Helper()
	return len(ask[struct{ Result []json.RawMessage }](t, server+"query?query="+url.QueryEscape("("+query+") > -Inf")).Result) > 0
}

func ask[Data any](t *testing.T, address string) Data {
	t.Helper()
	response, err := http.Get(address)
	require.NoError(t, err)
	defer func() { assert.NoError(t, response.Body.Close()) }()
	var answer struct {
		Data  Data
		Error string
	}
	require.NoError(t, json.NewDecoder(response.Body).Decode(&answer))
	require.Empty(t, answer.Error, address)
	return answer.Data
}

// startPrometheus gives the root of its API.
func startPrometheus(t *testing.T, config string) string {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, "prometheus.yml")
	require.NoError(t, os.WriteFile(path, []byte(config), 0o600))
	var log logtest.Buffer
	// Discovery reports after 5 s. A reload just after that, not just before, saves another 5.
	cmd := command(t, "prometheus", "--config.file="+path, "--storage.tsdb.path="+dir, "--web.listen-address=127.0.0.1:0",
		"--scrape.discovery-reload-interval=5300ms")
	cmd.Stderr = &log
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has killed it
	var addresses []string
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		require.Contains(t, log.String(), "ready to receive web requests")
		addresses = captures(`"Listening on" .*address=(\S+)`, log.String())
		require.NotEmpty(t, addresses, log.String())
	}, patience, tick)
	return "http://" + addresses[0] + "/api/v1/"
}

// startTraffic gives a ring with handoff three members. Each call of work loads them and moves shards.
func startTraffic(t *testing.T, c *client.Client) (work func()) {
	t.Helper()
	_, err := c.API().ApplyRing(t.Context(), &pb.ApplyRingRequest{Settings: &pb.Settings{
		Shards: new(uint32(64)), Handoff: new(true), BalanceLoad: new(true), LoadInterval: durationpb.New(200 * time.Millisecond),
	}})
	require.NoError(t, err)
	var meters []*member.Meter
	for _, id := range []string{"a", "b", "c"} {
		m, err := member.Join(t.Context(), c, "", client.Node{ID: id, Address: id + ":1"}, member.WithLease(time.Minute), member.WithHandler(noData{}))
		require.NoError(t, err)
		t.Cleanup(func() { _ = m.Stop(t.Context()) }) // the context has ended, so this only ends its goroutines
		meter, err := m.Meter(t.Context())
		require.NoError(t, err)
		meters = append(meters, meter)
	}
	weight := 1.0
	return func() {
		for i := range 3000 {
			meters[i%len(meters)].Record(fmt.Sprint(i % 7))
		}
		weight = 2.1 - weight
		_, err := c.API().UpdateNode(t.Context(), &pb.UpdateNodeRequest{Id: "a", Weight: &weight})
		require.NoError(t, err)
	}
}

// noData is the handler of a node that has nothing to copy.
type noData struct{}

func (noData) Prepare(context.Context, []member.Shard) error { return nil }
func (noData) Release(context.Context, []member.Shard) error { return nil }
func (noData) Acquire(context.Context, []member.Shard) error { return nil }
func (noData) Drop(context.Context, []member.Shard) error    { return nil }
