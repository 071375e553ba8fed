package table

import (
	"context"
	"time"

	"github.com/mercer/mercer/table/internal/regular"
)

// A Completed is a log with a blank row for each time step that it lacked.
type Completed struct {
	Step     time.Duration // the log's median step
	Inserted int64

	completed *regular.Completed
}

// Regular inserts the steps that are absent between the rows of each series. The group column may
// be "". An inserted row has a time and a group and nothing else, and its Row in a [Batch] is -1.
func Regular(ctx context.Context, log Source, group string) (*Completed, error) {
	c, err := regular.Complete(ctx, inner(log), group)
	if err != nil {
		return nil, err
	}
	return &Completed{Step: c.Step, Inserted: c.Inserted, completed: c}, nil
}

// Schema describes the columns.
func (c *Completed) Schema() *Schema { return c.completed.Schema() }

// Scan yields the rows in time order.
func (c *Completed) Scan(ctx context.Context, yield func(*Batch) error) error {
	return c.completed.Scan(ctx, yield)
}
