package answer

// Picture says what a plot shows, by naming the arms whose figures it draws.
// Arms that the runs lack are left out, and so is a picture that lacks its first.
type Picture struct {
	Title string
	// Suffix tells its file from that of another picture of the answer.
	Suffix string
	Shows  Quantity
	Curves []Curve
	Marks  []Mark
	// XLabel, if set, replaces the sweep's name and makes its axis linear.
	// YLabel is added to the name of the quantity.
	XLabel, YLabel string
	Scale          Scale
	// Calls is how many of CallByCall are drawn.
	Calls int
	// Bare leaves out the markers, where they would hide a small gap between two curves.
	Bare bool
}

// Quantity is what the curves of a picture give.
type Quantity int

// The quantities.
const (
	// Medians is each arm's own figure along its sweep.
	Medians Quantity = iota
	// Bars is the figure of each arm of series that have no sweep. Any of them may be missing.
	Bars
	// ExtraTime is each arm's time less that of its Base, paired within each process.
	ExtraTime
	// TimeRatio is each arm's time divided by that of its Base, paired within each process.
	// Any of them may be missing. YLabel is then the whole label.
	TimeRatio
	// CallByCall is each arm's first Calls samples, in their order.
	// Any of them may be missing.
	CallByCall
)

// Scale is that of a picture's values.
type Scale int

// The scales.
const (
	// AsSeries is the scale of the series' own plot.
	AsSeries Scale = iota
	FromZero
	Log
)

// Curve is one arm in a picture.
type Curve struct {
	Series string
	// Panel is empty for the panel that Typical chooses.
	Panel     string
	Arm, Base string
	// Label, if set, replaces the arm's, and the curve then has a colour of its own.
	Label string
	// Clipped ends the curve where the picture's first does.
	Clipped bool
}

// Mark labels a place in a sweep.
type Mark struct {
	X     float64
	Label string
}
