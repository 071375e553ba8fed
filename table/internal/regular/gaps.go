package regular

import (
	"container/heap"
	"time"
)

// A gap is a run of absent steps in one series.
type gap struct {
	next, count int64
	end         int64  // the row that follows
	name        string // of the series, and its number if the group column has numbers
	number      float64
}

// gaps are a heap with the earliest absent step on top.
type gaps []gap

func (g gaps) Len() int           { return len(g) }
func (g gaps) Less(i, j int) bool { return g[i].next < g[j].next }
func (g gaps) Swap(i, j int)      { g[i], g[j] = g[j], g[i] }
func (g *gaps) Push(x any)        { *g = append(*g, x.(gap)) }

func (g *gaps) Pop() any {
	*g = (*g)[:len(*g)-1]
	return nil
}

func (g gaps) hasStepBefore(at int64) bool { return len(g) > 0 && g[0].next < at }

// takeStep returns the gap that has the earliest step, and moves past that step.
func (g *gaps) takeStep(step time.Duration) gap {
	top := &(*g)[0]
	taken := *top
	top.next += int64(step)
	top.count--
	if top.count == 0 {
		heap.Pop(g)
	} else {
		heap.Fix(g, 0)
	}
	return taken
}
