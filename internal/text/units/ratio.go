package units

import "math"

// Percent writes a share for a reader, to a tenth of a percent and three digits at most: "4.5%", "120%".
func Percent(share float64) string {
	if tenths := math.Round(1000 * share); math.Abs(tenths) < 1000 {
		return Number(tenths/10) + "%"
	}
	return Number(100*share) + "%"
}

// Change writes a relative change with its sign: "+4.5%", "-12%".
func Change(share float64) string {
	text := Percent(share)
	if share > 0 && text != "0%" {
		return "+" + text
	}
	return text
}

// Times writes a ratio for a table or an axis: "1.2×".
func Times(ratio float64) string { return Number(ratio) + "×" }

// Speed words one time divided by another so that the factor is never below 1:
// 0.25 is "4 times faster", and 4 is "4 times slower". The ratio must be positive.
func Speed(timeRatio float64) string {
	factor, direction := Number(timeRatio), "slower"
	if timeRatio < 1 {
		factor, direction = Number(1/timeRatio), "faster"
	}
	if factor == "1" {
		return "equally fast"
	}
	return factor + " times " + direction
}
