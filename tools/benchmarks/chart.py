"""Draws the races as bars."""

from collections.abc import Sequence
from html import escape

from report import Race

COLOURS = {"tailrace": "#0b6bcb", "logical replication": "#e08a1e", "sluice": "#7a828c"}
# In pixels.
WIDTH = 760
LEFT, TOP = 170, 68  # where the first bar starts
LONGEST = 480
BAR = 16  # from one bar's top to the next
GAP = 14  # between two races


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def _bar(x: float, y: float, width: float, name: str) -> str:
    size = f'width="{max(width, 1):.1f}" height="{BAR - 2}"'
    return f'<rect x="{x:.0f}" y="{y:.0f}" {size} fill="{COLOURS[name]}"/>'


def draw(races: Sequence[Race]) -> str:
    fastest = max(race.changes / cost.seconds for race in races for cost in race.costs.values())
    title = "Changes replayed into PostgreSQL each second"
    shapes = [_text(LEFT, 24, title, 'font-size="15" font-weight="bold"')]
    x = LEFT
    for name in races[0].costs:
        shapes += [_bar(x, 36, BAR - 2, name), _text(x + 20, 47, name)]
        x += 44 + 6 * len(name)
    y = TOP
    for race in races:
        middle = y + BAR * len(race.costs) / 2 + 3
        shapes.append(_text(LEFT - 10, middle, race.work, 'text-anchor="end"'))
        for name, cost in race.costs.items():
            rate = race.changes / cost.seconds
            width = LONGEST * rate / fastest
            rounded = float(f"{rate:.3g}")
            label = f"{'under ' if cost.cut_off else ''}{rounded:,.0f}"
            shapes += [_bar(LEFT, y, width, name), _text(LEFT + width + 6, y + 11, label)]
            y += BAR
        y += GAP
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" role="img"'
        f' font-family="sans-serif" font-size="12" fill="#1f2328"><title>{title}</title>'
    )
    background = f'<rect width="{WIDTH}" height="{y}" fill="#fff"/>'
    return "\n".join([head, background, *shapes, "</svg>\n"])
