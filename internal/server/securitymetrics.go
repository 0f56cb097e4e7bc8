package server

import "github.com/prometheus/client_golang/prometheus"

// exportSecurity adds the series that only a coordinator with TLS or an access file has.
func (s *Server) exportSecurity() {
	s.metrics.registry.MustRegister(s.unauthenticated)
	if s.authority.HasTLS() {
		s.metrics.gauge("ringward_certificate_expiry_timestamp_seconds", "When the serving certificate expires.",
			func() float64 { return float64(s.authority.Expiry().Unix()) })
	}
	for file := range s.authority.Failing() {
		s.metrics.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "ringward_reload_failing", Help: "1 while a file is refused, and its last good contents stay in use.", ConstLabels: prometheus.Labels{"file": file},
		}, func() float64 { return oneIf(s.authority.Failing()[file]) }))
	}
}
