"""A solver of your own against Net-PGD, with a phase diagram over the latent size.

The same command resumes it. A number after it, such as `python my_solver.py 50`, sets the trials.
"""

import sys

import priorcheck as pc


def heavy_ball(problem, step=0.6, momentum=0.3):
    """Projected gradient descent with momentum. It sees A, y and the prior, and never the signal."""
    last = x = problem.start
    while True:
        last, x = x, problem.project(x - step * problem.gradient(x) + momentum * (x - last))
        yield x


if __name__ == "__main__":
    result = pc.compare(
        {"Net-PGD": "net-pgd", "heavy ball": heavy_ball},
        [pc.Generator.gaussian([k, 30, 80]) for k in (2, 4, 8)],
        rows=[3, 6, 12, 24, 48],
        trials=int(sys.argv[1]) if sys.argv[1:] else 20,
        effort="quick",
        out="my-comparison",
    )
    for point in result.transitions:
        method, k = point.cell["method"], point.cell["latent_dim"]
        print(f"{method}, k = {k}: half of the runs succeed at {point} rows")
    for gap in result.differences:
        k, rows = gap.cell["latent_dim"], gap.cell["rows"]
        print(f"k = {k}, {rows} rows: my success rate less Net-PGD's is {gap.success}")
    print("The phase diagrams are in my-comparison/figure.png.")
