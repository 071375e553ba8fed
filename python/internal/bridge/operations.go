package bridge

import (
	"encoding"
	"encoding/json"
)

// An operation returns what goes into the reply's JSON, and adds the rest to the reply itself.
type operation func(r *request, reply *Reply) (any, error)

// operations are what Python can ask for, by name. Each file adds its own.
var operations = map[string]operation{}

// offer adds an operation, whose options are decoded for it.
func offer[Options any](name string, do func(r *request, o Options, reply *Reply) (any, error)) {
	operations[name] = func(r *request, reply *Reply) (any, error) {
		var o Options
		if err := json.Unmarshal(r.Options, &o); err != nil {
			return nil, err
		}
		return do(r, o, reply)
	}
}

// none are the options of an operation that takes none.
type none struct{}

// attach adds a file to the reply.
func (reply *Reply) attach(value encoding.BinaryMarshaler) error {
	file, err := value.MarshalBinary()
	reply.Buffers = append(reply.Buffers, file)
	return err
}
