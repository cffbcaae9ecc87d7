package sass

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Chase is what a latency kernel is meant to time.
type Chase struct {
	// Opcode is the load, with its modifiers.
	Opcode string
	// Bank is the constant bank that it reads, such as "c[0x3]", or empty for none.
	Bank  string
	Loads int
	// Arithmetic lists the opcodes that come before each load, in order.
	Arithmetic []string
}

// Audit returns an error unless k times exactly the chase want:
//
//   - It reads the clock twice, inside a loop, so that the warm-up runs the very
//     instructions that are timed.
//   - Between the reads lie the loads, each with its address from the one before,
//     then one comparison that waits for the last, and nothing else that computes.
//   - The rest of the loop reads no memory, so it disturbs no cache.
func (k Kernel) Audit(want Chase) error {
	var reads []int
	for i, in := range k.Code {
		if in.readsClock() {
			reads = append(reads, i)
		}
	}
	if len(reads) != 2 {
		return fmt.Errorf("it has %d clock reads and not 2", len(reads))
	}
	first, second := k.Code[reads[0]].Address, k.Code[reads[1]].Address
	if err := want.check(slices.DeleteFunc(slices.Clone(k.Code[reads[0]+1:reads[1]]), Instruction.idles)); err != nil {
		return err
	}
	loop := k.Loop(reads[1])
	if len(loop) == 0 || loop[0].Address > first {
		return errors.New("the clock reads are in no loop, so other instructions do the warm-up")
	}
	for _, in := range loop {
		if (in.Address < first || in.Address > second) && (in.IsLoad() || bank(in) != "") {
			return fmt.Errorf("the loop also reads memory in %q", in)
		}
	}
	return nil
}

// check audits the instructions between the clock reads.
func (c Chase) check(timed []Instruction) error {
	loads := 0
	for _, in := range timed {
		if !in.IsLoad() {
			continue
		}
		loads++
		if in.Opcode != c.Opcode || bank(in) != c.Bank || in.Guard != "" {
			return fmt.Errorf("load %d is %q and not a plain %s", loads, in, strings.TrimSpace(c.Opcode+" "+c.Bank))
		}
	}
	if loads != c.Loads {
		return fmt.Errorf("it times %d loads and not %d", loads, c.Loads)
	}

	step := append(slices.Clone(c.Arithmetic), c.Opcode)
	link := "" // the register that holds the chain so far
	for i, in := range timed {
		switch at := i % len(step); {
		case i == c.Loads*len(step):
			return checkWait(timed[i:], link)
		case in.Opcode != step[at]:
			return fmt.Errorf("%q lies in the chain", in)
		case link != "" && (at == 0 || in.IsLoad()) && !in.reads(link):
			return fmt.Errorf("%q does not follow from %s", in, link)
		case at == 0 || in.IsLoad():
			link = in.target()
		}
	}
	return errNoWait
}

var errNoWait = errors.New("the second clock read does not wait for the last load")

// checkWait audits what lies between the last load, into link, and the clock read.
func checkWait(rest []Instruction, link string) error {
	if !rest[0].isCompare() || link != "" && !rest[0].reads(link) {
		return errNoWait
	}
	if len(rest) > 1 {
		return fmt.Errorf("%q is timed with the chain", rest[1])
	}
	return nil
}

// bank returns the constant bank that an operand of the instruction lies in, or "".
func bank(in Instruction) string {
	for _, operand := range in.Operands {
		operand = strings.TrimLeft(operand, "-~|")
		if strings.HasPrefix(operand, "c[") {
			return operand[:strings.Index(operand, "]")+1]
		}
	}
	return ""
}

var register = regexp.MustCompile(`\bU?R\d+\b`)

// IsLoad reports whether the instruction is a load, from any memory.
func (in Instruction) IsLoad() bool {
	return slices.Contains([]string{"LD", "LDG", "LDS", "LDL", "LDC", "LDCU", "ULDC", "TEX", "TLD", "TLDS"}, in.Mnemonic())
}

// target returns the register that the instruction writes, or "" if it writes
// none or only a predicate.
func (in Instruction) target() string {
	if in.isCompare() {
		return ""
	}
	return register.FindString(strings.Join(in.Operands, " "))
}

// reads reports whether a register is among the instruction's sources.
func (in Instruction) reads(name string) bool {
	sources := register.FindAllString(strings.Join(in.Operands, " "), -1)
	if in.target() != "" {
		sources = sources[1:]
	}
	return slices.Contains(sources, name)
}

// readsClock is false for the read into the zero register with which Pascal
// precedes each real one.
func (in Instruction) readsClock() bool {
	return slices.Contains(in.Operands, "SR_CLOCKLO") && in.target() != ""
}

// idles reports whether the instruction computes nothing.
func (in Instruction) idles() bool {
	return in.Mnemonic() == "NOP" || in.Mnemonic() == "DEPBAR" || slices.Equal(in.Operands, []string{"RZ", "SR_CLOCKLO"})
}

// Loop returns the innermost loop around k.Code[i], or nil.
func (k Kernel) Loop(i int) []Instruction {
	for end := i; end < len(k.Code); end++ {
		in := k.Code[end]
		if in.Mnemonic() != "BRA" || len(in.Operands) == 0 {
			continue
		}
		to, err := strconv.ParseInt(in.Operands[len(in.Operands)-1], 0, 0)
		if err == nil && int(to) <= k.Code[i].Address {
			start := slices.IndexFunc(k.Code, func(in Instruction) bool { return in.Address >= int(to) })
			return k.Code[start : end+1]
		}
	}
	return nil
}

func (in Instruction) String() string {
	return strings.TrimSpace(in.Guard + " " + in.Opcode + " " + strings.Join(in.Operands, ", "))
}
