package report

import (
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"github.com/ballast/ballast/audit"
)

func batterySummary(r *audit.BatteryResult) *page {
	p := newPage(r.Header)
	p.line("Figures are means with 95%% intervals.\n")
	for _, f := range r.Findings {
		const indent = 16
		topic := f.Topic
		for line := range strings.SplitSeq(wordwrap.WrapString(f.Text, lineWidth-indent)+"\n"+wordwrap.WrapString("→ "+f.Next, lineWidth-indent), "\n") {
			p.line("%-*s%s", indent, topic, line)
			topic = ""
		}
	}
	return p.finish(r.Header, r.Warnings)
}
