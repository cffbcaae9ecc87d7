package tune

import (
	"io"
	"slices"
	"time"

	"gpubench/internal/program/finding"
	"gpubench/internal/program/inspect"
	"gpubench/internal/stat"
	"gpubench/internal/text/safe"
)

// The format of tune.json. Package dataset reads its original's kernels.
const (
	format  = "gpubench-tune"
	version = 1
)

// Report is what tune found. It is tune.json.
type Report struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// Build is the start of the command that built the original, and Command has the program that ran.
	Build   string    `json:"build"`
	Command []string  `json:"command"`
	Started time.Time `json:"started"`
	Devices []string  `json:"devices"`
	// Stopped says what cut the measurement short, if anything did.
	Stopped  string   `json:"stopped,omitempty"`
	Original Original `json:"original"`

	Symbols []Symbol `json:"symbols"`
	// Choices has a row for each measured edit and each kernel.
	Choices []Choice `json:"choices"`
	// Variants come from the fastest, with the unverified after the measured, and those with no time last.
	Variants []Variant `json:"variants"`
	// Recommended names the variant that makes all the advised edits, if there are any.
	Recommended string `json:"recommended,omitempty"`
	// Suggested names a faster variant that is right only for input which uploads the same table.
	// Suggestion is its patch, which is not saved, since it holds the program's data.
	Suggested  string `json:"suggested,omitempty"`
	Suggestion string `json:"-"`
	// Host has what trace finds in the original, outside its kernels.
	Host []finding.Finding `json:"host,omitempty"`
	// PatchDir is the folder in which the patches apply, from the current one.
	PatchDir string `json:"patch_dir"`

	// Compared says how the variants' results were checked. Verified is false
	// if some variant's could not be.
	Compared string   `json:"compared"`
	Verified bool     `json:"verified"`
	Notes    []string `json:"notes,omitempty"`
	// Blocked lists what builds and runs were kept from changing. It is not saved, since a path may hold a secret.
	Blocked []string `json:"-"`
}

// Original is the program as it is. Times are medians over its processes.
type Original struct {
	Processes  int     `json:"processes"`
	ExitStatus int     `json:"exit_status"`
	WallNS     float64 `json:"wall_ns"`
	DeviceNS   float64 `json:"device_ns"`
	// ProgramNS is the time from the end of CUDA's start-up to the exit, or 0 if that was not seen.
	ProgramNS float64 `json:"program_ns,omitempty"`
	// Kernels come by falling time.
	Kernels []Kernel `json:"kernels"`
}

// Kernel is one kernel in each process that launched it.
type Kernel struct {
	Name     string  `json:"name"`
	Launches []int64 `json:"launches"`
	DeviceNS []int64 `json:"device_ns"`
}

// Advice is what to do with a symbol.
type Advice string

// The advice.
const (
	Keep Advice = "keep"
	// Move is to the other memory, and Change is any other edit.
	Move   Advice = "move"
	Change Advice = "edit"
	// Suggest: only a compile-time table gains, which another input may make wrong.
	Suggest Advice = "suggestion"
	// Undecided: edits were tried, and gave no verdict.
	Undecided Advice = "undecided"
	// These say why no edit was tried: none can gain enough, no kernel that reads it ran, or none is safe.
	NoGain       Advice = "no-gain"
	NotExercised Advice = "not-exercised"
	Skipped      Advice = "skipped"
)

// Symbol is the answer for one variable.
type Symbol struct {
	Name  string `json:"name"`
	Bytes int    `json:"bytes"`
	// Place is its file and line.
	Place string        `json:"place,omitempty"`
	Space inspect.Space `json:"space,omitempty"`
	// To is the edit that the advice is about, if any was tried.
	To     Edit   `json:"to,omitempty"`
	Advice Advice `json:"advice"`
	// Why gives the evidence, and Reason what the machine code shows.
	Why    string `json:"why"`
	Reason string `json:"reason,omitempty"`
	// Variant names the build that tried that edit.
	Variant string `json:"variant,omitempty"`
	// Declined has a sentence for each reason why an edit that might have gained was not timed.
	Declined []string `json:"declined,omitempty"`
}

// Effect is the time after a change over the time before: the median over
// pairs of processes, with its interval if there were enough of them.
type Effect struct {
	Ratio   float64      `json:"ratio"`
	Low     *float64     `json:"low"`
	High    *float64     `json:"high"`
	Verdict stat.Verdict `json:"verdict"`
}

// KernelEffect is the effect on one kernel.
type KernelEffect struct {
	Kernel string `json:"kernel"`
	Effect
	// BeforeNS and AfterNS are the median times of all its launches in a process.
	BeforeNS float64 `json:"before_ns"`
	AfterNS  float64 `json:"after_ns"`
}

// Choice is the effect on one kernel of one edit.
type Choice struct {
	Symbol string `json:"symbol"`
	To     Edit   `json:"to"`
	Kernel string `json:"kernel"`
	Effect
}

// Status is what became of a variant.
type Status string

// The statuses.
const (
	// Measured: it was timed, and its results match the original's.
	Measured Status = "measured"
	// Unverified: it was timed, and nothing shows that it is right.
	Unverified Status = "unverified"
	// Refused: its results differ from the original's.
	Refused Status = "refused"
	// Failed: it did not build, did not move its symbols, crashed or hung.
	Failed Status = "failed"
	// Unfinished: the measurement stopped before it ran.
	Unfinished Status = "unfinished"
)

// Variant is one build other than the original.
type Variant struct {
	Name string `json:"name"`
	// Moves lists the symbols that it edits. One of the user's has none.
	Moves []string `json:"moves,omitempty"`
	// Patch is given only where the status is Measured.
	Patch string `json:"patch,omitempty"`

	Status Status `json:"status"`
	// Problem explains the status. Log is what the compiler or the program said, and is not saved.
	Problem string `json:"problem,omitempty"`
	Log     string `json:"-"`

	// Processes counts the pairs, and Total is the effect on all kernel time.
	Processes int            `json:"processes"`
	Total     *Effect        `json:"total,omitempty"`
	Kernels   []KernelEffect `json:"kernels,omitempty"`
	// Program is the effect on the time after CUDA's start-up.
	Program *Effect `json:"program,omitempty"`
	// Outrun says that it was timed no further, once the original or another edit had beaten it.
	Outrun bool `json:"outrun,omitempty"`
}

// Variant returns the variant called name, or an empty one.
func (r *Report) Variant(name string) Variant {
	for _, v := range r.Variants {
		if v.Name == name {
			return v
		}
	}
	return Variant{}
}

// Judged reports whether any variant got as far as a verdict, or none was worth trying.
func (r *Report) Judged() bool {
	if len(r.Variants) == 0 {
		return slices.ContainsFunc(r.Symbols, func(s Symbol) bool { return s.Advice == NoGain })
	}
	for _, v := range r.Variants {
		if v.Status == Refused || v.Outrun && r.Stopped == "" || v.Total != nil && v.Total.Low != nil {
			return true
		}
	}
	return false
}

// JSON writes tune.json.
func (r *Report) JSON(w io.Writer) error {
	return safe.WriteJSON(w, r)
}
