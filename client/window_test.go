package client_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/backup"
	"github.com/ringward/ringward/internal/nettest"
)

// bulkSender sends 12 MiB, as a large ring does.
type bulkSender struct {
	pb.UnimplementedCoordinatorServiceServer
	sent chan error
}

func (b bulkSender) Backup(_ *pb.BackupRequest, stream grpc.ServerStreamingServer[pb.BackupResponse]) (err error) {
	chunk := &pb.BackupResponse{Data: make([]byte, backup.ChunkBytes)}
	for size := 0; size < 12<<20 && err == nil; size += backup.ChunkBytes {
		err = stream.Send(chunk)
	}
	b.sent <- err
	return err
}

// A sender that must wait for its reader pays a round trip each time.
func TestALargeDownloadNeedsNoWordFromItsReader(t *testing.T) {
	t.Parallel()
	server, listener, sender := grpc.NewServer(), nettest.Listen(t), bulkSender{sent: make(chan error, 1)}
	pb.RegisterCoordinatorServiceServer(server, sender)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)

	_, err := newClient(t, listener.Addr().String()).API().Backup(bounded(t), &pb.BackupRequest{})
	require.NoError(t, err)
	require.NoError(t, <-sender.sent)
}
