package cli

import (
	"errors"
	"io"
	"io/fs"

	"gpubench/internal/files"
	"gpubench/internal/gate"
	"gpubench/internal/gate/history"
	"gpubench/internal/gate/regress"
)

// verdictFiles are the files of gate's --out, beside those of a measured run.
var verdictFiles = []files.File{files.Summary, files.CompareMarkdown, files.CompareJSON, files.ComparePage, files.HistoryPage}

// prepareOut makes sure that --out can take every file of this job. Only then does
// it remove an earlier job's verdict, which must not pass for this one's.
func (j *gateJob) prepareOut(measures bool) (err error) {
	if j.out == "" {
		return nil
	}
	j.reports, err = files.Prepare(j.out, true, verdictFiles...)
	if err != nil {
		return err
	}
	if measures {
		j.results, err = prepareRunFolder(j.out, true)
		if err != nil {
			return err
		}
	}
	return j.reports.Remove(verdictFiles...)
}

// saveNoVerdict writes the summary of a job that failed before it could judge.
func (j *gateJob) saveNoVerdict() error {
	if j.reports == nil {
		return nil
	}
	// The error itself stays in the log, since it may quote the input or a variable.
	return j.reports.WriteBytes(files.Summary, []byte("## Nothing was judged\n\nThe log of gpubench gate says why.\n"))
}

func (j *gateJob) saveReports(c *regress.Comparison) error {
	if j.reports == nil {
		return nil
	}
	for _, report := range []struct {
		file  files.File
		write func(io.Writer) error
	}{{files.Summary, c.Markdown}, {files.CompareMarkdown, c.Markdown}, {files.CompareJSON, c.JSON}, {files.ComparePage, c.HTML}} {
		if err := j.reports.Write(report.file, report.write); err != nil {
			return err
		}
	}
	past, err := history.Open(gate.HistoryDir(j.gate.Dir), nil)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(past.Runs) == 0 {
		return nil
	} else if err != nil {
		return err
	}
	past.FindShifts(&j.compare.options.Thresholds)
	return j.reports.Write(files.HistoryPage, past.HTML)
}
