package cli

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/access"
	"github.com/ringward/ringward/internal/server"
	"github.com/ringward/ringward/internal/store"
)

// banner is what serve prints once it can take calls.
type banner struct {
	process   Process
	listeners listeners
	store     store.Config
	demo      bool
	files     access.Files
}

func (b banner) print(ctx context.Context, coordinator *server.Server) error {
	listing, err := coordinator.ListRings(ctx, &pb.ListRingsRequest{})
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(b.process.Stdout, `Ringward is serving.
  gRPC  %s
  HTTP  %s://%s  (dashboard, playground, JSON API, /metrics)
  %s

Try this in another terminal:
  %s %s%s%s
`, b.listeners.rpc.Addr(), b.httpScheme(), b.listeners.http.Addr(), b.storeLine(),
		invocation(b.process.Args[0]), b.nextCommand(listing.GetRings()), b.serverFlag(), b.credentialFlags())
	return err
}

func (b banner) httpScheme() string {
	if b.files.Cert != "" {
		return "https"
	}
	return "http"
}

// credentialFlags has placeholders: the coordinator knows neither its CA's file nor any token.
func (b banner) credentialFlags() (flags string) {
	if b.files.Cert != "" {
		flags += " --ca-file CA_FILE"
	}
	if b.files.Access != "" {
		flags += " --token-file TOKEN_FILE"
	}
	return flags
}

func (b banner) storeLine() string {
	switch {
	case b.demo:
		return "data  " + b.store.DataDir + "  (removed on exit)"
	case b.store.DataDir != "":
		return "data  " + b.store.DataDir
	default:
		return fmt.Sprintf("etcd  %s  (under %s)", strings.Join(b.store.Endpoints, ","), b.store.Prefix)
	}
}

// nextCommand suggests a change only where there is nothing to disturb.
func (b banner) nextCommand(rings []*pb.Ring) string {
	switch {
	case b.demo:
		return "lookup user:42"
	case slices.ContainsFunc(rings, func(r *pb.Ring) bool { return r.GetNodeCount() > 0 }):
		return "ring list"
	default:
		return "node add cache-1 --address 192.0.2.1:11211"
	}
}

// serverFlag is empty if a command would come to this coordinator anyway.
func (b banner) serverFlag() string {
	address := b.listeners.rpc.Addr().String()
	if host, port, err := net.SplitHostPort(address); err == nil && net.ParseIP(host).IsUnspecified() {
		address = net.JoinHostPort("127.0.0.1", port)
	}
	if address == defaultRPCAddress && cmp.Or(b.process.Getenv("RINGWARD_SERVER"), address) == address {
		return ""
	}
	return " --server " + shellWord(address)
}

// goRunPath matches where "go run" puts a program: a temporary directory, or the build cache.
var goRunPath = regexp.MustCompile(`(go-build\d+[/\\]b\d+[/\\]exe|[0-9a-f]{64}-d)[/\\][^/\\]+$`)

// invocation is what to type to run this program again.
func invocation(program string) string {
	build, ok := debug.ReadBuildInfo()
	switch {
	case !ok || !goRunPath.MatchString(program):
		return shellWord(program)
	case build.Main.Sum != "":
		// Only a downloaded module has a checksum.
		return "go run " + build.Path + "@" + build.Main.Version
	}
	relative := "." + strings.TrimPrefix(build.Path, build.Main.Path)
	if _, err := os.Stat(relative); err == nil {
		return "go run " + relative
	}
	return "go run " + build.Path
}

var plainWord = regexp.MustCompile(`^[\w./:@%+,-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
