"""The tables of one experiment and of a sweep."""

from collections.abc import Mapping, Sequence

from tabulate import tabulate

from collapsetheory.multiview import LearnerSummary, Summary

_CSV_HEADER = (
    "learner",
    "predicted_limit",
    "predicted_finite_size",
    "predicted_from_learned_views",
    "single_view_error",
    "single_view_low",
    "single_view_high",
    "multi_view_error",
    "multi_view_low",
    "multi_view_high",
    "train_accuracy",
    "problems",
)


def rates_table(summary: Summary) -> str:
    """Return a title, and a table with one column for each learner."""
    columns = {name.replace("_", "-"): _column(each) for name, each in _learners(summary).items()}
    rows = [[label, *(column[label] for column in columns.values())] for label in columns["single"]]
    table = tabulate(rows, ["", *columns], disable_numparse=True)
    return f"mu = {summary['setting']['mu']:g}, {_seeds(summary)}\n\n{table}"


def sweep_table(parameter: str, summaries: Mapping[str, Summary]) -> str:
    """Return a title, and a table with a row for each value of a parameter and each learner."""
    rows = []
    for value, summary in summaries.items():
        for name, learner in _learners(summary).items():
            low, high = learner["intervals"]["single_view_error"]
            rows.append(
                [
                    value,
                    name.replace("_", "-"),
                    f"{learner['predicted']['limit']:.4f}",
                    f"{learner['predicted']['finite_size']:.4f}",
                    f"{learner['single_view_error']:.4f}",
                    f"{low:.4f} to {high:.4f}",
                    f"{learner['multi_view_error']:.2g}",
                    f"{learner['train_accuracy']:.2%}",
                ]
            )
    header = [
        parameter,
        "learner",
        "predicted:\nlimit",
        "predicted:\nthis size",
        "single-view\nerror",
        "95% interval",
        "multi-view\nerror",
        "training\naccuracy",
    ]
    title = "; ".join(dict.fromkeys(_seeds(summary) for summary in summaries.values()))
    return f"{title}\n\n{tabulate(rows, header, disable_numparse=True)}"


def sweep_rows(parameter: str, summaries: Mapping[str, Summary]) -> list[list[object]]:
    """Return a header and the rows of `sweep_table`, with every digit, for a CSV file."""
    rows: list[list[object]] = [[parameter, *_CSV_HEADER]]
    for value, summary in summaries.items():
        for name, learner in _learners(summary).items():
            predicted, intervals = learner["predicted"], learner["intervals"]
            rows.append(
                [
                    value,
                    name,
                    predicted["limit"],
                    predicted["finite_size"],
                    predicted["from_learned_views"],
                    learner["single_view_error"],
                    *intervals["single_view_error"],
                    learner["multi_view_error"],
                    *intervals["multi_view_error"],
                    learner["train_accuracy"],
                    " ".join(summary["problems"]),
                ]
            )
    return rows


def _learners(summary: Summary) -> dict[str, LearnerSummary]:
    return {
        "single": summary["single"],
        "ensemble": summary["ensemble"],
        "distilled": summary["distilled"],
        "self_distilled": summary["self_distilled"],
    }


def _seeds(summary: Summary) -> str:
    first, last = summary["seeds"][0], summary["seeds"][-1]
    return f"data seed {first}" if first == last else f"data seeds {first} to {last}"


def _column(learner: LearnerSummary) -> dict[str, str]:
    """Return one learner's cells, by the labels of their rows."""
    predicted, intervals = learner["predicted"], learner["intervals"]
    return {
        "models": str(learner["models"]),
        "predicted: limit": f"{predicted['limit']:.4f}",
        "predicted: this size": f"{predicted['finite_size']:.4f}",
        "predicted: learned views": f"{predicted['from_learned_views']:.4f}",
        "single-view error\n  95% interval": _with_interval(
            learner["single_view_error"], intervals["single_view_error"], ".4f"
        ),
        "multi-view error\n  95% interval": _with_interval(
            learner["multi_view_error"], intervals["multi_view_error"], ".2g"
        ),
        "total error / mu\n  95% interval": _with_interval(
            learner["error_over_mu"], intervals["error_over_mu"], ".4f"
        ),
        "training accuracy": f"{learner['train_accuracy']:.2%}",
    }


def _with_interval(value: float, interval: Sequence[float], style: str) -> str:
    low, high = interval
    return f"{value:{style}}\n{low:{style}} to {high:{style}}"
