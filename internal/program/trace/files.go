package trace

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

	"gpubench/internal/program/finding"
	"gpubench/internal/program/hostcode"
	"gpubench/internal/program/inspect"
	"gpubench/internal/program/sass"
)

// files is what the analysis reads besides events: the cubins that the injected library saved, and the program's own files.
type files interface {
	// cubin gives the same pointer for the same name.
	cubin(name string) (*deviceCode, error)
	effects(cubin string, kernels []string) (sass.Effects, error)
	estimates(cubin string, capability int, kernels []string) ([]inspect.Read, error)

	// frames returns at least one, for the call that reached a function.
	frames(at address, reached string) []finding.Place
	// variables returns none if the file is stripped.
	variables(file string) []hostcode.Variable
	literal(at address) string
}

// address is a place in an executable or a library.
type address struct {
	file   string
	offset uint64
}

// savedFiles reads the real ones.
type savedFiles struct {
	dir    string
	cubins map[string]*deviceCode
	hosts  map[string]*hostcode.File
	listed map[string][]hostcode.Variable
}

// maxReading bounds the disassembly of one cubin, so that a framework's largest cannot hold up the report.
const maxReading = time.Minute

var errTooLong = errors.New("that takes over a minute")

func newSavedFiles(dir string) *savedFiles {
	return &savedFiles{dir, map[string]*deviceCode{}, map[string]*hostcode.File{}, map[string][]hostcode.Variable{}}
}

func (s *savedFiles) path(cubin string) string { return filepath.Join(s.dir, filepath.Base(cubin)) }

func (s *savedFiles) cubin(name string) (*deviceCode, error) {
	if s.cubins[name] == nil {
		c, err := sass.OpenCubin(s.path(name))
		if err != nil {
			return nil, err
		}
		s.cubins[name] = &deviceCode{name, c.Variables, c.Kernels}
	}
	return s.cubins[name], nil
}

func (s *savedFiles) effects(cubin string, kernels []string) (sass.Effects, error) {
	c, err := sass.OpenCubin(s.path(cubin))
	if err != nil {
		return sass.Effects{}, err
	}
	if c.Debug {
		return sass.Effects{}, errors.New("they were built with -G")
	}
	tool, err := sass.FindCuobjdump()
	if err != nil {
		return sass.Effects{}, err
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), maxReading, errTooLong)
	defer cancel()
	effects, err := tool.Effects(ctx, c, kernels)
	return effects, cmp.Or(context.Cause(ctx), err)
}

func (s *savedFiles) estimates(cubin string, capability int, kernels []string) ([]inspect.Read, error) {
	ctx, cancel := context.WithTimeoutCause(context.Background(), maxReading, errTooLong)
	defer cancel()
	report, err := inspect.Files(ctx, []string{s.path(cubin)}, inspect.Options{Arch: capability, Kernels: kernels})
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return report.Reads, nil
}

// host returns nil for a file that is gone or cannot be read. Its addresses then stay numbers.
func (s *savedFiles) host(path string) *hostcode.File {
	file, tried := s.hosts[path]
	if !tried {
		file, _ = hostcode.Open(path)
		s.hosts[path] = file
	}
	return file
}

func (s *savedFiles) frames(at address, reached string) []finding.Place {
	if file := s.host(at.file); file != nil {
		return file.Frames(at.offset, reached)
	}
	return []finding.Place{{}}
}

func (s *savedFiles) variables(path string) []hostcode.Variable {
	if file := s.host(path); file != nil && !file.Stripped() && s.listed[path] == nil {
		s.listed[path] = file.Variables()
	}
	return s.listed[path]
}

func (s *savedFiles) literal(at address) string {
	if file := s.host(at.file); file != nil {
		return file.Literal(at.offset)
	}
	return ""
}

func (s *savedFiles) close() {
	for _, file := range s.hosts {
		if file != nil {
			_ = file.Close() // only read
		}
	}
}
