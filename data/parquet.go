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
	t, err := l.parquetTable(path, shards[0])
	if err != nil {
		return nil, err
	}
	for _, shard := range shards {
		if t.rows += int(shard.file.NumRows()); !slices.Equal(shard.names, shards[0].names) {
			return nil, inFile(shard.path, fmt.Errorf("its columns are not those of %s: keep each dataset in its own folder", printable(shards[0].path)))
		}
	}
	if err := t.expect(t.rows); err != nil {
		return nil, err
	}
	firstRow := 0
	for _, shard := range shards {
		if err := t.addShard(shard, firstRow); err != nil {
			return nil, err
		}
		firstRow += int(shard.file.NumRows())
	}
	if t.features[0].Use != Image {
		return t.finish()
	}
	pictures := t.features[0].pictures
	examples, err := l.decodePictures(path, t.rows, func(row int, _ *[]byte) (string, []byte, error) {
		where := fmt.Sprintf("%s, %s", path, rowPlace(row))
		if len(pictures[row]) == 0 {
			return where, nil, errors.New("its image is missing, or only named by a path: save the table with the images' bytes embedded")
		}
		return where, pictures[row], nil
	})
	if err != nil {
		return nil, err
	}
	return t.part(examples), nil
}

// parquetTable adds to the columns' uses what the file itself says of them.
func (l loader) parquetTable(path string, file *parquetFile) (*table, error) {
	h := &header{declaredTarget: file.declaredTarget()}
	h.setNames(file.names)
	pictures := slices.DeleteFunc(slices.Clone(file.leaves), func(leaf parquetLeaf) bool { return !leaf.isPicture })
	if len(pictures) > 0 && l.known != nil && l.known.IsImages() {
		if same := slices.IndexFunc(pictures, func(leaf parquetLeaf) bool {
			return slices.Contains(l.known.fieldsUsedAs(Image), file.names[leaf.first])
		}); same >= 0 {
			pictures = pictures[same : same+1]
		}
		withoutFields := *l.known
		withoutFields.Fields = nil // The pictures stand for whatever columns held the pixels.
		l.known = &withoutFields
	}
	t, err := l.newTable(path, h)
	if err != nil {
		return nil, err
	}
	if err := t.choosePicture(pictures); err != nil {
		return nil, err
	}
	for _, c := range t.columns {
		if names := file.classNames[c.Name]; names != nil && c.Use == Target {
			c.text.names, c.text.isClasses = names, true
		} else if names != nil && c.Use == "" {
			c.Use, c.text = Category, &textColumn{name: c.Name, isClasses: true}
		}
	}
	return t, nil
}

// choosePicture makes a column of pictures, if there is one, the only feature.
func (t *table) choosePicture(leaves []parquetLeaf) error {
	var picture *column
	for _, leaf := range leaves {
		if c := t.columns[leaf.first]; c.Use == "" && picture != nil {
			return fmt.Errorf("both %.40q and %.40q hold images: name one in --ignore", picture.Name, c.Name)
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
	return nil
}

func (t *table) addShard(shard *parquetFile, firstRow int) error {
	for _, leaf := range shard.leaves {
		columns := t.columns[leaf.first:][:leaf.width]
		if !slices.ContainsFunc(columns, (*column).isRead) {
			continue
		}
		err := shard.eachValue(t.loader, leaf, func(row, item int, value parquet.Value) error {
			return t.addValue(columns[item], &leaf, value, rowPlace(firstRow+row))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *table) addValue(c *column, leaf *parquetLeaf, value parquet.Value, at place) error {
	switch {
	case c.Use == Image:
		c.pictures = append(c.pictures, bytes.Clone(value.ByteArray()))
		return t.memory.take(int64(len(value.ByteArray())) + 24)
	case !c.isRead():
		return nil
	case value.IsNull():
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
