package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/ballast/ballast/internal/testkit"
)

var documentedCommand = regexp.MustCompile(`(?m)^ +(?:bin/)?ballast ([^#>|\n]*)`)

// commandsIn returns the arguments of each command that a text shows.
func commandsIn(text string) (commands [][]string) {
	for _, match := range documentedCommand.FindAllStringSubmatch(strings.NewReplacer(">0", "\x00", "\\\n", "").Replace(text), -1) {
		commands = append(commands, strings.Fields(strings.NewReplacer("\x00", ">0", "'", "").Replace(match[1])))
	}
	return commands
}

// Most need a download, a file of the reader's or hours, so they are only read as the command would read them.
func TestEveryDocumentedCommandIsUnderstood(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	testkit.Check(t, err)
	text := commands{}.Help()
	for _, page := range append(pages, "../../README.md") {
		text += "\n" + readFile(t, page)
	}
	newTestParser := func() *kong.Kong {
		parser, err := newParser(t.Context(), newConsole(io.Discard, io.Discard))
		testkit.Check(t, err)
		return parser
	}
	for _, command := range newTestParser().Model.Leaves(false) {
		text += "\n" + command.Detail
	}
	all := commandsIn(text)
	for _, args := range all {
		if _, err := newTestParser().Parse(args); err != nil {
			t.Errorf("ballast %q: %v", args, err)
		}
	}
	if len(all) < 50 {
		t.Errorf("only %d commands were found", len(all))
	}
}

func TestTheTutorialRuns(t *testing.T) {
	if os.Getenv("BALLAST_TEST_DOCS") == "" {
		t.Skip("it takes a minute; set BALLAST_TEST_DOCS")
	}
	tutorial := commandsIn(readFile(t, "../../docs/tutorial.md"))
	t.Chdir(t.TempDir())
	for _, args := range tutorial {
		mustRun(t, args...)
	}
}

func TestTheShellIsOfferedCompletions(t *testing.T) {
	for line, want := range map[string]string{"ballast audit mem": "memorization", "ballast train --optimizer gold": "goldstein", "ballast audit stability --swap-r": "--swap-rows"} {
		command := exec.Command("ballast")
		command.Env = append(os.Environ(), "COMP_LINE="+line)
		if output, err := command.Output(); err != nil || strings.TrimSpace(string(output)) != want {
			t.Errorf("%s: %q, %v", line, output, err)
		}
	}
}
