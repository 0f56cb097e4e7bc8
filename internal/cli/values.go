package cli

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ringward/ringward/internal/cli/ringfile"
)

// These parse the values of flags that several commands have.

func anyText(text string) (string, error) {
	if !utf8.ValidString(text) {
		return "", errors.New("it is not UTF-8")
	}
	return text, nil
}

// someText catches a shell variable that was never set.
func someText(text string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return "", errors.New("it is empty")
	}
	return text, nil
}

// someValidText is for text that goes into a request.
func someValidText(text string) (string, error) {
	if _, err := anyText(text); err != nil {
		return "", err
	}
	return someText(text)
}

func someAddresses(text string) (string, error) {
	return someText(strings.Join(splitList(text), ","))
}

// splitList reads a comma-separated list, which may be empty.
func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
}

// splitIDs is splitList for node ids, which may have spaces inside.
func splitIDs(text string) (ids []string) {
	for id := range strings.SplitSeq(text, ",") {
		if id = strings.TrimSpace(id); id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}

func parseVersion(text string) (uint64, error) {
	version, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, errors.New("use a whole number")
	}
	return version, nil
}

func positiveDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		return 0, errors.New("use a positive time with its unit, such as 10s or 2m")
	}
	return duration, nil
}

// positiveDecimal refuses zero, which client.Node would take for "not given".
func positiveDecimal(text string) (float64, error) {
	number, err := ringfile.ParseDecimal(text)
	if err == nil && number <= 0 {
		err = errors.New("use a number above 0")
	}
	return number, err
}

func positiveInt(text string) (int, error) {
	count, err := ringfile.CountUpTo(math.MaxInt32)(text)
	return int(count), err
}
