"""``collapsetheory compare``: the similarity of saved features."""

import argparse
import warnings
from pathlib import Path

import numpy as np

from collapsetheory._core.errors import InputError
from collapsetheory.cli import _measured
from collapsetheory.cli.features.files import named_layers, read_features
from collapsetheory.cli.features.reading import FILES_HELP, add_reading, reading_from
from collapsetheory.measure import SIMILARITY_MEASURES, Option, UndefinedWarning, similarity

_RESULT_NAME = "similarity"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("first", type=Path, help=FILES_HELP)
    parser.add_argument("second", type=Path, nargs="?", help="the same samples (default: first)")
    parser.add_argument(
        "--method", choices=list(SIMILARITY_MEASURES), default="cka", help="default: %(default)s"
    )
    for option in _method_options():
        _add_method_option(parser, option)
    parser.add_argument(
        "--labels", metavar="COLUMN", help="the classes, which must agree between the files"
    )
    _measured.add_layout(parser)
    _measured.add_optional_out(parser, figure_width=4.5)
    add_reading(parser)


def run(args: argparse.Namespace) -> None:
    """Print the similarity of every layer of one file to every layer of the other."""
    paths = [args.first] if args.second is None else [args.first, args.second]
    reading = reading_from(args, paths, args.labels)
    sides = [named_layers([file], reading) for file in read_features(paths, reading).files]
    _measured.check_out(args.out, _RESULT_NAME, paths)
    given = {option.name: getattr(args, option.name) for option in _method_options()}
    given = {name: value for name, value in given.items() if value is not None}
    with warnings.catch_warnings(action="ignore", category=UndefinedWarning):  # the table says it
        result = similarity(
            first=sides[0],
            second=None if args.second is None else sides[1],
            method=args.method,
            spatial=args.spatial,
            channel_axis=args.channel_axis,
            **given,
        )
    if np.isnan(result.values).all():
        raise InputError(f"{result.method} is {result.undefined[0]}")
    print(result)
    if args.out is not None:
        _measured.save(result, args.out, _RESULT_NAME, args.figure_width)


def _method_options() -> list[Option]:
    """Return the options of all methods. One that several methods take stands once."""
    methods = SIMILARITY_MEASURES.values()
    return list({option.name: option for method in methods for option in method.options}.values())


def _add_method_option(parser: argparse.ArgumentParser, option: Option) -> None:
    """Add an option that is None unless given, so that the method's own default holds."""
    flag = f"--{option.name.replace('_', '-')}"
    methods = [name for name, method in SIMILARITY_MEASURES.items() if option in method.options]
    text = f"for {', '.join(methods)}: {option.help} (default: {option.default})"
    text = text.replace("%", "%%")  # argparse formats it
    if isinstance(option.default, bool):
        parser.add_argument(flag, action=argparse.BooleanOptionalAction, help=text)
    else:
        choices = option.choices or None
        parser.add_argument(flag, type=type(option.default), choices=choices, help=text)
