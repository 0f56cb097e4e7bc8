package server

import (
	"context"
	"fmt"
	"net/http"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// Site is what HTTP serves beside metrics and health. It calls the coordinator as any client does.
type Site interface {
	Handler(context.Context, pb.CoordinatorServiceClient) (http.Handler, error)
	// Guard refuses the pages of other sites.
	Guard(http.Handler) http.Handler
	// RefuseEmptySegments goes before any mux, which would redirect such paths.
	RefuseEmptySegments(http.Handler) http.Handler
}

func (s *Server) httpHandler(b *bridge) (http.Handler, error) {
	pages, err := s.Site.Handler(s.running, pb.NewCoordinatorServiceClient(b.conn))
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("/", s.Site.Guard(notingCaller(pages)))
	mux.Handle("GET /metrics", s.Site.Guard(promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{})))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		switch {
		case s.leaving.Load() || s.running.Err() != nil:
			http.Error(w, "stopping", http.StatusServiceUnavailable)
		case s.store.Age().Stale():
			http.Error(w, "out of touch with the store: answers are stale and changes are refused", http.StatusServiceUnavailable)
		default:
			fmt.Fprintln(w, "ok")
		}
	})
	return s.Site.RefuseEmptySegments(mux), nil
}
