package catalog

// Read. The main metric of a latency or divergence case is UnitCycles, or
// UnitLoadTime on a device with no cycle counter.
const (
	// SeriesLatency sweeps the working set, with an arm for each memory.
	SeriesLatency = "latency"
	// SeriesDivergence sweeps the distinct addresses in a warp.
	SeriesDivergence = "divergence"
	// SeriesLookup, which has the two panels below, and SeriesCoefficients fill
	// the whole device. Their main metric is UnitReadRate.
	SeriesLookup       = "lookup"
	SeriesCoefficients = "coefficients"
	// SeriesClock has the one arm ArmClock, with UnitClockCost and UnitClockRate.
	SeriesClock = "clock"

	PanelUniform   = "uniform indices"
	PanelScattered = "scattered indices"

	ArmConstant = "constant"
	ArmUniform  = "uniform"
	ArmGlobal   = "global"
	ArmLDG      = "ldg"
	ArmIndirect = "indirect"
	ArmShared   = "shared"
	ArmParam    = "param"
	ArmClock    = "clock"

	UnitCycles     = "cycles/load"
	UnitLoadTime   = "ns/load"
	UnitColdCycles = "cold-cycles/load"
	// UnitReadRate counts each thread's reads, in thousand millions a second.
	UnitReadRate = "Greads/s"
	// UnitWarpCycles is one multiprocessor's cycles for each read by a warp.
	UnitWarpCycles = "cycles/warp-read"
	UnitClockCost  = "cycles/round"
	UnitClockRate  = "MHz"
)
