"""How far to trust each finding and the overall shares, and the one step to take next."""

from typing import NamedTuple

from cltq.inference import FEW_DOCUMENTS
from cltq.study.report._wording import Analysis, Row, is_uncorrected, percent, place
from cltq.support.messages import counted

# The verdict on the overall shares depends on the width of their widest range.
_NARROW, _TOO_WIDE = 0.2, 0.4
INTERVALS = (
    "Shares describe these documents. Changes and differences also allow for sampling error."
)
NO_DRIFT = "A change assumes no drift: that the model makes the same mistakes in every period."


class Trust(NamedTuple):
    """Whether to act on a statement."""

    tone: str  # "good", "fair" or "bad".
    word: str
    reason: str


def of_finding(found: Analysis, row: Row) -> Trust:
    """Judge a change or a difference by its own interval, and by its own checked documents."""
    is_difference = row["kind"] == "difference"
    noun = "gap" if is_difference else "rise" if row["change"] > 0 else "fall"
    documents = counted(row["checked"], "document")
    if not row["confirmed"]:
        reason = (
            f"The software sees this {noun}, but it may be misreading. People have checked "
            f"{documents} there, over all periods, which is too few to tell."
        )
        return Trust("bad", "Not confirmed.", reason)
    if is_uncorrected(found):
        reason = f"Nobody has checked these predictions, so the true {noun} may be far larger."
        return Trust("bad", "Not checked.", reason)
    shown = abs(percent(row["new"]) - percent(row["old"]))
    low, high = sorted(abs(percent(row[end])) for end in ("low", "high"))
    size = (
        f"The {noun} is about {counted(shown, 'percentage point')}: at least {min(low, shown)}, "
        f"and at most {max(high, shown)}."
    )
    if found.estimate.n_checked:
        return Trust("good", "Confirmed.", f"{size} This rests on checks of {documents}.")
    alike = "groups" if is_difference else "periods"
    reason = f"{size} Nobody has checked that the software reads all {alike} equally well."
    if found.is_first_guess:
        return Trust("bad", "A first guess.", reason)
    return Trust("fair", "Likely.", reason)


def of_shares(found: Analysis) -> Trust:
    """Judge the overall shares by their widest range, the warnings and the checked labels."""
    width = max(found.estimate.high - found.estimate.low)
    if is_uncorrected(found) or found.is_first_guess:
        tone, word = "bad", "Not yet."
    elif width > _TOO_WIDE:
        tone, word = "bad", "No: the range is too wide to act on."
    elif found.warnings:
        tone, word = "bad", "Take care, and read the warnings."
    elif width <= _NARROW and found.estimate.n_checked >= FEW_DOCUMENTS:
        tone, word = "good", "Yes, within the ranges."
    else:
        tone, word = "fair", "As a rough guide."
    return Trust(tone, word, _basis(found))


def _basis(found: Analysis) -> str:
    """Say what the ranges rest on."""
    if is_uncorrected(found):
        return "These are the predictions, counted as they are. Their errors shift every share."
    if n := found.estimate.n_checked:
        return (
            f"Software has sorted the documents, and people have checked {n:,} of them. The shares "
            "and their ranges are corrected for the software's mistakes."
        )
    if found.is_first_guess:
        return (
            "Software has sorted the documents by a line of description for each class, and nobody "
            "has checked its work. A true share may lie anywhere in its range, or outside it, so "
            "even the order of the classes may be wrong."
        )
    scorer = getattr(found.model, "scorer_", None)
    if n := getattr(scorer, "n_calibration", 0):
        return f"The model was tuned on {n:,} checked documents, but none of these."
    if getattr(scorer, "mix_given", False):
        return "The overall shares were given, not measured. Only differences come from the text."
    return (
        "Software has sorted the documents, and nobody has checked any of them. The ranges allow "
        "for its usual mistakes."
    )


class Step(NamedTuple):
    """What to do next."""

    action: str
    how: str  # What leads up to the command, for the analyst. It is empty if there is none to run.


def next_step(found: Analysis) -> Step:
    """Return the one thing that would help most."""
    n_checked = found.estimate.n_checked
    if found.next_size is None:
        return Step("Have the checkers give the answers that are missing.", "This lists them:")
    if not n_checked:
        sample = counted(found.next_size, "random document")
        return Step(f"Have someone read and label {sample}.", "This draws them:")
    more = found.estimate.checks_to_halve
    if not more:
        action, how = "Nothing is left to check.", ""
    elif len(found.unconfirmed):
        by = found.unconfirmed["by"][0]
        where = f", above all from {place(by)}" if by else ""
        action = (
            f"To settle what is not confirmed, have about {more:,} more documents checked{where}."
        )
        how = "This draws them from all groups. For one group, run it on an export of that group:"
    else:
        action = f"Checking about {more:,} more documents would halve the ranges."
        how = "This draws them:"
    if len(found.findings):
        by = found.findings["by"][0]
        cause = f"what is behind the figures of {place(by)}" if by else "what caused the change"
        action = f"First find out {cause}. {action}"
    return Step(action, how)
