package train

import (
	"cmp"
	"sync"
)

// Progress counts the work of one call. Runs that were already in the folder are not part of it.
type Progress struct {
	StepsDone, Steps int64
	RunsDone, Runs   int
}

type progressCounter struct {
	Progress
	lock   sync.Mutex
	report func(Progress)
}

func (c *progressCounter) expect(tasks []task, steps int) {
	for _, job := range tasks {
		c.Runs++
		c.Steps += int64(steps - job.from)
	}
}

func (c *progressCounter) add(steps, runs int) {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.StepsDone, c.RunsDone = min(c.StepsDone+int64(steps), c.Steps), c.RunsDone+runs
	if c.report != nil {
		c.report(c.Progress)
	}
}

// studyProgress adds up the parts' progress. Its steps are equal shares of the whole work.
type studyProgress struct {
	Progress
	steps []int64 // Each part's share.
	parts []Part
	last  []Progress
}

func newStudyProgress(parts []Part) *studyProgress {
	const shares = 1e9
	p := &studyProgress{parts: parts, last: make([]Progress, len(parts))}
	var total float64
	work := func(part Part) float64 { return cmp.Or(part.Cost, 1) * float64(max(part.Runs, 1)) }
	for _, part := range parts {
		total += work(part)
	}
	for i, part := range parts {
		p.steps = append(p.steps, int64(shares*work(part)/total))
		p.Steps, p.Runs = p.Steps+p.steps[i], p.Runs+part.Runs
	}
	return p
}

// with takes one part's progress. Its runs that were in the folder count as done.
func (p *studyProgress) with(part int, own Progress) Progress {
	now := Progress{StepsDone: p.steps[part], RunsDone: max(0, p.parts[part].Runs-own.Runs+own.RunsDone)}
	if own.Steps > 0 {
		now.StepsDone = int64(float64(p.steps[part]) * float64(own.StepsDone) / float64(own.Steps))
	}
	p.StepsDone, p.RunsDone = p.StepsDone+now.StepsDone-p.last[part].StepsDone, p.RunsDone+now.RunsDone-p.last[part].RunsDone
	p.last[part] = now
	return p.Progress
}
