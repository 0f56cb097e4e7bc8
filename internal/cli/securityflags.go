package cli

import (
	"github.com/spf13/pflag"

	"github.com/ringward/ringward/internal/access"
)

// securityFlags say how a coordinator proves itself, and whom it lets in.
type securityFlags struct{ files access.Files }

func (f *securityFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.files.Cert, "tls-cert", "", "serve both ports with TLS, with the certificate chain in this PEM `file`")
	flags.StringVar(&f.files.Key, "tls-key", "", "the PEM `file` with the key of --tls-cert")
	flags.StringVar(&f.files.ClientCA, "tls-client-ca", "", "verify client certificates, where shown, against the authorities in this PEM `file`")
	flags.StringVar(&f.files.Access, "access-file", "", "let in only the principals that this YAML `file` lists, with their roles")
}

func (f *securityFlags) open() (*access.Authority, error) {
	switch {
	case (f.files.Cert == "") != (f.files.Key == ""):
		return nil, usagef("--tls-cert and --tls-key go together; give both")
	case f.files.ClientCA != "" && f.files.Cert == "":
		return nil, usagef("--tls-client-ca needs TLS; add --tls-cert and --tls-key")
	case f.files.ClientCA != "" && f.files.Access == "":
		return nil, usagef("--tls-client-ca alone keeps nobody out; add --access-file, which gives certificates their roles")
	}
	return access.Open(f.files)
}

// lacking names what an address beyond loopback would need, or is empty.
func (f *securityFlags) lacking() string {
	switch {
	case f.files.Cert == "" && f.files.Access == "":
		return "--tls-cert, --tls-key and --access-file"
	case f.files.Cert == "":
		return "--tls-cert and --tls-key"
	case f.files.Access == "":
		return "--access-file"
	}
	return ""
}
