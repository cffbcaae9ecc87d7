package overview

import (
	"bytes"
	"regexp"

	"gpubench/internal/files"
)

var plotNames = regexp.MustCompile(`(?i)^fleet-\d+-\d+-[a-z0-9-]+\.png$`)

// CheckFolder fails if dir holds a report's file that gpubench did not write.
func CheckFolder(dir string) error {
	folder := files.Folder{Path: dir}
	if err := folder.Check(files.Fleet, files.ReportPage); err != nil {
		return err
	}
	return folder.CheckPlots(plotNames)
}

// Save writes fleet.json, report.html and plots into dir.
func (f *Fleet) Save(dir string) error {
	folder := files.Folder{Path: dir}
	if err := folder.Check(files.Fleet); err != nil {
		return err
	}
	var html bytes.Buffer
	if err := f.HTML(&html); err != nil {
		return err
	}
	if err := folder.WriteReport(html.Bytes(), f.PlotFiles(), nil); err != nil {
		return err
	}
	return folder.Write(files.Fleet, f.JSON)
}
