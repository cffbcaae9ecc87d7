//go:build !linux

package probe

// allowedCPUs lists none, since workers are pinned only on Linux.
func allowedCPUs() []int { return nil }
