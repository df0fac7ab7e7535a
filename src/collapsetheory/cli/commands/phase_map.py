"""``collapsetheory phase-map``."""

import argparse
import math

import numpy as np

from collapsetheory._core.errors import InputError
from collapsetheory._core.files import output_folder, write_text
from collapsetheory.atlas import best_map
from collapsetheory.cli import _map_tables
from collapsetheory.cli._problem import add_shared
from collapsetheory.cli.options import add_out, integers, wrote
from collapsetheory.theory import phase_map
from collapsetheory.theory.model import check_decay

_DECAYS_A_DECADE = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--L", type=integers, default="3..8", help="default: %(default)s")
    parser.add_argument("--K", type=integers, default="4..40", help="default: %(default)s")
    parser.add_argument("--n", type=int, default=1, help="samples a class (default: 1)")
    parser.add_argument(
        "--weight-decay",
        type=_decays,
        default="1e-3",
        help="one value; or at one L, a list, or a range such as 1e-4..1e-1 (default: %(default)s)",
    )
    add_shared(parser)
    add_out(parser, "phase-map")


def run(args: argparse.Namespace) -> int:
    phases = phase_map(
        args.L, args.K, args.n, args.weight_decay, args.feature_decay, loss=args.loss
    )
    folder = output_folder(args.out)
    best = best_map(phases)
    verdict, holds = _map_tables.verdict(phases)
    print(_map_tables.text_map(phases, best), verdict, sep="\n\n", flush=True)

    from collapsetheory._core.figures import save_figure
    from collapsetheory.plots.phase_map import draw

    written = [folder / "phase_map.csv"]
    _map_tables.write_csv(written[0], phases, best)
    if table := _map_tables.latex(phases):
        written.append(folder / "phase_map.tex")
        write_text(written[-1], table)
    else:
        (folder / "phase_map.tex").unlink(missing_ok=True)  # it would describe an earlier map
        print("The map is too large for a LaTeX table.")
    written += save_figure(draw(phases, best), folder / "phase_map")
    wrote(written)
    return int(not holds)


def _decays(text: str) -> list[float]:
    """Parse decays with commas between. A range is spaced evenly on a log scale."""
    values = []
    try:
        for part in text.split(","):
            ends = [check_decay("a decay", float(end)) for end in part.split("..", 1)]
            if ends[-1] < ends[0]:
                raise InputError(f"the range {part} is reversed; write {ends[1]:g}..{ends[0]:g}")
            decades = math.log10(ends[-1] / ends[0])
            count = min(max(round(_DECAYS_A_DECADE * decades), _DECAYS_A_DECADE), 400) + 1
            inner = np.geomspace(ends[0], ends[-1], count)[1:-1] if decades else np.empty(0)
            values += [*ends, *(float(f"{x:.6g}") for x in inner)]
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"expected decays such as 1e-3, 1e-3,4e-3 or 1e-4..1e-1, got {text!r}"
        ) from None
    return values
