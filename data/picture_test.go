package data

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"maps"
	"math"
	"slices"
	"testing"
)

func pngOf(t testing.TB, picture draw.Image, fill color.Color) string {
	draw.Draw(picture, picture.Bounds(), image.NewUniform(fill), image.Point{}, draw.Src)
	var file bytes.Buffer
	check(t, png.Encode(&file, picture))
	return file.String()
}

var onePixel = image.Rect(0, 0, 1, 1)

func greyPNG(t testing.TB, level uint8) string {
	return pngOf(t, image.NewGray(onePixel), color.Gray{level})
}

func pictureFiles(t *testing.T, others map[string]string) map[string]string {
	files := map[string]string{"train/10/1.png": greyPNG(t, 3), "train/2/10.PNG": greyPNG(t, 2), "train/2/1.png": greyPNG(t, 1), "val/10/a.png": greyPNG(t, 4)}
	maps.Copy(files, others)
	return files
}

func TestStrayFilesAmongPictures(t *testing.T) {
	set, notes := load(t, Source{Data: writeFolder(t, pictureFiles(t, map[string]string{
		".DS_Store": "x", "train/2/Thumbs.db": "x", "train/2/._1.png": "x", "train/2/1.png_Zone.Identifier": "x",
		"train/.ipynb_checkpoints/1.png": greyPNG(t, 9), "__MACOSX/train/2/1.png": "x", "train/desktop.ini": "x",
		"train/2/notes.txt": "x", "train/empty/.keep": "", "labels.csv": "a,b",
	}))})
	if string(set.Train.Pixels) != "\x01\x02\x03" || !slices.Equal(set.Classes, []string{"2", "10"}) ||
		!slices.Equal(set.Train.Labels, []int32{0, 0, 1}) || !slices.Equal(set.Test.Labels, []int32{1}) {
		t.Errorf("got %+v and %+v of %q", set.Train, set.Test, set.Classes)
	}
	wantText(t, notes, `"notes.txt"`)
	wantText(t, notes, `"empty"`)
	wantText(t, notes, `["val"] serves as the test set`)
}

func TestAClassNamedTrain(t *testing.T) {
	set, err := loadFolder(t, map[string]string{"bus/a.png": greyPNG(t, 1), "train/a.png": greyPNG(t, 2)})
	if err != nil || !slices.Equal(set.Classes, []string{"bus", "train"}) {
		t.Errorf("got %v, %v", set, err)
	}
}

func TestPicturesOfMixedKinds(t *testing.T) {
	folder := writeFolder(t, pictureFiles(t, map[string]string{
		"train/10/2.png": pngOf(t, image.NewNRGBA(onePixel), color.NRGBA{255, 0, 0, 51}),
		"train/10/3":     pngOf(t, image.NewRGBA(onePixel), color.RGBA{7, 8, 9, 255}),
	}))
	set, notes := load(t, Source{Data: folder})
	if want := []uint8{1, 1, 1, 2, 2, 2, 3, 3, 3, 255, 204, 204, 7, 8, 9}; !slices.Equal(set.Train.Pixels, want) || len(set.Test.Pixels) != 3 {
		t.Errorf("got %v", set.Train.Pixels)
	}
	wantText(t, notes, "1 image with transparent parts on white")

	writeFile(t, folder, "train/10/4.png", pngOf(t, image.NewRGBA(image.Rect(0, 0, 5, 3)), color.RGBA{255, 0, 0, 255}))
	set, notes = load(t, Source{Data: folder, Shape: "2x2"})
	if last := set.Train.Pixels[20:]; !slices.Equal(last, []uint8{76, 76, 76, 76}) { // 0.299 × 255
		t.Errorf("red in grey is %v", last)
	}
	wantText(t, notes, "resized 6 images to 2×2")
}

func TestJPEGIsCloseToPillow(t *testing.T) {
	model := Schema{Shape: []int{3, 32, 32}}
	got, err := model.LoadExamples(t.Context(), Source{Data: "testdata/photo.jpg"}, false, Options{})
	check(t, err)
	want, err := model.LoadExamples(t.Context(), Source{Data: "testdata/photo.npy"}, false, Options{})
	check(t, err)
	for i, pixel := range want.Pixels {
		if math.Abs(float64(pixel)-float64(got.Pixels[i])) > 3 {
			t.Fatalf("value %d is %d, and Pillow has %d", i, got.Pixels[i], pixel)
		}
	}
}

func TestPicturesThatCannotBeRight(t *testing.T) {
	photo := fixture(t, "photo.jpg")
	for want, others := range map[string]map[string]string{
		"5.png: it is empty":                   {"train/2/5.png": ""},
		"5.png: it is a web page":              {"train/2/5.png": "<html> "},
		"5.png: it is cut off":                 {"train/2/5.png": greyPNG(t, 1)[:45]},
		"5.bmp: it is not a PNG or JPEG":       {"train/2/5.bmp": "BM"},
		"5.jpg: it is 32×32, and the training": {"train/2/5.jpg": photo},
		"5.png: it has 16 bits":                {"train/2/5.png": pngOf(t, image.NewGray16(onePixel), color.Gray16{300})},
		"5.png: it is in colour":               {"val/2/5.png": pngOf(t, image.NewRGBA(onePixel), color.RGBA{7, 8, 9, 255})},
		`no training row has the class "fox"`:  {"val/fox/5.png": greyPNG(t, 1)},
	} {
		_, err := loadFolder(t, pictureFiles(t, others))
		wantRefusal(t, err, want)
	}
	_, err := loadFolder(t, map[string]string{"1.png": greyPNG(t, 1), "2.png": greyPNG(t, 2)})
	wantRefusal(t, err, "CLASS/NAME.png")
}
