package answer

import (
	"cmp"
	"math"
	"slices"

	"gpubench/bench/result"
)

// The share of its time that a plan is charged for having two ways. With a kernel
// that does little work, a wrong way loses microseconds and the host's noise is as
// large. With one that fills the device it can lose several times over.
const idleSecondWay, fillingSecondWay = 0.07, 0.02

// updatePlan is one way for the sizes up to some, and one for the rest. It holds the way's case at each size.
type updatePlan []*result.Case

// choosePlan returns the plan with the least cost, or nil if no two ways cover the
// sizes. points holds the cases of each size, by ascending size.
func choosePlan(points [][]*result.Case, secondWayPrice float64) updatePlan {
	times := map[*result.Case]float64{}
	for _, c := range slices.Concat(points...) {
		times[c] = timeOf(c).Value
	}
	plans := allPlans(points)
	if len(plans) == 0 {
		return nil
	}
	return slices.MinFunc(plans, func(a, b updatePlan) int {
		return cmp.Compare(a.cost(times, secondWayPrice), b.cost(times, secondWayPrice))
	})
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

// cost is the plan's time, raised by the price of its code. The time is the
// geometric mean over the sizes, so that each counts alike and noise averages out.
func (p updatePlan) cost(times map[*result.Case]float64, secondWayPrice float64) float64 {
	sum, price := 0.0, 0.0
	for _, c := range p {
		sum += math.Log(times[c])
	}
	for _, way := range updateWays {
		if armOf(p, way.arm) != nil {
			price += way.price
		}
	}
	if p[0].Arm != p[len(p)-1].Arm {
		price += secondWayPrice
	}
	return math.Exp(sum/float64(len(p))) * (1 + price)
}
