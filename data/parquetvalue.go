package data

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gomlx/compute/dtypes/float16"
	"github.com/parquet-go/parquet-go"
	parquetformat "github.com/parquet-go/parquet-go/format"
)

func (leaf *parquetLeaf) number(value parquet.Value) (float64, bool) {
	switch logical := leaf.logical.(type) {
	case *parquetformat.Float16Type:
		return float16.FromBits(binary.LittleEndian.Uint16(value.ByteArray())).Float64(), true
	case *parquetformat.IntType:
		if !logical.IsSigned && value.Kind() == parquet.Int32 {
			return float64(value.Uint32()), true
		} else if !logical.IsSigned {
			return float64(value.Uint64()), true
		}
	case nil:
	default:
		return 0, false
	}
	switch value.Kind() {
	case parquet.Int32:
		return float64(value.Int32()), true
	case parquet.Int64:
		return float64(value.Int64()), true
	case parquet.Float:
		return float64(value.Float()), true
	case parquet.Double:
		return value.Double(), true
	}
	return 0, false
}

// text returns a value as a CSV file would have it.
func (leaf *parquetLeaf) text(value parquet.Value) (string, error) {
	if number, ok := leaf.number(value); ok {
		if value.Kind() == parquet.Int64 && math.Abs(number) >= 1<<53 && number == float64(value.Int64()) {
			return strconv.FormatInt(value.Int64(), 10), nil // As identifiers, these must stay distinct.
		}
		return numberText(number), nil
	}
	switch logical := leaf.logical.(type) {
	case *parquetformat.DecimalType:
		return fmt.Sprintf("%de%d", unscaled(value), -logical.Scale), nil
	case *parquetformat.UUIDType:
		return fmt.Sprintf("%x", value.ByteArray()), nil
	case nil, *parquetformat.StringType, *parquetformat.EnumType:
		if value.Kind() == parquet.Boolean {
			return truthText(value.Boolean()), nil
		} else if value.Kind() == parquet.ByteArray && utf8.Valid(value.ByteArray()) {
			return string(value.ByteArray()), nil
		}
	}
	name, _, _ := strings.Cut(leaf.Type().String(), "(")
	return "", fmt.Errorf("holds values of the type %.40s", name)
}

// unscaled returns a decimal's digits, which are stored as an integer or in two's complement.
func unscaled(value parquet.Value) *big.Int {
	switch value.Kind() {
	case parquet.Int32:
		return big.NewInt(int64(value.Int32()))
	case parquet.Int64:
		return big.NewInt(value.Int64())
	}
	const widest = 32
	stored := value.ByteArray()[:min(len(value.ByteArray()), widest)]
	number := new(big.Int).SetBytes(stored)
	if len(stored) > 0 && stored[0] >= 0x80 {
		number.Sub(number, new(big.Int).Lsh(big.NewInt(1), uint(8*len(stored))))
	}
	return number
}
