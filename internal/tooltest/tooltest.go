// Package tooltest decides what becomes of a test whose tools are missing.
package tooltest

import (
	"os"
	"testing"
)

// Need skips the test if err says that something is missing. With RINGWARD_REQUIRE_TOOLS=1,
// as in CI, it fails the test instead.
func Need(t testing.TB, what string, err error) {
	t.Helper()
	if err == nil {
		return
	}
	stop := t.Skipf
	if os.Getenv("RINGWARD_REQUIRE_TOOLS") == "1" {
		stop = t.Fatalf
	}
	stop("this test needs %s: %v", what, err)
}
