// Package units reads and writes sizes and times as people do.
package units

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Sizes in bytes.
const (
	KiB = 1 << 10
	MiB = 1 << 20
	GiB = 1 << 30
)

var binaryUnits = []struct {
	name  string
	bytes int
}{{"GiB", GiB}, {"MiB", MiB}, {"KiB", KiB}}

var sizePattern = regexp.MustCompile(`^(\d+(?:\.\d+)?)\s*(?:([kmg])(ib|i|b)?|b)?$`)

// ParseSize reads a positive size such as "4", "64KiB" or "1.5 MiB". K, M and G
// alone are binary too. KB, MB and GB are refused, since people mean two things
// by them.
func ParseSize(text string) (int, error) {
	match := sizePattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return 0, fmt.Errorf("%q is not a size: write bytes, or a number with KiB or MiB", text)
	}
	if match[3] == "b" {
		return 0, fmt.Errorf("size %q is ambiguous: write %s%siB, or the number of bytes", text, match[1], strings.ToUpper(match[2]))
	}
	if _, fraction, _ := strings.Cut(match[1], "."); match[2] == "" && len(fraction) == 3 {
		return 0, fmt.Errorf("size %q is ambiguous: write a number of bytes with no point in it", text)
	}
	bytes, err := strconv.ParseFloat(match[1], 64)
	if match[2] != "" {
		bytes *= math.Pow(KiB, float64(strings.Index("kmg", match[2])+1))
	}
	if err != nil || bytes > 1<<50 {
		return 0, fmt.Errorf("size %q is too large", text)
	}
	if bytes < 1 || bytes != math.Trunc(bytes) {
		return 0, fmt.Errorf("size %q is not a positive whole number of bytes", text)
	}
	return int(bytes), nil
}

// SizeName writes a size exactly and without spaces, for a case's name: "4KiB", "576B".
func SizeName(bytes int) string {
	for _, unit := range binaryUnits {
		if bytes >= unit.bytes && bytes%unit.bytes == 0 {
			return strconv.Itoa(bytes/unit.bytes) + unit.name
		}
	}
	return strconv.Itoa(bytes) + "B"
}

// Size writes a size for a reader: "4 KiB", "2.25 KiB", and "32764 B" where
// rounding would hide the difference from a neighbour.
func Size(bytes int) string {
	for _, unit := range binaryUnits {
		if bytes >= unit.bytes && bytes%(unit.bytes/8) == 0 {
			return strconv.FormatFloat(float64(bytes)/float64(unit.bytes), 'f', -1, 64) + " " + unit.name
		}
	}
	return strconv.Itoa(bytes) + " B"
}

// RoughSize writes a size that was measured or summed, to three digits: "3.56 MiB".
func RoughSize(bytes float64) string {
	for _, unit := range binaryUnits {
		if bytes >= float64(unit.bytes) {
			return Number(bytes/float64(unit.bytes)) + " " + unit.name
		}
	}
	return Number(bytes) + " B"
}

// Number writes v to three significant digits, and never with an exponent.
func Number(v float64) string {
	if v == 0 {
		return "0"
	}
	if math.Abs(v) >= 1000 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// Count words a number of things: "1 case", "2 processes".
func Count(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "copy"):
		return fmt.Sprintf("%d %sies", n, strings.TrimSuffix(noun, "y"))
	case strings.HasSuffix(noun, "s") || strings.HasSuffix(noun, "ch"):
		return fmt.Sprintf("%d %ses", n, noun)
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Time writes a time in nanoseconds for a reader: "2.5 µs".
func Time(ns float64) string { return scaled(ns, "ns", "µs", "ms", "s") }

// Rate writes a throughput in bytes per second for a reader: "12.1 GB/s".
func Rate(bytesPerSecond float64) string {
	return scaled(bytesPerSecond, "B/s", "kB/s", "MB/s", "GB/s", "TB/s")
}

func scaled(v float64, names ...string) string {
	for len(names) > 1 && math.Abs(v) >= 999.5 {
		v, names = v/1000, names[1:]
	}
	return Number(v) + " " + names[0]
}
