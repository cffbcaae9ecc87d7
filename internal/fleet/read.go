package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/answer/facts"
	"gpubench/internal/answer/standout"
	"gpubench/internal/backend/origin"
	"gpubench/internal/files"
	"gpubench/internal/parallel"
)

// MaxResults is the most GPUs in one report. It bounds the page and the memory.
const MaxResults = 10_000

func checkCount(results int) error {
	if results > MaxResults {
		return fmt.Errorf("%d results are more than the %d that one report takes", results, MaxResults)
	}
	return nil
}

// Read returns the folder's nodes as they stand, and asks Slurm nothing. A node
// whose results cannot be read has failed. known holds those that need no reading.
func (f *Folder) Read(ctx context.Context, known map[string][]*standout.Profile) ([]standout.Member, error) {
	return f.readAll(ctx, known, nil)
}

func (f *Folder) readAll(ctx context.Context, known map[string][]*standout.Profile, progress func(done float64)) ([]standout.Member, error) {
	files, count := make([][]string, len(f.Nodes)), 0
	for i, e := range f.Nodes {
		files[i] = f.results(e.Name)
		count += len(files[i])
	}
	if err := checkCount(count); err != nil {
		return nil, err
	}
	members := make([]standout.Member, len(f.Nodes))
	err := parallel.Loop{Progress: progress}.Run(len(f.Nodes), func(i int) error {
		if e := f.Nodes[i]; known[e.Name] != nil {
			members[i] = standout.NewMember(e.Name, known[e.Name])
		} else {
			members[i] = f.read(e, files[i])
		}
		return ctx.Err()
	})
	return members, err
}

func (f *Folder) read(e *Entry, files []string) standout.Member {
	if len(files) == 0 {
		m := standout.Member{Name: e.Name, Failure: e.Failure, Waiting: e.Waiting}
		if m.Failure+m.Waiting == "" {
			m.Waiting = "its results are missing"
		}
		return m
	}
	gpus := make([]*standout.Profile, len(files))
	for i, file := range files {
		var err error
		if gpus[i], err = loadProfile(file, nil); err != nil {
			return standout.Member{Name: e.Name, Failure: err.Error()}
		}
	}
	m := standout.NewMember(e.Name, gpus)
	m.Failure = f.shortfall(e.Name, len(files))
	return m
}

// Gather reads results that were collected some other way. Each path is a file,
// a run's folder, a folder of those, "-" for stdin, or a fleet's folder, which must come alone. It
// holds the samples of only a few files at a time. With spare, a file that cannot
// be read fails only its node, as in a fleet's folder, unless none can be. So does
// a run that fell back on the emulator or a CPU where others had a GPU.
func Gather(ctx context.Context, paths []string, stdin io.Reader, spare bool, progress func(done float64)) ([]standout.Member, error) {
	if len(paths) == 1 && IsFolder(paths[0]) {
		f, err := Open(paths[0])
		if err != nil {
			return nil, err
		}
		return f.readAll(ctx, nil, progress)
	}
	files, err := expand(paths)
	if err != nil {
		return nil, err
	}
	gpus, faults := make([]*standout.Profile, len(files)), make([]error, len(files))
	err = parallel.Loop{Progress: progress}.Run(len(files), func(i int) error {
		gpus[i], faults[i] = loadProfile(files[i], stdin)
		if spare {
			return ctx.Err()
		}
		return cmp.Or(faults[i], ctx.Err())
	})
	if err == nil && !slices.Contains(faults, nil) {
		err = cmp.Or(faults...)
	}
	if err != nil {
		return nil, err
	}
	if spare {
		failWithoutGPU(gpus)
	}
	return byNode(gpus, faults, files), nil
}

func failWithoutGPU(gpus []*standout.Profile) {
	if !slices.ContainsFunc(gpus, func(p *standout.Profile) bool { return p != nil && p.Kind == origin.Measured }) {
		return
	}
	for _, p := range gpus {
		if p != nil && p.Kind != origin.Measured {
			p.Fault = p.Kind.After("it ran on no GPU, although other nodes had one: its device was " + p.Device)
		}
	}
}

// FurtherGPUs counts the results that Gather would find beyond one for each path.
func FurtherGPUs(paths []string) int {
	files, _ := expand(paths) // reading them finds the same fault
	return max(len(files)-len(paths), 0)
}

// Members is Gather for runs that were already read from these files.
func Members(runs []*result.Run, files []string) []standout.Member {
	gpus := make([]*standout.Profile, len(runs))
	parallel.Each(len(runs), func(i int) { gpus[i] = standout.NewProfile(runs[i]) })
	return byNode(gpus, make([]error, len(runs)), files)
}

// expand lists each file once, however many paths lead to it: a second copy
// would count as a second GPU that agrees.
func expand(paths []string) ([]string, error) {
	if err := checkCount(len(paths)); err != nil {
		return nil, err
	}
	var files []string
	seen := map[string]bool{}
	for _, path := range paths {
		found := []string{filepath.Clean(path)}
		switch info, err := os.Stat(path); {
		case path == "-" && seen[path]:
			return nil, errors.New("standard input (-) can be read only once")
		case path == "-":
		case err != nil:
			return nil, err
		case !info.IsDir():
		case IsFolder(path):
			return nil, fmt.Errorf("%s is a fleet's folder: report it alone, or set two against each other with `gpubench compare`", path)
		default:
			found = resultsUnder(path)
		}
		for _, file := range found {
			if !seen[file] {
				seen[file], files = true, append(files, file)
			}
		}
	}
	return files, checkCount(len(files))
}

// resultsUnder lists the results of a run's folder. A folder that holds the folders of
// runs stands for all its entries, so that a node whose results are missing fails.
func resultsUnder(dir string) []string {
	if own := resultsIn(dir); len(own) > 0 {
		return own
	}
	entries, _ := os.ReadDir(dir) // a folder that cannot be read holds none
	isRun := func(entry os.DirEntry) bool { return len(resultsIn(filepath.Join(dir, entry.Name()))) > 0 }
	if !slices.ContainsFunc(entries, isRun) {
		return []string{filepath.Join(dir, resultsFile)} // which reading finds missing
	}
	var found []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			found = append(found, resultsOfRun(filepath.Join(dir, entry.Name()))...)
		}
	}
	return found
}

// resultsOfRun takes a results file or a run's folder. For a folder with no results, it names the file that is missing.
func resultsOfRun(path string) []string {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}
	}
	if found := resultsIn(path); len(found) > 0 {
		return found
	}
	return []string{filepath.Join(path, resultsFile)}
}

// byNode gathers GPUs under their host's name. Where that is missing, or does not
// tell the results apart, as in containers, it goes by where the files are.
// Each file has a profile or a fault.
func byNode(gpus []*standout.Profile, faults []error, files []string) []standout.Member {
	type gpu struct {
		host    string
		ordinal int
	}
	seen, ambiguous := map[gpu]bool{}, map[string]bool{"": true}
	places, hostAt := placeNames(files), map[string]string{}
	for i, p := range gpus {
		if p != nil {
			at := gpu{p.Node, p.Ordinal}
			ambiguous[p.Node], seen[at], hostAt[places[i]] = ambiguous[p.Node] || seen[at], true, p.Node
		}
	}
	var names []string
	nodes, failures := map[string][]*standout.Profile{}, map[string]string{}
	for i, p := range gpus {
		name := hostAt[places[i]]
		if p != nil {
			name = p.Node
		}
		if ambiguous[name] {
			name = places[i]
		}
		if nodes[name] == nil && failures[name] == "" {
			names = append(names, name)
		}
		if p != nil {
			nodes[name] = append(nodes[name], p)
		} else {
			failures[name] = cmp.Or(failures[name], faults[i].Error())
		}
	}
	members := make([]standout.Member, len(names))
	for i, name := range names {
		members[i] = standout.NewMember(name, nodes[name])
		members[i].Failure = failures[name]
	}
	return members
}

// placeNames names each file by the part of its path that tells it from the
// others, and the files of one run's GPUs alike.
func placeNames(paths []string) []string {
	runs := slices.Clone(paths)
	for i, path := range paths {
		if dir := filepath.Dir(path); strings.HasPrefix(filepath.Base(dir), files.DevicePrefix) {
			runs[i] = filepath.Dir(dir)
		}
	}
	return facts.PathNames(runs)
}
