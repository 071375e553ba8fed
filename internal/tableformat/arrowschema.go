package tableformat

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"slices"
	"time"

	flatbuffers "github.com/google/flatbuffers/go"
)

// An arrowSchema is Arrow's description of a table: a flatbuffer, as Message.fbs and Schema.fbs lay it out.
type arrowSchema struct {
	buffer []byte
	fields []arrowField
}

type arrowField struct {
	meaning
	name string
	at   flatbuffers.UOffsetT // in the buffer
}

// The slots of Arrow's tables, with the number that each has.
const (
	messageVersion, messageKind, messageHeader, messageSlots = 0, 1, 2, 3
	schemaFields, schemaSlots                                = 1, 2
	fieldName, fieldNullable, fieldKind, fieldType           = 0, 1, 2, 3
	fieldDictionary, fieldChildren, fieldNotes, fieldSlots   = 4, 5, 6, 7
	typeUnit, typeZone, typeSlots                            = 0, 1, 2
	noteKey, noteValue                                       = 0, 1
)

// The members of Arrow's unions and enumerations.
const (
	arrowFloat, arrowText, arrowBool, arrowTimestamp, arrowDuration = 3, 5, 6, 10, 18
	arrowVersion5, arrowSchemaKind, arrowDouble, arrowMillis        = 4, 1, 2, 1
)

// A message starts with a mark, which older ones lack, and its length.
const arrowMark, arrowLead, offsetBytes = "\xff\xff\xff\xff", 4, 4

// A flatTable is read by its slots. What is absent reads as nothing.
type flatTable struct{ flatbuffers.Table }

func (t flatTable) place(slot int) flatbuffers.UOffsetT {
	const lead, slotBytes = 4, 2 // of the list of slots
	if t.Bytes == nil {
		return 0
	}
	return flatbuffers.UOffsetT(t.Offset(flatbuffers.VOffsetT(lead + slotBytes*slot)))
}

func (t flatTable) at(reference flatbuffers.UOffsetT) flatTable {
	return flatTable{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(reference)}}
}

func (t flatTable) table(slot int) flatTable {
	if t.place(slot) == 0 {
		return flatTable{}
	}
	return t.at(t.Pos + t.place(slot))
}

func (t flatTable) tables(slot, most int) (all []flatTable) {
	for i := 0; t.place(slot) != 0 && i < min(most, t.VectorLen(t.place(slot))); i++ {
		all = append(all, t.at(t.Vector(t.place(slot))+flatbuffers.UOffsetT(offsetBytes*i)))
	}
	return all
}

func (t flatTable) text(slot int) string {
	if t.place(slot) == 0 {
		return ""
	}
	return t.String(t.Pos + t.place(slot))
}

// small reads the low byte of a number.
func (t flatTable) small(slot int, absent byte) byte {
	if t.place(slot) == 0 {
		return absent
	}
	return t.GetByte(t.Pos + t.place(slot))
}

// readArrowSchema returns one without fields if the text is none.
func readArrowSchema(text string) (s arrowSchema) {
	message, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(message) == 0 {
		return s
	}
	err = recovered(func() error {
		s.buffer = bytes.TrimPrefix(message, []byte(arrowMark))[arrowLead:]
		root := flatTable{flatbuffers.Table{Bytes: s.buffer}}.at(0)
		for _, field := range root.table(messageHeader).tables(schemaFields, maxColumns) {
			s.fields = append(s.fields, arrowField{meaningOf(field), field.text(fieldName), field.Pos})
		}
		return nil
	})
	if err != nil {
		return arrowSchema{}
	}
	return s
}

func meaningOf(field flatTable) meaning {
	const mostNotes, longestNote = 16, 256
	m := meaning{isCategory: field.place(fieldDictionary) != 0}
	switch details := field.table(fieldType); field.small(fieldKind, 0) {
	case arrowTimestamp:
		m.zone = details.text(typeZone)
	case arrowDuration:
		m.duration = []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}[details.small(typeUnit, arrowMillis)]
	}
	notes := map[string]string{}
	for _, pair := range field.tables(fieldNotes, mostNotes) {
		if key, value := pair.text(noteKey), pair.text(noteValue); len(key)+len(value) < longestNote {
			notes[key] = value
		}
	}
	var period struct{ Freq string }
	if notes["ARROW:extension:name"] == "pandas.period" && json.Unmarshal([]byte(notes["ARROW:extension:metadata"]), &period) == nil {
		m.period = period.Freq
	}
	return m
}

// with returns the text of a schema of these columns, or "" if it lacks one that is a copy. A
// flatbuffer points only forward, so the new one ends with the old, and refers to the fields in that.
func (s arrowSchema) with(columns []Column) string {
	const alignment = 8
	b := flatbuffers.NewBuilder(2 * len(s.buffer))
	b.Prep(alignment, len(s.buffer))
	for _, c := range slices.Backward(s.buffer) {
		b.PrependByte(c)
	}
	oldStart := b.Offset() // counted from the end
	old := map[string]flatbuffers.UOffsetT{}
	for _, field := range s.fields {
		old[field.name] = oldStart - field.at
	}
	fields := make([]flatbuffers.UOffsetT, len(columns))
	for j, column := range columns {
		if fields[j] = old[column.Name]; !column.IsCopy {
			fields[j] = buildField(b, column)
		}
		if fields[j] == 0 {
			return ""
		}
	}
	list := buildList(b, fields)
	b.StartObject(schemaSlots)
	b.PrependUOffsetTSlot(schemaFields, list, 0)
	schema := b.EndObject()
	b.StartObject(messageSlots)
	b.PrependInt16Slot(messageVersion, arrowVersion5, 0)
	b.PrependByteSlot(messageKind, arrowSchemaKind, 0)
	b.PrependUOffsetTSlot(messageHeader, schema, 0)
	b.Finish(b.EndObject())
	lead := binary.LittleEndian.AppendUint32([]byte(arrowMark), uint32(len(b.FinishedBytes())))
	return base64.StdEncoding.EncodeToString(append(lead, b.FinishedBytes()...))
}

func buildList(b *flatbuffers.Builder, items []flatbuffers.UOffsetT) flatbuffers.UOffsetT {
	b.StartVector(offsetBytes, len(items), offsetBytes)
	for _, item := range slices.Backward(items) {
		b.PrependUOffsetT(item)
	}
	return b.EndVector(len(items))
}

// buildField describes a column of floats, flags or text.
func buildField(b *flatbuffers.Builder, column Column) flatbuffers.UOffsetT {
	name, children := b.CreateString(column.Name), buildList(b, nil)
	b.StartObject(typeSlots)
	if column.Kind == Float {
		b.PrependInt16Slot(typeUnit, arrowDouble, 0)
	}
	details := b.EndObject()
	b.StartObject(fieldSlots)
	b.PrependUOffsetTSlot(fieldName, name, 0)
	b.PrependBoolSlot(fieldNullable, true, false)
	b.PrependByteSlot(fieldKind, map[Kind]byte{Float: arrowFloat, Bool: arrowBool, String: arrowText}[column.Kind], 0)
	b.PrependUOffsetTSlot(fieldType, details, 0)
	b.PrependUOffsetTSlot(fieldChildren, children, 0)
	return b.EndObject()
}
