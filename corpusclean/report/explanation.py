"""What each stage makes of one pair."""

from dataclasses import dataclass, field
from typing import NamedTuple

from corpusclean.ledger import Finding
from corpusclean.report.visible import visible


class Rewrite(NamedTuple):
    stage: str
    side: str
    text: str  # afterwards


class Check(NamedTuple):
    stage: str
    finding: Finding  # what it measured, and the reason that it gives if it fails
    failed: bool | None  # None for a selector that a rejected pair never reaches
    cure: str | None = None  # the setting that would let the pair through
    setting: str | None = None  # the option or parameter that sets the limit


@dataclass
class Explanation:
    """One pair's way through a pipeline. `print` it, or read its fields."""

    place: str
    src: str
    tgt: str
    """As it was read."""
    steps: list[Rewrite | Check] = field(default_factory=list)
    reason: str | None = None
    """Why a run rejects it, or None if it is kept."""
    outcome: str = "kept"

    def __str__(self) -> str:
        width = max((len(step.stage) for step in self.steps), default=0)
        lines = [self.place, f'  src: "{self.src}"', f'  tgt: "{self.tgt}"', ""]
        for step in self.steps:
            if isinstance(step, Rewrite):
                lines.append(f'{step.stage:{width}}  fix   {step.side}: "{step.text}"')
            else:
                lines.append(f"{step.stage:{width}}  {_described(step)}")
        return "\n".join(map(visible, [*lines, *[""] * bool(self.steps), self.outcome]))


def facts_of(finding: Finding) -> str:
    """`src; 93, limit 80`, or as much of that as there is."""
    facts: list[str] = [finding.side] if finding.side != "both" else []
    if finding.value is not None:
        limit = "" if finding.limit is None else f", limit {finding.limit:.7g}"
        facts.append(f"{finding.value:.7g}{limit}")
    detail = finding.detail or {}
    facts += [f"{name} {value}" for name, value in detail.items() if value is not None]
    return "; ".join(facts)


def _described(check: Check) -> str:
    if check.failed is None:
        return "not reached"
    facts = facts_of(check.finding)
    verdict = f"FAIL  {check.finding.reason}" if check.failed else f"pass  {check.setting or ''}"
    text = verdict.rstrip()
    return text + (f" ({facts})" if facts else "") + (f"; {check.cure}" if check.cure else "")
