package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ballast/ballast/internal/testkit"
)

const fixtures = "../../data/testdata/"

func TestEveryFormatGivesTheSameWeights(t *testing.T) {
	for kind, shape := range map[string]string{"grey": "4x5", "colour": "32x32x3", "table": ""} {
		paths, err := filepath.Glob(fixtures + kind + "/*")
		testkit.Check(t, err)
		hashes := map[string][]string{}
		for _, path := range paths {
			command := "train --model mlp:4 --steps 3 --json --shape=" + shape + " --data " + path + " --out " + t.TempDir()
			if strings.HasSuffix(path, "savetxt") || strings.HasSuffix(path, "headerless") {
				command += " --target last"
			}
			var result struct {
				Hash string `json:"weights_sha256"`
			}
			if status, stdout, stderr := ballast(t, command); status != 0 || json.Unmarshal([]byte(stdout), &result) != nil {
				t.Fatalf("%s: exit %d, %s", command, status, stderr)
			}
			hashes[result.Hash] = append(hashes[result.Hash], path)
		}
		if len(hashes) != 1 {
			t.Errorf("%s: %v", kind, hashes)
		}
	}
}

func TestPicturesAreNamedInPredictions(t *testing.T) {
	folder := t.TempDir()
	ballast(t, "train --model linear --steps 3 --data "+fixtures+"grey/pictures.tar.gz --out "+folder)
	for command, want := range map[string]string{
		"predict " + folder: "test/cat/11.png\n2,",
		"data info --files " + fixtures + "grey/pictures.tar.gz": "train/bee/1.png\ntrain,2,",
	} {
		if _, stdout, stderr := ballast(t, command); !strings.Contains(filepath.ToSlash(stdout), want) {
			t.Errorf("%s: got %q, %q", command, stdout, stderr)
		}
	}
}

func TestAFileSortedByClassWithAConstantColumn(t *testing.T) {
	text := "x,constant,label\n"
	for row := range 100 { // The last fifth is a class of its own.
		text += fmt.Sprintf("%d.5,7,%d\n", row/80*50+row%9, row/80+1)
	}
	_, stdout, stderr := ballast(t, "train --model linear --lr 0.1 --steps 50 --data "+testkit.File(t, "sorted.csv", text)+" --out "+t.TempDir())
	if strings.Count(stdout, "accuracy 100.00%") != 2 {
		t.Errorf("got %q, %q", stdout, stderr)
	}
}
