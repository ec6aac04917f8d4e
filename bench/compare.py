#!/usr/bin/env python3
"""Times ballast beside its PyTorch and JAX peers, whole process, in turn.

PEERS holds audit_torch.py, audit_jax.py and a `python` that runs them. DATA holds mnist/ and cifar10-bin/.
W1 to W5 are the usual workloads, and U1 to U7 other sizes. `alone` times what the peers
cannot do, `scaling` ten times the work and two workers against one, and `library` runs the Go benchmarks.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
W1 = "mnist --train-size 10000 --model mlp:512 --optimizer sgd --lr 0.1 --batch-size 128 --epochs 5 --neighbors 16 --seeds 1"
WORKLOADS = {  # A later flag overrides an earlier one.
    "W1": W1,
    "W2": "mnist --train-size 10000 --model mlp:512 --optimizer armijo --batch-size 128 --epochs 5 --neighbors 8 --seeds 1",
    "W3": "cifar10-bin --train-size 1024 --test-size 1000 --model resnet20 --optimizer momentum --lr 0.05 --batch-size 128 --epochs 2"
    " --neighbors 3 --seeds 1",
    "W4": "mnist --model mlp:512 --optimizer momentum --lr 0.05 --batch-size 128 --epochs 5",
    "W5": "mnist --train-size 2000 --model mlp:64 --optimizer sgd --lr 0.05 --batch-size 16 --epochs 10 --neighbors 32 --seeds 2",
    "U1": W1 + " --model mlp:333 --batch-size 100",
    "U2": W1 + " --model mlp:200 --batch-size 8 --lr 0.02 --epochs 1",
    "U3": W1 + " --batch-size 1000",
    "U4": W1 + " --model mlp:300,200,100 --optimizer momentum --lr 0.02",
    "U5": W1.replace("mnist", "table") + " --train-size 20000 --model mlp:100,100",
    "U6": W1 + " --train-size 50000 --epochs 2 --neighbors 8",
    "U7": "cifar10-bin --train-size 4096 --test-size 1000 --model resnet20 --optimizer momentum --lr 0.05 --batch-size 64 --epochs 1",
    "G1": W1 + " --neighbors 256",
}
ALONE = ["audit", "audit --quick", "audit stability", "audit labels", "audit memorization", "audit noise", "audit convergence",
         "train --data {data}/mnist --epochs 1", "eval {last}", "predict {last}", "report {last}", "data info {data}/cifar10-bin"]
SCALING_BASE = "audit stability --controls 0 --seeds 1 --data {data}/mnist --model mlp:256 --train-size 5000 --test-size 1000 --epochs 4 --neighbors 12"
SCALING = ["", "--train-size 50000", "--epochs 40", "--neighbors 129", "--epochs 40 --workers 1"]

TABLE = """
import numpy as np, struct, sys
random = np.random.default_rng(0)
teacher = random.normal(size=(36, 10))
for part, rows in ("train", 25000), ("t10k", 5000):
    x = random.integers(0, 256, (rows, 36), np.uint8)
    open(f"{sys.argv[1]}/{part}-images-idx3-ubyte", "wb").write(struct.pack(">4I", 0x803, rows, 1, 36) + x.tobytes())
    open(f"{sys.argv[1]}/{part}-labels-idx1-ubyte", "wb").write(struct.pack(">2I", 0x801, rows) + ((x - 127.5) @ teacher).argmax(1).astype(np.uint8).tobytes())
"""
PEAK = """
import os, time
os.environ["JAX_PLATFORMS"] = "cpu"
import jax, torch
def once(a):
    start = time.perf_counter()
    float((a @ a)[0, 0])
    return 2 * 4096**3 / (time.perf_counter() - start)
print(max(once(a) for a in (torch.ones(4096, 4096), jax.numpy.ones((4096, 4096))) for _ in range(5)))
"""


def megabytes_of(pid):
    """Returns the resident memory of a process and of all that it started."""
    try:
        children = [child for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()]
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6 + sum(map(megabytes_of, children))
    except OSError:
        return 0


def measure(command, environment=None):
    """Returns the seconds, the peak megabytes over all its processes, and what it printed."""
    start, peak, done = time.perf_counter(), [0], threading.Event()
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment)

    def watch():
        while not done.wait(0.1):
            peak.append(megabytes_of(process.pid))

    threading.Thread(target=watch).start()
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    done.set()
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return seconds, max(*peak, usage.ru_maxrss * 1024 / 1e6), output


def hop(scratch):
    """Returns the nanoseconds between two cores. A virtual machine's host may move them apart at any time."""
    return int(subprocess.check_output([f"{scratch}/hop"]))


def figures(result):
    if "test" not in result:
        return result["test_accuracy"], result["distance"]
    if "stability" not in result:
        return result["test"]["accuracy"], None
    return result["test"]["accuracy"]["mean"], result["stability"]["distance"]["mean"]


def plain_operations(result):
    """Counts the matrix products' operations if every run were trained from scratch and scored once on the test set."""
    recipe, runs = result["recipe"], len(result.get("neighbors", [])) + len(result.get("bases", [0]))
    forward, first = 40.8e6, 0.44e6  # ResNet-20's multiplications for one example, and its first layer's.
    if recipe["model"].startswith("mlp"):
        widths = [*map(int, recipe["model"][4:].split(",")), 10]
        later = sum((a + 1) * b for a, b in zip(widths, widths[1:]))
        forward, first = result["parameters"], result["parameters"] - later
    step = (4 if recipe["optimizer"] == "armijo" else 3) * forward - first
    return 2 * runs * (step * result["steps"] * recipe["batch_size"] + forward * recipe["test_size"])


def beside_peers(args, names, scratch):
    python = args.peers / "python"
    peak = float(subprocess.check_output([python, "-c", PEAK]))
    subprocess.check_call([python, "-c", TABLE, scratch])
    if args.hops:
        subprocess.check_call(["go", "build", "-o", scratch, "./bench/hop"], cwd=ROOT)
    peer_flags, peer_environment = ["--device", "cuda" if args.backend == "xla:cuda" else "cpu"], dict(os.environ)
    if args.backend == "xla:cuda" and args.precision == "full":  # The peers allow TF32.
        peer_environment.update(NVIDIA_TF32_OVERRIDE="0", JAX_DEFAULT_MATMUL_PRECISION="highest")
    print(f"The CPU's matrix-product peak is {peak / 1e9:.0f} GFLOP/s. Each cell has ballast, PyTorch and JAX.\n")
    print("| | Seconds | Faster peer over ballast | Share of peak | Peak MB | Test accuracy, % | Distance |\n" + "|---" * 7 + "|")
    for name in names:
        folder, *flags = WORKLOADS[name].split()
        flags += ["--data", scratch if folder == "table" else args.data / folder]
        command = ["audit", "stability", "--controls", "0"] if "--neighbors" in flags else ["train"]
        rounds = []
        for _ in range(args.rounds):
            before = args.hops and hop(scratch)
            with tempfile.TemporaryDirectory() as out:
                own = measure([ROOT / "bin/ballast", *command, *flags, "--backend", args.backend, "--precision", args.precision, "--json", "--out", out])
            after = args.hops and hop(scratch)
            rounds.append([own, *(measure([python, args.peers / f"audit_{peer}.py", *flags, *peer_flags], peer_environment) for peer in ("torch", "jax"))])
            if args.hops:
                print(f"{name}: {', '.join(f'{run[0]:.2f}' for run in rounds[-1])} s; {before} and {after} ns between the cores", file=sys.stderr)
        seconds = [statistics.median(run[0] for run in runs) for runs in zip(*rounds)]
        results = [json.loads(run[2]) for run in rounds[0]]
        print(f"| {name} | {', '.join(f'{s:.2f}' for s in seconds)} | {min(seconds[1:]) / seconds[0]:.2f} | {plain_operations(results[0]) / seconds[0] / peak:.0%}",
              ", ".join(f"{max(run[1] for run in runs):.0f}" for runs in zip(*rounds)), ", ".join(f"{100 * figures(r)[0]:.1f}" for r in results),
              ", ".join(f"{figures(r)[1]:.3g}" for r in results if figures(r)[1]) + " |", sep=" | ", flush=True)


def alone(args, commands, scratch):
    print("\n| ballast | Seconds | Peak MB |\n|---|---|---|")
    last, measured = None, {text: [] for text in commands}
    for _ in range(args.rounds):  # In turn, so that a drift in the machine's speed touches all alike.
        for text, runs in measured.items():
            words = text.format(data=args.data, last=last).split()
            if words[0] in ("audit", "train"):
                last = tempfile.mkdtemp(dir=scratch)
                words += ["--backend", args.backend, "--out", last]
            runs.append(measure([ROOT / "bin/ballast", *words]))
    for text, runs in measured.items():
        print(f"| {text.replace(SCALING_BASE, '…')} | {statistics.median(run[0] for run in runs):.2f} | {max(run[1] for run in runs):.0f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", type=Path, metavar="PEERS")
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("workloads", nargs="*", default=[name for name in WORKLOADS if name != "G1"] + ["alone", "scaling", "library"])
    parser.add_argument("--backend", default="go")
    parser.add_argument("--precision", choices=["full", "tf32"], default="full")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--hops", action="store_true", help="list each round on stderr, with the time between two cores before and after ballast's run")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if names := [name for name in args.workloads if name in WORKLOADS]:
            beside_peers(args, names, scratch)
        if "alone" in args.workloads:
            alone(args, ALONE, scratch)
        if "scaling" in args.workloads:
            alone(args, [f"{SCALING_BASE} {change}" for change in SCALING], scratch)
    if "library" in args.workloads:
        subprocess.check_call(["make", "-C", ROOT, "bench"])


if __name__ == "__main__":
    main()
