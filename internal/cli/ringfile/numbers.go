package ringfile

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// Flags share these parsers, so that a number means the same in a file and on
// the command line. A leading zero never makes one octal.

// ParseDecimal reads a weight or a ratio.
func ParseDecimal(text string) (float64, error) {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0, errors.New("use a number, such as 2 or 0.5")
	}
	return value, nil
}

// ParseCount reads a whole number, which some programs write as 3.0.
func ParseCount(text string) (uint32, error) {
	value, err := ParseDecimal(text)
	if err != nil || value != math.Trunc(value) || value < 1 {
		return 0, errors.New("use a whole number, 1 or more")
	}
	if value > math.MaxUint32 {
		return 0, errors.New("it is too large")
	}
	return uint32(value), nil
}

// CountUpTo is ParseCount with a limit, which its error states.
func CountUpTo(limit uint32) func(string) (uint32, error) {
	return func(text string) (uint32, error) {
		count, err := ParseCount(text)
		if err != nil || count > limit {
			return 0, fmt.Errorf("use a whole number from 1 to %d", limit)
		}
		return count, nil
	}
}

// ParseShard reads a shard's number, which may also be written as 3.0.
func ParseShard(text string) (uint32, error) {
	shard, err := ParseDecimal(text)
	if err != nil || shard != math.Trunc(shard) || shard < 0 || shard > math.MaxUint32 {
		return 0, errors.New("use a shard's number, counting from 0")
	}
	return uint32(shard), nil
}

// ParseBool reads true or false.
func ParseBool(text string) (bool, error) {
	value, err := strconv.ParseBool(text)
	if err != nil {
		return false, errors.New("use true or false")
	}
	return value, nil
}

// ParsePosition reads a place on the circle. A negative one, as Cassandra writes
// them, stands for its two's complement.
func ParsePosition(text string) (uint64, error) {
	if signed, err := strconv.ParseInt(text, 10, 64); err == nil {
		return uint64(signed), nil
	}
	base := 10
	digits, isHex := strings.CutPrefix(text, "0x")
	if isHex {
		base = 16
	}
	value, err := strconv.ParseUint(digits, base, 64)
	if err != nil {
		return 0, errors.New("use a whole number from 0 to 2^64-1, in decimal or as 0x and hex digits, or a negative one down to -2^63")
	}
	return value, nil
}

// ParseTokens reads positions between commas or spaces.
func ParseTokens(text string) ([]uint64, error) {
	var tokens []uint64
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		token, err := ParsePosition(item)
		if err != nil {
			return nil, fmt.Errorf("%.64q is no token; %w", item, err)
		}
		tokens = append(tokens, token)
	}
	return tokens, nil
}
