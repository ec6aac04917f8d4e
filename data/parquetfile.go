package data

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	parquetformat "github.com/parquet-go/parquet-go/format"

	"github.com/ballast/ballast/internal/fault"
)

// parquetFile is an open file, with its nested columns laid out flat.
type parquetFile struct {
	path    string
	content *io.SectionReader
	file    *parquet.File
	leaves  []parquetLeaf
	names   []string
	// classNames has, for each of Hugging Face's ClassLabel columns, what its numbers stand for.
	classNames map[string][]string
}

// A parquetLeaf is a stored column. A list makes as many of the table's columns as its first row has items.
type parquetLeaf struct {
	*parquet.Column
	logical      parquetformat.LogicalTypeValue
	first, width int
	isPicture    bool
}

// guarded calls into the library, and reports its errors and panics as damage to the file.
func guarded(call func() error) error {
	err := func() (err error) {
		defer fault.Recover(&err)
		return call()
	}()
	if err != nil && !errors.Is(err, ErrInput) {
		return damaged(err)
	}
	return err
}

func (l loader) openParquet(file entry) (p *parquetFile, err error) {
	if _, err := file.format(); err != nil {
		return nil, err
	}
	p = &parquetFile{path: file.path, classNames: map[string][]string{}}
	if p.content, err = l.openAt(file); err != nil {
		return nil, err
	}
	return p, guarded(func() (err error) {
		if p.file, err = parquet.OpenFile(p.content, p.content.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), boundedCodecs); err != nil {
			return err
		}
		if err := p.checkClaims(l.memory); err != nil {
			return err
		}
		p.readClassNames()
		for _, column := range p.file.Root().Columns() {
			if err := p.addLeaves(l, column, column.Name()); err != nil {
				return err
			}
		}
		return nil
	})
}

// checkClaims compares each page's header with the file's totals, as the library allocates what a page claims.
func (p *parquetFile) checkClaims(memory *budget) error {
	var rows int64
	for _, group := range p.file.Metadata().RowGroups {
		if rows += group.NumRows; group.NumRows < 0 || rows > maxValues {
			return errClaim
		}
		for _, chunk := range group.Columns {
			totals := chunk.MetaData
			start := totals.DataPageOffset
			if totals.DictionaryPageOffset != 0 {
				start = totals.DictionaryPageOffset
			}
			if start < 0 || totals.TotalCompressedSize > p.content.Size()-start || totals.NumValues < group.NumRows {
				return errClaim
			}
			pages := bufio.NewReaderSize(io.NewSectionReader(p.content, start, totals.TotalCompressedSize), 512)
			for values := totals.NumValues; values > 0; {
				var page parquetformat.PageHeader
				if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(pages)).Decode(&page); err != nil {
					return err
				}
				count := int64(max(page.DataPageHeader.V.NumValues, page.DataPageHeaderV2.V.NumValues))
				_, err := pages.Discard(int(page.CompressedPageSize))
				if values -= count; err != nil || values < 0 || page.DictionaryPageHeader.V.NumValues/8 > page.UncompressedPageSize {
					return errClaim
				}
				if err := memory.expect(int64(page.UncompressedPageSize) + 16*count); err != nil {
					return inFile(p.path, err)
				}
			}
		}
	}
	if rows != p.file.NumRows() {
		return errClaim
	}
	return nil
}

func (p *parquetFile) readClassNames() {
	var metadata struct {
		Info struct {
			Features map[string]struct{ Names []string }
		}
	}
	text, _ := p.file.Lookup("huggingface")
	_ = json.Unmarshal([]byte(text), &metadata) // It fills in what it can, and features of other kinds do not matter.
	for name, feature := range metadata.Info.Features {
		if feature.Names != nil {
			p.classNames[name] = feature.Names
		}
	}
}

func (p *parquetFile) declaredTarget() string {
	for name := range p.classNames {
		if len(p.classNames) == 1 {
			return name
		}
	}
	return ""
}

var errEnough = fault.Input("the first row has been read")

func (p *parquetFile) addLeaves(l loader, column *parquet.Column, name string) error {
	children := column.Columns()
	if picture := column.Column("bytes"); picture != nil && column.Column("path") != nil { // Hugging Face's Image.
		children = []*parquet.Column{picture}
	}
	for _, child := range children {
		childName := name
		if len(children) > 1 {
			childName += "." + child.Name()
		}
		if err := p.addLeaves(l, child, childName); err != nil {
			return err
		}
	}
	if !column.Leaf() {
		return nil
	}
	leaf := parquetLeaf{Column: column, first: len(p.names)}
	if logical := column.Type().LogicalType(); logical != nil {
		leaf.logical = logical.Value
	}
	isList, isBinary := column.MaxRepetitionLevel() > 0, column.Type().Kind() == parquet.ByteArray && leaf.logical == nil
	if isList || isBinary {
		err := p.eachStored(l, leaf, func(value parquet.Value) error {
			if leaf.width > 0 && value.RepetitionLevel() == 0 || leaf.width > maxColumns {
				return errEnough
			}
			if leaf.width++; isBinary && !isList {
				found, _ := formatOf(value.ByteArray())
				leaf.isPicture = found == pictureFormat || column.Name() == "bytes"
			}
			return nil
		})
		if err != nil && !errors.Is(err, errEnough) {
			return err
		}
	}
	if leaf.width = max(leaf.width, 1); len(p.names)+leaf.width > maxColumns {
		return inFile(p.path, errTooWide)
	}
	for item := range leaf.width {
		if p.names = append(p.names, name); leaf.width > 1 {
			p.names[leaf.first+item] += fmt.Sprint("[", item, "]")
		}
	}
	p.leaves = append(p.leaves, leaf)
	return nil
}

// eachStored stops at an error of use, which must be a refusal.
func (p *parquetFile) eachStored(l loader, leaf parquetLeaf, use func(parquet.Value) error) error {
	pages, values := leaf.Pages(), make([]parquet.Value, 1024)
	defer pages.Close()
	for l.ctx.Err() == nil {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for reader := page.Values(); err == nil; {
			var count int
			if count, err = reader.ReadValues(values); count == 0 && err == nil {
				return io.ErrNoProgress
			}
			for _, value := range values[:count] {
				if err := use(value); err != nil {
					return err
				}
			}
		}
		if parquet.Release(page); !errors.Is(err, io.EOF) {
			return err
		}
	}
	return l.ctx.Err()
}

// eachValue gives each value of a leaf with its row, and its place in that row's list.
func (p *parquetFile) eachValue(l loader, leaf parquetLeaf, use func(row, item int, value parquet.Value) error) error {
	row, item, rows := -1, leaf.width-1, int(p.file.NumRows())
	uneven := func() error {
		return inFile(p.path, fmt.Errorf("%s of column %.40q does not have %s, as the first does: pad the lists, or name the column in --ignore",
			rowPlace(row), leaf.Path()[0], counted(leaf.width, "item")))
	}
	return inFile(p.path, guarded(func() error {
		err := p.eachStored(l, leaf, func(value parquet.Value) error {
			if item++; (value.RepetitionLevel() == 0) != (item == leaf.width) {
				return uneven()
			} else if item == leaf.width {
				row, item = row+1, 0
			}
			if row == rows {
				return errors.New("a column is longer than the table")
			} else if err := use(row, item, value); err != nil {
				return inFile(p.path, err)
			}
			return nil
		})
		switch {
		case err != nil:
			return err
		case item != leaf.width-1:
			return uneven()
		case row != rows-1:
			return errors.New("a header claims more rows than the file holds")
		}
		return nil
	}))
}
