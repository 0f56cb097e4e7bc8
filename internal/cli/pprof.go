package cli

import (
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"time"

	"github.com/ringward/ringward/internal/web"
)

// startPprof serves profiles until stop, unless the address is empty. They ask for no
// credential, so not even --insecure takes them beyond loopback.
func startPprof(text string, log *slog.Logger) (stop func(), err error) {
	if text == "" {
		return func() {}, nil
	}
	address, err := net.ResolveTCPAddr("tcp", text)
	if err != nil || !address.IP.IsLoopback() {
		return nil, usagef("--pprof %q is not a loopback HOST:PORT; use one such as 127.0.0.1:6060, and a tunnel from other machines", text)
	}
	listener, err := listen("--pprof", address)
	if err != nil {
		return nil, err
	}
	// There is no /cmdline, which could show --etcd-password.
	mux := http.NewServeMux()
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	server := &http.Server{Handler: web.Site{}.Guard(mux), ReadHeaderTimeout: 10 * time.Second}
	log.Info("serving profiles", "url", "http://"+listener.Addr().String()+"/debug/pprof/")
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		_ = server.Serve(listener) // it outlasts passing errors, and so ends only by Close
	}()
	return func() {
		_ = server.Close()
		<-stopped
	}, nil
}
