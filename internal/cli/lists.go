package cli

import (
	"fmt"
	"math/bits"
	"regexp"
	"strconv"
	"strings"

	"gpubench/internal/text/units"
)

// grouped matches what could be one number with commas between its thousands.
var grouped = regexp.MustCompile(`(?i)^[1-9]\d{0,2}(?:,\d{3})+`)

// parseSizes reads a list of sizes. It refuses "4,096" and "65,536", which are
// more likely one size than two, and takes "4,256".
func parseSizes(text string) ([]int, error) {
	var sizes []int
	for rest, more := text, true; more; {
		rest = strings.TrimSpace(rest)
		if number := groupedNumber(rest); number != "" {
			return nil, fmt.Errorf("%q is ambiguous, since commas separate sizes: write %s for one size, or give each size its unit, as in 4B,96B",
				number, strings.ReplaceAll(number, ",", ""))
		}
		var item string
		item, rest, more = strings.Cut(rest, ",")
		size, err := units.ParseSize(strings.TrimSpace(item))
		if err != nil {
			return nil, err
		}
		sizes = append(sizes, size)
	}
	return sizes, nil
}

// groupedNumber returns the start of a list if that reads as one number: a group
// has a leading zero, or the groups make a power of two.
func groupedNumber(list string) string {
	number := grouped.FindString(list)
	if after := list[len(number):]; after != "" && after[0] >= '0' && after[0] <= '9' {
		number = number[:max(0, strings.LastIndexByte(number, ','))] // the last item is longer than a group
	}
	for ; strings.Contains(number, ","); number = number[:strings.LastIndexByte(number, ',')] {
		joined, _ := strconv.ParseUint(strings.ReplaceAll(number, ",", ""), 10, 64) // too many digits give no power of two
		if bits.OnesCount64(joined) == 1 || strings.HasPrefix(number[strings.IndexByte(number, ','):], ",0") && strings.Count(number, ",") == 1 {
			return number
		}
	}
	return ""
}

// maxInRange keeps a mistyped range from filling the memory.
const maxInRange = 1024

// parseDevices reads "all", or a list of numbers and ranges such as "0,2-3". All is nil.
func parseDevices(text string) ([]int, error) {
	if strings.EqualFold(text, "all") {
		return nil, nil
	}
	var ordinals []int
	for item := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.Atoi(strings.TrimSpace(from))
		last, errLast := strconv.Atoi(strings.TrimSpace(to))
		if errFirst != nil || errLast != nil || last < first || last-first >= maxInRange {
			return nil, fmt.Errorf("%q is not a device's number or a rising range of them: write 0,1 or 0-3 or all", strings.TrimSpace(item))
		}
		for step := range last - first + 1 {
			ordinals = append(ordinals, first+step)
		}
	}
	return ordinals, nil
}
