package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ballast/ballast/internal/testkit"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"ballast": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata"})
}

func ballast(t *testing.T, args string) (status int, stdout, stderr string) {
	var out, messages bytes.Buffer
	return run(t.Context(), strings.Fields(args), &out, &messages), out.String(), messages.String()
}

func TestBadInputGivesOneLineAndExit2(t *testing.T) {
	cutOff := filepath.Dir(testkit.File(t, "train-images-idx3-ubyte", "\x00\x00\x08\x03\x00\x00"))
	testkit.Check(t, os.WriteFile(filepath.Join(cutOff, "train-labels-idx1-ubyte"), []byte("\x00\x00\x08\x01\x00\x00\x00\x01\x00"), 0o600))
	quantities := testkit.File(t, "prices.csv", "x,y\n1,0.5\n2,1.5\n")
	t.Chdir(t.TempDir())
	for args, want := range map[string]string{
		"trian":                                         `"train"`,
		"train --epoch 3":                               "--epochs",
		"train --epochs three":                          "three",
		"train --epochs 0":                              "--epochs is 0",
		"train --steps 0":                               "--steps is 0",
		"train --epochs 2 --steps 3":                    "together",
		"train --lr -1":                                 "--lr is -1",
		"train --lr nan":                                "--lr is NaN",
		"train --optimizer lbfgs":                       "armijo",
		"train --optimizer sgd --momentum 0.9":          "--optimizer momentum",
		"train --optimizer armijo --schedule cosine":    "its own step",
		"train --backend go --stack 4":                  "XLA",
		"train --shard 5/4":                             "I/N",
		"backend install tpu":                           "cpu or cuda",
		"train --lr 0":                                  "--lr is 0",
		"train --schedule step:3":                       "step:EPOCHS,FACTOR",
		"train --noise stable:3":                        "stable:α",
		"train --augment rotate":                        "rotate",
		"train --crop 29":                               "28×28",
		"train --model resnet21":                        "6n+2",
		"train --model lenet --crop 8":                  "at least 12×12",
		"train --model resnet8 --crop 4 --batch-size 1": "--batch-size above 1",
		"train --model wrn28-10 --data-seed 1 --batch-size 6000":           "GB",
		"train --model resnet8 --loss mse --target y --data " + quantities: "needs images",
		"train --average-from 9999":                                        "none of the 235 steps",
		"train --init " + quantities:                                       "not a whole safetensors file",
		"train --config " + testkit.File(t, "r.toml", "learning_rate = 1"): `"learning-rate" is unknown`,
		"train --config " + testkit.File(t, "r.toml", "\nmodel = mlp"):     "line 2",
		"eval " + cutOff:                                          "not the folder of a finished",
		"train --model mlp:0":                                     "mlp:0",
		"train --model mlp:9000000,9000000":                       "GB",
		"train --backend tpu":                                     "xla:cuda",
		"train --backend xla:/no/plugin.so":                       "xla:/no/plugin.so",
		"train --data no/such/folder":                             "no/such/folder",
		"train --data " + cutOff:                                  "cut off",
		"train --out " + cutOff:                                   "not a run folder",
		"train --target y --data " + quantities:                   "--loss mse",
		"train --train-size 6001":                                 "6000",
		"audit stability --train-size 6000":                       "spare",
		"audit stability --neighbors 0":                           "--neighbors is 0",
		"audit stability --neighbors 999999999999999":             "at most",
		"audit labels --corruption 0,50":                          "from 0 to 1",
		"audit labels --inputs blurred":                           "gaussian",
		"audit labels --fit-at 99.9":                              "fraction",
		"audit labels --label-noise 0.2":                          "--corruption",
		"audit labels --train-size 6001":                          "6000",
		"audit labels --loss mse --target y --data " + quantities: "takes classes",
		"audit stability --fail-if stability.disagrement>0.02":    "disagreement",
		"audit stability --vary lr=0.1":                           "two or more",
		"audit stability --vary lr=0.1,fast":                      "fast",
		"audit stability --vary lr=0.1,-1":                        "--lr is -1",
		"audit stability --vary workers=1,2":                      "not a flag of",
		"audit stability --sizes 100":                             "two or more",
		"audit stability --sizes 10,100":                          "at most 10",
		"audit stability --sizes 100,6000":                        "spare",
		"audit stability --swap other":                            "wrong-label",
		"audit stability --swap-rows 6000":                        "0 to 5999",
		"audit stability --swap-rows 1:2,2":                       "both removes and adds",
		"audit stability --swap-at late --batch-size 9999":        "--batch-size",
		"audit memorization --models 1":                           "--models is 1",
		"audit memorization --subset 70":                          "fraction",
		"compare testdata nowhere":                                "no result.json",
		"train --optimizer armjo":                                 `did you mean "armijo"`,
		"train --model resnt20":                                   `did you mean "resnet20"`,
		"train --data minst":                                      `did you mean "mnist"`,
		"audit stabilty":                                          `"stability"`,
		"audit --quick --thorough":                                "together",
		"report nowhere":                                          "no result.json",
		"reproduce zang":                                          "zhang",
		"reproduce zhang --models vgg":                            "alexnet",
		"reproduce zhang --data mnist-small":                      "not CIFAR-10",
		"data fetch imagenet":                                     "cifar100",
	} {
		status, stdout, stderr := ballast(t, args)
		if status != exitBadInput || stdout != "" || strings.Count(stderr, "\n") != 1 || !strings.Contains(stderr, want) {
			t.Errorf("ballast %s: exit %d, stdout %q, stderr %q; want one line with %q", args, status, stdout, stderr, want)
		}
	}
	if left, _ := os.ReadDir("."); len(left) > 0 {
		t.Errorf("refused commands left %v behind", left)
	}
}

func TestDivergenceGivesExit1(t *testing.T) {
	for _, command := range []string{"train", "audit stability --neighbors 2"} {
		status, stdout, stderr := ballast(t, command+" --lr 1e9 --out "+t.TempDir())
		if status != exitFailed || stdout != "" || !strings.Contains(stderr, "diverged at step 2") || !strings.Contains(stderr, "lower --lr") {
			t.Errorf("%s: exit %d, stdout %q, stderr %q", command, status, stdout, stderr)
		}
	}
}

func TestAConditionThatHoldsGivesExit3(t *testing.T) {
	if status, stdout, _ := ballast(t, "train --steps 1 --fail-if test.accuracy<0.99 --out "+t.TempDir()); status != 3 || stdout == "" {
		t.Errorf("exit %d, stdout %q", status, stdout)
	}
}

func TestAKilledAuditResumesToTheSameResult(t *testing.T) {
	const audit = "audit stability --train-size 1000 --test-size 200 --optimizer armijo --neighbors 12 --seeds 2 --controls 1 --json"
	_, want, _ := ballast(t, audit+" --out "+t.TempDir())

	folder := t.TempDir()
	for kill, workers := range []int{1, 5, 2} {
		process := exec.Command("ballast", strings.Fields(fmt.Sprint(audit, " --out ", folder, " --workers ", workers))...)
		testkit.Check(t, process.Start())
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
			if files, _ := filepath.Glob(filepath.Join(folder, "runs", "*", "seed*")); len(files) > 6*kill+3 {
				break
			}
		}
		_ = process.Process.Kill() // It may have ended by itself.
		_ = process.Wait()
	}
	status, got, stderr := ballast(t, audit+" --out "+folder)
	if status != 0 || got != want || !strings.Contains(stderr, "resuming") {
		t.Errorf("exit %d, same result %t, stderr %q", status, got == want, stderr)
	}
}

func TestAWriteThatFailsHalfwayLosesNothing(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs ulimit")
	}
	const command = "train --train-size 500 --json --out "
	_, want, _ := ballast(t, command+t.TempDir()+" --epochs 3")
	folder := t.TempDir()
	ballast(t, command+folder+" --epochs 1")

	output, err := exec.Command("sh", "-c", "ulimit -f 100; exec ballast "+command+folder+" --epochs 3").CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != exitFailed || !strings.Contains(string(output), "file too large") {
		t.Fatalf("got %v: %s", err, output)
	}
	if _, got, stderr := ballast(t, command+folder+" --epochs 3"); got != want || !strings.Contains(stderr, "continues after step 4") {
		t.Errorf("same result %t, stderr %q", got == want, stderr)
	}
}
