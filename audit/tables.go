package audit

import (
	"fmt"

	"github.com/ballast/ballast/internal/runfolder"
	"github.com/ballast/ballast/train"
)

func (r *StabilityResult) files() []train.File {
	files := []train.File{r.neighborFile(), r.alongTable(), r.boundTable()}
	if r.Scaling != nil {
		rows := estimateColumns("size")
		for _, at := range r.Scaling.Sizes {
			rows = appendEstimates(rows, []string{fmt.Sprint(at.Size)}, at.named()...)
		}
		files = append(files, train.Table{Name: "sizes.csv", Rows: rows})
	}
	if r.Datasets != nil {
		rows := estimateColumns("data_seed")
		for _, at := range r.Datasets {
			rows = appendEstimates(rows, []string{fmt.Sprint(at.DataSeed)}, at.named()...)
		}
		files = append(files, train.Table{Name: "datasets.csv", Rows: rows})
	}
	return files
}

func (h Headline) named() []namedEstimate {
	return []namedEstimate{
		{"distance", h.Distance}, {"disagreement", h.Disagreement}, {"loss_change", h.LossChange}, {"on_average", h.OnAverage},
		{"loss_gap", h.Gap.Loss}, {"error_gap", h.Gap.Error}, {"test_loss", h.Test.Loss}, {"test_accuracy", h.Test.Accuracy},
	}
}

func (r *StabilityResult) alongTable() train.Table {
	rows := estimateColumns("step")
	for _, at := range r.AlongTraining {
		named := Headline{Distance: at.Distance, OnAverage: at.OnAverage, Gap: at.Gap, Test: at.Test}.named()
		named = append(named, namedEstimate{"train_loss", at.Train.Loss}, namedEstimate{"train_accuracy", at.Train.Accuracy})
		rows = appendEstimates(rows, []string{fmt.Sprint(at.Step)}, named...)
	}
	return train.Table{Name: "along-training.csv", Rows: rows}
}

func (r *StabilityResult) boundTable() train.Table {
	rows := [][]string{{"name", "on", "status", "reason", "value", "guarantee", "measured", "low", "high", "n"}}
	for _, b := range r.Bounds {
		rows = append(rows, append([]string{b.Name, b.On, string(b.Status), runfolder.Text(b.Reason), cell(b.Value), fmt.Sprint(b.Guarantee)}, estimateCells(b.Measured)...))
	}
	return train.Table{Name: "bounds.csv", Rows: rows}
}

func (r *StabilityResult) neighborFile() train.Table {
	rows := [][]string{{
		"neighbor", "seed", "removed", "added", "distance", "normalized_distance",
		"disagreement", "loss_change", "on_removed", "on_added", "added_label", "dataset",
	}}
	for _, n := range r.Neighbors {
		rows = append(rows, []string{
			fmt.Sprint(n.Neighbor), fmt.Sprint(n.Seed), fmt.Sprint(n.Removed), fmt.Sprint(n.Added),
			cell(&n.Distance), cell(&n.NormalizedDistance), cell(n.Disagreement), cell(&n.LossChange), cell(&n.OnRemoved), cell(&n.OnAdded),
			runfolder.Text(n.AddedLabel), fmt.Sprint(n.Dataset),
		})
	}
	return train.Table{Name: "neighbors.csv", Rows: rows}
}

// distanceTable has both distances for every kind of run, snapshot and layer.
func (s *stabilityRuns) distanceTable() train.Table {
	rows := estimateColumns("change", "step", "layer")
	layers := append([]string{"all"}, s.layers...)
	for _, change := range changes[1:] {
		for snapshot, step := range s.snapshots {
			for i, layer := range layers {
				d := s.distances(change, snapshot, wholeModel+i)
				rows = appendEstimates(rows, []string{string(change), fmt.Sprint(step), layer},
					namedEstimate{"distance", d.Distance}, namedEstimate{"normalized_distance", d.NormalizedDistance})
			}
		}
	}
	return train.Table{Name: "distances.csv", Rows: rows}
}
