package data

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// serveTinySet registers the named set "tiny", hosted on loopback by a dead server and then a live one.
func serveTinySet(t *testing.T, alter func(content string) string) (requests *atomic.Int32) {
	files, requests := tinyIDXFiles(), &atomic.Int32{}
	dead := httptest.NewServer(http.NotFoundHandler())
	live := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		_, _ = io.WriteString(w, alter(gzipped(t, files[strings.TrimSuffix(path.Base(r.URL.Path), ".gz")])))
	}))
	set := idxSet{hosts: []string{dead.URL, live.URL}}
	for part, name := range usualIDXNames {
		set.checksums[part] = fmt.Sprintf("%x", sha256.Sum256([]byte(files[name])))
	}
	namedSets["tiny"] = set
	t.Cleanup(func() {
		delete(namedSets, "tiny")
		dead.Close()
		live.Close()
	})
	return requests
}

func TestANamedSetIsDownloadedOnce(t *testing.T) {
	requests, finished := serveTinySet(t, func(content string) string { return content }), map[string]bool{}
	options := Options{Dir: t.TempDir(), Progress: func(file string, done, total int64) { finished[file] = done == total }}
	for range 2 {
		set, err := Load(t.Context(), Source{Data: "tiny"}, options)
		check(t, err)
		if string(set.Train.Pixels) != "abcdef" || requests.Load() != 4 || !finished["train-images-idx3-ubyte.gz"] {
			t.Errorf("pixels %q after %d requests, progress %v", set.Train.Pixels, requests.Load(), finished)
		}
	}

	writeFile(t, filepath.Join(options.Dir, "tiny"), "train-images-idx3-ubyte.gz", idxFile("abcdeX", 3, 1, 2))
	_, err := Load(t.Context(), Source{Data: "tiny"}, options)
	wantRefusal(t, err, "checksum")
}

func TestABadDownloadIsNotKept(t *testing.T) {
	for want, alter := range map[string]func(string) string{
		"cut off":     func(content string) string { return content[:len(content)/2] },
		"a web page":  func(string) string { return "<html>Please log in</html>" },
		"it is empty": func(string) string { return "" },
		"checksum":    func(string) string { return idxFile("abcdeX", 3, 1, 2) },
	} {
		serveTinySet(t, alter)
		options := Options{Dir: t.TempDir()}
		_, err := Fetch(t.Context(), "tiny", options)
		wantRefusal(t, err, want)
		if left, _ := os.ReadDir(filepath.Join(options.Dir, "tiny")); len(left) > 0 {
			t.Errorf("%s: %v was left behind", want, left)
		}
	}
}
