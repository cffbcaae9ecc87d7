package results

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"gpubench/internal/text/units"
)

// Binary data come with no type, so each window is read as what its content
// suggests. A buffer may hold an array of floats and then one of indices.
const windowBytes = 64 * units.KiB

// encoding is a way to read binary data as numbers.
type encoding struct {
	name      string
	size      int
	precision float64
	// decode also says whether a program is likely to have such a value in this encoding.
	decode func(word []byte) (n number, likely bool)
}

// encodings are tried in order. Two floats also look like a double, whose
// rounding would hide a large error in one of them.
var encodings = []encoding{
	{"floats", 4, singlePrecision, func(word []byte) (number, bool) {
		bits := binary.LittleEndian.Uint32(word)
		return floatOrInteger(float64(math.Float32frombits(bits)), int64(int32(bits)), 1<<23, 1e20)
	}},
	{"doubles", 8, doublePrecision, func(word []byte) (number, bool) {
		bits := binary.LittleEndian.Uint64(word)
		return floatOrInteger(math.Float64frombits(bits), int64(bits), 1<<52, 1e100)
	}},
	{"integers", 4, 0, func(word []byte) (number, bool) {
		return number{value: float64(int32(binary.LittleEndian.Uint32(word))), exact: true}, true
	}},
}

// floatOrInteger chooses between two readings of one word. An integer below
// maxInteger would be a denormal float or a NaN, and a float is likely between 1/maxFloat and maxFloat.
func floatOrInteger(float float64, integer, maxInteger int64, maxFloat float64) (n number, likely bool) {
	switch size := math.Abs(float); {
	case size == 0:
		return number{}, true
	case -maxInteger < integer && integer < maxInteger:
		return number{value: float64(integer), exact: true}, true
	case math.IsNaN(size) || math.IsInf(size, 0):
		return number{value: float64(integer), exact: true, notFinite: true}, false
	default:
		return number{value: float}, 1/maxFloat < size && size < maxFloat
	}
}

// read decodes a window, and counts its unlikely values.
func (e encoding) read(window []byte) (numbers []number, unlikely int) {
	numbers = make([]number, 0, len(window)/e.size+1)
	for word := range slices.Chunk(window, e.size) {
		if len(word) < e.size {
			word = append(word, make([]byte, e.size-len(word))...)
		}
		n, likely := e.decode(word)
		numbers = append(numbers, n)
		if !likely {
			unlikely++
		}
	}
	return numbers, unlikely
}

// decodeAll reads the original's windows in the first encoding that fits them.
func decodeAll(windows [][]byte) (e encoding, runs [][]number) {
	// A quarter or more of random words are unlikely as either kind of float.
	const maxUnlikely = 0.05
	candidates := encodings
	if packed(windows[0]) {
		candidates = encodings[len(encodings)-1:]
	}
	for _, e = range candidates {
		runs = nil
		unlikely := 0
		for _, window := range windows {
			numbers, count := e.read(window)
			runs, unlikely = append(runs, numbers), unlikely+count
		}
		if float64(unlikely) <= maxUnlikely*float64(len(runs)*len(runs[0])) {
			break
		}
	}
	return e, runs
}

// packed reports whether the two halves of a word start with the same few bytes, as
// in an array of 16-bit or 8-bit values. A float's lower half starts with any byte.
func packed(window []byte) bool {
	const minWords, minShare = 8, 0.9
	var upper [256]bool
	for i := 3; i < len(window); i += 4 {
		upper[window[i]] = true
	}
	var words, alike float64
	for i := 1; i < len(window); i += 4 {
		if window[i] != 0 {
			words++
			if upper[window[i]] {
				alike++
			}
		}
	}
	return words >= minWords && alike >= minShare*words
}

// compareBinary takes kept Blobs.
func (s *Store) compareBinary(originals []Blob, variant Blob) (difference, error) {
	if !allEqual(originals, func(a, b Blob) bool { return a.size == b.size }) {
		return difference{agreement: noisy}, nil
	}
	if variant.size != originals[0].size {
		return difference{reshaped, fmt.Sprintf("%d bytes, where the original has %d", variant.size, originals[0].size)}, nil
	}
	worst := difference{agreement: similar}
	for offset := int64(0); offset < variant.size && worst.agreement < changed; offset += windowBytes {
		windows := make([][]byte, 1+len(originals))
		for i, b := range append([]Blob{variant}, originals...) {
			var err error
			if windows[i], err = s.read(b, offset, windowBytes); err != nil {
				return worst, err
			}
		}
		worst = worse(worst, compareWindow(windows[1:], windows[0], offset))
	}
	// Threads that append to one list fill it in another order each time.
	reordered := !allEqual(originals, func(a, b Blob) bool { return a == b })
	if reordered && worst.agreement > similar && allEqual(append([]Blob{variant}, originals...), func(a, b Blob) bool { return a.bag == b.bag }) {
		return difference{agreement: similar}, nil
	}
	return worst, nil
}

func compareWindow(originals [][]byte, variant []byte, offset int64) difference {
	if slices.ContainsFunc(originals, func(window []byte) bool { return bytes.Equal(window, variant) }) {
		return difference{}
	}
	e, runs := decodeAll(originals)
	numbers, _ := e.read(variant)
	a, at := compareNumbers(runs, numbers, e.precision)
	if a == similar && leans(runs, numbers, e.precision) {
		return difference{agreement: biased}
	}
	if a != noisy {
		return difference{a, fmt.Sprintf("%s at byte %d, where the original has %s, if they are %s", numbers[at], offset+int64(at*e.size), runs[0][at], e.name)}
	}
	// Random samples, or items in a random order, cannot be shown to be right. Their mean can still show them wrong.
	means := make([][]number, len(runs))
	for i, run := range runs {
		means[i] = mean(run)
	}
	a, _ = compareNumbers(means, mean(numbers), singlePrecision)
	if a < strayed {
		return difference{agreement: noisy}
	}
	return difference{strayed, fmt.Sprintf("a mean of %.6g from byte %d on, where the original has %.6g", mean(numbers)[0].value, offset, means[0][0].value)}
}

// leans reports whether the numbers that the original has the same each time have,
// on average, grown or shrunk by more than rounding makes likely.
func leans(originals [][]number, variant []number, precision float64) bool {
	const minCount, maxShareOfPrecision = 32, 1.0 / 30
	var count, growth, size float64
	for i, v := range variant {
		if r := rangeAt(originals, i, 0); !r.varies(precision) && !r.exact && r.scale > 0 {
			count++
			growth += math.Abs(v.value) - r.scale
			size += r.scale
		}
	}
	return count >= minCount && math.Abs(growth) > maxShareOfPrecision*precision*size
}

func mean(numbers []number) []number {
	var sum float64
	for _, n := range numbers {
		sum += n.value / float64(len(numbers))
	}
	return []number{{value: sum}}
}
