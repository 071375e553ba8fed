// Package live is a model that goes on after its log: it takes the rows that follow, and labels that
// come after their rows. A [Stream] answers each row and learns from each label, [Track] takes a table
// through one, an [Update] fits again, and [Summarize] only sums.
//
// A row's way through a stream:
//
//  1. It is refused if its time is out of order (order.go).
//  2. Labels whose turnaround has passed are taken (transit.go), and the model is fitted again if enough have come (refit.go).
//  3. It enters the inputs' memory, and the journal of the latest rows (journal.go). Each input is watched for faults (watch.go).
//  4. The latest fit predicts it (fit.go), and a correction is added (answer.go).
//
// A label, called a sample here, comes later:
//
//  1. It is located: the journal is searched for its row (label.go).
//  2. It is examined: the journal is replayed up to that row, which gives its features (replay.go).
//  3. It is pending in its lane, which is all that the stream knows of one target in one series (pending.go, lane.go).
//     The lane's bank of filters, from package adapt, turns the latest misses into the correction.
//  4. The next refit absorbs it (absorb.go).
//
// Times are in steps from the start of the training log, which is "the log's clock". Rows without times, and
// rows of another run, are not on that clock; [Stream.onClock] puts them after the log.
package live
