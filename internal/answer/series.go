package answer

import (
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/levels"
	"gpubench/internal/backend/origin"
	"gpubench/internal/text/units"
)

// SeriesDisplay is how a series is shown, where that differs from any other.
type SeriesDisplay struct {
	// Unplotted says that a table tells it better than a plot.
	Unplotted bool
	// EqualMetrics says that its first metric matters no more than the others.
	EqualMetrics bool
	// Harness says that it measures gpubench and not the device.
	Harness bool
	// GlobalArms gives, for each arm that reads constant memory, the arm that reads global memory
	// in the same way. It is set where an answer quotes the ratio of their times.
	GlobalArms map[string]string
}

// DisplayOfSeries returns the zero SeriesDisplay for a user's own series.
func DisplayOfSeries(series string) SeriesDisplay {
	switch series {
	case catalog.SeriesClock, catalog.SeriesSharing:
		return SeriesDisplay{Unplotted: true}
	case catalog.SeriesCost:
		return SeriesDisplay{Unplotted: true, GlobalArms: globalCostArms()}
	case catalog.SeriesTable:
		return SeriesDisplay{GlobalArms: map[string]string{catalog.ArmConstant: catalog.ArmGlobal}}
	case catalog.SeriesCaches:
		return SeriesDisplay{Unplotted: true, EqualMetrics: true}
	case catalog.SeriesControl:
		return SeriesDisplay{Harness: true}
	}
	return SeriesDisplay{}
}

func globalCostArms() map[string]string {
	arms := map[string]string{}
	for _, curve := range catalog.CostCurves {
		global := curve.InGlobal()
		if curve.Width > 0 && global != curve.CostCurve {
			arms[curve.Arm()] = global.Arm()
		}
	}
	return arms
}

// Marks returns those of a series' own plot: the end of each cache that the latency curves show.
func Marks(run *result.Run, series string) []Mark {
	if series != catalog.SeriesLatency {
		return nil
	}
	var marks []Mark
	for _, arm := range []string{catalog.ArmConstant, catalog.ArmGlobal} {
		found := levels.Of(readCurve(run, series, arm))
		names := slices.Repeat([]string{arm}, len(found))
		if arm == catalog.ArmGlobal && origin.Of(run) != origin.CPU && len(run.Environment.Devices) > 0 {
			names = levels.Names(found, run.Environment.Devices[0].CacheBytes)
		}
		for i, level := range found {
			if level.Edge {
				marks = append(marks, Mark{float64(level.Bytes), names[i] + " " + units.Size(level.Bytes)})
			}
		}
	}
	return marks
}
