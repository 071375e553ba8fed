package note

// The kinds of note on inputs that had to be repaired.
const (
	WildInputs   Kind = "wild-inputs"   // readings lay far beyond all others, and were taken as blank
	Shutdown     Kind = "shutdown"      // rows of zeros were excluded
	RunningTotal Kind = "running-total" // an input is read as its rate
	SensorStep   Kind = "sensor-step"   // an input's offset or unit changed, and its earlier rows were levelled
	OtherRun     Kind = "other-run"     // rows with the training log's elapsed times are of another run
	OtherZone    Kind = "other-zone"    // times were moved to the training log's zone
)
