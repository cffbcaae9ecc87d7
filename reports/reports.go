// Package reports turns results into answers, tables and plots. Its functions
// depend on the results alone: they touch no device, and the same results give
// the same bytes on one kind of machine.
//
// Each takes one run or more. Several give one side-by-side report, which
// names them by what differs between their setups, or else by Run.Name.
package reports

import (
	"errors"
	"io"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/render/document"
)

// Text writes the report for a terminal, within 120 columns.
func Text(w io.Writer, runs ...*result.Run) error { return render(w, runs, writeText) }

// Summary writes what Text starts with: the answers, the failed and skipped
// cases, and the warnings.
func Summary(w io.Writer, runs ...*result.Run) error { return render(w, runs, writeSummary) }

// Markdown writes the report for a CI job's summary or a pull-request comment.
// It leaves out tables, and says so, where it would pass 60,000 bytes.
func Markdown(w io.Writer, runs ...*result.Run) error { return render(w, runs, writeMarkdown) }

// HTML writes the report as one page that needs no other file.
func HTML(w io.Writer, runs ...*result.Run) error { return render(w, runs, writeHTML) }

// JSON writes the answers and the summary of every case, without the samples.
func JSON(w io.Writer, runs ...*result.Run) error { return render(w, runs, writeJSON) }

// CSV writes a row for each case and metric.
func CSV(w io.Writer, runs ...*result.Run) error { return render(w, runs, writeCSV) }

func render(w io.Writer, runs []*result.Run, write func(io.Writer, *report) error) error {
	r, err := newReport(runs)
	if err != nil {
		return err
	}
	return write(w, r)
}

func writeSummary(w io.Writer, r *report) error {
	return newBuilder(r, document.Text).summary().Text(w)
}

func writeText(w io.Writer, r *report) error { return newBuilder(r, document.Text).whole().Text(w) }

func writeMarkdown(w io.Writer, r *report) error {
	return newBuilder(r, document.Markdown).whole().Markdown(w)
}

func writeHTML(w io.Writer, r *report) error { return newBuilder(r, document.HTML).whole().HTML(w) }

func checkRuns(runs []*result.Run) error {
	if len(runs) == 0 || slices.Contains(runs, nil) {
		return errors.New("a report needs a run")
	}
	return nil
}
