package cli

import (
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/server/v3/embed"

	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/store/etcdtest"
)

func TestTheFilesForEtcdAreReadAgain(t *testing.T) {
	t.Parallel()
	ca := coordinatortest.NewCA(t)
	etcd := etcdtest.Start(t, etcdtest.NoSync, func(config *embed.Config) {
		serving := ca.Issue(t, "127.0.0.1")
		config.ListenClientUrls[0].Scheme = "https"
		config.ClientTLSInfo.CertFile, config.ClientTLSInfo.KeyFile = serving.CertFile, serving.KeyFile
		config.ClientTLSInfo.TrustedCAFile, config.ClientTLSInfo.ClientCertAuth = ca.CertFile, true
	})
	first := ca.Issue(t, "coordinator")
	flags := etcdFlags{endpoints: etcd.Endpoint, caFile: ca.CertFile, certFile: first.CertFile, keyFile: first.KeyFile}
	config, err := flags.config(slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	sh := shellAt(t, coordinatortest.Start(t, config).Addr)
	sh.ok("node add first")
	reconnectWith := func(next coordinatortest.KeyPair, id string) {
		for path, source := range map[string]string{flags.caFile: ca.CertFile, flags.certFile: next.CertFile, flags.keyFile: next.KeyFile} {
			require.NoError(t, os.WriteFile(path, []byte(contentOf(t, source)), 0o600))
		}
		etcd.Restart()
		require.Eventually(t, func() bool { return sh.start("node add", id).wait() == exitOK }, patience, 5*time.Millisecond)
	}

	ca = coordinatortest.NewCA(t)
	reconnectWith(ca.Issue(t, "coordinator"), "under-another-authority")
	reconnectWith(ca.IssueUntil(t, time.Now().Add(-time.Second), "coordinator"), "with-the-last-good-certificate")
}
