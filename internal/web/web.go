// Package web serves the API as HTTP/JSON, and the dashboard and playground that call it.
// It reaches the coordinator only by RPC, so every call passes gRPC's interceptors.
package web

import (
	"context"
	"embed"
	"io/fs"
	"net/http"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

var (
	//go:embed static
	embedded embed.FS
	//go:embed ringward/v1/openapi.swagger.json
	openAPI []byte
)

// New gives the handler of the API and the pages. It belongs behind Guard and a limit on bodies.
func New(ctx context.Context, coordinator pb.CoordinatorServiceClient) (http.Handler, error) {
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
	mux.Handle("/", http.FileServerFS(pages))
	return mux, nil
}
