package data

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"strconv"
	"testing"
)

// benchmarkLoad times 600 and 6,000 digits of MNIST, as saved by a function that returns the path.
func benchmarkLoad(b *testing.B, save func(digits *Examples, rows int) string) {
	digits, err := Load(b.Context(), Source{Data: smallMNIST}, Options{})
	check(b, err)
	for _, rows := range []int{600, 6000} {
		b.Run(strconv.Itoa(rows), func(b *testing.B) {
			source := Source{Data: save(digits.Train, rows), Shape: "28x28"}
			b.ReportAllocs()
			for b.Loop() {
				_, err := Load(b.Context(), source, Options{})
				check(b, err)
			}
		})
	}
}

func BenchmarkCSV(b *testing.B) {
	benchmarkLoad(b, func(digits *Examples, rows int) string {
		var text []byte
		for column := range digits.Width() {
			text = fmt.Append(text, "pixel", column, ",")
		}
		text = append(text, "label\n"...)
		for row := range rows {
			for _, pixel := range digits.Pixels[row*digits.Width():][:digits.Width()] {
				text = fmt.Append(text, pixel, ",")
			}
			text = fmt.Appendln(text, digits.Labels[row])
		}
		return csvFile(b, string(text))
	})
}

func BenchmarkJPEGFolder(b *testing.B) {
	benchmarkLoad(b, func(digits *Examples, rows int) string {
		files := map[string]string{}
		for row := range rows {
			var file bytes.Buffer
			check(b, jpeg.Encode(&file, &image.Gray{Pix: digits.Pixels[row*digits.Width():], Stride: 28, Rect: image.Rect(0, 0, 28, 28)}, nil))
			files[fmt.Sprintf("%d/%d.jpg", digits.Labels[row], row)] = file.String()
		}
		return writeFolder(b, files)
	})
}
