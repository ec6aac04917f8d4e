package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/reproduce"
	"github.com/ballast/ballast/models"
	"github.com/ballast/ballast/train"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (c *completionCommand) Run(screen *console) error {
	return screen.print(map[string]string{
		"bash": "complete -o default -C ballast ballast\n",
		"zsh":  "autoload -U +X bashcompinit && bashcompinit\ncomplete -o default -C ballast ballast\n",
		"fish": "complete -c ballast -a '(COMP_LINE=(commandline -cp) ballast)'\n",
	}[c.Shell])
}

// completeForShell answers a shell that asks for completions, and exits. Otherwise it does nothing.
func completeForShell(parser *kong.Kong) {
	if os.Getenv("COMP_LINE") == "" {
		return
	}
	var papers []string
	for _, paper := range reproduce.Papers() {
		papers = append(papers, paper.Name)
	}
	kongplete.Complete(parser, kongplete.WithPredictors(map[string]complete.Predictor{
		"file":      complete.PredictFiles("*"),
		"data":      complete.PredictOr(complete.PredictSet(strings.Split(data.Names, ", ")...), complete.PredictFiles("*")),
		"model":     complete.PredictSet(models.Examples...),
		"optimizer": complete.PredictSet(strings.Fields(strings.Trim(fmt.Sprint(train.Optimizers()), "[]"))...),
		"paper":     complete.PredictSet(papers...),
	}))
}
