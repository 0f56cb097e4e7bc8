package server_test

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	reflectionpb "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/access"
	"github.com/ringward/ringward/internal/coordinatortest"
)

// standing orders the callers of the table: each may do all that those before it may.
type standing int

const (
	stranger standing = iota
	adminElsewhere
	ringReader
	ringMember
	ringAdmin
	storeAdmin
)

// leastStanding is written apart from the server's own table, so that a slip in either shows.
var leastStanding = map[standing]string{
	adminElsewhere: "ListRings GetStatus Simulate GetSimulationOptions",
	ringReader:     "Lookup LookupBatch GetShuffleShard GetRing GetLayout GetHistory DiffRing GetLoad ListMoves WatchRing",
	ringMember:     "RegisterMember RenewLease DeregisterMember ReportLoad ConfirmMoves ClaimShards",
	ringAdmin: "AddNode RemoveNode UpdateNode ReplaceNode ApplyRing AddPin RemovePin " +
		"CreateRing DeleteRing UpdateRing ConvertRing RollbackRing RecoverRing",
	storeAdmin: "Backup Restore",
}

func leastFor(t *testing.T, method protoreflect.MethodDescriptor) standing {
	t.Helper()
	for least, names := range leastStanding {
		if slices.Contains(strings.Fields(names), string(method.Name())) {
			return least
		}
	}
	require.FailNow(t, "an RPC is missing from leastStanding", "%s", method.Name())
	return stranger
}

// visitor calls one coordinator with one credential.
type visitor struct {
	pb.CoordinatorServiceClient

	conn        *grpc.ClientConn
	web         *http.Client
	base, token string
}

func visit(t *testing.T, s *coordinatortest.Security, c *coordinatortest.Coordinator, token string, shown ...coordinatortest.KeyPair) *visitor {
	t.Helper()
	conn := s.Dial(t, c.Addr, token, shown...)
	web := &http.Client{Transport: &http.Transport{TLSClientConfig: s.CA.ClientConfig(shown...)}}
	t.Cleanup(web.CloseIdleConnections)
	return &visitor{pb.NewCoordinatorServiceClient(conn), conn, web, "https://" + c.HTTPAddr, token}
}

// fetch gives the status and the body, which is closed with ctx. headers are names and values.
func (v *visitor) fetch(ctx context.Context, t *testing.T, verb, path, body string, headers ...string) (int, io.Reader) {
	t.Helper()
	request, err := http.NewRequestWithContext(ctx, verb, v.base+path, strings.NewReader(body))
	require.NoError(t, err)
	if v.token != "" {
		request.Header.Set("Authorization", "Bearer "+v.token)
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Add(pair[0], pair[1])
	}
	response, err := v.web.Do(request)
	require.NoError(t, err)
	context.AfterFunc(ctx, func() { _ = response.Body.Close() })
	return response.StatusCode, response.Body
}

// bodyFor is the least request that reaches a method's handler.
func bodyFor(method protoreflect.MethodDescriptor, ring string) string {
	fields := map[string]any{"ring": ring, "member": json.RawMessage(`{"id": "m", "incarnation": {"process": 1, "number": 1}}`)}
	maps.DeleteFunc(fields, func(name string, _ any) bool { return method.Input().Fields().ByTextName(name) == nil })
	body, _ := json.Marshal(fields)
	return string(body)
}

func (v *visitor) overGRPC(t *testing.T, method protoreflect.MethodDescriptor, ring string) *status.Status {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	request := dynamicpb.NewMessage(method.Input())
	require.NoError(t, protojson.Unmarshal([]byte(bodyFor(method, ring)), request))
	stream, err := v.conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, "/"+string(method.Parent().FullName())+"/"+string(method.Name()))
	require.NoError(t, err)
	_ = stream.SendMsg(request) // RecvMsg has any refusal
	return status.Convert(stream.RecvMsg(dynamicpb.NewMessage(method.Output())))
}

func (v *visitor) overHTTP(t *testing.T, routes string, method protoreflect.MethodDescriptor) int {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	route := regexp.MustCompile(`Service\.` + string(method.Name()) + `, (\w+): "(.+?)"`).FindStringSubmatch(routes)
	require.NotNil(t, route, "%s has no route", method.Name())
	body := ""
	if route[1] == "post" {
		body = bodyFor(method, "cache")
	}
	code, _ := v.fetch(ctx, t, strings.ToUpper(route[1]), strings.ReplaceAll(route[2], "{ring}", "cache"), body)
	return code
}

// principal has its name as its token, and as the name in its certificate.
func principal(name string, role access.Role, ring string) access.Principal {
	p := coordinatortest.Holder(name, name, role, ring)
	p.Certificates = []string{name}
	return p
}

func eachMethod(each func(protoreflect.MethodDescriptor)) {
	methods := pb.File_ringward_v1_coordinator_proto.Services().ByName("CoordinatorService").Methods()
	for i := range methods.Len() {
		each(methods.Get(i))
	}
}

func TestEveryCallWithEveryCredential(t *testing.T) {
	t.Parallel()
	routes, err := os.ReadFile("../../api/routes.yaml")
	require.NoError(t, err)
	s := coordinatortest.NewSecurity(t,
		principal("elsewhere", access.Admin, "other"), principal("reader", access.Reader, "cache"), principal("member", access.Member, "cache"),
		principal("admin", access.Admin, "cache"), principal("all-reader", access.Reader, "*"), principal("all-member", access.Member, "*"),
		principal("all-admin", access.Admin, "*"))
	c := s.Embedded(t)
	standings := map[string]standing{
		"": stranger, "unknown": stranger, "elsewhere": adminElsewhere, "reader": ringReader, "all-reader": ringReader,
		"member": ringMember, "all-member": ringMember, "admin": ringAdmin, "all-admin": storeAdmin,
	}
	for name, has := range standings {
		visitors := map[string]*visitor{"token": visit(t, s, c, name)}
		if name != "" {
			visitors["certificate"] = visit(t, s, c, "", s.CA.Issue(t, name))
		}
		for kind, v := range visitors {
			eachMethod(func(method protoreflect.MethodDescriptor) {
				overGRPC, overHTTP := v.overGRPC(t, method, "cache").Code(), v.overHTTP(t, string(routes), method)
				got, label := []int{int(overGRPC), overHTTP}, string(method.Name())+" with the "+kind+" of "+name
				switch least := leastFor(t, method); {
				case has == stranger:
					assert.Equal(t, []int{int(codes.Unauthenticated), http.StatusUnauthorized}, got, label)
				case has < least:
					assert.Equal(t, []int{int(codes.PermissionDenied), http.StatusForbidden}, got, label)
				default:
					assert.NotContains(t, []codes.Code{codes.Unauthenticated, codes.PermissionDenied, codes.Unimplemented, codes.Internal}, overGRPC, label)
					assert.NotContains(t, []int{401, 403, 405, 500, 501}, overHTTP, label)
				}
			})
		}
	}
}

func TestARefusalAndAListingHideOtherRings(t *testing.T) {
	t.Parallel()
	s := coordinatortest.NewSecurity(t, principal("reader", access.Reader, "default"))
	c := s.Embedded(t)
	v := visit(t, s, c, "reader")
	refusals := func() (all []string) {
		eachMethod(func(method protoreflect.MethodDescriptor) {
			if leastFor(t, method) > adminElsewhere {
				all = append(all, v.overGRPC(t, method, "secret").String())
			}
		})
		return all
	}
	before := refusals()
	_, err := c.API.CreateRing(t.Context(), &pb.CreateRingRequest{Ring: "secret"})
	require.NoError(t, err)
	assert.Equal(t, before, refusals())

	add(t, c, "a")
	for _, name := range []string{"", "default"} {
		_, err = v.GetRing(t.Context(), &pb.GetRingRequest{Ring: name})
		require.NoError(t, err)
	}
	for _, path := range []string{"/v1/rings", "/v1/status"} {
		_, body := v.fetch(t.Context(), t, "GET", path, "")
		text, err := io.ReadAll(body)
		require.NoError(t, err)
		assert.Contains(t, string(text), `"default"`)
		assert.NotContains(t, string(text), "secret")
	}
}

func TestWhatLiesOutsideTheService(t *testing.T) {
	t.Parallel()
	s := coordinatortest.NewSecurity(t, principal("one", access.Admin, "cache"), principal("all", access.Reader, "*"))
	c := s.Embedded(t)
	nobody, one, all := visit(t, s, c, ""), visit(t, s, c, "one"), visit(t, s, c, "all")
	for path, want := range map[string][]int{
		"/healthz": {200, 200, 200}, "/readyz": {200, 200, 200}, "/": {200, 200, 200}, "/openapi.json": {200, 200, 200},
		"/metrics": {401, 403, 200}, "/%6detrics": {401, 403, 200}, "//metrics": {401, 403, 200},
	} {
		for i, v := range []*visitor{nobody, one, all} {
			code, _ := v.fetch(t.Context(), t, "GET", path, "")
			assert.Equal(t, want[i], code, "%s as %q", path, v.token)
		}
	}
	_, err := healthpb.NewHealthClient(nobody.conn).Check(t.Context(), &healthpb.HealthCheckRequest{})
	require.NoError(t, err)

	stream, err := reflectionpb.NewServerReflectionClient(s.Dial(t, c.Addr, s.AdminToken)).ServerReflectionInfo(t.Context())
	require.NoError(t, err)
	_, err = stream.Recv()
	assert.Equal(t, codes.PermissionDenied, status.Code(err), "a method with no rule")

	// No message is ever sent, so the refusal cannot have waited for one.
	silent, err := nobody.conn.NewStream(t.Context(), &grpc.StreamDesc{ClientStreams: true}, pb.CoordinatorService_ApplyRing_FullMethodName)
	require.NoError(t, err)
	assert.Equal(t, codes.Unauthenticated, status.Code(silent.RecvMsg(&pb.ApplyRingResponse{})))
}
