package cli

import (
	"fmt"
	"slices"
	"strconv"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/standout"
	medians "gpubench/internal/answer/summary"
	"gpubench/internal/backend/origin"
	"gpubench/internal/render/document"
	"gpubench/internal/render/table"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

// summaryCases are the measurements that a bad slot, a bad card or a far socket would move.
var summaryCases = []struct {
	what, series, arm string
	largest           bool
}{
	{"copy to symbol", catalog.SeriesUpload, catalog.ArmToConstant, false},
	{"pinned copy", catalog.SeriesUploadPinned, catalog.ArmToMalloc, true},
	{"global load", catalog.SeriesLatency, catalog.ArmGlobal, true},
	{"copy and kernel", catalog.SeriesUpdate, catalog.ArmBySymbol, false},
}

// deviceSummary gives a row to each run's device. It ends with notes.
func deviceSummary(runs []*result.Run, notes []string) string {
	t := table.Table{Caption: origin.Of(runs[0]).After("Each device"), Columns: []table.Column{{Name: "device", Number: true}, {Name: "PCI"}, {Name: "link"}}}
	for _, run := range runs {
		d, link := run.Environment.Devices[0], ""
		if d.After != nil && d.After.PCIeWidth > 0 {
			link = fmt.Sprintf("PCIe %d x%d", d.After.PCIeGeneration, d.After.PCIeWidth)
		}
		t.Add(table.Text(strconv.Itoa(d.Ordinal)), table.Text(d.PCI), table.Text(link))
	}
	for _, column := range summaryCases {
		sweep := runs[0].Measured(column.series, column.arm)
		if len(sweep) == 0 {
			continue
		}
		shown := sweep[0]
		if column.largest {
			shown = slices.MaxFunc(sweep, func(a, b *result.Case) int { return a.X.Value - b.X.Value })
		}
		t.Columns = append(t.Columns, table.Column{Name: column.what + ", " + units.Size(shown.X.Value), Number: true})
		for i, run := range runs {
			t.Rows[i] = append(t.Rows[i], table.Text(medianText(run, shown.Name)))
		}
	}
	d := document.Document{Blocks: []document.Block{document.Table{Table: t.Compact()}}}
	for _, sentence := range notes {
		d.Add(document.Paragraph{Text: origin.Of(runs[0]).Before(sentence)})
	}
	return d.String()
}

// oddDevices says, in a sentence each, which devices stand out from others of the same model or could not be judged.
// odd holds the ordinals of those that stand out.
func oddDevices(runs []*result.Run) (sentences, odd []string) {
	var profiles []*standout.Profile
	for _, run := range runs {
		p := standout.NewProfile(ofFirstDevice(run))
		profiles = append(profiles, p)
		if p.Fault != "" {
			sentences = append(sentences, fmt.Sprintf("Device %d: %s.", p.Ordinal, p.Fault))
		}
	}
	judged := 0
	for _, group := range standout.Judge(profiles) {
		judged += len(group.Compared)
		for _, f := range group.Findings {
			odd = append(odd, strconv.Itoa(f.GPU.Ordinal))
			sentences = append(sentences, fmt.Sprintf("Device %d stands out: %s", f.GPU.Ordinal, group.Describe(f)))
		}
	}
	switch {
	case judged == 0:
		return append(sentences, fmt.Sprintf("The devices were not compared, which needs %d of one model and --processes of at least %d. "+
			"To compare two, use gpubench compare.", standout.MinAlike, stat.MinForInterval)), nil
	case len(odd) == 0:
		return append(sentences, fmt.Sprintf("None of the %d devices that could be judged stands out.", judged)), nil
	}
	return sentences, odd
}

// ofFirstDevice returns a run without what its other devices had a part in, so
// that their faults and their other users are not laid to the first.
func ofFirstDevice(run *result.Run) *result.Run {
	if len(run.Environment.Devices) == 1 {
		return run
	}
	own := *run
	own.Environment.Devices, own.SelfTest = run.Environment.Devices[:1], nil
	own.Cases = slices.DeleteFunc(slices.Clone(run.Cases), func(c result.Case) bool {
		return c.Experiment != catalog.Control && !ofOneDevice.MatchString(c.Name)
	})
	return &own
}

// medianText returns the run's median for the case with this name, or else its status.
func medianText(run *result.Run, name string) string {
	i := slices.IndexFunc(run.Cases, func(c result.Case) bool { return c.Name == name })
	if i < 0 {
		return ""
	}
	c := &run.Cases[i]
	if c.Status != result.OK {
		return string(c.Status)
	}
	median := medians.Main(c).Estimate().Value
	if unit := c.Metrics[0].Unit; unit != result.TimeUnit {
		return units.Number(median) + " " + unit
	}
	return units.Time(median)
}
