package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/ballast/ballast/internal/runfolder"
	"github.com/ballast/ballast/train"
)

// console prints results on stdout, and messages and progress on stderr.
type console struct {
	stdout, stderr io.Writer
	isTerminal     bool
	announcements  []string
	meter          *meter
}

func newConsole(stdout, stderr io.Writer) *console {
	file, isFile := stderr.(*os.File)
	return &console{stdout: stdout, stderr: stderr, isTerminal: isFile && term.IsTerminal(int(file.Fd()))}
}

func (c *console) notify(message string) {
	c.endMeter()
	fmt.Fprintln(c.stderr, "ballast:", message)
}

// announce holds a message back until work starts, so that a refusal is the only line printed.
func (c *console) announce(message string) { c.announcements = append(c.announcements, message) }

func (c *console) flushAnnouncements() {
	for _, message := range c.announcements {
		c.notify(message)
	}
	c.announcements = nil
}

func (c *console) print(text string) error {
	c.flushAnnouncements()
	c.endMeter()
	_, err := io.WriteString(c.stdout, text)
	return err
}

// printJSON also tells of the result's warnings, on stderr.
func (c *console) printJSON(result train.Report) error {
	text, err := runfolder.EncodeJSON(result)
	if err != nil {
		return err
	}
	var listed struct{ Warnings []string }
	if err := json.Unmarshal(text, &listed); err != nil {
		return err
	}
	for _, warning := range listed.Warnings {
		c.announce("warning: " + warning)
	}
	return c.print(string(text))
}

func (c *console) showTraining(p train.Progress) {
	c.flushAnnouncements()
	if p.Runs == 0 {
		return
	}
	label := "training"
	if p.Runs > 1 {
		label = fmt.Sprintf("%d/%d runs", p.RunsDone, p.Runs)
	}
	c.meterFor("training", p.Steps).show(label, p.StepsDone)
}

func (c *console) showDownload(file string, done, total int64) {
	c.meterFor(file, total).show("downloading "+file, done)
}

func (c *console) meterFor(work string, total int64) *meter {
	if c.meter != nil && c.meter.work == work && c.meter.total == total {
		return c.meter
	}
	c.endMeter()
	c.meter = &meter{work: work, total: total, out: c.stderr, started: time.Now()}
	if c.isTerminal && total != 0 {
		c.meter.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(c.stderr),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetPredictTime(true),
			progressbar.OptionFullWidth(), progressbar.OptionClearOnFinish())
	}
	return c.meter
}

func (c *console) endMeter() {
	if c.meter != nil && c.meter.bar != nil {
		_ = c.meter.bar.Finish() // A broken stderr should not fail the work.
	}
	c.meter = nil
}

// meter shows one piece of work: as a bar on a terminal, and otherwise as an occasional line.
type meter struct {
	work    string
	total   int64 // Negative if unknown.
	out     io.Writer
	bar     *progressbar.ProgressBar
	started time.Time
	nextAt  time.Duration
}

func (m *meter) show(label string, done int64) {
	if m.bar != nil {
		m.bar.Describe(label)
		_ = m.bar.Set64(done)
		return
	}
	elapsed := time.Since(m.started)
	if elapsed < m.nextAt {
		return
	}
	if m.nextAt > 0 && done > 0 && m.total > 0 {
		left := time.Duration(float64(elapsed) * float64(m.total-done) / float64(done))
		label += fmt.Sprintf(", %d%%, ETA %v", 100*done/m.total, left.Round(time.Second))
	}
	fmt.Fprintln(m.out, "ballast:", label)
	m.nextAt = elapsed + min(2*time.Second+elapsed, time.Minute)
}
