package slurm

import (
	"errors"
	"slices"
	"strings"

	"gpubench/internal/text/secret"
)

// harmless holds the options that only ask for resources, so that their values
// may be saved. --export and --comment are among those that do not.
var harmless = options{"AbcCGLnqtx", "account begin constraint cpus-per-gpu cpus-per-task deadline exclude gpu-freq gpus " +
	"gpus-per-node gpus-per-socket gpus-per-task gres gres-flags hint licenses mem mem-per-cpu mem-per-gpu nice ntasks " +
	"ntasks-per-node priority qos reservation time time-min tmp"}

// SavedFlags returns flags that have passed CheckFlags as they may be saved: each
// keeps its name, and a harmless one its value.
func SavedFlags(flags []string) []string {
	saved := slices.Clone(flags)
	keepsNext := false
	for i, word := range flags {
		name, hasValue := optionName(word)
		switch {
		case name == "" && !keepsNext:
			saved[i] = secret.Hidden
		case hasValue && !harmless.hasExactly(name):
			saved[i] = name + "=" + secret.Hidden
		}
		keepsNext = !hasValue && harmless.hasExactly(name)
	}
	return saved
}

// optionName returns the option that word sets, with its dashes, or "" for a mere value.
func optionName(word string) (name string, hasValue bool) {
	switch {
	case strings.HasPrefix(word, "--"):
		name, _, hasValue = strings.Cut(word, "=")
		return name, hasValue
	case len(word) >= 2 && word[0] == '-':
		return word[:2], len(word) > 2
	}
	return "", false
}

// hasExactly is has for a whole name, since the start of one may be another option's too.
func (o options) hasExactly(name string) bool {
	if long, isLong := strings.CutPrefix(name, "--"); isLong {
		return slices.Contains(strings.Fields(o.names), long)
	}
	return o.has(name)
}

// LacksValues reports whether flags came from SavedFlags and lost a value there.
func LacksValues(flags []string) bool {
	return slices.ContainsFunc(flags, func(word string) bool { return strings.HasSuffix(word, secret.Hidden) })
}

// SavedReason words an error of Submit as it may be saved. It has only those of
// sbatch's words that are known here, since sbatch may repeat its flags.
func SavedReason(err error) string {
	known := ""
	if words := queueFull.FindString(err.Error()) + unfit.FindString(err.Error()); words != "" {
		known = " (" + words + ")"
	}
	for _, kind := range []error{ErrQueueFull, ErrUnfit, ErrUnreachable} {
		if errors.Is(err, kind) {
			return kind.Error() + known
		}
	}
	return "sbatch refused the job, for the reason that fleet printed"
}
