package nvml

import (
	"math/bits"

	"gpubench/internal/ffi"
)

// paths names each nvmlGpuTopologyLevel_t as `nvidia-smi topo -m` does.
var paths = map[int]string{0: "PIX", 10: "PIX", 20: "PXB", 30: "PHB", 40: "NODE", 50: "SYS"}

// path returns what joins two cards, or nothing where NVML does not say.
func (s session) path(from, to uintptr) string {
	if from == to {
		return ""
	}
	if status, known := s.number(fnPeerStatus, from, to, peerByNVLink); known && status == peerStatusOK {
		return "NVLink"
	}
	if level, known := s.number(fnCommonAncestor, from, to); known {
		return paths[level]
	}
	return ""
}

// numaNode returns the one node whose memory is nearest the card, or nil.
func (s session) numaNode(card uintptr) *int {
	if nodes := s.members(fnMemoryAffinity, card, scopeNode); len(nodes) == 1 {
		return &nodes[0]
	}
	return nil
}

// members reads a mask of unsigned longs. Only Linux gives one, so they have 64 bits.
func (s session) members(f function, card uintptr, more ...uintptr) []int {
	if s.call(f, append([]uintptr{card, affinityWords, s.out}, more...)...) != success {
		return nil
	}
	var members []int
	for i, word := range ffi.At[[affinityWords]uint64](s.out) {
		for ; word != 0; word &= word - 1 {
			members = append(members, i*64+bits.TrailingZeros64(word))
		}
	}
	return members
}
