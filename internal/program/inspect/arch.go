package inspect

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// arch is what an image was compiled for.
type arch struct {
	// capability is 90 for sm_90.
	capability int
	// suffix is "a" for code that runs on one capability only, "f" for one family, or empty.
	suffix string
	ptx    bool
}

func (a arch) String() string {
	prefix := "sm_"
	if a.ptx {
		prefix = "compute_"
	}
	return prefix + strconv.Itoa(a.capability) + a.suffix
}

func (a arch) compare(b arch) int {
	return cmp.Or(a.capability-b.capability, -strings.Compare(a.String()[:1], b.String()[:1]), strings.Compare(a.suffix, b.suffix))
}

// runsOn reports whether a GPU can load the image.
func (a arch) runsOn(capability int) bool {
	switch {
	case a.suffix == "a":
		return a.capability == capability
	case a.ptx && a.suffix == "":
		return a.capability <= capability
	}
	const orin = 87 // it runs no other architecture's machine code
	return a.capability/10 == capability/10 && a.capability <= capability && (capability != orin || a.capability == orin)
}

var (
	archFlag  = regexp.MustCompile(`^(?:sm_?|compute_)?(\d{1,2})\.?(\d)[af]?$`)
	imageName = regexp.MustCompile(`sm_(\d+)([af]?)\.(cubin|ptx)$`)
)

// ParseArch reads a compute capability as "sm_90", "90" or "9.0".
func ParseArch(text string) (int, error) {
	if m := archFlag.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text))); m != nil {
		if capability, _ := strconv.Atoi(m[1] + m[2]); capability >= 30 {
			return capability, nil
		}
	}
	return 0, fmt.Errorf("%q is no architecture: write it as sm_90", text)
}

// archOf reads the name under which cuobjdump extracts an image.
func archOf(name string) (arch, bool) {
	m := imageName.FindStringSubmatch(name)
	if m == nil {
		return arch{}, false
	}
	capability, err := strconv.Atoi(m[1])
	return arch{capability, m[2], m[3] == "ptx"}, err == nil
}
