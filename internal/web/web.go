// Package web serves the API as HTTP/JSON, and the dashboard and playground that call it.
// It reaches the coordinator only by RPC, so every call passes gRPC's interceptors.
package web

import (
	"context"
	"embed"
	"io/fs"
	"net/http"
	"strings"

	"google.golang.org/grpc/codes"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

var (
	//go:embed static
	embedded embed.FS
	//go:embed ringward/v1/openapi.swagger.json
	openAPI []byte
)

// Site is the API and the pages, with the checks that go in front of them.
type Site struct {
	// Hosts are the names, beside localhost, by which callers may reach the server.
	Hosts []string
}

// Handler belongs behind Guard and a limit on bodies.
func (Site) Handler(ctx context.Context, coordinator pb.CoordinatorServiceClient) (http.Handler, error) {
	api, err := newGateway(ctx, coordinator)
	if err != nil {
		return nil, err
	}
	pages, err := fs.Sub(embedded, "static")
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle(apiPrefix, api)
	mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(openAPI) // the caller has gone
	})
	files := http.FileServerFS(pages)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		// A directory is a page or nothing, never a list of files.
		if _, err := fs.Stat(pages, r.URL.Path[1:]+"index.html"); err != nil && strings.HasSuffix(r.URL.Path, "/") {
			http.NotFound(w, r)
			return
		}
		files.ServeHTTP(w, r)
	})
	return mux, nil
}

// RefuseEmptySegments catches a shell variable that was never set. The gateway would take
// "/v1/rings/" for the default ring, and a mux would redirect "/v1/rings//nodes/update"
// to a change of the ring "nodes". It belongs before any mux.
func (Site) RefuseEmptySegments(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path := r.URL.Path; strings.HasPrefix(path, apiPrefix) && strings.Contains(path+"/", "//") {
			refuse(w, http.StatusNotFound, codes.Unimplemented, "the path %.200q has an empty part; name the ring, or drop the extra slash; /openapi.json lists the calls", path)
			return
		}
		next.ServeHTTP(w, r)
	})
}
