package cli

import (
	"testing"

	"github.com/ringward/ringward/internal/coordinatortest"
)

func TestServeRefusesHalfASecuredSetUp(t *testing.T) {
	t.Parallel()
	sh, files := offlineShell(t), coordinatortest.NewSecurity(t).Files
	withTLS := []string{"--tls-cert", files.Cert, "--tls-key", files.Key}
	sh.fails(exitUsage, "go together", "serve --tls-cert", files.Cert)
	sh.fails(exitUsage, "needs TLS", "serve --tls-client-ca", files.ClientCA)
	sh.fails(exitUsage, "keeps nobody out", "serve --tls-client-ca "+files.ClientCA, withTLS...)
	sh.fails(exitUsage, "it needs --access-file;", "serve --listen 0.0.0.0:0", withTLS...)
	sh.fails(exitUsage, "it needs --tls-cert and --tls-key;", "serve --http 0.0.0.0:0 --access-file", files.Access)
	sh.fails(exitFailure, "no certificate is in it", "serve --tls-cert", files.Key, "--tls-key", files.Cert)
	sh.fails(exitFailure, "field princpals not found", "serve --access-file", sh.file("princpals: []"))
}
