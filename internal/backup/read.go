package backup

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// maxCounter leaves room to raise an epoch past epoch + version.
const maxCounter = 1 << 61

var (
	storeIDPattern = regexp.MustCompile(`^[0-9a-z]{1,64}$`)

	errNotBackup = refuse("this is not a Ringward backup")
	errTruncated = refuse("the backup is truncated: it ends before its checksum; use another copy")
)

func refuse(format string, args ...any) error {
	return ring.Errorf(pb.Reason_REASON_INVALID, format, args...)
}

func damaged(format string, args ...any) error {
	return refuse("the backup is damaged: "+format+"; use another copy", args...)
}

// Read checks a whole file, and passes each of its rings to take. It builds no ring
// before the checksum has matched, but may fail after take has had some.
func Read(r io.Reader, take func(*ring.Ring)) (*pb.BackupHeader, error) {
	sum := sha256.New()
	summed := io.TeeReader(r, sum)
	header, err := ReadHeader(summed)
	if err != nil {
		return nil, err
	}
	frames, err := readFrames(summed)
	if err != nil {
		return nil, err
	}
	switch end, err := io.ReadAll(io.LimitReader(r, sha256.Size+1)); {
	case err != nil:
		return nil, err
	case len(end) < sha256.Size:
		return nil, errTruncated
	case !bytes.Equal(end[:sha256.Size], sum.Sum(nil)):
		return nil, damaged("its checksum does not match")
	case len(end) > sha256.Size:
		return nil, damaged("there is more after its checksum")
	}
	return header, buildRings(header, frames, take)
}

// ReadHeader reads only the start of a file, which no checksum has vouched for yet.
func ReadHeader(r io.Reader) (*pb.BackupHeader, error) {
	switch start, err := io.ReadAll(io.LimitReader(r, int64(len(magic)))); {
	case err != nil:
		return nil, err
	case len(start) == 0:
		return nil, refuse("the backup is empty; use another copy")
	case !strings.HasPrefix(magic, string(start)):
		return nil, errNotBackup
	}
	switch written, err := readNumber(r); {
	case err != nil:
		return nil, err
	case written == 0:
		return nil, damaged("its format is 0")
	case written > format:
		return nil, ring.Errorf(pb.Reason_REASON_UNSUPPORTED, "the backup has the newer format %d, and this release reads up to %d; upgrade Ringward", written, format)
	}
	frame, err := readFrame(r)
	if err != nil {
		return nil, err
	}
	header := &pb.BackupHeader{}
	if proto.Unmarshal(frame, header) != nil || !storeIDPattern.MatchString(header.GetStoreId()) || !header.GetTime().IsValid() {
		return nil, damaged("its header is malformed")
	}
	if header.GetRingCount() > maxRings {
		return nil, ring.Errorf(pb.Reason_REASON_LIMIT_REACHED, "the backup has %d rings, over the limit of %d", header.GetRingCount(), maxRings)
	}
	return header, nil
}

func readFrames(r io.Reader) (frames [][]byte, err error) {
	for total := 0; total <= maxFileBytes; {
		frame, err := readFrame(r)
		if err != nil || len(frame) == 0 {
			return frames, err
		}
		// A tiny frame costs more memory than its length.
		frames, total = append(frames, frame), total+max(len(frame), 1<<10)
	}
	return nil, ring.Errorf(pb.Reason_REASON_LIMIT_REACHED, "the backup is over the limit of 1 GiB")
}

func readFrame(r io.Reader) ([]byte, error) {
	size, err := readNumber(r)
	if err != nil {
		return nil, err
	}
	if size > maxFrameBytes {
		return nil, damaged("a frame claims %d bytes, over the limit of %d", size, maxFrameBytes)
	}
	frame := make([]byte, size)
	_, err = io.ReadFull(r, frame)
	return frame, orTruncated(err)
}

func readNumber(r io.Reader) (number uint32, err error) {
	err = binary.Read(r, binary.BigEndian, &number)
	return number, orTruncated(err)
}

func orTruncated(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errTruncated
	}
	return err
}

func buildRings(header *pb.BackupHeader, frames [][]byte, take func(*ring.Ring)) error {
	var (
		parts    []*pb.Snapshot
		count    uint32
		previous string
	)
	for i, frame := range frames {
		part := &pb.SnapshotPart{}
		if err := proto.Unmarshal(frame, part); err != nil {
			return damaged("frame %d is malformed", i+1)
		}
		if frames[i], parts = nil, append(parts, part.GetPart()); !part.GetLast() {
			continue
		}
		if count++; count > header.GetRingCount() {
			break
		}
		r, err := ring.FromSnapshot(parts)
		if ring.ReasonOf(err) == pb.Reason_REASON_UNSUPPORTED {
			return err
		}
		if err == nil {
			err = checkIdentity(r, header.GetStoreId(), previous)
		}
		if err != nil {
			return damaged("%v", err)
		}
		take(r)
		parts, previous = nil, r.Name()
	}
	if count != header.GetRingCount() || len(parts) > 0 {
		return damaged("it does not hold the %d rings that its header counts", header.GetRingCount())
	}
	return nil
}

// checkIdentity checks what a ring's digest does not cover.
func checkIdentity(r *ring.Ring, storeID, previousName string) error {
	switch stamp := r.Stamp(); {
	case r.Name() <= previousName:
		return fmt.Errorf("ring %.80q is repeated or out of order", r.Name())
	case stamp.StoreID != storeID:
		return fmt.Errorf("ring %.80q is of another store", r.Name())
	case stamp.Epoch > maxCounter || stamp.Version > maxCounter:
		return fmt.Errorf("ring %.80q has epoch %d and version %d, which no ring reaches", r.Name(), stamp.Epoch, stamp.Version)
	}
	return ring.CheckName(r.Name())
}
