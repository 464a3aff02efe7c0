"""The table of case counts by kernel, variant and platform."""

from collections import Counter

from tools.evidence.build_events import TestResult
from tools.evidence.logs import Run, Variant, find_digest_mismatches

_PLATFORMS = ("native", "QEMU", "Bochs")


def _get_platform(tags: list[str]) -> str:
    return "Bochs" if "bochs" in tags else "QEMU" if "emulated" in tags else "native"


def _format_cell(counts: list[int]) -> str:
    return f"{sum(counts):,} in {len(counts)}" if counts else "-"


def _format_row(kernel: str, variant: str, cells: list[str], note: str = "") -> str:
    return f"{kernel:<16} {variant:<17}{''.join(f'{cell:>20}' for cell in cells)}  {note}".rstrip()


def format_report(
    variants: list[Variant], test_results: list[TestResult], exit_status: int = 0
) -> tuple[str, bool]:
    """Returns the report, and whether every variant is verified. `exit_status` is Bazel's."""
    runs = []
    errors = []
    case_counts: dict[str, list[Counter[Variant]]] = {platform: [] for platform in _PLATFORMS}
    for result in test_results:
        if result.status == "PASSED" and result.log_path is not None:
            runs.append(Run(result.label, result.log_path.read_text(errors="replace")))
            case_counts[_get_platform(result.tags)].append(runs[-1].parse_case_counts())
        else:
            errors.append(f"{result.label}: {result.status}")
    if exit_status != 0:
        errors.append(f"`bazel test` exited with status {exit_status}")
    errors += find_digest_mismatches(runs)

    lines = ["Cases checked against the reference, in how many runs:", ""]
    lines.append(_format_row("kernel", "variant", list(_PLATFORMS)))
    verified_count = 0
    for variant in variants:
        counts = [[run[variant] for run in each if run[variant]] for each in case_counts.values()]
        verified_count += any(counts)
        note = "" if any(counts) else "DID NOT RUN"
        lines.append(_format_row(*variant, list(map(_format_cell, counts)), note))
    lines.append("")
    if errors:
        # A failed run does not say which of its variants were correct.
        lines += [*errors, "No variant counts as verified until these errors are fixed."]
        verified_count = 0
    lines.append(f"{verified_count} of {len(variants)} variants verified")
    return "\n".join(lines), 0 < verified_count == len(variants)
