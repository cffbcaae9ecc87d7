// Package secret decides which values of variables may be saved. Saved files are
// passed around, so it lists what is known to be harmless and hides all the rest.
package secret

import (
	"regexp"
	"slices"
	"strings"
)

// Hidden stands for a value that is not saved. It is no digest, since a short
// secret can be found from one by trying.
const Hidden = "<hidden>"

// HiddenOn is Hidden for a value that is known to differ between the sides "a"
// and "b" of one comparison.
func HiddenOn(side string) string { return "<hidden-" + side + ">" }

// IsHidden reports whether value is one that stands for another.
func IsHidden(value string) bool {
	return value == Hidden || value == HiddenOn("a") || value == HiddenOn("b")
}

// settings are the variables by which CUDA and PoCL change what is measured.
var settings = []string{
	"CUDA_AUTO_BOOST", "CUDA_CACHE_DISABLE", "CUDA_CACHE_MAXSIZE", "CUDA_DEVICE_MAX_CONNECTIONS", "CUDA_DEVICE_MAX_COPY_CONNECTIONS",
	"CUDA_DEVICE_ORDER", "CUDA_DISABLE_JIT", "CUDA_DISABLE_PTX_JIT", "CUDA_FORCE_JIT", "CUDA_FORCE_PTX_JIT", "CUDA_LAUNCH_BLOCKING",
	"CUDA_MANAGED_FORCE_DEVICE_ALLOC", "CUDA_MODULE_DATA_LOADING", "CUDA_MODULE_LOADING", "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE",
	"CUDA_SCALE_LAUNCH_QUEUES", "CUDA_VISIBLE_DEVICES", "POCL_DEVICES",
}

// IsSetting reports whether the variable with this name is a known setting, whose value may be saved.
func IsSetting(name string) bool { return slices.Contains(settings, name) }

var assignment = regexp.MustCompile(`^[A-Za-z_][\w.-]*=`)

// Variable returns a NAME=value pair as it may be saved.
func Variable(pair string) string {
	if !assignment.MatchString(pair) {
		return Hidden
	}
	name, value, _ := strings.Cut(pair, "=")
	if IsSetting(name) || IsHidden(value) {
		return pair
	}
	return name + "=" + Hidden
}

// Variables returns Variable of each pair.
func Variables(pairs []string) []string {
	saved := slices.Clone(pairs)
	for i, pair := range saved {
		saved[i] = Variable(pair)
	}
	return saved
}

// Line is Variables for pairs that were joined by spaces. A word that begins no
// pair is the rest of a value, and shares its fate.
func Line(pairs string) string {
	var words []string
	keeping := false
	for word := range strings.SplitSeq(pairs, " ") {
		if assignment.MatchString(word) {
			name, _, _ := strings.Cut(word, "=")
			keeping = IsSetting(name)
			words = append(words, Variable(word))
		} else if keeping || word == Hidden {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}
