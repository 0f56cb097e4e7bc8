package ring

import pb "github.com/ringward/ringward/api/ringward/v1"

// Brief names the version, for a report on many rings.
func (r *Ring) Brief() *pb.RingBrief {
	return &pb.RingBrief{Name: r.name, Stamp: r.stamp.Proto(), NodeCount: uint32(r.Len())}
}
