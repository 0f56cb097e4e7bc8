package store

import (
	"slices"

	"github.com/zeebo/xxh3"
	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/protobuf/proto"

	"github.com/ringward/ringward/internal/store/storepb"
)

// spentPages is about how many keys hold a ring's spent ids. A trim writes only the last:
// etcd keeps every value until it compacts, so to write them all each time would swell its file.
const spentPages = 128

// spendPaged gives the writes that add the ids of commits to the stored pages and keep
// those within maxBytes, and their size afterwards. newKey sorts after every stored key.
func spendPaged(stored []*mvccpb.KeyValue, newKey string, commits []*storepb.Commit, maxBytes int) (ops []clientv3.Op, size int, err error) {
	pages, err := decodeAll[storepb.Spent](stored)
	if err != nil {
		return nil, 0, err
	}
	last, lastKey := &storepb.Spent{}, newKey
	if n := len(pages) - 1; n >= 0 && len(stored[n].Value) < maxBytes/spentPages {
		last, lastKey, stored = pages[n], string(stored[n].Key), stored[:n]
	} else if n >= 0 {
		last.ForgottenUntil = pages[n].GetForgottenUntil()
	}
	spend(last, commits, maxBytes)
	for _, page := range stored {
		size += len(page.Value)
	}
	dropped := 0
	for ; dropped < len(stored) && size+proto.Size(last) > maxBytes; dropped++ {
		size -= len(stored[dropped].Value)
		for _, batch := range pages[dropped].GetBatches() {
			forget(last, batch)
		}
	}
	if dropped > 0 {
		ops = append(ops, clientv3.OpDelete(string(stored[0].Key), clientv3.WithRange(string(stored[dropped-1].Key)+"\x00")))
	}
	return append(ops, clientv3.OpPut(lastKey, encode(last))), size + proto.Size(last), nil
}

// forget notes in the last page that a batch is gone.
func forget(last *storepb.Spent, batch *storepb.SpentBatch) {
	if batch.GetUntil().AsTime().After(last.GetForgottenUntil().AsTime()) {
		last.ForgottenUntil = batch.GetUntil()
	}
}

// spend adds the ids of commits that leave the history, and forgets the oldest
// to stay within maxBytes.
func spend(spent *storepb.Spent, commits []*storepb.Commit, maxBytes int) {
	// Ids are forgotten a batch at a time.
	const batchSize = 4096
	var batch *storepb.SpentBatch
	for _, commit := range commits {
		hashes := slices.Clone(commit.GetEvicted())
		for _, request := range commit.GetRequests() {
			if request.GetId() != "" {
				hashes = append(hashes, xxh3.HashString(request.GetId()))
			}
		}
		for _, hash := range hashes {
			if batch == nil || len(batch.GetIdHashes()) == batchSize {
				batch = &storepb.SpentBatch{}
				spent.Batches = append(spent.Batches, batch)
			}
			batch.Until = commit.GetTime()
			batch.IdHashes = append(batch.IdHashes, hash)
		}
	}
	for len(spent.GetBatches()) > 0 && proto.Size(spent) > maxBytes {
		forget(spent, spent.GetBatches()[0])
		spent.Batches = spent.GetBatches()[1:]
	}
}
