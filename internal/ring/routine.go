package ring

import (
	"regexp"
	"slices"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

var (
	stepSummary  = regexp.MustCompile(`^"(?:[^"\\]|\\.)*" reports on steps \(\d+\)$`)
	roundSummary = regexp.MustCompile(`^(?:(?:balance load \(moves|set hot keys \(now): \d+\)(?:; |$))+$`)
)

// IsStepReport tells whether a change only reported on steps of handoff.
func IsStepReport(request *pb.CommitRequest) bool {
	return stepSummary.MatchString(request.GetSummary())
}

// IsLoadRound tells whether a change was the leader's answer to load.
func IsLoadRound(request *pb.CommitRequest) bool {
	return roundSummary.MatchString(request.GetSummary())
}

// IsRoutine tells whether a version has only those two kinds of change, which no operator asks for.
func IsRoutine(commit *pb.Commit) bool {
	requests := commit.GetRequests()
	return len(requests) > 0 && !slices.ContainsFunc(requests, func(r *pb.CommitRequest) bool { return !IsStepReport(r) && !IsLoadRound(r) })
}
