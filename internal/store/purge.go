package store

import (
	"cmp"
	"log/slog"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/storage/datadir"
)

// purgeLog deletes the write-ahead log's files as etcd releases them. etcd itself does that
// only twice a minute, and a start reads every file that is left.
func purgeLog(etcd *embed.Etcd, log *slog.Logger) {
	// Only its locks protect the files that etcd needs, and it holds them until this returns.
	etcd.Server.GoAttach(func() {
		done, failed := fileutil.PurgeFileWithDoneNotify(nil, datadir.ToWALDir(etcd.Config().Dir), "wal", 1, time.Second, etcd.Server.StoppingNotify())
		<-done
		if len(failed) > 0 {
			cmp.Or(log, slog.New(slog.DiscardHandler)).Error("the store's log will grow until the coordinator restarts", "error", <-failed)
		}
	})
}
