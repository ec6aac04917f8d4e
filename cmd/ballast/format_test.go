package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/ballast/ballast/internal/testkit"
)

func readObject(t *testing.T, path ...string) (object map[string]any) {
	content, err := os.ReadFile(filepath.Join(path...))
	testkit.Check(t, err)
	testkit.Check(t, json.Unmarshal(content, &object))
	return object
}

// copyAsIfMadeHere copies a released folder, and gives it the hash of this machine's arithmetic.
func copyAsIfMadeHere(t *testing.T, released, command string) string {
	fresh, folder := t.TempDir(), t.TempDir()
	ballast(t, command+" --out "+fresh)
	testkit.Check(t, os.CopyFS(folder, os.DirFS(released)))
	manifest := readObject(t, folder, "manifest.json")
	manifest["numerics_sha256"] = readObject(t, fresh, "manifest.json")["numerics_sha256"]
	content, err := json.Marshal(manifest)
	testkit.Check(t, err)
	testkit.Check(t, os.WriteFile(filepath.Join(folder, "manifest.json"), content, 0o600))
	return folder
}

func TestFoldersOfFormat1StillOpen(t *testing.T) {
	const recipe = " --data ../../testdata/blobs.csv --target label --model mlp:3 --batch-size 16 --label-noise 0.1 --json"
	const train, audit = "train --optimizer armijo-polyak" + recipe, "audit stability --neighbors 2 --seeds 1 --controls 1" + recipe
	for _, c := range []struct{ name, command, done, grow, grown string }{
		{"train", train, "1 of 1 runs are done", " --epochs 6", "continues after step 15"},
		{"stability", audit, "7 of 7 runs are done", " --neighbors 3", "7 of 8 runs are done"},
	} {
		released := filepath.Join("testdata", "format-1", c.name)
		folder, want := copyAsIfMadeHere(t, released, c.command), readObject(t, released, "result.json")
		mustRun(t, "report", folder)
		status, _, stderr := ballast(t, c.command+" --out "+folder)
		got := readObject(t, folder, "result.json")
		for _, field := range []string{"recipe", "train", "test", "noisy_test", "weights_sha256", "line_search", "bases"} {
			if !reflect.DeepEqual(got[field], want[field]) {
				t.Errorf("%s: %s is %v, and was %v", c.name, field, got[field], want[field])
			}
		}
		if status != 0 || !strings.Contains(stderr, c.done) {
			t.Errorf("%s again: exit %d, %q", c.name, status, stderr)
		}
		status, _, stderr = ballast(t, c.command+c.grow+" --out "+folder)
		if status != 0 || !strings.Contains(stderr, c.grown) || strings.Contains(stderr, "damaged") {
			t.Errorf("%s%s: exit %d, %q", c.name, c.grow, status, stderr)
		}
	}

	if status, stdout, stderr := ballast(t, "compare testdata/format-1/stability testdata/format-1/train"); status != 0 || !strings.Contains(stdout, "gap.loss") {
		t.Errorf("compare: exit %d, %q", status, stderr)
	}
	var scored struct{ Test struct{ Loss float64 } }
	_, stdout, _ := ballast(t, "eval testdata/format-1/train --json")
	testkit.Check(t, json.Unmarshal([]byte(stdout), &scored))
	want := readObject(t, "testdata/format-1/train/result.json")["test"].(map[string]any)["loss"].(float64)
	testkit.Near(t, "the stored model's test loss", scored.Test.Loss, want, 1e-5)
}
