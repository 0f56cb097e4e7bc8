package cli

import (
	"fmt"
	"os"
	"os/user"
	"strings"

	"github.com/ringward/ringward/internal/ring"
)

// author is user@host, for a ring's history. It never stops a change: a container
// may have no name for its user.
func author() string {
	name := fmt.Sprint("uid", os.Getuid())
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	if host, err := os.Hostname(); err == nil {
		name += "@" + host
	}
	name = printable(name)
	return strings.ToValidUTF8(name[:min(len(name), ring.MaxAuthorBytes)], "")
}
