package client

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
)

func parseServers(servers string) ([]string, error) {
	var addresses []string
	for address := range strings.SplitSeq(servers, ",") {
		if address = strings.TrimSpace(address); address == "" || slices.Contains(addresses, address) {
			continue
		}
		if !isTarget(address) {
			return nil, fmt.Errorf(`coordinator address %q is not host:port, such as "127.0.0.1:7400"`, address)
		}
		addresses = append(addresses, address)
	}
	if len(addresses) == 0 {
		return nil, errors.New(`no coordinator is given; list at least one, such as "127.0.0.1:7400"`)
	}
	return addresses, nil
}

// isTarget catches the two slips that gRPC would take for something else: a web
// address, and a host without a port.
func isTarget(address string) bool {
	if scheme, _, found := strings.Cut(address, "://"); found {
		return scheme != "http" && scheme != "https"
	}
	_, port, err := net.SplitHostPort(address)
	return err == nil && port != ""
}
