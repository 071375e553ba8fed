package estimate

import (
	"testing"
	"time"
)

// Whatever period is accepted holds the moments that it is given.
func FuzzPer(f *testing.F) {
	for _, text := range []string{"week", "month", "year", "7d", "1.5d", "90m", "1ns", "3660d", "20", "-1", "9e9d", "d"} {
		f.Add(text, int32(-86400))
		f.Add(text, int32(1_700_000_000))
	}
	f.Fuzz(func(t *testing.T, text string, second int32) {
		per, ok := parsePer(text)
		if !ok {
			return
		}
		at := stamp{instant: int64(second) * int64(time.Second), offset: int64(time.Hour), row: 7}
		p, wall := per.of(at, true), at.instant+at.offset
		if per.isTimed() && (wall < p.start || wall >= p.end) {
			t.Errorf("%q puts %d in %+v", text, wall, p)
		}
	})
}

func TestASampleStaysEvenAndBounded(t *testing.T) {
	var sample []int64
	for count := int64(1); count <= 100; count++ {
		sample = sampled(sample, count, count, 8)
		for k, item := range sample {
			if len(sample) > 8 || item != 1+int64(k)*(sample[min(1, k)]-1) || len(sample) < int(min(count, 4)) {
				t.Fatalf("after %d items the sample is %v", count, sample)
			}
		}
	}
}
