package allocate

const unreached = -1

// prefetchRows is about how many rows can be prefetched in the time of one cache miss.
const prefetchRows = 16

// search is a breadth-first walk along the passes that present prices allow.
type search struct {
	*balancer
	queue []uint16
	// waiting holds the nodes not yet reached, by price.
	waiting []pool
	// shortages counts the vertices below target that are not yet reached.
	shortages int
	// deepest is the depth of the farthest shortage reached.
	deepest int
}

// survey sets each vertex's depth, and reports whether any shortage can be reached.
func (b *balancer) survey() bool {
	b.effort += len(b.surplus)
	s := search{balancer: b, queue: make([]uint16, 0, len(b.surplus)), waiting: b.newPools()}
	for i, surplus := range b.surplus {
		vertex := uint16(i)
		b.depth[vertex] = unreached
		if surplus > 0 {
			s.reach(vertex, 0)
			continue
		}
		if surplus < 0 {
			s.shortages++
		}
		if vertex != b.hub {
			s.waiting[b.price[vertex]] = append(s.waiting[b.price[vertex]], vertex)
		}
	}
	for i := 0; i < len(s.queue) && s.shortages > 0; i++ {
		if from := s.queue[i]; from == b.hub {
			s.expandHub()
		} else {
			s.expand(from)
		}
	}
	if s.deepest == 0 {
		return false
	}
	s.buildLayers()
	return true
}

func (s *search) reach(vertex uint16, depth int) {
	s.depth[vertex] = depth
	s.queue = append(s.queue, vertex)
	if s.surplus[vertex] < 0 {
		s.shortages--
		s.deepest = depth
	}
}

func (s *search) expandHub() {
	waiting := &s.waiting[s.price[s.hub]]
	rest := (*waiting)[:0]
	for _, node := range *waiting {
		if s.canRoundDown(node) {
			s.reach(node, s.depth[s.hub]+1)
		} else {
			rest = append(rest, node)
		}
	}
	*waiting = rest
}

func (s *search) expand(from uint16) {
	if s.depth[s.hub] == unreached && s.canRoundUp(from) {
		s.reach(s.hub, s.depth[from]+1)
	}
	list := s.worthTrying(from, s.waiting)
	for i := 0; list != nil && i < len(list.shards) && s.shortages > 0; i++ {
		if i%prefetchRows == 0 {
			s.prefetch(list.shards[i:min(i+prefetchRows, len(list.shards))])
		}
		if !s.expandSeat(int(list.shards[i]), from) {
			continue
		}
		// With fewer nodes waiting, a shorter list or none may do.
		if shorter := s.worthTrying(from, s.waiting); shorter != list {
			list, i = shorter, -1
		}
	}
}

// expandSeat reaches the nodes that can take from's seat in a shard, and
// reports whether there were any.
func (s *search) expandSeat(shard int, from uint16) bool {
	if !s.holds(shard, from) {
		return false
	}
	before, depth, worth := len(s.queue), s.depth[from]+1, s.worth(shard, from)
	for _, to := range s.namedTakers(shard, from, worth, unreached) {
		if s.depth[to] == unreached { // a previous row may repeat a node
			s.waiting[s.price[to]].remove(to)
			s.reach(to, depth)
		}
	}
	if newcomers := &s.waiting[worth]; len(*newcomers) > 0 {
		for _, open := range s.seats.open(s.spanBuffer[:0], shard, from) {
			for _, to := range newcomers.extract(nil, open) {
				s.reach(to, depth)
			}
		}
	}
	return len(s.queue) > before
}

// buildLayers pools the nodes that could lie on a chain to a shortage.
func (s *search) buildLayers() {
	s.layers = make([][]pool, s.deepest+2)
	for depth := range s.layers {
		s.layers[depth] = s.newPools()
	}
	s.hubUntried = s.hubUntried[:0]
	for i, depth := range s.depth {
		vertex := uint16(i)
		if depth > s.deepest || depth == s.deepest && s.surplus[vertex] >= 0 {
			s.depth[vertex] = unreached
		} else if depth > 0 && vertex != s.hub {
			layer := &s.layers[depth][s.price[vertex]]
			*layer = append(*layer, vertex)
			if s.canRoundDown(vertex) {
				s.hubUntried = append(s.hubUntried, vertex)
			}
		}
	}
}
