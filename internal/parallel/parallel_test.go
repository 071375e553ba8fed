package parallel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/mercer/mercer/note"
)

func TestChunksCoverEachIndexOnce(t *testing.T) {
	seen := make([]int, 103)
	err := NewTeam(context.Background(), 4).Chunks(len(seen), 10, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			seen[i]++
		}
	})
	if err != nil || slices.Min(seen) != 1 || slices.Max(seen) != 1 {
		t.Errorf("got %v, %v", seen, err)
	}
}

func TestTryReportsTheLowestFailure(t *testing.T) {
	err := NewTeam(context.Background(), 4).Try(20, func(task int) error {
		if task%7 == 5 {
			return fmt.Errorf("task %d", task)
		}
		return nil
	})
	if fmt.Sprint(err) != "task 5" {
		t.Errorf("got %v", err)
	}
}

func TestCancellingStopsTheTasks(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	started := 0
	err := NewTeam(ctx, 1).For(100, func(_, _ int) {
		started++
		cancel()
	})
	if !errors.Is(err, context.Canceled) || started != 1 {
		t.Errorf("%d tasks ran, with %v", started, err)
	}
}

func TestRelayRunsTasksInTurnUntilOneFails(t *testing.T) {
	for _, size := range []int{1, 3} {
		var done []int
		relay, failure := NewTeam(t.Context(), size).Relay(), errors.New("the third task")
		for i := range 6 {
			_ = relay.Pass(func() error {
				if done = append(done, i); i == 2 {
					return failure
				}
				return nil
			})
		}
		if err := relay.Wait(); !errors.Is(err, failure) || !slices.Equal(done, []int{0, 1, 2}) {
			t.Errorf("a team of %d ran %v and gave %v", size, done, err)
		}
	}
}

func TestAPanicIsTheWholeTeamsError(t *testing.T) {
	for name, start := range map[string]func(Team) error{
		"worker": func(team Team) error { return team.For(8, func(_, task int) { _ = []int{0}[task] }) },
		"ignored": func(team Team) error {
			return team.Guard(func() error {
				_ = team.Alone().For(1, func(_, _ int) { panic("lost") })
				return nil
			})
		},
		"relay": func(team Team) error {
			relay := team.Relay()
			_ = relay.Pass(func() error { panic("passed") })
			return relay.Wait()
		},
	} {
		team := NewTeam(t.Context(), 3)
		if err := start(team); note.KindOf(err) != note.Bug || team.Err() == nil {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
