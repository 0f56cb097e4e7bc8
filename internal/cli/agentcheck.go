package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
)

const (
	checkTCP  = "tcp"
	checkHTTP = "http"
	checkGRPC = "grpc"
)

// healthCheck asks a program whether it can serve. Each check makes a connection
// of its own, as a new caller would, and goes through no proxy.
type healthCheck struct {
	kind, address, path, service, line string
	interval, timeout                  time.Duration
	thresholds
}

func (c *healthCheck) register(cmd *cobra.Command) {
	c.interval, c.timeout, c.thresholds = time.Second, time.Second, thresholds{failures: 3, passes: 2}
	addChoice(cmd, &c.kind, "check", "", "what passes: a connection, a 2xx answer, or SERVING from gRPC's health service", checkTCP, checkHTTP, checkGRPC)
	flags := cmd.Flags()
	flags.Var(parsed(&c.address, "host:port", someText), "check-address", "where to check (default --address)")
	flags.Var(parsed(&c.line, "line", someText), "check-send", "for tcp, a line that must get an answer: version for memcached, PING for Redis")
	flags.Var(parsed(&c.path, "path", requestPath), "check-path", "for http, the path to get (default /)")
	flags.Var(parsed(&c.service, "name", anyText), "check-service", "for grpc, the service to ask about (default the whole server)")
	flags.Var(parsed(&c.interval, "duration", positiveDuration), "check-interval", "how often to check")
	flags.Var(parsed(&c.timeout, "duration", positiveDuration), "check-timeout", "how long a check may take")
	flags.Var(parsed(&c.failures, "count", positiveInt), "check-failures", "failures in a row that take the node down")
	flags.Var(parsed(&c.passes, "count", positiveInt), "check-passes", "passes in a row that bring it back")
}

func requestPath(text string) (string, error) {
	if _, err := url.ParseRequestURI(text); err != nil || !strings.HasPrefix(text, "/") {
		return "", errors.New("use a path such as /readyz")
	}
	return text, nil
}

// complete fills in the address, and refuses a check that could never pass or that
// would ignore a setting.
func (c *healthCheck) complete(nodeAddress string) error {
	c.address = cmp.Or(c.address, nodeAddress)
	switch _, port, err := net.SplitHostPort(c.address); {
	case err != nil || port == "" || strings.Contains(c.address, "/"):
		return usagef("cannot check %q, which is not host:port; give a --check-address such as 127.0.0.1:11211", c.address)
	case c.line != "" && c.kind != checkTCP:
		return usagef("--check-send needs --check tcp, not %s", c.kind)
	case c.path != "" && c.kind != checkHTTP:
		return usagef("--check-path needs --check http, not %s", c.kind)
	case c.service != "" && c.kind != checkGRPC:
		return usagef("--check-service needs --check grpc, not %s", c.kind)
	}
	return nil
}

// run gives nil if the program passes.
func (c *healthCheck) run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	switch c.kind {
	case checkHTTP:
		return c.get(ctx)
	case checkGRPC:
		return c.ask(ctx)
	default:
		return c.connect(ctx)
	}
}

func (c *healthCheck) connect(ctx context.Context) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", c.address)
	if err != nil {
		return err
	}
	// The kernel accepts connections for a program that hangs. Only an answer shows that it runs.
	if c.line != "" {
		defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()
		if _, err = conn.Write([]byte(c.line + "\r\n")); err == nil {
			_, err = conn.Read(make([]byte, 512))
		}
	}
	return errors.Join(err, conn.Close())
}

func (c *healthCheck) get(ctx context.Context) error {
	origin := url.URL{Scheme: "http", Host: c.address}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, origin.String()+c.path, nil)
	if err != nil {
		return err
	}
	// A bare transport follows no redirect, which could lead to another program.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err
	}
	if response.StatusCode/100 != 2 {
		err = fmt.Errorf("GET %s answered %s", request.URL.RequestURI(), response.Status)
	}
	return errors.Join(err, response.Body.Close())
}

func (c *healthCheck) ask(ctx context.Context) error {
	target := url.URL{Scheme: "passthrough", Path: "/" + c.address}
	conn, err := grpc.NewClient(target.String(), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	if err != nil {
		return err
	}
	response, err := healthpb.NewHealthClient(conn).Check(ctx, &healthpb.HealthCheckRequest{Service: c.service})
	if err == nil && response.GetStatus() != healthpb.HealthCheckResponse_SERVING {
		err = fmt.Errorf("the health service answered %s", response.GetStatus())
	}
	return errors.Join(err, conn.Close())
}
