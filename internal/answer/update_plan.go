package answer

import (
	"cmp"
	"math"
	"slices"

	"gpubench/bench/result"
)

// worthItsCode is the share by which a plan must beat every simpler one, on average over the sizes.
const worthItsCode = 0.1

// updatePlan is one way for the sizes up to some, and one for the rest. It holds the way's case at each size.
type updatePlan []*result.Case

// choosePlan returns the simplest plan that no other beats by worthItsCode, or nil
// if no two ways cover the sizes. points holds the cases of each size, by ascending size.
func choosePlan(points [][]*result.Case) updatePlan {
	plans := allPlans(points)
	if len(plans) == 0 {
		return nil
	}
	byTime := func(a, b updatePlan) int { return cmp.Compare(a.time(), b.time()) }
	limit := (1 + worthItsCode) * slices.MinFunc(plans, byTime).time()
	plans = slices.DeleteFunc(plans, func(p updatePlan) bool { return p.time() > limit })
	return slices.MinFunc(plans, func(a, b updatePlan) int { return cmp.Or(slices.Compare(a.effort(), b.effort()), byTime(a, b)) })
}

func allPlans(points [][]*result.Case) (plans []updatePlan) {
	for _, small := range updateWays {
		for _, large := range updateWays {
			for change := range points {
				plan := make(updatePlan, len(points))
				for i, cases := range points {
					plan[i] = armOf(cases, small.arm)
					if i > change {
						plan[i] = armOf(cases, large.arm)
					}
				}
				if !slices.Contains(plan, nil) {
					plans = append(plans, plan)
				}
			}
		}
	}
	return plans
}

// time is the geometric mean over the sizes, so that each counts alike.
func (p updatePlan) time() float64 {
	sum := 0.0
	for _, c := range p {
		sum += math.Log(timeOf(c).Value)
	}
	return math.Exp(sum / float64(len(p)))
}

// effort lists the places in updateWays of the plan's ways, the hardest first.
func (p updatePlan) effort() []int {
	var places []int
	for _, c := range p {
		places = append(places, slices.IndexFunc(updateWays, func(way updateWay) bool { return way.arm == c.Arm }))
	}
	slices.Sort(places)
	slices.Reverse(places)
	return slices.Compact(places)
}
