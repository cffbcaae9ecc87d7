package suite

import (
	"fmt"

	"gpubench/bench/experiment"
	"gpubench/cuda"
	"gpubench/internal/answer/catalog"
)

// planAllVisible declares the naive program's first call once more, in a process
// that sees every device: the driver starts each one that is visible.
func planAllVisible(p *experiment.Plan) {
	if len(p.Devices) == 1 {
		return
	}
	p.Series(catalog.SeriesAllVisible, fmt.Sprintf("The naive program with all %d devices visible, where the others see one", len(p.Devices)))
	call := inConstant.call(plainUpload)
	p.Add(experiment.Case{
		Axes: []experiment.Axis{
			{Key: "visible", Value: "all"}, {Key: "step", Value: catalog.ArmFirst}, {Key: "call", Value: p.API.Name(call)},
		},
		Series: catalog.SeriesAllVisible, Arm: catalog.ArmFirst, Label: naiveLabel(p.API, inConstant) + " as the first call",
		Calls:        []cuda.Call{call, cuda.CallDeviceSynchronize},
		FewProcesses: true,
		Script:       &experiment.Script{AllDevices: true, Run: func(c *experiment.Cold) error { return runNaive(c, inConstant, inBuffer) }},
	})
}
