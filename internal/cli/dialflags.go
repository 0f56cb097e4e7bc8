package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/pemfile"
)

// tokenVariable has no flag, which would put the token in the process list.
const tokenVariable = "RINGWARD_TOKEN"

// dialFlags say which coordinators to call, and how each end proves who it is.
type dialFlags struct {
	servers   string
	tls       bool
	pem       pemfile.Files
	tokenFile string
}

func (f *dialFlags) addDialFlags(cmd *cobra.Command) {
	f.servers = defaultRPCAddress
	flags := cmd.Flags()
	flags.Var(parsed(&f.servers, "host:port,...", someAddresses), "server", "the coordinators to try")
	flags.BoolVar(&f.tls, "tls", false, "connect by TLS, trusting the system's authorities")
	addPath(cmd, &f.pem.CA, "ca-file", "", "connect by TLS, trusting only these PEM certificates")
	addPath(cmd, &f.pem.Cert, "client-cert", "", "connect by TLS, showing this PEM certificate")
	addPath(cmd, &f.pem.Key, "client-key", "", "that certificate's PEM key")
	addPath(cmd, &f.tokenFile, "token-file", "", "a file that holds a token; $"+tokenVariable+" takes the token itself")
	allowVariables(flags, "server", "tls", "ca-file", "client-cert", "client-key", "token-file")
}

// dial makes a client, which connects on first use.
func (f *dialFlags) dial(cmd *cobra.Command, getenv func(string) string, options ...client.Option) (*client.Client, error) {
	switch token := getenv(tokenVariable); {
	case (f.pem.Cert == "") != (f.pem.Key == ""):
		return nil, usagef("--client-cert and --client-key go together; give both")
	case token != "" && f.tokenFile != "" && !cmd.Flags().Changed("token-file"):
		return nil, usagef("%s and RINGWARD_TOKEN_FILE cannot be used together; keep one", tokenVariable)
	case f.tokenFile != "":
		options = append(options, client.WithTokenFile(f.tokenFile))
	case token != "":
		options = append(options, client.WithToken(token))
	}
	if f.tls || f.pem != (pemfile.Files{}) {
		options = append(options, client.WithCAFile(f.pem.CA), client.WithCertificateFiles(f.pem.Cert, f.pem.Key))
	}
	c, err := client.New(f.servers, options...)
	if err != nil {
		return nil, usageError{err}
	}
	return c, nil
}

// addAccessAdvice names the flags that can mend a refusal.
func addAccessAdvice(err error) error {
	var advice string
	switch {
	case errors.Is(err, client.ErrTLS), errors.Is(err, client.ErrUnauthenticated) && strings.Contains(err.Error(), "turn on TLS"):
		advice = "see --tls, --ca-file and --client-cert"
	case errors.Is(err, client.ErrUnauthenticated):
		advice = "see --token-file, " + tokenVariable + " and --client-cert"
	case errors.Is(err, client.ErrForbidden):
		advice = `"coordinator token --role" makes a token for another role`
	default:
		return err
	}
	return fmt.Errorf("%w (%s)", err, advice)
}
