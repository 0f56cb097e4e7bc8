package web

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"github.com/grpc-ecosystem/grpc-gateway/v2/utilities"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/ringward/ringward/api/ringward/v1"
	routes "github.com/ringward/ringward/internal/web/ringward/v1"
)

const apiPrefix = "/v1/"

// jsonForm writes what the CLI's "-o json" does. It refuses unknown fields, so that a
// misspelt dry_run commits nothing.
var jsonForm = &runtime.JSONPb{MarshalOptions: protojson.MarshalOptions{EmitDefaultValues: true}}

// The gateway has one parser for the whole process.
var _ = runtime.NewServeMux(runtime.SetQueryParameterParser(new(strictQuery)))

func newGateway(ctx context.Context, coordinator pb.CoordinatorServiceClient) (http.Handler, error) {
	noHeader := func(string) (string, bool) { return "", false }
	mux := runtime.NewServeMux(
		runtime.WithMarshalerOption(runtime.MIMEWildcard, jsonForm),
		// Authorization passes whatever these say.
		runtime.WithIncomingHeaderMatcher(traceHeader), runtime.WithOutgoingHeaderMatcher(noHeader),
		// Otherwise a POST to a read's path would have its body taken for a form.
		runtime.WithDisablePathLengthFallback(),
		runtime.WithErrorHandler(explainUnreadable),
		runtime.WithRoutingErrorHandler(func(_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, r *http.Request, code int) {
			refuse(w, code, codes.Unimplemented, "no call has method %s and path %.200q; /openapi.json lists them", r.Method, r.URL.Path)
		}),
	)
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodPost && r.URL.RawQuery != "":
			refuse(w, http.StatusBadRequest, codes.InvalidArgument, "a POST takes no query; put %.100q in its JSON body", r.URL.RawQuery)
		case !utf8.ValidString(r.URL.Path):
			refuse(w, http.StatusBadRequest, codes.InvalidArgument, "the path %.200q is not UTF-8", r.URL.Path)
		default:
			r.Body = io.NopCloser(transform.NewReader(r.Body, unicode.BOMOverride(transform.Nop)))
			mux.ServeHTTP(w, r)
		}
	})
	return handler, routes.RegisterCoordinatorServiceHandlerClient(ctx, mux, coordinator)
}

// traceHeader lets a call join its caller's trace.
func traceHeader(name string) (string, bool) {
	return name, name == "Traceparent" || name == "Tracestate"
}

// explainUnreadable adds advice to the gateway's own parse errors, which alone have no reason.
func explainUnreadable(ctx context.Context, mux *runtime.ServeMux, form runtime.Marshaler, w http.ResponseWriter, r *http.Request, err error) {
	if s := status.Convert(err); s.Code() == codes.InvalidArgument && len(s.Details()) == 0 {
		part, advice := "query", "percent-encode each value"
		if r.Method == http.MethodPost {
			part, advice = "body", "send one JSON object"
		}
		err = statusOf(s.Code(), "cannot read the %s: %s; %s, with the fields and types in /openapi.json", part, s.Message(), advice).Err()
	}
	runtime.DefaultHTTPErrorHandler(ctx, mux, form, w, r, err)
}

// statusOf gives a bad request the reason that the coordinator would.
func statusOf(code codes.Code, format string, args ...any) *status.Status {
	s := status.Newf(code, format, args...)
	if code == codes.InvalidArgument {
		s, _ = s.WithDetails(&errdetails.ErrorInfo{Domain: "ringward", Reason: pb.Reason_REASON_INVALID.String()}) // fixed text always encodes
	}
	return s
}

// refuse answers in the form of any other error of the API.
func refuse(w http.ResponseWriter, httpStatus int, code codes.Code, format string, args ...any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(httpStatus)
	_ = jsonForm.NewEncoder(w).Encode(statusOf(code, format, args...).Proto()) // the caller has gone
}

// strictQuery refuses the parameters that the gateway would pass over in silence.
type strictQuery struct{ runtime.DefaultQueryParser }

func (p *strictQuery) Parse(request proto.Message, query url.Values, inPath *utilities.DoubleArray) error {
	for name, values := range query {
		if !hasField(request.ProtoReflect().Descriptor(), name) {
			return fmt.Errorf("this call has no parameter %.64q", name)
		}
		if !utf8.ValidString(strings.Join(values, " ")) {
			return fmt.Errorf("parameter %q is not UTF-8; a key of other bytes goes in binary_key, as base64", name)
		}
	}
	return p.DefaultQueryParser.Parse(request, query, inPath)
}

func hasField(message protoreflect.MessageDescriptor, path string) bool {
	for name := range strings.SplitSeq(path, ".") {
		if message == nil {
			return false
		}
		field := message.Fields().ByTextName(name)
		if field == nil {
			field = message.Fields().ByJSONName(name)
		}
		if field == nil {
			return false
		}
		message = field.Message()
	}
	return true
}
