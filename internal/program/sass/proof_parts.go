package sass

import (
	"cmp"
	"slices"
)

// part is some bytes of a variable, and how they are reached.
type part struct {
	variable string
	access   Access
	from, to int
}

// memory records a step's access to memory, and returns what is sure of each word there.
func (p *proof) memory(at site, o operand, address fact, width int) (content words) {
	in := at.steps[at.step]
	bytes := in.narrowBytes()
	if r, ok := p.Addresses[int(address.number)]; ok && o.bank == addressBank && address.known {
		return words{{known: true, number: uint32(r.Addend), symbol: r.Symbol}}
	}
	for word := range width {
		content[word] = fact{}.absorb(address)
		if o.bank >= 0 && o.bank != userBank {
			continue
		}
		parts, exact := p.partsAt(in, o, address, 4*word, bytes)
		p.record(at, parts, exact)
		for _, read := range parts {
			if read.access <= Load {
				content[word] = content[word].absorb(fact{from: p.setOf(read), packed: bytes == 4})
			}
		}
	}
	return content
}

// partsAt returns the parts that lie some bytes past an operand's address. It reports false if they are not known.
func (p *proof) partsAt(in step, o operand, address fact, past, bytes int) (parts []part, exact bool) {
	if !address.known || !in.understood() && o.bank < 0 {
		return nil, false
	}
	if o.bank == userBank {
		from := int(uint16(address.number)) + past
		for _, v := range p.constants {
			if from < v.Offset+v.Bytes && v.Offset < from+bytes {
				parts = append(parts, part{v.Name, Fixed, max(from-v.Offset, 0), min(from+bytes-v.Offset, v.Bytes)})
			}
		}
		return parts, address.symbol == ""
	}
	access, counts := in.access()
	from := int(int32(address.number)) + past
	if !counts || !in.is("LD", "LDG") && !in.is(outputs...) || p.number(address.symbol) == 0 || from < 0 || from+bytes > p.variable(address.symbol).Bytes {
		return nil, false
	}
	return []part{{address.symbol, access, from, from + bytes}}, true
}

func (p *proof) record(at site, parts []part, exact bool) {
	if !exact {
		p.vague[at] = true
		return
	}
	if p.reached[at] == nil {
		p.reached[at] = map[part]bool{}
	}
	for _, reached := range parts {
		p.reached[at][reached] = true
	}
}

func (p *proof) setOf(read part) set {
	n, numbered := p.sources[read]
	if !numbered {
		n = len(p.sources)
		p.sources[read] = n
	}
	return setOf(n)
}

// uses returns the kernel's uses: those that are proved, and for every other step those of the scan.
func (p *proof) uses() (uses []Use) {
	for _, s := range p.entered {
		for i := range s.steps {
			uses = append(uses, p.usesAt(site{s, i})...)
		}
	}
	for read, n := range p.sources {
		if p.atExit.used.has(n) && !p.failed {
			uses = append(uses, read.use(true))
		}
	}
	return joined(uses)
}

func (p *proof) usesAt(at site) (uses []Use) {
	parts, visited := p.reached[at]
	proved := visited && !p.vague[at] && !p.failed
	indexed := slices.ContainsFunc(at.steps[at.step].sources, func(o operand) bool { return o.bank == userBank && len(o.registers) > 0 })
	for _, u := range at.byStep[at.step] {
		if u.Access == Fixed && indexed {
			u = Use{Variables: u.Variables, Access: Uniform}
		}
		if !proved || u.Access == Escape {
			uses = append(uses, u)
		}
	}
	if proved {
		for reached := range parts {
			uses = append(uses, reached.use(false))
		}
	}
	return uses
}

func (r part) use(always bool) Use {
	return Use{Variables: []string{r.variable}, Access: r.access, Offset: r.from, Bytes: r.to - r.from, Always: always}
}

// joined sorts uses, drops each that an Always use covers, and makes one of those that touch.
func joined(uses []Use) (all []Use) {
	compareKinds := func(a, b Use) int {
		return cmp.Or(slices.Compare(a.Variables, b.Variables), cmp.Compare(a.Access, b.Access), cmp.Compare(min(a.Bytes, 1), min(b.Bytes, 1)))
	}
	uses = slices.SortedFunc(slices.Values(uses), func(a, b Use) int {
		return cmp.Or(compareKinds(a, b), cmp.Compare(bit(b.Always), bit(a.Always)), a.Offset-b.Offset)
	})
	kindStart := 0
	for _, u := range uses {
		last := len(all) - 1
		covers := func(v Use) bool { return v.Offset <= u.Offset && u.Offset+u.Bytes <= v.Offset+v.Bytes }
		switch {
		case last < 0 || compareKinds(all[last], u) != 0:
			kindStart = len(all)
			all = append(all, u)
		case slices.ContainsFunc(all[kindStart:], covers):
		case all[last].Always == u.Always && u.Offset <= all[last].Offset+all[last].Bytes:
			all[last].Bytes = u.Offset + u.Bytes - all[last].Offset
		default:
			all = append(all, u)
		}
	}
	return all
}
