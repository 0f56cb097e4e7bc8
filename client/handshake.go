package client

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"regexp"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
)

const (
	tlsProbeTimeout = time.Second
	unverified      = "tls: failed to verify certificate: "
)

// gRPC passes on only the text of a connection's error.
var (
	tlsFaults = []struct {
		sign *regexp.Regexp
		says string
	}{
		{regexp.MustCompile(`does not look like a TLS handshake`), "the coordinator speaks plain text; turn TLS off here, or on there"},
		{regexp.MustCompile(unverified + `x509: (certificate signed by unknown authority)`), "the coordinator's certificate is not trusted ($1); give the CA file of the authority that signed it"},
		{regexp.MustCompile(unverified + `(?:x509: )?([^"]*)`), "the coordinator's certificate is not valid ($1); dial a name that it lists, or have it issued anew"},
		{regexp.MustCompile(`remote error: tls: ([a-z ]*certificate[a-z ]*)`), "the coordinator refused the client certificate ($1); show a current one from its client CA"},
	}
	hungUp = regexp.MustCompile(`server preface|connection reset|broken pipe`)
)

func tlsError(message string) error {
	return publicError(status.Error(codes.FailedPrecondition, message), ErrTLS)
}

// diagnose turns gRPC's report of a failed connection into an outage or a fault of TLS.
func (p *pool) diagnose(ctx context.Context, address, report string) error {
	for _, fault := range tlsFaults {
		if found := fault.sign.FindStringSubmatchIndex(report); found != nil {
			return tlsError(string(fault.sign.ExpandString(nil, fault.says, report, found)))
		}
	}
	// A server that wants TLS just hangs up, as does a balancer with nobody behind it.
	if p.plain && !p.connected.Load() && hungUp.MatchString(report) && p.speaksTLS(ctx, address) {
		return tlsError("the coordinator speaks TLS; turn it on here, with the CA file if its authority is private")
	}
	return unavailable(report)
}

// speaksTLS sees whether a certificate is shown. It trusts none, so no call is sent.
func (p *pool) speaksTLS(ctx context.Context, address string) bool {
	distrust := grpc.WithTransportCredentials(credentials.NewTLS(&tls.Config{RootCAs: x509.NewCertPool()}))
	conn, err := grpc.NewClient(address, append(slices.Clip(p.dialOptions), distrust)...)
	if err != nil {
		return false
	}
	defer func() { _ = conn.Close() }() // only a second Close fails
	ctx, cancel := context.WithTimeout(ctx, tlsProbeTimeout)
	defer cancel()
	_, err = healthpb.NewHealthClient(conn).Check(ctx, &healthpb.HealthCheckRequest{})
	return strings.Contains(status.Convert(err).Message(), unverified)
}
