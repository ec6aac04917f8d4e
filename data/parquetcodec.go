package data

import (
	"errors"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
)

var errClaim = errors.New("a header claims more than the file holds")

// boundedCodec refuses a page whose compressed block claims more than the page's own header, which
// has been checked. These two codecs would allocate the claim.
type boundedCodec struct {
	compress.Codec
	claim func(block []byte) uint64
}

func (c boundedCodec) Decode(page, block []byte) ([]byte, error) {
	if c.claim(block) > uint64(cap(page)) {
		return nil, errClaim
	}
	return c.Codec.Decode(page, block)
}

// A block whose start cannot be read claims 0, and its codec then reports it.
var boundedCodecs = parquet.FileCompressionCodecs(
	boundedCodec{&parquet.Snappy, func(block []byte) uint64 {
		size, _ := snappy.DecodedLen(block)
		return uint64(size)
	}},
	boundedCodec{&parquet.Zstd, func(block []byte) uint64 {
		var frame zstd.Header
		_ = frame.Decode(block)
		return frame.FrameContentSize
	}},
)
