package server

import (
	"bufio"
	"errors"
	"io"
	"slices"

	"google.golang.org/grpc"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/access"
	"github.com/ringward/ringward/internal/backup"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store"
)

// Backup implements the RPC.
func (s *Server) Backup(request *pb.BackupRequest, stream grpc.ServerStreamingServer[pb.BackupResponse]) error {
	take := s.store.BackupMemory
	if !request.GetFromMemory() {
		take = func() (*pb.BackupHeader, []*ring.Ring, error) { return s.store.Backup(stream.Context()) }
	}
	header, rings, err := take()
	if err != nil {
		return withContextCode(err)
	}
	file := bufio.NewWriterSize(backupSender{stream}, backup.ChunkBytes)
	if err := backup.Write(file, header, rings); err != nil {
		return err
	}
	return file.Flush()
}

type backupSender struct {
	stream grpc.ServerStreamingServer[pb.BackupResponse]
}

func (b backupSender) Write(data []byte) (int, error) {
	for chunk := range slices.Chunk(data, backup.ChunkBytes) {
		// gRPC may look at a message after Send has returned.
		if err := b.stream.Send(&pb.BackupResponse{Data: slices.Clone(chunk)}); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

// Restore implements the RPC.
func (s *Server) Restore(stream grpc.ClientStreamingServer[pb.RestoreRequest, pb.RestoreResponse]) error {
	// Each holds a whole file in memory.
	if !s.restoring.TryLock() {
		return ring.Errorf(pb.Reason_REASON_OVERLOADED, "this coordinator is taking another restore; try again when that is over")
	}
	defer s.restoring.Unlock()
	ctx := stream.Context()
	first, err := stream.Recv()
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	restoration := store.Restoration{
		Rings: map[string]*ring.Ring{}, Force: first.GetForce(), DryRun: first.GetDryRun(),
		By: &pb.CommitRequest{Author: first.GetAuthor(), Principal: access.CallerOf(ctx).Identity, Peer: peerAddress(ctx)},
	}
	file := backup.Chunks(first.GetData(), stream.Recv)
	if restoration.Header, err = backup.Read(file, func(r *ring.Ring) { restoration.Rings[r.Name()] = r }); err != nil {
		return err
	}
	response, err := s.store.Restore(ctx, restoration)
	if err != nil {
		return withContextCode(err)
	}
	return stream.SendAndClose(response)
}
