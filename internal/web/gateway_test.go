package web_test

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/coordinatortest"
)

// send makes a request such as "GET /v1/rings". headers are names and values in turn.
func send(t *testing.T, c *coordinatortest.Coordinator, line, body string, headers ...string) *http.Response {
	t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(t.Context(), method, "http://"+c.HTTPAddr+path, strings.NewReader(body))
	require.NoError(t, err)
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	return response
}

func fetch(t *testing.T, c *coordinatortest.Coordinator, line, body string, headers ...string) (int, string) {
	t.Helper()
	response := send(t, c, line, body, headers...)
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	return response.StatusCode, string(answer)
}

func fetchInto(t *testing.T, c *coordinatortest.Coordinator, line, body string, into proto.Message, headers ...string) {
	t.Helper()
	code, answer := fetch(t, c, line, body, headers...)
	require.Equal(t, http.StatusOK, code, answer)
	require.NoError(t, protojson.Unmarshal([]byte(answer), into))
}

func nodeCount(t *testing.T, c *coordinatortest.Coordinator) uint32 {
	t.Helper()
	got, err := c.API.GetRing(t.Context(), &pb.GetRingRequest{})
	require.NoError(t, err)
	return got.GetRing().GetNodeCount()
}

const addNode = "POST /v1/rings/default/nodes/add"

func TestHTTPAnswersAsGRPCDoes(t *testing.T) {
	t.Parallel()
	c := coordinatortest.Embedded(t)
	// curl -d calls its body a form, and an editor may have put a byte order mark before it.
	fetchInto(t, c, addNode, `{"node": {"id": "a/b:c", "weight": 2}}`, &pb.AddNodeResponse{}, "Content-Type", "application/x-www-form-urlencoded")
	fetchInto(t, c, addNode, "\ufeff{\"node\": {\"id\": \"b\"}}\r\n", &pb.AddNodeResponse{}, "Grpc-Metadata-Ringward-Caller", "192.0.2.1:1", "X-Forwarded-For", "192.0.2.1")

	for _, key := range []string{"user:42", "", "a b+c&d=é/;%", "dXNlcg=="} {
		want, err := c.API.Lookup(t.Context(), &pb.LookupRequest{Kind: &pb.LookupRequest_Key{Key: key}})
		require.NoError(t, err)
		var got pb.LookupResponse
		fetchInto(t, c, "GET /v1/rings/default/lookup?read.minVersion=3&key="+url.QueryEscape(key), "", &got)
		assert.True(t, proto.Equal(want, &got), key)
	}

	var history pb.GetHistoryResponse
	fetchInto(t, c, "GET /v1/rings/default/history?limit=1", "", &history)
	assert.Regexp(t, `^127\.0\.0\.1:\d+$`, history.GetCommits()[0].GetRequests()[0].GetPeer())

	_, metrics := fetch(t, c, "GET /metrics", "")
	assert.Regexp(t, `grpc_server_handled_total{grpc_code="OK",grpc_method="AddNode",.*} 2\n`, metrics, "HTTP calls pass the interceptors")
}

func TestHTTPStreamsVersions(t *testing.T) {
	t.Parallel()
	c := coordinatortest.Embedded(t)
	fetchInto(t, c, addNode, `{"node": {"id": "a"}}`, &pb.AddNodeResponse{})
	response := send(t, c, "GET /v1/rings/default/watch", "")
	defer func() { assert.NoError(t, response.Body.Close()) }()
	lines := bufio.NewReader(response.Body)
	next := func() *pb.WatchRingResponse {
		line, err := lines.ReadBytes('\n')
		require.NoError(t, err)
		var envelope struct{ Result json.RawMessage }
		require.NoError(t, json.Unmarshal(line, &envelope))
		var update pb.WatchRingResponse
		require.NoError(t, protojson.Unmarshal(envelope.Result, &update))
		return &update
	}
	assert.True(t, next().GetSnapshot().GetLast())
	fetchInto(t, c, addNode, `{"node": {"id": "b"}}`, &pb.AddNodeResponse{})
	update := next()
	for update.GetHeartbeat() != nil {
		update = next()
	}
	assert.Equal(t, "b", update.GetDelta().GetEntries()[0].GetNode().GetId())

	c.Stop()
	rest, _ := io.ReadAll(lines) // what came before the end is the point
	assert.Contains(t, string(rest), "the coordinator is stopping")
}

func TestMistakesOverHTTPChangeNothing(t *testing.T) {
	t.Parallel()
	c := coordinatortest.Embedded(t)
	for _, mistake := range []struct {
		line, body string
		code       int
		says       string
	}{
		{addNode, `{"node": {"id": "a"}, "options": {"dryrun": true}}`, 400, "dryrun"},
		{addNode + "?options.dry_run=true", `{"node": {"id": "a"}}`, 400, "takes no query"},
		{addNode, `id=a`, 400, "send one JSON object"},
		{"GET /v1/rings/default/lookup?key=100%", "", 400, "percent-encode"},
		{addNode, `{"node": {"id": "a"}} {}`, 400, "after request body"},
		{addNode, `{"node": {"id": "a"}, "options": {"expectedVersion": 7}}`, 409, "REASON_VERSION_MISMATCH"},
		{"GET /v1/rings/default/nodes/add", "", 405, "no call has method GET"},
		{"POST /v1/rings/default/lookup", "key=k", 405, "no call has method POST"},
		{"GET /v1/nothing", "", 404, "/openapi.json"},
		{"GET /v1/rings/", "", 404, "empty part"},
		{"POST /v1/rings//nodes/update", `{"id": "a"}`, 404, "empty part"},
		{"GET /v1/rings/other", "", 404, "REASON_RING_NOT_FOUND"},
		{"GET /v1/rings/%FF", "", 400, "not UTF-8"},
		{"GET /v1/rings/default/lookup?key=%FF", "", 400, "binary_key"},
		{"GET /v1/rings/default/lookup?key=k&min_version=2", "", 400, "no parameter"},
		{"GET /v1/rings/default/lookup?key=k&key=l", "", 400, "too many values"},
	} {
		code, answer := fetch(t, c, mistake.line, mistake.body)
		assert.Equal(t, mistake.code, code, mistake.line)
		assert.Contains(t, answer, mistake.says, mistake.line)
		assert.True(t, json.Valid([]byte(answer)), answer)
		if code == http.StatusBadRequest {
			assert.Contains(t, answer, "REASON_INVALID", mistake.line)
		}
	}
	assert.Zero(t, nodeCount(t, c))
	code, _ := fetch(t, c, "GET /dashboard/", "")
	assert.Equal(t, http.StatusNotFound, code, "a directory is not listed")
}

func TestOtherSitesAreRefused(t *testing.T) {
	t.Parallel()
	c := coordinatortest.Embedded(t)
	for _, headers := range [][]string{
		{"Origin", "https://example.com"},
		{"Origin", "null"},
		{"Sec-Fetch-Site", "cross-site"},
		{"Sec-Fetch-Site", "same-site"},
		{"Host", "rebound.example.com:7401", "Sec-Fetch-Site", "same-origin"},
		{"Host", "localhost.example.com"},
	} {
		for _, line := range []string{addNode, "GET /v1/rings", "GET /v1/rings/default/watch", "GET /metrics", "GET /"} {
			code, _ := fetch(t, c, line, `{"node": {"id": "a"}}`, headers...)
			assert.Contains(t, []int{http.StatusForbidden, http.StatusMisdirectedRequest}, code, "%s with %v", line, headers)
		}
	}
	assert.Zero(t, nodeCount(t, c))

	link := []string{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document"}
	code, _ := fetch(t, c, "GET /v1/rings", "", link...)
	assert.Equal(t, http.StatusForbidden, code)
	for _, headers := range [][]string{link, {"Host", "LOCALHOST:1"}, {"Host", "[::1]:7401"}, {"Origin", "http://" + c.HTTPAddr}} {
		response := send(t, c, "GET /", "", headers...)
		assert.Equal(t, http.StatusOK, response.StatusCode, headers)
		assert.Contains(t, response.Header.Get("Content-Security-Policy"), "default-src 'none'")
		require.NoError(t, response.Body.Close())
	}
	code, _ = fetch(t, c, "GET /readyz", "", "Host", "any.example.com")
	assert.Equal(t, http.StatusOK, code)
}

func TestOpenAPIHasEveryCall(t *testing.T) {
	t.Parallel()
	_, document := fetch(t, coordinatortest.Embedded(t), "GET /openapi.json", "")
	require.True(t, json.Valid([]byte(document)))
	service := pb.File_ringward_v1_coordinator_proto.Services().Get(0)
	for i := range service.Methods().Len() {
		name := string(service.Methods().Get(i).Name())
		assert.Equal(t, 1, strings.Count(document, `"CoordinatorService_`+name+`"`), "%s needs one route in api/routes.yaml", name)
	}
}
