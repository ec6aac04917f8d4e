package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	cdpruntime "github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/ballast/ballast/internal/testkit"
)

const hostileClass = "<script>alert(1)</script>"

// hostileImages is a CSV file of 4×4 images, whose name and one of whose classes would run in a page.
func hostileImages(t *testing.T) string {
	text, noise := "a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,label\n", rand.New(rand.NewPCG(1, 2))
	for row := range 400 {
		for pixel := range 16 {
			text += fmt.Sprint(noise.IntN(200)+40*((pixel+row)%2), ",")
		}
		text += []string{hostileClass, "plain"}[row%2] + "\n"
	}
	return "--shape 4x4 --model mlp:8 --batch-size 32 --data " + testkit.File(t, "'&lt;img-src=x-onerror=alert(2)&gt;.csv", text)
}

// reportKinds has a command for each kind of report, and the plots that it must show.
var reportKinds = map[string][]string{
	"train --optimizer armijo --validation-size 20 --choose-iterate 0.1":           {"Learning curves", "Step size"},
	"audit stability --neighbors 3 --seeds 2 --sizes 50,100 --swap-rows 3,4:5":     {"Distance from the base run", "Final distance in each layer", "training set's size", "against theory"},
	"audit stability --neighbors 3 --seeds 1 --datasets 2 --swap remove --steps 9": {"stopping early"},
	"audit labels --seeds 2 --inputs none --epochs 30 --fit-at 0.5 --stop-at-fit":  {"Learning curves", "Time to fit", "Test error"},
	"audit memorization --models 12":                                               nil,
	"audit noise --steps 0 --draws 64 --batch-sizes 1,8":                           {"normal distribution", "tail at step"},
	"audit convergence --seeds 20 --epochs 1":                                      {"1/δ"},
	"audit stability --neighbors 2 --seeds 2 --controls 0 --vary lr=0.01,0.1":      {"stability.distance"},
	"audit --quick --label-noise 0.1 --epochs 2":                                   {"Distance from the base run", "Test error", "normal distribution"},
}

func mustRun(t *testing.T, args ...string) {
	t.Helper()
	var messages bytes.Buffer
	if status := run(t.Context(), args, io.Discard, &messages); status != 0 {
		t.Fatalf("ballast %q: exit %d: %s", args, status, &messages)
	}
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	testkit.Check(t, err)
	return string(content)
}

func TestReports(t *testing.T) {
	recipe, browser := hostileImages(t), openBrowser(t)
	for command, plots := range reportKinds {
		t.Run(command, func(t *testing.T) {
			folder := t.TempDir()
			t.Chdir(folder)
			mustRun(t, strings.Fields(command+" "+recipe+" --out first")...)
			written := readFile(t, "first", "report.html")
			testkit.Check(t, errors.Join(os.Remove("first/report.html"), os.RemoveAll("first/runs"), os.RemoveAll("first/parts")))
			if mustRun(t, "report", "first"); readFile(t, "first", "report.html") != written {
				t.Error("ballast report writes another report")
			}

			commands := regexp.MustCompile(`<pre>(.*)</pre>`).FindAllStringSubmatch(written, -1)
			script := "set -e"
			for _, match := range commands {
				script += "\n" + html.UnescapeString(match[1])
			}
			if output, err := exec.Command("sh", "-c", script+" --out again").CombinedOutput(); err != nil {
				t.Fatalf("%s: %v: %s", script, err, output)
			}
			first, again := readObject(t, "first", "result.json"), readObject(t, "again", "result.json")
			delete(first, "entries") // Their names are the folders'.
			delete(again, "entries")
			delete(first, "false_wins")
			delete(again, "false_wins")
			if !reflect.DeepEqual(first, again) {
				t.Errorf("%s gives another result", script)
			}
			if browser != nil {
				checkInBrowser(browser, t, filepath.Join(folder, "first", "report.html"), plots)
			}
		})
	}
}

// openBrowser returns nil without Chromium, unless BALLAST_TEST_BROWSER demands it.
func openBrowser(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("BALLAST_TEST_BROWSER") == "" {
		t.Log("chromium is not on the path, so no report is opened in it")
		return nil
	}
	testkit.Check(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, stop := chromedp.NewExecAllocator(t.Context(), options...)
	browser, closeBrowser := chromedp.NewContext(allocator)
	t.Cleanup(stop)
	t.Cleanup(closeBrowser)
	testkit.Check(t, chromedp.Do(browser))
	return browser
}

func checkInBrowser(browser context.Context, t *testing.T, path string, plots []string) {
	tab, closeTab := chromedp.NewContext(browser)
	defer closeTab()
	tab, stop := context.WithTimeout(tab, time.Minute)
	defer stop()
	faults := make(chan string, 100)
	testkit.Check(t, chromedp.Listen(tab, func(event any) {
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if url := e.Request.URL; !strings.HasPrefix(url, "data:") && !strings.HasSuffix(url, "/report.html") {
				faults <- "a request for " + url
			}
		case *cdpruntime.EventExceptionThrown, *page.EventJavascriptDialogOpening, *cdplog.EventEntryAdded:
			faults <- fmt.Sprintf("%T", e)
		}
	}))
	type shown struct {
		Plots, Text       string
		Scripts, Pictures int
		Overflows         bool
	}
	testkit.Check(t, chromedp.Do(tab, chromedp.EmulateViewport(390, 800), chromedp.Navigate("file://"+path)))
	found, err := chromedp.Run(tab, chromedp.Evaluate[shown](`({
		Plots: [...document.querySelectorAll('.plot svg')].filter(e => e.getBoundingClientRect().height > 100).map(e => e.textContent).join(),
		Text: document.body.innerText, Scripts: document.querySelectorAll('script, [onerror]').length,
		Pictures: [...document.images].filter(e => e.naturalWidth == 4).length, Overflows: document.documentElement.scrollWidth > 390})`))
	testkit.Check(t, err)
	for _, title := range plots {
		if !strings.Contains(found.Plots, title) {
			t.Errorf("no plot shows %q", title)
		}
	}
	if hasGallery := strings.Contains(found.Text, "Most memorized"); hasGallery && (found.Pictures == 0 || !strings.Contains(found.Text, hostileClass)) || plots == nil && !hasGallery {
		t.Errorf("the gallery has %d pictures, or lacks the class's name", found.Pictures)
	}
	if len(faults) > 0 {
		t.Errorf("the page gave %s", <-faults)
	}
	if found.Scripts > 0 || found.Overflows || !strings.Contains(found.Text, "'&lt;img") {
		t.Errorf("%d scripts, wider than a phone %t, or the file's name is not shown as it is", found.Scripts, found.Overflows)
	}
}
