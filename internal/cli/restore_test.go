package cli

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

type recordedUpload struct {
	pb.CoordinatorService_RestoreClient
	chunks [][]byte
}

func (u *recordedUpload) Send(request *pb.RestoreRequest) error {
	u.chunks = append(u.chunks, request.GetData())
	return nil
}

// Each message costs a round trip.
func TestAnUploadTakesFewMessages(t *testing.T) {
	t.Parallel()
	file, upload := bytes.Repeat([]byte("0123456789"), 1<<20), &recordedUpload{}
	require.NoError(t, sendFile(upload, &pb.RestoreRequest{}, bytes.NewReader(file)))
	assert.Len(t, upload.chunks, 5, "the options, and 10 MiB")
	assert.True(t, bytes.Equal(file, bytes.Join(upload.chunks, nil)))
}
