package backup

import "io"

// ChunkBytes is the most of a file that one message from a coordinator carries.
const ChunkBytes = 256 << 10

type chunk interface{ GetData() []byte }

// Chunks reads a file from a stream: first, then whatever receive gives.
func Chunks[C chunk](first []byte, receive func() (C, error)) io.Reader {
	return &chunkReader[C]{rest: first, receive: receive}
}

type chunkReader[C chunk] struct {
	rest    []byte
	receive func() (C, error)
}

func (r *chunkReader[C]) Read(into []byte) (int, error) {
	for len(r.rest) == 0 {
		next, err := r.receive()
		if err != nil {
			return 0, err
		}
		r.rest = next.GetData()
	}
	count := copy(into, r.rest)
	r.rest = r.rest[count:]
	return count, nil
}
