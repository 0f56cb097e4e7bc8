package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/ring"
)

const restoreDoubtAdvice = `the restore has replaced all rings or none; check with "ring history", or run it again`

// uploadChunkBytes is near gRPC's limit of 4 MiB, as a coordinator's window opens for one message each round trip.
const uploadChunkBytes = 3 << 20

func restoreCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use: "restore --file FILE", Short: "Replace all rings with those of a backup",
		Example: "  coordinator restore --file rings.backup --dry-run",
	}
	var path string
	options := &pb.RestoreRequest{Author: author()}
	r := newStoreRemote(p, cmd, &path, "the backup; - for standard input")
	cmd.Flags().BoolVar(&options.Force, "force", false, "replace a store in which a ring has nodes")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "check the file and the store, print the plan and change nothing")
	cmd.RunE = func(*cobra.Command, []string) error {
		file, err := p.open(path)
		if err != nil {
			return err
		}
		defer file.close()
		var response *pb.RestoreResponse
		err = r.connected(func(ctx context.Context, c *client.Client) (err error) {
			response, err = r.upload(ctx, c, options, file)
			return err
		})
		if reason := ring.ReasonOf(err); reason == pb.Reason_REASON_INVALID || reason == pb.Reason_REASON_UNSUPPORTED {
			return file.blame(err)
		} else if err != nil {
			return err
		}
		return r.print(response, func() string { return describeRestore(response) })
	}
	return cmd
}

// upload listens while it sends, so a refusal or the timeout ends it even if the file has stalled.
func (r *remote) upload(ctx context.Context, c *client.Client, options *pb.RestoreRequest, file io.Reader) (*pb.RestoreResponse, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.API().Restore(ctx)
	if err != nil {
		return nil, err
	}
	read := make(chan error, 1)
	go func() {
		err := sendFile(stream, options, file)
		if read <- err; err != nil {
			cancel()
			return
		}
		_ = stream.CloseSend() // it never fails
	}()
	response := &pb.RestoreResponse{}
	err = stream.RecvMsg(response)
	select {
	case unreadable := <-read:
		if !options.GetDryRun() {
			r.advice.unreachable, r.advice.timeout = restoreDoubtAdvice, restoreDoubtAdvice
		}
		return response, cmp.Or(unreadable, err)
	default:
		// A coordinator restores nothing before the end of the stream.
		r.advice.timeout = "nothing was restored, as the file was not all read and sent; check its source, or raise --timeout"
		return response, err
	}
}

// sendFile fails only if the file does. Send fails once the call has ended, and its reply says why.
func sendFile(stream pb.CoordinatorService_RestoreClient, options *pb.RestoreRequest, file io.Reader) error {
	for next := options; stream.Send(next) == nil; {
		data := make([]byte, uploadChunkBytes)
		count, err := io.ReadFull(file, data)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return err
		}
		next = &pb.RestoreRequest{Data: data[:count]}
	}
	return nil
}

func describeRestore(response *pb.RestoreResponse) string {
	var out strings.Builder
	header, verb := response.GetBackup(), "Restored"
	if response.GetDryRun() {
		verb = "Dry run: would restore"
	}
	fmt.Fprintf(&out, "%s %s of store %s, as of %s.\n", verb, plural(len(response.GetRestored()), "ring"), header.GetStoreId(), backupTime(header))
	rows, frozen := [][]string{{"RING", "NODES", "SAVED", "VERSION", "EFFECT"}}, []string{}
	for _, restored := range response.GetRestored() {
		saved, effect := restored.GetSaved(), "new"
		if replaced := restored.GetReplaced(); replaced != nil {
			effect = fmt.Sprintf("replaces version %d (%s), moving %s", replaced.GetStamp().GetVersion(), plural(int(replaced.GetNodeCount()), "node"), percent(restored.GetMoved()))
		}
		if restored.GetFrozen() {
			frozen = append(frozen, saved.GetName())
		}
		rows = append(rows, []string{saved.GetName(), strconv.Itoa(int(saved.GetNodeCount())), versionOf(saved.GetStamp()), versionOf(restored.GetStamp()), effect})
	}
	for _, dropped := range response.GetDropped() {
		rows = append(rows, []string{dropped.GetName(), strconv.Itoa(int(dropped.GetNodeCount())), "-", "-", "dropped: not in the backup"})
	}
	out.WriteString(table(rows))
	if previous := response.GetPreviousStoreId(); previous != "" && previous != header.GetStoreId() {
		fmt.Fprintf(&out, "This ends store %s: restart any client or member that has used it, without its cache file.\n", printable(previous))
	}
	if len(frozen) > 0 {
		fmt.Fprintf(&out, "Frozen: %s. Leave the members running, and use \"ring recover\" once their leases have run out, in just over a minute.\n", shortList(frozen))
	}
	return out.String()
}

func versionOf(stamp *pb.Stamp) string { return strconv.FormatUint(stamp.GetVersion(), 10) }
