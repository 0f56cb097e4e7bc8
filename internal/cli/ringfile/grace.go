package ringfile

import (
	"errors"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
)

// never is written for a negative grace, which is how the API says it.
const never = "never"

// ParseGrace reads a ring's grace.
func ParseGrace(text string) (*durationpb.Duration, error) {
	if text == never {
		return durationpb.New(-time.Second), nil
	}
	grace, err := time.ParseDuration(text)
	if err != nil || grace < 0 {
		return nil, errors.New("use a time with its unit, such as 30s or 5m, or never")
	}
	return durationpb.New(grace), nil
}

// ParseInterval reads a ring's load interval.
func ParseInterval(text string) (*durationpb.Duration, error) {
	interval, err := time.ParseDuration(text)
	if err != nil {
		return nil, errors.New("use a time with its unit, such as 500ms or 10s")
	}
	return durationpb.New(interval), nil
}

// FormatGrace is the inverse of ParseGrace.
func FormatGrace(grace *durationpb.Duration) string {
	if grace.AsDuration() < 0 {
		return never
	}
	return grace.AsDuration().String()
}
