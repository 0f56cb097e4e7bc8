package cli

import (
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ringward/ringward/internal/pemfile"
	"github.com/ringward/ringward/internal/store"
)

// etcdFlags say how to reach an etcd cluster.
type etcdFlags struct {
	endpoints, prefix            string
	caFile, certFile, keyFile    string
	user, password, passwordFile string
}

func (f *etcdFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var(parsed(&f.endpoints, "host:port,...", someAddresses), "etcd", "keep the rings in this etcd cluster; https:// turns on TLS")
	flags.StringVar(&f.prefix, "etcd-prefix", store.DefaultPrefix, "the start of every key in etcd")
	addPath(cmd, &f.caFile, "etcd-cacert", "", "trust these PEM certificates instead of the system's")
	addPath(cmd, &f.certFile, "etcd-cert", "", "the PEM client certificate to show etcd")
	addPath(cmd, &f.keyFile, "etcd-key", "", "that certificate's PEM key")
	flags.StringVar(&f.user, "etcd-user", "", "the etcd user")
	flags.StringVar(&f.password, "etcd-password", "", "that user's password; prefer the variable, or a file")
	addPath(cmd, &f.passwordFile, "etcd-password-file", "", "a file that holds that password")
}

// choose refuses flags that would otherwise be ignored, and leaves one source of the password.
func (f *etcdFlags) choose(flags *pflag.FlagSet) (err error) {
	if f.endpoints == "" {
		flags.Visit(func(flag *pflag.Flag) {
			if strings.HasPrefix(flag.Name, "etcd-") {
				err = usagef("--%s needs --etcd", flag.Name)
			}
		})
		return err
	}
	source, err := oneAlternative(flags, "etcd-password", "etcd-password-file")
	if source != "etcd-password-file" {
		f.passwordFile = ""
	}
	switch {
	case err != nil:
		return err
	case (f.user == "") != (source == ""):
		return usagef("an etcd user and a password go together; give --etcd-user, with RINGWARD_ETCD_PASSWORD or --etcd-password-file")
	case (f.certFile == "") != (f.keyFile == ""):
		return usagef("--etcd-cert and --etcd-key go together; give both")
	case f.wantsTLS() && f.hasScheme("http://"):
		// etcd's client would drop TLS without a word.
		return usagef("--etcd %q has an http:// endpoint beside TLS settings; use https://", f.endpoints)
	}
	return nil
}

func (f *etcdFlags) wantsTLS() bool {
	return f.caFile != "" || f.certFile != "" || f.hasScheme("https://")
}

func (f *etcdFlags) hasScheme(scheme string) bool {
	return slices.ContainsFunc(splitList(f.endpoints), func(endpoint string) bool { return strings.HasPrefix(endpoint, scheme) })
}

func (f *etcdFlags) config(log *slog.Logger) (store.Config, error) {
	config := store.Config{Endpoints: splitList(f.endpoints), Prefix: f.prefix, Username: f.user, Password: f.password}
	if f.passwordFile != "" {
		content, err := os.ReadFile(f.passwordFile)
		if err != nil {
			return config, fmt.Errorf("--etcd-password-file: %w", err)
		}
		config.Password = strings.TrimRight(string(content), "\r\n")
	}
	if f.wantsTLS() {
		var err error
		if config.TLS, err = (pemfile.Files{CA: f.caFile, Cert: f.certFile, Key: f.keyFile}).Transport(nil, log); err != nil {
			return config, fmt.Errorf("TLS to etcd: %w", err)
		}
	}
	return config, nil
}
