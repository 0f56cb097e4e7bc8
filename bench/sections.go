package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// section is one comparison.
type section struct {
	name    string
	measure func(context.Context, *lab) (result, error)
}

var sections = []section{
	{"lookup", measureLookup},
	{"replicas", measureReplicas},
	{"vnodes", measureVnodes},
	{"groupcache", measureGroupcache},
	{"ketama", ketamaRace("ketama", bareMD5, ketamaMD5)},
	{"libmemcached", ketamaRace("libmemcached", bareMD5, ketamaMD5)},
	{"twemproxy", ketamaRace("twemproxy", bareFNV, twemproxyFNV)},
	{"spymemcached", ketamaRace("spymemcached", bareMD5, ketamaMD5)},
	{"jump", measureJump},
	{"go-redis", measureGoRedis},
	{"schemes", measureSchemes},
	{"scheme-replicas", measureSchemeReplicas},
	{"hot-keys", measureHotKeys},
	{"shuffle", measureShuffle},
	{"read-go", measureGoReads},
	{"read-api", measureAPIReads},
	{"read-cli", measureCLIReads},
	{"balance", measureBalance},
	{"change", measureChange},
	{"writers", measureWriters},
	{"large-change", measureLargeChange},
	{"write-paths", measureWritePaths},
	{"memory", measureMemory},
	{"propagation", measurePropagation},
	{"streams", measureStreams},
	{"stream-cost", measureStreamCost},
	{"member-cost", measureMemberCost},
	{"rings", measureRings},
	{"start", measureStart},
	{"rpc", measureRPC},
	{"batch", measureBatch},
	{"grpcring", measureGRPCRing},
	{"join", measureJoin},
	{"idle", measureIdle},
	{"failover", measureFailover},
	{"departure", measureDeparture},
	{"unserved", measureUnserved},
	{"moves", measureMoves},
	{"guard", measureGuard},
	{"load", measureLoad},
	{"load-round", measureLoadRound},
	{"record", measureRecord},
	{"flood", measureFlood},
	{"soak", measureSoak},
}

// run gives the section a lab of its own, so that no other's servers or heap affect it.
func (s section) run(ctx context.Context, size scale) (result, error) {
	l, err := openLab(ctx, size)
	if err != nil {
		return result{}, err
	}
	measured, err := s.measure(ctx, l)
	return measured, errors.Join(err, l.close())
}

// chooseSections gives the sections named, or all if none is.
func chooseSections(names []string) ([]section, error) {
	if len(names) == 0 {
		return sections, nil
	}
	var chosen []section
	for _, name := range names {
		i := slices.IndexFunc(sections, func(s section) bool { return s.name == name })
		if i < 0 {
			return nil, fmt.Errorf("no section %q; give flags first, then any of: %s", name, sectionNames())
		}
		chosen = append(chosen, sections[i])
	}
	return chosen, nil
}

func sectionNames() string {
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	return strings.Join(names, " ")
}
