package trace

import (
	"slices"
	"strings"

	"gpubench/internal/program/finding"
)

// owners follows the threads that each set an instance for their own launches.
type owners struct {
	claims []*claim
	// shared says that two threads have written to it.
	shared bool
	// served has the launches that got the value which their own thread had set.
	served map[service]bool
}

// claim is a thread's last write.
type claim struct {
	*write
	// taker is another thread's write that replaced it, and settled the kernels that have had their turn since the claim.
	taker   *write
	settled []string
}

type service struct {
	kernel *kernel
	write  site
}

func (p *process) noteOwner(in *instance, w *write) {
	o := &in.owners
	var own *claim
	for _, c := range o.claims {
		if c.thread == w.thread {
			own = c
			continue
		}
		o.shared = true
		if c.taker == nil && c.overlaps(w.span) && c.value != w.value && w.site.launch == 0 {
			c.taker, c.settled = w, in.module.launchedAfter(c.at)
		}
	}
	if own == nil {
		own = new(claim)
		o.claims, p.threads[w.thread] = append(o.claims, own), append(p.threads[w.thread], in)
	}
	*own = claim{write: w}
}

func (m *module) launchedAfter(at int64) (kernels []string) {
	for k, history := range m.launches {
		if history.last.at > at {
			kernels = append(kernels, k.linkerName)
		}
	}
	slices.Sort(kernels)
	return kernels
}

// checkOwner suspects a launch whose thread set a value that another replaced before the kernel could read it.
func (p *process) checkOwner(in *instance, r run) {
	o := &in.owners
	if !o.shared {
		return
	}
	i := slices.IndexFunc(o.claims, func(c *claim) bool { return c.thread == r.thread })
	if i < 0 {
		return
	}
	c := o.claims[i]
	if c.taker == nil {
		if o.served == nil {
			o.served = map[service]bool{}
		}
		o.served[service{r.kernel, c.site}] = true
		return
	}
	if !slices.Contains(c.settled, r.kernel.linkerName) {
		_, alive := p.threads[c.taker.thread]
		p.suspect(suspicion{id: finding.Overwritten, module: in.module, joined: !alive && c.taker.site != c.site, turns: strings.Join(c.settled, " "),
			first: in.party(c.taker.span, true, c.taker.operation), second: r.party(), third: c.site})
		c.settled = append(c.settled, r.kernel.linkerName)
	}
}

func (p *process) forgetThread(thread uint64) {
	for _, in := range p.threads[thread] {
		in.owners.claims = slices.DeleteFunc(in.owners.claims, func(c *claim) bool { return c.thread == thread })
	}
	delete(p.threads, thread)
}
