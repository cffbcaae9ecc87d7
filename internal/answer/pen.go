package answer

import "gpubench/internal/answer/catalog"

// Pen is how an arm is drawn in every picture. Each field counts from 0 in a chart's own order.
type Pen struct{ Colour, Dashes int }

// The colours of constant memory and of the ordinary memory that it is compared with,
// and strong colours for the ways that most often win in Update.
const (
	symbolColour = iota
	bufferColour
	paramsColour
	graphParamsColour
)

var pens = map[string]Pen{
	catalog.ArmToConstant:    {Colour: symbolColour},
	catalog.ArmFromConstant:  {Colour: symbolColour},
	catalog.ArmConstant:      {Colour: symbolColour},
	catalog.ArmBySymbol:      {Colour: symbolColour},
	catalog.ArmToMalloc:      {Colour: bufferColour},
	catalog.ArmFromMalloc:    {Colour: bufferColour},
	catalog.ArmGlobal:        {Colour: bufferColour},
	catalog.ArmByBuffer:      {Colour: bufferColour},
	catalog.ArmByParams:      {Colour: paramsColour},
	catalog.ArmByGraphParams: {Colour: graphParamsColour},
	// Other ways to read the same memory take its colour.
	catalog.ArmUniform:      {symbolColour, 1},
	catalog.ArmUniformWords: {symbolColour, 2},
	catalog.ArmLDG:          {bufferColour, 1},
	catalog.ArmIndirect:     {bufferColour, 2},
}

// PenOf returns an arm's pen, if it has a fixed one. With no series, it returns
// only a pen that the arm has in all series.
func PenOf(series, arm string) (pen Pen, fixed bool) {
	if series != catalog.SeriesSymbolFirst && series != catalog.SeriesMemcpyFirst {
		pen, fixed = pens[arm]
		return pen, fixed
	}
	// The arms of the naive programs are named for their turn, so they take the pen of the call that they make.
	if (series == catalog.SeriesSymbolFirst) == (arm == catalog.ArmSecond) {
		return Pen{Colour: bufferColour}, true
	}
	return Pen{Colour: symbolColour}, true
}
