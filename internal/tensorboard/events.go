// Package tensorboard encodes scalars as a TensorBoard event file.
package tensorboard

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/bits"

	"google.golang.org/protobuf/encoding/protowire"
)

// FileName is one that TensorBoard looks for.
const FileName = "events.out.tfevents.0.ballast"

// Events is a file's content. It holds no clock times, so the same scalars give the same bytes.
type Events []byte

// The field numbers of TensorFlow's Event, Summary and Summary.Value messages.
const (
	eventStep, eventFileVersion, eventSummary = 2, 3, 5
	summaryValue, valueTag, valueSimple       = 1, 1, 2
)

// New returns a file without scalars.
func New() Events { return Events{}.withRecord(field(nil, eventFileVersion, []byte("brain.Event:2"))) }

// With appends one scalar.
func (e Events) With(tag string, step int, value float64) Events {
	scalar := protowire.AppendTag(field(nil, valueTag, []byte(tag)), valueSimple, protowire.Fixed32Type)
	scalar = protowire.AppendFixed32(scalar, math.Float32bits(float32(value)))
	event := protowire.AppendVarint(protowire.AppendTag(nil, eventStep, protowire.VarintType), uint64(step))
	return e.withRecord(field(event, eventSummary, field(nil, summaryValue, scalar)))
}

func field(message []byte, number protowire.Number, content []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), content)
}

// withRecord appends a TFRecord: the length and the content, each with its masked CRC-32C.
func (e Events) withRecord(content []byte) Events {
	for _, part := range [][]byte{binary.LittleEndian.AppendUint64(nil, uint64(len(content))), content} {
		sum := crc32.Checksum(part, crc32.MakeTable(crc32.Castagnoli))
		e = binary.LittleEndian.AppendUint32(append(e, part...), bits.RotateLeft32(sum, 17)+0xa282ead8)
	}
	return e
}
