package access_test

import (
	"context"
	"log/slog"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ringward/ringward/internal/access"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/logtest"
)

func TestACertificateIsTakenOnlyWithinItsDates(t *testing.T) {
	// The bubble's clock starts in 2000, long before these do.
	futureCA := coordinatortest.NewCA(t)
	future := futureCA.Issue(t, "localhost")
	synctest.Test(t, func(t *testing.T) {
		s := coordinatortest.NewSecurity(t)
		a, err := access.Open(s.Files)
		require.NoError(t, err)
		var logged logtest.Buffer
		follow := func() {
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
			defer cancel()
			a.Follow(ctx, slog.New(slog.NewTextHandler(&logged, nil)), func() {})
		}
		good := a.Expiry()
		refuses := func(pair coordinatortest.KeyPair, why string) {
			require.NoError(t, os.Rename(pair.CertFile, s.Files.Cert))
			require.NoError(t, os.Rename(pair.KeyFile, s.Files.Key))
			follow()
			assert.Equal(t, good, a.Expiry())
			assert.True(t, a.Failing()["TLS certificate"])
			assert.Equal(t, 1, strings.Count(logged.String(), why))
			_, err := access.Open(s.Files)
			require.ErrorContains(t, err, why)
		}
		refuses(s.CA.IssueUntil(t, time.Now().Add(-time.Second), "localhost"), "expired at")
		refuses(future, "not yet valid")
		require.NoError(t, os.Rename(futureCA.CertFile, s.Files.ClientCA))
		follow()
		assert.True(t, a.Failing()["client CA"])

		time.Sleep(time.Until(future.TLS.Leaf.NotBefore))
		follow()
		assert.Equal(t, future.TLS.Leaf.NotAfter, a.Expiry())
		assert.Equal(t, map[string]bool{"TLS certificate": false, "client CA": false, "access file": false}, a.Failing())
	})
}
