package fleet

import (
	"bytes"
	"io"
	"math"
	"slices"
	"strconv"

	"gpubench/bench/result"
	"gpubench/internal/answer/standout"
	"gpubench/internal/stat"
	"gpubench/internal/text/textfile"
	"gpubench/internal/text/units"
)

// maxFileBytes is result.Load's own limit.
const maxFileBytes = 512 * units.MiB

// loadProfile reads a results file, or stdin for "-".
func loadProfile(path string, stdin io.Reader) (*standout.Profile, error) {
	var text []byte
	var err error
	if path == "-" {
		path = "standard input"
		text, err = textfile.Read(stdin, path, maxFileBytes)
	} else {
		text, err = textfile.Load(path, maxFileBytes)
	}
	if err != nil {
		return nil, err
	}
	run, err := result.Read(bytes.NewReader(thin(text)), path)
	if err != nil {
		run, err = result.Read(bytes.NewReader(text), path) // for an error that gives the true place
	}
	if err != nil {
		return nil, err
	}
	return standout.NewProfile(run), nil
}

var steadyKey = []byte(`"steady"`)

// thin replaces each process's steady samples with their median, which is all
// that a profile uses. Samples are nearly all of a file, and encoding/json takes
// several times as long over them. A list that is in any way odd stays, for the
// decoder to judge.
func thin(text []byte) []byte {
	out := make([]byte, 0, len(text)/4)
	var samples []float64
	for {
		at := bytes.Index(text, steadyKey)
		if at < 0 {
			return append(out, text...)
		}
		out, text = append(out, text[:at+len(steadyKey)]...), text[at+len(steadyKey):]
		rest, isKey := bytes.CutPrefix(trimmed(text), []byte(":"))
		rest, isList := bytes.CutPrefix(trimmed(rest), []byte("["))
		if !isKey || !isList {
			continue
		}
		list, rest, closed := bytes.Cut(rest, []byte("]"))
		samples = parseSamples(samples[:0], list)
		if !closed || len(samples) == 0 {
			out, text = append(out, text[:len(text)-len(rest)]...), rest
			continue
		}
		out, text = append(strconv.AppendFloat(append(out, ":["...), median(samples), 'g', -1, 64), ']'), rest
	}
}

// trimmed returns text from its first character that is not white space.
func trimmed(text []byte) []byte {
	isSpace := func(c byte) bool { return c == ' ' || c == '\n' || c == '\t' }
	for len(text) > 0 && isSpace(text[0]) {
		text = text[1:]
	}
	return text
}

// parseSamples appends plain decimal numbers, separated by commas. It appends
// none if the list holds anything else.
func parseSamples(samples []float64, list []byte) []float64 {
	for item := range bytes.SplitSeq(bytes.TrimRight(list, " \n\t"), []byte(",")) {
		v, ok := plainNumber(trimmed(item))
		if !ok {
			return samples[:0]
		}
		samples = append(samples, v)
	}
	return samples
}

// plainNumber reads digits with an optional fraction, too few to be out of a sample's range.
func plainNumber(text []byte) (float64, bool) {
	const longest, exactDigits = 25, 15
	if len(text) == 0 || len(text) > longest || len(text) > 1 && text[0] == '0' && text[1] != '.' {
		return 0, false
	}
	digits, decimals := uint64(0), 0
	for i, c := range text {
		switch {
		case c >= '0' && c <= '9':
			digits = 10*digits + uint64(c-'0')
		case c == '.' && decimals == 0 && i > 0 && i < len(text)-1:
			decimals = len(text) - 1 - i
		default:
			return 0, false
		}
	}
	if len(text) <= exactDigits { // both numbers are exact, so the quotient is rounded as ParseFloat would
		return float64(digits) / math.Pow10(decimals), true
	}
	v, err := strconv.ParseFloat(string(text), 64)
	return v, err == nil
}

// median is stat.Median by selection, which sorts only what lies near the middle. It reorders xs.
func median(xs []float64) float64 {
	low, high := 0, len(xs) // the middle one or two stay within xs[low:high]
	for rounds := 0; high-low > 8 && rounds < 32; rounds++ {
		part := xs[low:high]
		a, b, c := part[0], part[len(part)/2], part[len(part)-1]
		pivot, below := max(min(a, b), min(max(a, b), c)), 0
		for i, x := range part {
			part[i], part[below] = part[below], x
			if x < pivot {
				below++
			}
		}
		cut := low + below
		if below == 0 || cut == len(xs)/2 {
			break
		}
		if cut < len(xs)/2 {
			low = cut
		} else {
			high = cut
		}
	}
	slices.Sort(xs[low:high])
	return stat.Middle(xs)
}
