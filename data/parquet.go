package data

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// parquetPart reads one table from its shards, in order. Rows count on from shard to shard.
func parquetPart(files []entry) partReader {
	return func(l loader) (*part, error) {
		slices.SortFunc(files, func(a, b entry) int { return naturalKeyOf(a.name()).compare(naturalKeyOf(b.name())) })
		var shards []*parquetFile
		for _, file := range files {
			shard, err := l.openParquet(file)
			if err != nil {
				return nil, inFile(file.path, err)
			}
			if shard.file.NumRows() > 0 {
				shards = append(shards, shard)
			}
		}
		path := files[0].path
		if len(files) > 1 {
			path += " and the shards after it"
		}
		result, err := l.readParquet(path, shards)
		return result, inFile(path, err)
	}
}

func (l loader) readParquet(path string, shards []*parquetFile) (*part, error) {
	if shards == nil {
		return nil, errors.New("it has no rows")
	}
	first, rows := shards[0], 0
	for _, shard := range shards {
		if rows += int(shard.file.NumRows()); !slices.Equal(shard.names, first.names) {
			return nil, inFile(shard.path, fmt.Errorf("its columns are not those of %s: keep each dataset in its own folder", printable(first.path)))
		}
	}
	h := &header{declaredTarget: first.declaredTarget()}
	h.setNames(first.names)
	pictures := slices.DeleteFunc(slices.Clone(first.leaves), func(leaf parquetLeaf) bool { return !leaf.isPicture })
	if len(pictures) > 0 && l.known != nil && l.known.IsImages() {
		withoutFields := *l.known
		withoutFields.Fields = nil // The pictures stand for whatever columns held the pixels.
		l.known = &withoutFields
	}
	t, err := l.newTable(path, h)
	if err != nil {
		return nil, err
	}
	t.rows = rows
	picture, err := t.choosePicture(pictures)
	if err != nil {
		return nil, err
	}
	if err := t.expect(rows); err != nil {
		return nil, err
	}
	for _, c := range t.targets {
		if names := first.classNames[c.Name]; names != nil {
			c.text.names, c.text.isClasses = names, true
		}
	}
	for name := range first.classNames {
		if i := slices.Index(first.names, name); i >= 0 && t.columns[i].Use == "" {
			t.columns[i].Use, t.columns[i].text = Category, &textColumn{name: name, isClasses: true}
		}
	}

	var encoded [][]byte
	firstRow := 0
	for _, shard := range shards {
		for _, leaf := range shard.leaves {
			columns := t.columns[leaf.first:][:leaf.width]
			if !slices.ContainsFunc(columns, (*column).isRead) {
				continue
			}
			err := shard.eachValue(l, leaf, func(row, item int, value parquet.Value) error {
				switch c := columns[item]; {
				case c == picture:
					encoded = append(encoded, bytes.Clone(value.ByteArray()))
					return l.memory.take(int64(len(value.ByteArray())) + 24)
				case c.isRead():
					return t.addValue(c, leaf, value, rowPlace(firstRow+row))
				}
				return nil
			})
			if err != nil {
				return nil, err
			}
		}
		firstRow += int(shard.file.NumRows())
	}
	if picture == nil {
		return t.finish()
	}
	examples, err := l.decodePictures(path, rows, func(row int, _ *[]byte) (string, []byte, error) {
		where := fmt.Sprintf("%s, %s", path, rowPlace(row))
		if len(encoded[row]) == 0 {
			return where, nil, errors.New("its image is missing, or only named by a path: save the table with the images' bytes embedded")
		}
		return where, encoded[row], nil
	})
	if err != nil {
		return nil, err
	}
	return t.part(examples), nil
}

// choosePicture returns the column of pictures, if there is one, and leaves out the other features.
func (t *table) choosePicture(leaves []parquetLeaf) (picture *column, err error) {
	for _, leaf := range leaves {
		if c := t.columns[leaf.first]; c.Use == "" && picture != nil {
			return nil, fmt.Errorf("both %.40q and %.40q hold images: name one in --ignore", picture.Name, c.Name)
		} else if c.Use == "" {
			picture = c
		}
	}
	if picture != nil {
		for _, c := range t.features {
			c.Use = Ignored
		}
		picture.Use, t.features = Image, []*column{picture}
	}
	return picture, nil
}

func (t *table) addValue(c *column, leaf parquetLeaf, value parquet.Value, at place) error {
	if value.IsNull() {
		return t.addText(c, "", at)
	}
	number, isNumber := leaf.number(value)
	if isNumber && c.text == nil && !isNotFinite(number) {
		return c.addNumber(number, t.memory)
	}
	text, err := leaf.text(value)
	if err != nil {
		return fmt.Errorf("column %.40q %w: convert it to numbers or text, or name it in --ignore", c.Name, err)
	}
	return t.addText(c, text, at)
}
