package audit

import (
	"fmt"

	"github.com/ballast/ballast/train"
)

func (r *StabilityResult) neighborTable() train.Table {
	rows := [][]string{{
		"neighbor", "seed", "removed", "added", "distance", "normalized_distance",
		"disagreement", "loss_change", "on_removed", "on_added",
	}}
	for _, n := range r.Neighbors {
		rows = append(rows, []string{
			fmt.Sprint(n.Neighbor), fmt.Sprint(n.Seed), fmt.Sprint(n.Removed), fmt.Sprint(n.Added),
			cell(&n.Distance), cell(&n.NormalizedDistance), cell(n.Disagreement), cell(&n.LossChange), cell(&n.OnRemoved), cell(&n.OnAdded),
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
