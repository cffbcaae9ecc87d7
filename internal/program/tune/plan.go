package tune

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gpubench/internal/answer/readcost"
	"gpubench/internal/program/inspect"
	"gpubench/internal/program/trace"
	"gpubench/internal/program/tune/source"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/units"
)

// An edit is advised only if it saves both of these: a time in each run, and a share of the kernels' time.
const minSavingNS, minSavingShare = 20_000, 0.01

func minSaving(deviceNS float64) float64 { return max(minSavingNS, minSavingShare*deviceNS) }

func (c *candidate) mayBeUsedBy(kernel string) bool {
	return c.Opaque || slices.Contains(c.Users, kernel)
}

// usersTime is the time of the kernels that may use it.
func (c *candidate) usersTime(run *trace.Report) (ns float64) {
	for _, k := range run.Kernels {
		if c.mayBeUsedBy(k.Name) {
			ns += float64(k.DeviceNS)
		}
	}
	return ns
}

// plan returns a build for each edit that can gain enough, from the most promising.
func (t *tuner) plan() (builds []*build) {
	first := t.baseline.first
	for _, c := range t.candidates {
		c.reads = slices.DeleteFunc(c.reads, func(r inspect.Read) bool { return kernelOf(first, r.Kernel).Launches == 0 })
		switch ns := c.usersTime(first); {
		case c.untried != "":
		case c.asked:
			t.planEdits(c)
		case ns == 0 && len(c.Users) == 0:
			c.skip(NotExercised, "no kernel is seen to read it")
		case ns == 0:
			c.skip(NotExercised, "this run launches none of the kernels that read it, which are "+prose.Some(c.Users, 4))
		case ns < minSaving(deviceTime(first)):
			c.skip(NoGain, fmt.Sprintf("the kernels that read it run for only %s", units.Time(ns)))
		default:
			t.planEdits(c)
		}
		builds = append(builds, c.builds...)
	}
	slices.SortStableFunc(builds, func(a, b *build) int { return cmp.Compare(b.promise(first), a.promise(first)) })
	return builds
}

func (t *tuner) planEdits(c *candidate) {
	c.bound = t.project.MayBeBound(c.Symbol)
	for _, r := range recipes {
		if !r.helps(c) {
			continue
		}
		b := t.newBuild(c.label() + " " + r.name)
		steps, err := r.steps(t, c)
		b.trials = []trial{{c, r.to, steps}}
		if err == nil {
			err = t.edit(b, steps...)
		}
		switch {
		case err != nil:
			c.decline(r.to, err)
		case len(b.changes) > 0 && !slices.ContainsFunc(c.builds, func(other *build) bool { return slices.Equal(other.changes, b.changes) }):
			c.builds = append(c.builds, b)
		}
	}
	if len(c.builds) == 0 {
		c.skipAll()
	}
}

func (c *candidate) skipAll() {
	switch {
	case len(c.declined) > 0:
		c.skip(Skipped, "no edit applies")
	case c.isTable():
		c.skip(NoGain, "kernels read it at fixed offsets, which constant memory serves best. To time a move all the same, name it with --symbol")
	default:
		c.skip(NoGain, "it is a single value. To time a move all the same, name it with --symbol")
	}
}

// declinedEdits are those that were not tried for one reason.
type declinedEdits struct {
	how []string
	why string
}

func (c *candidate) decline(to Edit, why error) {
	i := slices.IndexFunc(c.declined, func(d declinedEdits) bool { return d.why == why.Error() })
	if i < 0 {
		i, c.declined = len(c.declined), append(c.declined, declinedEdits{why: why.Error()})
	}
	c.declined[i].how = append(c.declined[i].how, recipeOf(to).how)
}

// edit gives a build its source.
func (t *tuner) edit(b *build, steps ...source.Edit) (err error) {
	b.changes, err = t.project.Changes(steps...)
	b.affected = t.project.Affected(b.changes)
	return err
}

// promise is a guess at the time that a build of one edit saves. It only decides what is tried first.
func (b *build) promise(run *trace.Report) float64 {
	const unknown, ofLocalMemory = 0.1, 0.5
	trial, share := b.trials[0], unknown
	switch trial.to {
	case ToGlobal, Aligned, ToShared:
		for _, read := range trial.reads {
			if read.Advice == readcost.Global {
				share = max(share, 1-read.Ratio)
			}
		}
	case MadeConst, GridConstant, Unrolled, CompileTime:
		if trial.copied {
			share = ofLocalMemory
		}
	case ToConstant:
	}
	return share * trial.usersTime(run)
}

// dropNeedless forgets the builds that their machine code shows to be needless or unsafe, and says why.
func (t *tuner) dropNeedless(builds []*build) {
	for _, b := range builds {
		why := t.needless(b)
		if why == nil {
			continue
		}
		c, isIt := b.trials[0].candidate, func(other *build) bool { return other == b }
		c.decline(b.trials[0].to, why)
		c.builds, t.variants = slices.DeleteFunc(c.builds, isIt), slices.DeleteFunc(t.variants, isIt)
		if len(c.builds) == 0 {
			c.skip(NoGain, "no edit changes the machine code")
		}
	}
}

// needless keeps a plain move, since the place of the data can matter too.
func (t *tuner) needless(b *build) error {
	if len(b.trials) != 1 || b.trials[0].to.moves() {
		return nil
	}
	c := b.trials[0]
	if slices.ContainsFunc(append([]*build{t.original}, c.builds[:slices.Index(c.builds, b)]...), b.sameCode) {
		return errors.New("that gives machine code which was timed already")
	}
	if moved := c.buildOf(ToGlobal); c.to == ToShared && c.bound && moved != nil && (moved.code == nil || c.escapesIn(moved.code)) {
		return errors.New("a kernel may keep its address, which would outlast a block's copy")
	}
	return nil
}

func (b *build) sameCode(other *build) bool {
	return b.code != nil && other.code != nil && !slices.Contains(b.code.Digests, "") && slices.Equal(b.code.Digests, other.code.Digests)
}
