package reports

import "iter"

// groups is a map that makes its values on demand and keeps their order.
type groups[K comparable, V any] struct {
	keys   []K
	values map[K]*V
}

func (g *groups[K, V]) at(key K) *V {
	if g.values[key] == nil {
		if g.values == nil {
			g.values = map[K]*V{}
		}
		g.keys = append(g.keys, key)
		g.values[key] = new(V)
	}
	return g.values[key]
}

func (g *groups[K, V]) all() iter.Seq2[K, *V] {
	return func(yield func(K, *V) bool) {
		for _, key := range g.keys {
			if !yield(key, g.values[key]) {
				return
			}
		}
	}
}
