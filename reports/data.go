package reports

import (
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"time"

	"gpubench/bench/result"
	"gpubench/internal/answer"
	"gpubench/internal/answer/summary"
	"gpubench/internal/text/safe"
)

// provenance says where a number comes from. Every JSON object with a figure is inside one that has it.
type provenance struct {
	Run      int    `json:"run"`
	Kind     string `json:"kind"`
	Emulated bool   `json:"emulated"`
}

func (s *source) provenance() provenance { return provenance{s.index + 1, s.Kind(), s.Emulated} }

type jsonReport struct {
	// Emulated says that some run is.
	Emulated  bool         `json:"emulated"`
	Answers   []jsonAnswer `json:"answers"`
	StandsOut []standout   `json:"stands_out"`
	Runs      []jsonRun    `json:"runs"`
}

type jsonAnswer struct {
	answer.Answer
	provenance
}

type jsonRun struct {
	provenance
	Name        string             `json:"name"`
	Started     time.Time          `json:"started"`
	Command     []string           `json:"command,omitempty"`
	Partial     bool               `json:"partial"`
	SelfTest    *result.Failure    `json:"self_test_failure,omitempty"`
	Warnings    []string           `json:"warnings,omitempty"`
	Floor       float64            `json:"floor_ns,omitempty"`
	Environment result.Environment `json:"environment"`
	Cases       []jsonCase         `json:"cases"`
}

// jsonCase is a case with summaries in the place of its samples.
type jsonCase struct {
	*result.Case
	Kind    string    `json:"kind"`
	Metrics []figures `json:"metrics,omitempty"`
}

// figures is the summary of one metric. What is not known is nil.
type figures struct {
	Unit         string           `json:"unit"`
	Better       result.Direction `json:"better"`
	Median       *float64         `json:"median"`
	Low          *float64         `json:"low"`
	High         *float64         `json:"high"`
	P5           *float64         `json:"p5"`
	P95          *float64         `json:"p95"`
	P99          *float64         `json:"p99"`
	MAD          *float64         `json:"mad"`
	Rate         *float64         `json:"bytes_per_second"`
	Processes    int              `json:"processes"`
	Samples      int              `json:"samples"`
	Warmup       int              `json:"warmup_samples"`
	WarmupMedian *float64         `json:"warmup_median"`
	Outliers     int              `json:"outliers"`
	Throttled    int              `json:"throttled"`
	Unsettled    int              `json:"unsettled_processes"`
	TwoModes     bool             `json:"two_modes"`
}

func figuresOf(c *result.Case, summaries []summary.Summary) []figures {
	var all []figures
	for i, s := range summaries {
		f := figures{Unit: c.Metrics[i].Unit, Better: c.Metrics[i].Better,
			Median: finite(s.Value), Low: finite(s.Low), High: finite(s.High),
			P5: finite(s.P5), P95: finite(s.P95), P99: finite(s.P99), MAD: finite(s.MAD),
			Processes: s.N, Samples: s.Samples, Warmup: s.Warmup, WarmupMedian: finite(warmupMedian(&c.Metrics[i])),
			Outliers: s.Outliers, Throttled: s.Throttled, Unsettled: s.Unsettled, TwoModes: s.TwoModes}
		if s.BytesPerSecond > 0 {
			f.Rate = finite(s.BytesPerSecond)
		}
		all = append(all, f)
	}
	return all
}

func finite(v float64) *float64 {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return nil
	}
	return &v
}

func writeJSON(w io.Writer, r *report) error {
	out := jsonReport{Answers: []jsonAnswer{}, StandsOut: append([]standout{}, r.standouts...)}
	for _, run := range r.runs {
		out.Emulated = out.Emulated || run.Emulated
		for _, a := range run.answers {
			e := estimate(a)
			a.Value, a.Low, a.High = finite(e.Value), finite(e.Low), finite(e.High)
			out.Answers = append(out.Answers, jsonAnswer{a, run.provenance()})
		}
		cases := make([]jsonCase, len(run.Cases))
		for i := range run.Cases {
			cases[i] = jsonCase{&run.Cases[i], run.Kind(), figuresOf(&run.Cases[i], run.summaries[i])}
		}
		out.Runs = append(out.Runs, jsonRun{run.provenance(), run.name, run.Started, run.Command, run.Partial,
			run.SelfTest, run.Warnings, run.floor, run.Environment, cases})
	}
	return safe.WriteJSON(w, out)
}

var csvHeader = []string{"run", "kind", "host", "device", "backend", "case", "experiment", "series", "panel", "arm", "label",
	"x_key", "x", "bytes", "status", "reason", "unit", "better", "median", "low", "high", "p5", "p95", "p99", "mad",
	"bytes_per_second", "processes", "samples", "warmup_samples", "warmup_median", "outliers", "throttled",
	"unsettled_processes", "two_modes", "stands_out"}

func writeCSV(w io.Writer, r *report) error {
	type place struct {
		run  int
		name string
	}
	odd := map[place]bool{}
	for _, s := range r.standouts {
		for _, name := range s.Cases {
			odd[place{s.Run - 1, name}] = true
		}
	}
	rows := [][]string{csvHeader}
	for _, run := range r.runs {
		for i := range run.Cases {
			for _, row := range csvRows(run, i) {
				row = append(row, make([]string, len(csvHeader)-len(row))...)
				row[len(row)-1] = strconv.FormatBool(odd[place{run.index, run.Cases[i].Name}])
				rows = append(rows, row)
			}
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// csvRows returns a row for each metric of a case, or one short row with the
// reason that it has none.
func csvRows(run *source, index int) [][]string {
	c := &run.Cases[index]
	why := ""
	if run.summaries[index] == nil {
		why = reason(c)
	}
	x := ""
	if c.X.Key != "" {
		x = strconv.Itoa(c.X.Value)
	}
	row := func(more ...string) []string {
		cells := []string{strconv.Itoa(run.index + 1), run.Kind(), run.Environment.Host, run.DeviceName(), run.Environment.Backend,
			c.Name, c.Experiment, c.Series, c.Panel, c.Arm, c.Label, c.X.Key, x,
			ifKnown(c.Bytes, strconv.Itoa(c.Bytes)), string(c.Status), why}
		for i, cell := range cells {
			cells[i] = safe.CSV(cell)
		}
		return append(cells, more...)
	}
	var rows [][]string
	for _, f := range figuresOf(c, run.summaries[index]) {
		rows = append(rows, row(safe.CSV(f.Unit), safe.CSV(string(f.Better)), decimal(f.Median), decimal(f.Low), decimal(f.High),
			decimal(f.P5), decimal(f.P95), decimal(f.P99), decimal(f.MAD), decimal(f.Rate),
			strconv.Itoa(f.Processes), strconv.Itoa(f.Samples), strconv.Itoa(f.Warmup), decimal(f.WarmupMedian),
			strconv.Itoa(f.Outliers), strconv.Itoa(f.Throttled), strconv.Itoa(f.Unsettled), strconv.FormatBool(f.TwoModes)))
	}
	if rows == nil {
		return [][]string{row()}
	}
	return rows
}

// decimal writes twelve digits, which hides the rounding of interpolated figures.
func decimal(v *float64) string {
	if v == nil {
		return ""
	}
	return strconv.FormatFloat(*v, 'g', 12, 64)
}
