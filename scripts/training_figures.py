"""Draw the manual's figures of training: ``python scripts/training_figures.py``."""

import argparse

import collapsetheory as ct
from collapsetheory.cli.options import add_device, add_out
from collapsetheory.plots import training

FIGURE_2 = ct.DUFM(L=4, K=10, n=50, weight_decay=0.004)
SEED = 2000  # that of the paper checks
DOTS_AN_INCH = 200


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_device(parser)
    add_out(parser, "training-figures")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    few = ct.train(FIGURE_2, width=30, runs=10, lr=0.5, device=args.device)
    training.draw(few).savefig(args.out / "training.png", dpi=DOTS_AN_INCH)
    many = ct.train(FIGURE_2, runs=1000, seed=SEED, device=args.device, progress=True)
    training.endings(many.summary()).savefig(args.out / "endings.png", dpi=DOTS_AN_INCH)


if __name__ == "__main__":
    main()
