package server

import (
	"fmt"
	"net/http"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/web"
)

func (s *Server) httpHandler(b *bridge) (http.Handler, error) {
	pages, err := web.New(s.running, pb.NewCoordinatorServiceClient(b.conn))
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("/", web.Guard(s.HTTPHosts, notingCaller(pages)))
	mux.Handle("GET /metrics", web.Guard(s.HTTPHosts, promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{})))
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
	return web.RefuseEmptySegments(mux), nil
}
