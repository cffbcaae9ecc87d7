package suite

import (
	"fmt"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/answer/catalog"
)

// planAllVisible declares the naive program's first call once more, in a process
// that sees every device: the driver starts each one that is visible.
func planAllVisible(p *bench.Plan) {
	if len(p.Devices) == 1 {
		return
	}
	p.Series(catalog.SeriesAllVisible, fmt.Sprintf("The first call with all %d devices visible", len(p.Devices)))
	call := inConstant.call(plainUpload)
	p.Add(bench.Case{
		Axes: []bench.Axis{
			{Key: "visible", Value: "all"}, {Key: "step", Value: catalog.ArmFirst}, {Key: "call", Value: p.API.Name(call)},
		},
		Series: catalog.SeriesAllVisible, Arm: catalog.ArmFirst, Label: naiveLabel(p.API, inConstant) + " as the first call",
		Calls:        []cuda.Call{call, cuda.CallDeviceSynchronize},
		FewProcesses: true, Detail: true,
		Script: &bench.Script{AllDevices: true, Run: func(c *bench.Cold) error { return runNaive(c, inConstant, inBuffer) }},
	})
}
