package main

// assumptionCommands are the audits of what SGD's guarantees assume.
type assumptionCommands struct {
	Noise       noiseCommand       `cmd:"" help:"Measure the gradient's noise, its tails and the curvature along a run."`
	Convergence convergenceCommand `cmd:"" help:"See how bad the unlucky runs are, over many seeds."`
}
