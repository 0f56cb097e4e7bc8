package server

import "google.golang.org/grpc"

const (
	// A change has every watcher's connection hold a write buffer at once, and gRPC pools read
	// buffers only for bare TCP. At its 32 KiB each, they would be most of a connection's memory.
	writeBufferBytes, heldReadBufferBytes = 8 << 10, 4 << 10
	// Windows that adapt cost a ping and its answer for each renewal. A fixed one still
	// opens for a whole message once a handler reads it, and only a stream's can fill memory.
	streamWindowBytes, connectionWindowBytes = 64 << 10, 16 << 20
)

// bufferOptions suit many connections that each say little.
func (s *Server) bufferOptions() []grpc.ServerOption {
	options := []grpc.ServerOption{
		grpc.WriteBufferSize(writeBufferBytes),
		grpc.StaticStreamWindowSize(streamWindowBytes), grpc.StaticConnWindowSize(connectionWindowBytes),
	}
	if secured := s.peers.key != nil; secured {
		options = append(options, grpc.ReadBufferSize(heldReadBufferBytes))
	}
	return options
}
