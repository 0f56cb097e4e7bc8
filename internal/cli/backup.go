package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/backup"
	"github.com/ringward/ringward/internal/ring"
)

// transferTimeout lets the largest store cross a slow link.
const transferTimeout = 10 * time.Minute

const fromMemoryAdvice = `until etcd is back, "backup --from-memory" saves the rings that a coordinator still serves`

// newStoreRemote is newRemote for a command that takes all rings, and a file.
func newStoreRemote(p Process, cmd *cobra.Command, path *string, fileUsage string) *remote {
	r := newRemote(p, cmd, transferTimeout)
	cmd.Flag("ring").Hidden = true
	cmd.Flags().StringVarP(path, "file", "f", "", fileUsage)
	_ = cmd.MarkFlagFilename("file") // it fails only for an unknown flag
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("ring") {
			return usagef(`%s takes all rings, so leave --ring out; "ring export" and "apply" take one`, cmd.Name())
		}
		if err := arguments()(cmd, args); err != nil || *path != "" {
			return err
		}
		return usagef("--file is missing")
	}
	return r
}

func backupCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use: "backup --file FILE", Short: "Save all rings, with their exact placement, in one file",
		Example: "  coordinator backup --file rings.backup",
	}
	var path string
	var force bool
	request := &pb.BackupRequest{}
	r := newStoreRemote(p, cmd, &path, "where to write; - for standard output")
	r.advice.storeLost = fromMemoryAdvice
	cmd.Flags().BoolVar(&request.FromMemory, "from-memory", false, "save what the coordinator serves without asking etcd, for a store that is lost")
	cmd.Flags().BoolVar(&force, "force", false, "replace a file that is not a backup of the same store")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// Dying at once would leave the unfinished file behind.
		ctx, stop := untilSignal(cmd.Context())
		defer stop()
		cmd.SetContext(ctx)
		to, err := p.destination(path)
		if err != nil {
			return err
		}
		report := &pb.BackupReport{}
		err = to.replacePrivately(func(file io.Writer) error {
			if err := r.download(request, file, report); err != nil || force || !to.exists {
				return err
			}
			return checkReplaceable(p, to.path, report.GetBackup())
		})
		if err != nil {
			return err
		}
		if to.stdout != nil {
			r.Stdout, path = r.Stderr, "standard output"
		}
		return r.print(report, func() string {
			return fmt.Sprintf("Saved %s of store %s, as of %s, to %s.\n", plural(len(report.GetRings()), "ring"),
				report.GetBackup().GetStoreId(), backupTime(report.GetBackup()), printable(path))
		})
	}
	return cmd
}

func backupTime(header *pb.BackupHeader) string {
	return header.GetTime().AsTime().Format(time.RFC3339)
}

// download checks the file, as a restore would, while it writes it.
func (r *remote) download(request *pb.BackupRequest, file io.Writer, report *pb.BackupReport) error {
	return r.connected(func(ctx context.Context, c *client.Client) error {
		stream, err := c.API().Backup(ctx, request)
		if err != nil {
			return err
		}
		report.Backup, err = backup.Read(io.TeeReader(backup.Chunks(nil, stream.Recv), file), func(saved *ring.Ring) {
			report.Rings = append(report.Rings, saved.Brief())
		})
		return err
	})
}

// checkReplaceable keeps a scheduled backup of a store that was lost and begun anew
// from destroying the one copy of the old.
func checkReplaceable(p Process, path string, next *pb.BackupHeader) error {
	const advice = "name another file, or use --force to replace it"
	old, err := readFile(p, path, backup.ReadHeader)
	if err != nil {
		return fmt.Errorf("%s exists, and is no backup that this release reads; %s", path, advice)
	}
	if old.GetStoreId() != next.GetStoreId() {
		return fmt.Errorf("%s is a backup of store %s, but the coordinator has store %s; %s", path, old.GetStoreId(), next.GetStoreId(), advice)
	}
	return nil
}
