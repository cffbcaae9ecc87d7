package probe

import "slices"

// pinTo returns the allowed CPUs that are near, or none where that would change
// nothing, or leave less than a CPU for each of threads.
func pinTo(near, allowed []int, threads int) []int {
	both := slices.DeleteFunc(slices.Clone(allowed), func(cpu int) bool { return !slices.Contains(near, cpu) })
	if len(both) == len(allowed) || len(both) < threads {
		return nil
	}
	return both
}

// threadCPUs returns the CPUs for a thread that serves each device, given those
// near each. Such a thread starts out confined as its worker is, so one that
// cannot be put near its device is given all that are allowed.
func threadCPUs(near [][]int, allowed, worker []int) [][]int {
	places := make([][]int, len(near))
	for i := range near {
		neighbours := 0
		for _, other := range near {
			if slices.Equal(other, near[i]) {
				neighbours++
			}
		}
		places[i] = pinTo(near[i], allowed, neighbours)
		if places[i] == nil && worker != nil {
			places[i] = allowed
		}
	}
	return places
}
