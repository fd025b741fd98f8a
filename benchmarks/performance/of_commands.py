"""Each command in a new process, beside one that only imports NumPy and SciPy."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from jobs import Job, digit, job
from of_claims import FOLDER

DRAFT = """import priorcheck as pc
@pc.claim("draft", probability=0.9, draws={draws}, draw=lambda rng: {{"x": rng.normal()}})
def draft(x):
    return pc.at_most(x, 0)
"""
COMMANDS = {  # {n} is 1 or 10, and {w} is 32 or 100
    "--help": "",
    "list": "",
    "rho": "{n}00",
    "wdc": "--rows {n}00 --columns 2",
    "rec": "--generator 2,{w},{w} --rows 20",
    "rec-slack": "--generator 2,10,{n}0 --rows 9 --effort quick",
    "phase-error": "--pixels {n}00 --channels 3,3 --latent-rows 16 --rows 40",
    "inspect": "G.npz --output relu",
    "lipschitz": "--generator 5,{w},{w}",
    "rric": "--generator 5,{w},{w} --rows 20",
    "measurements-needed": "--generator 2,10,{n}0 --effort quick",
    "landscape": "--generator 2,{w},{w} --out L.png",
    "solve": "x.png --rate 0.2",
    "sweep": "wdc --set d=100,400,1600 --set k=2 --trials {n}0 --out sweep-{n}-{run}",
    "compare": "--generator 3,30,80 --method net-pgd --method latent --rows 8,32 --trials {n}0 --out compare-{n}-{run}",
    "check": "draft.py",
    "replay": "priorcheck-report/witnesses/draft.json --claims draft.py",
    "audit": "onebit.rho",
}


def command(name, n):
    from PIL import Image

    folder, width, runs = Path(FOLDER.name), 32 if n == 1 else 100, iter(range(100))
    Image.fromarray((255 * digit(28 if n == 1 else 88)).astype(np.uint8)).save(folder / "x.png")
    rng = np.random.default_rng(0)
    np.savez(folder / "G.npz", W1=rng.normal(size=(width, 5)), W2=rng.normal(size=(width, width)))
    (folder / "draft.py").write_text(DRAFT.format(draws=100 * n))

    def python(*words):
        done = subprocess.run([sys.executable, *words], cwd=folder, capture_output=True, text=True)
        if done.returncode not in (0, 1, 3) or "Traceback" in done.stderr:
            raise RuntimeError(done.stderr)

    def words():
        return COMMANDS[name].format(n=n, w=width, run=next(runs)).split()

    if name == "replay":
        python("-m", "priorcheck", "check", "draft.py")
    size = " ".join(words()).split(" --out")[0].split("/")[0]
    return Job(
        size and f"`{size}`",
        lambda: python("-m", "priorcheck", name, *words()),
        "importing SciPy",
        lambda: python("-c", "import scipy.linalg"),
    )


for name in COMMANDS:
    job(f"priorcheck {name}")(lambda n, name=name: command(name, n))
