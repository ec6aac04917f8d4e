package main

import "strings"

// Each Help method adds examples to a command's --help.

func examples(lines ...string) string {
	return "Examples:\n\n  ballast " + strings.Join(lines, "\n  ballast ")
}

func (commands) Help() string {
	return examples("audit", "audit --data flowers.csv --target species", "train --data mnist --model lenet", "reproduce zhang --quick")
}

func (auditCommands) Help() string {
	return "With no subcommand it runs the standard battery; \"ballast audit all --help\" has its flags.\n\n" + batteryCommand{}.Help()
}

func (batteryCommand) Help() string {
	return examples("audit", "audit --quick --data mnist --train-size 10000 --model mlp:512", "audit --fail-if 'stability.stability.disagreement>0.02'")
}

func (trainCommand) Help() string {
	return examples("train --data mnist --model lenet --out digits", "train --config recipe.toml --vary lr=0.01,0.1")
}

func (stabilityCommand) Help() string {
	return examples("audit stability --optimizer armijo", "audit stability --sizes 500,1000,2000", "audit stability --swap worst",
		"audit stability --vary weight-decay=0,0.01 --fail-if 'stability.disagreement>0.02'")
}

func (labelsCommand) Help() string {
	return examples("audit labels --train-size 2000 --epochs 80", "audit labels --corruption 0.2,0.4 --inputs none --stop-at-fit --epochs 200")
}

func (memorizationCommand) Help() string {
	return examples("audit memorization --data flowers.csv --target species", "audit memorization --label-noise 0.05 --models 200")
}

func (noiseCommand) Help() string {
	return examples("audit noise --batch-sizes 1,32,256", "audit noise --steps 0")
}

func (convergenceCommand) Help() string {
	return examples("audit convergence --optimizer sgd --schedule inverse-sqrt --lr 0.1 --seeds 400")
}

func (compareCommand) Help() string { return examples("compare sgd armijo --out sgd-or-armijo") }

func (reproduceCommand) Help() string {
	return examples("reproduce", "reproduce zhang --quick", "reproduce zhang --models mlp")
}

func (evalCommand) Help() string { return examples("eval digits --data mnist") }

func (predictCommand) Help() string { return examples("predict flowers --data new-flowers.csv") }

func (completionCommand) Help() string {
	return "Add one line to your shell's start-up file:\n\n  eval \"$(ballast completion bash)\"\n  ballast completion fish | source"
}
