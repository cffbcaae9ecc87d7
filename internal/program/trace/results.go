package trace

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"gpubench/internal/ffi/cudaerr"
)

// Results is what a program got back from the device.
type Results struct {
	// Pieces has each download, and each region of managed or pinned memory as it was at its end.
	Pieces []Piece
	// Unseen words each other route by which data may have come back.
	Unseen []string
	// Errors lists the different errors that CUDA returned.
	Errors []CallError
	// Indirect says that a kernel can print, or shares memory with the host. What
	// the host learnt in those ways, before the memory's end, is in no piece.
	Indirect bool
	// Loaded has the executables and libraries that were in use at the exit.
	Loaded []string
	// Exposed names the symbols whose address the host asked for.
	Exposed []string
	// Uploads has the first bytes of each symbol that the host set and never changed, once for each module and process.
	Uploads map[string][]Piece
	// ProgramNS is the time from the end of CUDA's start-up to the exit, or 0 if that was not seen.
	ProgramNS int64
}

// Piece is a part of a file in the Tracer's Dir.
type Piece struct {
	Path          string
	Offset, Bytes int64
	// Computed is false for what no kernel can have written, and for a buffer that stages copies.
	Computed bool
}

// CallError is an error of one call. With no Call, a kernel failed and left its context unusable.
type CallError struct {
	Call string
	Code cudaerr.Code
}

func (e CallError) String() string {
	if e.Call == "" {
		return fmt.Sprintf("a kernel ends with %s (%d)", e.Code, e.Code)
	}
	return fmt.Sprintf("%s returns %s (%d)", e.Call, e.Code, e.Code)
}

// maxPieces bounds the memory for a program that polls a flag on the device.
const maxPieces = 1 << 20

// returned gathers one process's Results.
type returned struct {
	Results
	// due has the pieces by number. Their paths are still the files' names.
	due []duePiece
	// startedAt is when its first context was ready.
	startedAt, exitedAt int64
}

type duePiece struct {
	Piece
	// what words it, in case it is never saved.
	what string
}

func (p *process) handleResult(e *event) {
	r := &p.returned
	switch e.Kind {
	case resultDue:
		if e.Object >= maxPieces {
			r.Unseen = addOnce(r.Unseen, "over a million downloads")
			return
		}
		// Threads may announce their pieces out of order.
		for uint64(len(r.due)) <= e.Object {
			r.due = append(r.due, duePiece{what: "a download that never ended"})
		}
		r.due[e.Object].what = p.names[e.Hash]
	case resultSaved:
		if e.Object < uint64(len(r.due)) {
			r.due[e.Object].Piece = Piece{p.names[e.Hash], int64(e.Offset), int64(e.Bytes), p.hasLaunched && !e.has(staging)}
		}
		r.Indirect = r.Indirect || e.has(region)
	case callFailed:
		r.Errors = addOnce(r.Errors, CallError{p.names[e.Object], cudaerr.Code(e.Status)})
	case uploadSaved:
		if in := p.instances[e.Object]; in != nil {
			in.upload = Piece{Path: p.names[e.Hash], Offset: int64(e.Offset), Bytes: int64(e.Bytes)}
		}
	case devicePrints:
		r.Indirect = true
	case fileLoaded:
		r.Loaded = addOnce(r.Loaded, p.names[e.Object])
	}
}

// joinResults puts the processes' results one after another. Their files are in dir.
func joinResults(dir string, processes []*process) Results {
	all := Results{Uploads: map[string][]Piece{}}
	varied := map[string]bool{}
	for _, p := range processes {
		r := p.returned
		all.Unseen = addOnce(all.Unseen, r.Unseen...)
		all.Errors = addOnce(all.Errors, r.Errors...)
		all.Loaded = addOnce(all.Loaded, r.Loaded...)
		if r.startedAt != 0 {
			all.ProgramNS = max(all.ProgramNS, r.exitedAt-r.startedAt)
		}
		all.Indirect = all.Indirect || r.Indirect
		if p.incomplete || p.refusal != nil {
			all.Unseen = addOnce(all.Unseen, "a process that was not traced to its end")
		}
		for _, piece := range r.due {
			if piece.Path == "" {
				all.Unseen = addOnce(all.Unseen, piece.what)
				continue
			}
			piece.Path = filepath.Join(dir, filepath.Base(piece.Path))
			all.Pieces = append(all.Pieces, piece.Piece)
		}
		for in := range p.allInstances() {
			if in.exposed {
				all.Exposed = addOnce(all.Exposed, in.name)
			}
			if len(in.set) > 0 {
				in.upload.Path = filepath.Join(dir, filepath.Base(in.upload.Path))
				all.Uploads[in.name] = append(all.Uploads[in.name], in.upload)
				varied[in.name] = varied[in.name] || in.varies || in.upload.Bytes == 0
			}
		}
	}
	maps.DeleteFunc(all.Uploads, func(name string, _ []Piece) bool { return varied[name] })
	return all
}

func addOnce[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
