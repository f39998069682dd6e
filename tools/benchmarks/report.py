"""Figures, as lines for a terminal with their goals, and as a table for the docs without."""

from dataclasses import dataclass, field

from processes import Cost


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.5 else f"{value:.3g}"


def seconds(cost: Cost) -> str:
    return f"{'stopped at ' if cost.cut_off else ''}{number(cost.seconds)} s"


@dataclass(frozen=True)
class Figure:
    value: float
    unit: str
    must: float | None
    aim: float | None
    more_is_better: bool
    is_bound: bool = False  # the true value is higher

    def __str__(self) -> str:
        return f"{'over ' if self.is_bound else ''}{number(self.value)}{self.unit}"

    def reaches(self, goal: float) -> bool:
        return self.value >= goal if self.more_is_better else self.value <= goal

    def against(self, goal: float) -> str:
        sign = "≥" if self.more_is_better else "≤"
        return f"{sign} {goal:g}: {'met' if self.reaches(goal) else 'missed'}"


def at_least(
    value: float, unit: str, must: float | None = None, aim: float | None = None
) -> Figure:
    return Figure(value, unit, must, aim, more_is_better=True)


def at_most(value: float, unit: str, must: float, aim: float | None = None) -> Figure:
    return Figure(value, unit, must, aim, more_is_better=False)


@dataclass(frozen=True)
class Race:
    """One workload into PostgreSQL, and what it cost each contender."""

    work: str
    changes: int
    costs: dict[str, Cost]


@dataclass
class Report:
    rows: list[tuple[str, str, Figure]] = field(default_factory=list)
    races: list[Race] = field(default_factory=list)

    def add(self, work: str, measured: str, figure: Figure) -> None:
        self.rows.append((work, measured, figure))
        goals = (("must", figure.must), ("aim", figure.aim))
        verdicts = "; ".join(
            f"{name} {figure.against(goal)}" for name, goal in goals if goal is not None
        )
        print(f"{work}: {measured}\n    {figure!s:34} {verdicts}".rstrip(), flush=True)

    def summary(self) -> str:
        figures = [figure for _, _, figure in self.rows]
        musts = [figure.reaches(figure.must) for figure in figures if figure.must is not None]
        aims = [figure.reaches(figure.aim) for figure in figures if figure.aim]
        return f"{sum(musts)} of {len(musts)} musts and {sum(aims)} of {len(aims)} aims are met."

    def table(self) -> str:
        lines = ["| Work | Measured | Result |", "|---|---|---|"]
        lines += [f"| {work} | {measured} | **{figure}** |" for work, measured, figure in self.rows]
        return "\n".join(lines)
