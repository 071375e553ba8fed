package tableformat

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sync"
	"time"
)

// documentOpening is the start of an object whose first value is a list, or is keyed by numbers or dates.
var documentOpening = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*\{\s*"[^"]*"\s*:\s*(\[|\{\s*"\d)`) })

// asRecords returns JSON with an object for each row. That is the input itself, unless it is one
// object that holds its table by columns, as pandas writes it, or holds one list of rows.
func asRecords(in *bufio.Reader) io.Reader {
	start, _ := in.Peek(in.Size()) // an error comes again with the next read
	if !documentOpening().Match(start) {
		return in
	}
	var seen bytes.Buffer
	decoder := json.NewDecoder(io.TeeReader(io.LimitReader(in, freeSize), &seen))
	var document json.RawMessage
	if decoder.Decode(&document) == nil && !decoder.More() {
		if records, ok := recordsOf(document); ok {
			return bytes.NewReader(records)
		}
	}
	return io.MultiReader(&seen, in)
}

// membersOf lists the values of a valid object or list in their order, with the keys of an object.
func membersOf(value json.RawMessage) (keys []string, values []json.RawMessage) {
	decoder := json.NewDecoder(bytes.NewReader(value))
	opening, _ := decoder.Token() // nothing fails in valid JSON
	isObject := opening == json.Delim('{')
	for (isObject || opening == json.Delim('[')) && decoder.More() {
		if isObject {
			key, _ := decoder.Token()
			keys = append(keys, fmt.Sprint(key))
		}
		values = append(values, nil)
		_ = decoder.Decode(&values[len(values)-1])
	}
	return keys, values
}

// A jsonColumn has a value for each key of the index, or for each row if that is nil.
type jsonColumn struct {
	name   string
	index  []string
	values []json.RawMessage
}

func recordsOf(document json.RawMessage) (records []byte, ok bool) {
	names, members := membersOf(document)
	columns := make([]jsonColumn, len(names))
	for j := range columns {
		columns[j].name = names[j]
		columns[j].index, columns[j].values = membersOf(members[j])
	}
	first := columns[0]
	switch {
	case len(first.values) == 0:
		return nil, false
	case len(columns) == 1 && first.index == nil && first.values[0][0] == '{':
		return members[0], true
	}
	for _, c := range columns {
		if len(c.values) != len(first.values) || !slices.Equal(c.index, first.index) || c.values[0][0] == '[' {
			return nil, false
		}
	}
	// An index of dates is the time. One that counts the rows says nothing.
	if first.index != nil && len(first.index[0]) >= len(time.DateOnly) && !slices.Contains(names, "time") {
		times := jsonColumn{name: "time"}
		for _, key := range first.index {
			times.values = append(times.values, appendJSON(nil, Value{Kind: String, Text: key}))
		}
		columns = slices.Insert(columns, 0, times)
	}
	for i := range first.values {
		before := byte('{')
		for _, c := range columns {
			records = appendJSON(append(records, before), Value{Kind: String, Text: c.name})
			records = append(append(records, ':'), c.values[i]...)
			before = ','
		}
		records = append(records, "}\n"...)
		if int64(len(records)) > UnpackedLimit(int64(len(document))) {
			return nil, false
		}
	}
	return records, true
}
