// Package pickle reads Python's binary pickles as plain data. It imports and calls nothing: a call
// is returned as its name and arguments. No length that a file claims is ever allocated, which is
// what rules out gopickle for files that may be damaged.
package pickle

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

// Kind is what a Value holds.
type Kind uint8

// The kinds, and the fields that each fills.
const (
	None     Kind = iota
	Number        // Number: an int, a float or a bool.
	String        // Bytes: text in UTF-8, or bytes.
	Sequence      // Items: a list or a tuple.
	Dict          // Items: keys and values in turn.
	Global        // Bytes: the name of a function or class, without its module.
	Call          // Bytes: the name of what would be called; Items: its arguments; State: what would then be set.
)

// Value is one Python object. Values may form cycles.
type Value struct {
	Kind   Kind
	Number float64
	Bytes  []byte
	Items  []*Value
	State  *Value
}

// Item returns a sequence's item or a call's argument, or None.
func (v *Value) Item(index int) *Value {
	if v == nil || index >= len(v.Items) {
		return &Value{}
	}
	return v.Items[index]
}

// MaxSteps is the most instructions that a pickle may have. An array of numbers takes a few, whatever its size.
const MaxSteps = 1 << 22

var errDamaged = errors.New("it is a damaged pickle")

type machine struct {
	rest  []byte
	stack []*Value
	marks []int
	memo  map[uint64]*Value
	err   error
}

// Decode reads a pickle of protocol 1 to 5 that names only the allowed globals, given as
// "module.name". The result shares the content's bytes.
func Decode(content []byte, allowed ...string) (*Value, error) {
	m := &machine{rest: content, memo: map[uint64]*Value{}}
	for range MaxSteps {
		opcode := byte(m.unsigned(1))
		if opcode == '.' {
			return m.pop(1)[0], m.err
		}
		if m.err == nil {
			m.step(opcode, allowed)
		}
		if m.err != nil {
			return nil, m.err
		}
	}
	return nil, fmt.Errorf("it has more than the %d objects that a pickle may have", MaxSteps)
}

// argumentBytes is the size of the number or length that follows an opcode.
var argumentBytes = [256]uint64{
	0x80: 1, 0x95: 8, 'K': 1, 'M': 2, 'J': 4, 'G': 8, 0x8a: 1, 'q': 1, 'r': 4, 'h': 1, 'j': 4,
	'U': 1, 'C': 1, 0x8c: 1, 'T': 4, 'B': 4, 'X': 4, 0x8d: 8, 0x8e: 8, 0x96: 8,
}

// step does one instruction. The comments give the names in Python's pickletools.
func (m *machine) step(opcode byte, allowed []string) {
	argument := m.unsigned(argumentBytes[opcode])
	switch opcode {
	case 0x80, 0x95, 0x98: // PROTO, FRAME, READONLY_BUFFER
	case 'N':
		m.push(Value{})
	case 0x88: // NEWTRUE
		m.push(Value{Kind: Number, Number: 1})
	case 0x89, 'K', 'M': // NEWFALSE, BININT1, BININT2
		m.push(Value{Kind: Number, Number: float64(argument)})
	case 'J': // BININT
		m.push(Value{Kind: Number, Number: float64(int32(argument))})
	case 'G': // BINFLOAT
		bits := binary.BigEndian.Uint64(binary.LittleEndian.AppendUint64(nil, argument))
		m.push(Value{Kind: Number, Number: math.Float64frombits(bits)})
	case 0x8a: // LONG1
		if argument > 8 {
			m.fail(errors.New("it holds an integer of more than 64 bits"))
			return
		}
		unused := 64 - 8*argument
		m.push(Value{Kind: Number, Number: float64(int64(m.unsigned(argument)<<unused) >> unused)})
	case 'U', 'C', 0x8c, 'T', 'B', 'X', 0x8d, 0x8e, 0x96: // Strings and bytes
		m.push(Value{Kind: String, Bytes: m.take(argument)})
	case '(':
		m.marks = append(m.marks, len(m.stack))
	case ']', ')':
		m.push(Value{Kind: Sequence})
	case '}':
		m.push(Value{Kind: Dict})
	case 't': // TUPLE
		m.push(Value{Kind: Sequence, Items: m.popToMark()})
	case 0x85, 0x86, 0x87: // TUPLE1 to TUPLE3
		m.push(Value{Kind: Sequence, Items: m.pop(int(opcode - 0x84))})
	case 'a': // APPEND
		m.extend(m.pop(1))
	case 's': // SETITEM
		m.extend(m.pop(2))
	case 'e', 'u': // APPENDS, SETITEMS
		m.extend(m.popToMark())
	case 'q', 'r': // BINPUT, LONG_BINPUT
		m.memo[argument] = m.top()
	case 0x94: // MEMOIZE
		m.memo[uint64(len(m.memo))] = m.top()
	case 'h', 'j': // BINGET, LONG_BINGET
		if m.stack = append(m.stack, m.memo[argument]); m.memo[argument] == nil {
			m.fail(errDamaged)
		}
	case 'c': // GLOBAL
		m.global(m.line(), m.line(), allowed)
	case 0x93: // STACK_GLOBAL
		names := m.pop(2)
		m.global(names[0].Bytes, names[1].Bytes, allowed)
	case 'R': // REDUCE
		call := m.pop(2)
		m.push(Value{Kind: Call, Bytes: call[0].Bytes, Items: slices.Clip(call[1].Items)})
	case 'b': // BUILD
		state := m.pop(1)[0]
		m.top().State = state
	default:
		m.fail(fmt.Errorf("it is not a binary pickle of plain data (it has the instruction %q): save it with protocol 2 or later", opcode))
	}
}

func (m *machine) fail(err error) {
	if m.err == nil {
		m.err = err
	}
}

func (m *machine) take(count uint64) (taken []byte) {
	if count > uint64(len(m.rest)) {
		m.fail(io.ErrUnexpectedEOF)
		return nil
	}
	taken, m.rest = m.rest[:count:count], m.rest[count:]
	return taken
}

func (m *machine) unsigned(size uint64) uint64 {
	var word [8]byte
	copy(word[:], m.take(size))
	return binary.LittleEndian.Uint64(word[:])
}

func (m *machine) line() []byte {
	line, _, _ := bytes.Cut(m.rest, []byte("\n"))
	m.take(uint64(len(line) + 1))
	return line
}

func (m *machine) global(module, name []byte, allowed []string) {
	if full := string(module) + "." + string(name); !slices.Contains(allowed, full) {
		m.fail(fmt.Errorf("it asks to run %.60q, and ballast runs no code from a pickle: save plain arrays", full))
	}
	m.push(Value{Kind: Global, Bytes: name})
}

func (m *machine) push(value Value) { m.stack = append(m.stack, &value) }

// pop returns None for each value that the stack lacks.
func (m *machine) pop(count int) []*Value {
	for len(m.stack) < count {
		m.fail(errDamaged)
		m.push(Value{})
	}
	start := len(m.stack) - count
	popped := slices.Clone(m.stack[start:])
	m.stack = m.stack[:start]
	return popped
}

func (m *machine) popToMark() []*Value {
	last := len(m.marks) - 1
	if last < 0 || m.marks[last] > len(m.stack) {
		m.fail(errDamaged)
		return nil
	}
	count := len(m.stack) - m.marks[last]
	m.marks = m.marks[:last]
	return m.pop(count)
}

func (m *machine) top() *Value {
	if len(m.stack) == 0 {
		m.fail(errDamaged)
		return &Value{}
	}
	return m.stack[len(m.stack)-1]
}

func (m *machine) extend(items []*Value) {
	if top := m.top(); top.Kind == Sequence || top.Kind == Dict {
		top.Items = append(top.Items, items...)
	} else {
		m.fail(errDamaged)
	}
}
