package cli

import (
	"errors"
	"fmt"
	"net"
	"syscall"

	"github.com/spf13/cobra"
)

const (
	defaultRPCAddress  = "127.0.0.1:7400"
	defaultHTTPAddress = "127.0.0.1:7401"
)

// listenFlags say where a coordinator takes calls.
type listenFlags struct {
	rpc, http string
	hosts     []string
	insecure  bool
	security  securityFlags
}

func (f *listenFlags) register(cmd *cobra.Command) {
	f.rpc, f.http = defaultRPCAddress, defaultHTTPAddress
	flags := cmd.Flags()
	flags.Var(parsed(&f.rpc, "host:port", someText), "listen", "the gRPC address; port 0 takes any free port")
	flags.Var(parsed(&f.http, "host:port", someText), "http", "the address of the dashboard, the HTTP API, /metrics, /healthz and /readyz")
	flags.StringSliceVar(&f.hosts, "http-host", nil, "the host `names` by which callers reach --http; localhost and IP addresses always work")
	f.security.register(flags)
	flags.BoolVar(&f.insecure, "insecure", false, "allow addresses other than loopback without TLS or without an access file")
}

type listeners struct{ rpc, http *net.TCPListener }

// open checks both addresses before it binds either.
func (f *listenFlags) open() (listeners, error) {
	rpcAddress, err := f.resolve("--listen", f.rpc)
	if err != nil {
		return listeners{}, err
	}
	httpAddress, err := f.resolve("--http", f.http)
	if err != nil {
		return listeners{}, err
	}
	rpc, err := listen("--listen", rpcAddress)
	if err != nil {
		return listeners{}, err
	}
	http, err := listen("--http", httpAddress)
	if err != nil {
		return listeners{}, errors.Join(err, rpc.Close())
	}
	return listeners{rpc, http}, nil
}

// close is for a start that fails; a coordinator that served has closed both.
func (l listeners) close() {
	_ = l.rpc.Close()
	_ = l.http.Close()
}

// resolve settles on one IP address, so the one checked is the one bound.
func (f *listenFlags) resolve(flag, text string) (*net.TCPAddr, error) {
	address, err := net.ResolveTCPAddr("tcp", text)
	if err != nil {
		return nil, usagef("%s %q: %w; use HOST:PORT", flag, text, err)
	}
	if lacking := f.security.lacking(); lacking != "" && !address.IP.IsLoopback() && !f.insecure {
		return nil, usagef("%s %q is not a loopback address, so it needs %s; add what is missing, use 127.0.0.1, or add --insecure on a network that you trust", flag, text, lacking)
	}
	return address, nil
}

func listen(flag string, address *net.TCPAddr) (*net.TCPListener, error) {
	listener, err := net.ListenTCP("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("address %s is already in use, perhaps by another coordinator; stop that, or choose another with %s", address, flag)
	}
	return listener, err
}
