// Package fleet measures the nodes of a Slurm cluster into one folder, and reads
// such folders and other gatherings of results.
package fleet

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"gpubench/internal/files"
	"gpubench/internal/fleet/slurm"
	"gpubench/internal/text/textfile"
	"gpubench/internal/text/units"
)

// What a folder holds, beside the report.
const (
	// nodesDir has a folder for each node whose run came to its end.
	nodesDir = "nodes"
	// jobsDir has each node's log, and the results of jobs that are running or were replaced.
	jobsDir = "jobs"
)

// The names of its files. A receipt lies beside a node's results.
var ledgerFile, resultsFile, receiptFile = files.FleetJobs.Name, files.Results.Name, files.Receipt.Name

var ledgerDocument = textfile.Document{What: "the record of a fleet's jobs", Format: "gpubench-fleet-jobs", Version: 1}

// Folder is a fleet's folder, with the record of what was submitted.
type Folder struct {
	// Path is absolute.
	Path    string `json:"-"`
	Format  string `json:"format"`
	Version int    `json:"version"`
	// Run holds the flags of `gpubench run`, and Slurm those of sbatch, that were last used.
	// The file has the latter as slurm.SavedFlags gives them.
	Run   []string `json:"run"`
	Slurm []string `json:"slurm"`
	Nodes []*Entry `json:"nodes"`
}

// Entry is the record of one node. Its results outrank it.
type Entry struct {
	Name      string `json:"name"`
	Partition string `json:"partition"`
	// Job is the id of a job that has not been seen to end.
	Job string `json:"job,omitempty"`
	// Failure says why the last attempt gave no results.
	Failure string `json:"failure,omitempty"`
	// Waiting says what a node that has neither results nor Failure waits for.
	Waiting string `json:"waiting,omitempty"`
}

// IsFolder reports whether `gpubench fleet` has written to path. A run's folder
// is not one, whatever else its owner keeps there.
func IsFolder(path string) bool {
	_, err := os.Stat(filepath.Join(path, ledgerFile))
	return err == nil && len(resultsIn(path)) == 0
}

// A node's name becomes a file's.
var nodeName = regexp.MustCompile(`^\w[\w.-]{0,127}$`)

// Open reads the folder at path, which need not exist yet. It writes nothing.
func Open(path string) (*Folder, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	f, name := &Folder{Path: absolute}, filepath.Join(path, ledgerFile)
	text, err := textfile.Load(name, 64*units.MiB)
	if errors.Is(err, fs.ErrNotExist) {
		f.Format, f.Version = ledgerDocument.Format, ledgerDocument.Version
		return f, f.checkUnused()
	} else if err != nil {
		return nil, err
	}
	if err := ledgerDocument.Decode(text, name, f, func() (string, int) { return f.Format, f.Version }); err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for i, e := range f.Nodes {
		if e == nil || !nodeName.MatchString(e.Name) || seen[e.Name] {
			return nil, fmt.Errorf("%s: nodes[%d].name: is not the name of a node, or comes twice", name, i)
		}
		seen[e.Name] = true
	}
	return f, nil
}

func (f *Folder) checkUnused() error {
	for _, name := range []string{resultsFile, nodesDir, jobsDir} {
		if _, err := os.Lstat(filepath.Join(f.Path, name)); err == nil {
			return fmt.Errorf("%s holds %s and no %s, so it is not a fleet's folder: choose another", f.Path, name, ledgerFile)
		}
	}
	return nil
}

// Lock makes the folder, and keeps other calls of fleet out of it. Where the file
// system has no locks, as on some mounts of Lustre, it does without.
func (f *Folder) Lock() (unlock func(), err error) {
	if err := os.MkdirAll(f.Path, 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(f.Path, ".lock"), flock.SetPermissions(0o666))
	if locked, err := lock.TryLock(); err == nil && !locked {
		return nil, fmt.Errorf("another gpubench fleet is running in %s: `gpubench report` on that folder shows its progress", f.Path)
	}
	return func() { _ = lock.Close() }, nil // the lock ends with the process in any case
}

func (f *Folder) save() error {
	saved := *f
	saved.Slurm = slurm.SavedFlags(f.Slurm)
	text, err := json.MarshalIndent(saved, "", "  ")
	if err != nil {
		return err
	}
	folder := files.Folder{Path: f.Path}
	return folder.WriteBytes(files.FleetJobs, append(text, '\n'))
}

// entry returns the node's record, which it adds if there is none.
func (f *Folder) entry(node string) *Entry {
	if i := slices.IndexFunc(f.Nodes, func(e *Entry) bool { return e.Name == node }); i >= 0 {
		return f.Nodes[i]
	}
	f.Nodes = append(f.Nodes, &Entry{Name: node})
	return f.Nodes[len(f.Nodes)-1]
}

// jobName is the name of the folder's jobs and of no others: a copy of the
// folder has its own.
func (f *Folder) jobName() string {
	path, rest := f.Path, ""
	for ; path != filepath.Dir(path); path, rest = filepath.Dir(path), filepath.Join(filepath.Base(path), rest) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
			break
		}
	}
	return fmt.Sprintf("gpubench-%.6x", sha256.Sum256([]byte(filepath.Join(path, rest))))
}

func (f *Folder) resultsDir(node string) string { return filepath.Join(f.Path, nodesDir, node) }
func (f *Folder) logPath(node string) string    { return filepath.Join(f.Path, jobsDir, node+".log") }

// results lists a node's files, one for each GPU.
func (f *Folder) results(node string) []string { return resultsIn(f.resultsDir(node)) }

// resultsIn lists the files that `gpubench run --each-device` saved in dir.
func resultsIn(dir string) []string {
	var paths []string
	entries, _ := os.ReadDir(dir) // a folder that cannot be read holds none
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == resultsFile, name == resultsFile+".gz" && !slices.Contains(paths, filepath.Join(dir, resultsFile)):
			paths = slices.Insert(paths, 0, filepath.Join(dir, name))
		case entry.IsDir() && strings.HasPrefix(name, files.DevicePrefix):
			paths = append(paths, resultsIn(filepath.Join(dir, name))...)
		}
	}
	return paths
}

// setAside makes way for a new job on a node. It keeps the earlier ones' results and logs.
func (f *Folder) setAside(node string) error {
	return errors.Join(files.SetAside(f.resultsDir(node), f.earlier(node), ""), files.SetAside(f.logPath(node), f.earlier(node), ".log"))
}

// earlier begins the paths of what was set aside for a node.
func (f *Folder) earlier(node string) string { return filepath.Join(f.Path, jobsDir, node+".earlier") }
