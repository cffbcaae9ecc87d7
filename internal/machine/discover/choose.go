package discover

import "fmt"

// Unfit says why this runtime cannot work, or is empty if it can. driver is
// the major CUDA version that the driver supports, which serves every runtime
// of that major version or an earlier one. capability is the lowest compute
// capability among the devices, or 0 if that is not known.
func (l Library) Unfit(driver, capability int) string {
	switch {
	case l.Major > driver:
		return fmt.Sprintf("CUDA %d needs %s", l.Major, DriverFor(l.Major))
	case l.Major >= 13 && capability != 0 && capability < 75:
		return fmt.Sprintf("CUDA %d needs compute capability 7.5 or higher", l.Major)
	}
	return ""
}

// DriverFor words the oldest driver release that runs a major version of CUDA.
func DriverFor(major int) string {
	switch major {
	case 12:
		return "driver 525 or later"
	case 13:
		return "driver 580 or later"
	}
	return "a newer driver"
}
