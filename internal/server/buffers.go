package server

import "google.golang.org/grpc"

const (
	// A TLS connection keeps its read buffer for life, and a change has every watcher's
	// connection hold a write buffer at once. gRPC's 32 KiB each would be most of their memory.
	readBufferBytes, writeBufferBytes = 4 << 10, 8 << 10
	// Windows that adapt cost a ping and its answer for each renewal. A fixed one still
	// opens for a whole message once a handler reads it, and only a stream's can fill memory.
	streamWindowBytes, connectionWindowBytes = 64 << 10, 16 << 20
)

// connectionOptions suit many connections that each say little.
func connectionOptions() []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.ReadBufferSize(readBufferBytes), grpc.WriteBufferSize(writeBufferBytes),
		grpc.StaticStreamWindowSize(streamWindowBytes), grpc.StaticConnWindowSize(connectionWindowBytes),
	}
}
