"""Draws a chart, or a network, with matplotlib. No window opens, and pyplot's global figure is not used."""

import io
import math
import textwrap
import threading
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path
from matplotlib.ticker import FuncFormatter, MaxNLocator

from qa_agent.desk.cells import one_line
from qa_agent.desk.charts import Chart
from qa_agent.desk.layout import Route, arrowhead
from qa_agent.desk.subgraph import Link, LinkStyle, Picture
from qa_agent.desk.svg import BOX_HEIGHT, MARGIN, arranged, box_width, fills_by_label, shortened, xml_safe
from qa_agent.execution.shape import ChartKind
from qa_agent.execution.summary import figure_text

WIDTH = 8.5  # inches
PIXELS_AN_INCH = 96
PNG_DOTS_AN_INCH = 130
INK, FAINT, LINE, GRID, WARNING = "#1c2430", "#4a5566", "#8a94a3", "#e3e7ed", "#a33100"
COLOURS = ("#2f6db3", "#e08a1e", "#2e9467", "#c4443c", "#8060b5", "#8c6248", "#d269a8", "#6b7686")
MOST_TICKS = 9
MOST_MARKERS = 60
MOST_NAMED_POINTS = 15
LONGEST_LABEL = 38
_SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,  # A stored "$" is a dollar sign.
    "text.usetex": False,
    "svg.fonttype": "none",  # Text stays text, in the reader's fonts.
    "svg.hashsalt": "qa-agent",
    "font.size": 10,
    "text.color": INK,
    "axes.edgecolor": LINE,
    "axes.labelcolor": FAINT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "xtick.color": FAINT,
    "ytick.color": FAINT,
    "grid.color": GRID,
}
_DRAWING = threading.Lock()  # matplotlib's settings are shared by all threads.


def draw_chart(chart: Chart, file_format: str, title: str = "", width: float = WIDTH) -> bytes:
    """`file_format` is png or svg, and `width` is in inches."""
    heights = {ChartKind.NUMBER: 1.9, ChartKind.BARS: 1.3 + 0.27 * len(chart.x), ChartKind.MAP: min(5.5, width)}
    with _DRAWING, matplotlib.rc_context(_SETTINGS):
        figure, axes = _figure(width, heights.get(chart.kind, min(3.8, 0.8 * width)), title, chart.cut)
        axes.set(xlabel=_label(chart.x_title, 80), ylabel=_label(chart.y_title, 45))
        _PAINTERS[chart.kind](axes, chart)
        return _saved(figure, file_format)


def draw_network(picture: Picture, file_format: str) -> bytes:
    placed, fills = arranged(picture), fills_by_label(picture)
    width, height = max(placed.width + 2 * MARGIN, WIDTH * PIXELS_AN_INCH), placed.height + 2 * MARGIN
    left, under = (placed.width - width) / 2, xml_safe(f"{picture.cut} {picture.key}")
    with _DRAWING, matplotlib.rc_context(_SETTINGS):
        figure, axes = _figure(width / PIXELS_AN_INCH, height / PIXELS_AN_INCH + 0.2, picture.title, under)
        axes.set(xlim=(left, left + width), ylim=(height - MARGIN, -MARGIN))
        axes.set_axis_off()
        for link, route in zip(picture.links, placed.routes, strict=True):
            _paint_link(axes, link, route)
        for (node_id, node), centre in zip(picture.nodes.items(), placed.centres, strict=True):
            size = box_width(node), BOX_HEIGHT
            corner = centre.real - size[0] / 2, centre.imag - size[1] / 2
            border = 2 if node_id in picture.marked else 0.7
            style = "round,pad=0,rounding_size=9"
            axes.add_patch(FancyBboxPatch(corner, *size, boxstyle=style, fc=fills[node.label], ec=INK, lw=border))
            axes.text(centre.real, centre.imag - 2, _label(shortened(node.name)), ha="center", size=9)
            axes.text(centre.real, centre.imag + 13, _label(shortened(node.label)), ha="center", size=7.5, color=FAINT)
        return _saved(figure, file_format)


def _paint_link(axes: Axes, link: Link, route: Route) -> None:
    codes = [Path.MOVETO] + [Path.CURVE4] * (len(route.points) - 1)
    path = Path([(point.real, point.imag) for point in route.points], codes)
    axes.add_patch(PathPatch(path, fill=False, ec=LINE, linestyle="--" if link.style == LinkStyle.REACHED else "-"))
    if corners := arrowhead(route):
        axes.add_patch(Polygon([(corner.real, corner.imag) for corner in corners], fc=LINE))
    if route.label is not None:
        words = _label(shortened(link.type))
        axes.text(route.label.real, route.label.imag, words, ha="center", va="center", size=7.5, color=FAINT)


def _figure(width: float, height: float, title: str, cut: str) -> tuple[Figure, Axes]:
    lines = textwrap.wrap(xml_safe(title), int(8.8 * width), max_lines=3)
    cut_lines = textwrap.wrap(cut, int(14 * width))
    figure = Figure(figsize=(width, height + 0.3 * len(lines) + 0.2 * len(cut_lines)), layout="constrained")
    if lines:
        figure.suptitle("\n".join(lines), x=0.01, ha="left", size=13, weight="bold")
    if cut:
        figure.supxlabel("\n".join(cut_lines), x=0.01, ha="left", size=9, color=WARNING)
    return figure, figure.subplots()


def _saved(figure: Figure, file_format: str) -> bytes:
    """The canvas is called directly, since `savefig` draws a figure that has a layout twice."""
    out = io.BytesIO()
    # The default metadata would name web addresses, and give other bytes on another day.
    if file_format == "svg":
        FigureCanvasSVG(figure).print_svg(out, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    else:
        figure.set_dpi(PNG_DOTS_AN_INCH)
        FigureCanvasAgg(figure).print_png(out, metadata={"Software": None})
    return out.getvalue()


def _paint_number(axes: Axes, chart: Chart) -> None:
    axes.set_axis_off()
    size = min(46, 640 / len(chart.x) / max(map(len, chart.x)))
    for at, (text, name) in enumerate(zip(chart.x, chart.names, strict=True)):
        x = (at + 0.5) / len(chart.x)
        axes.text(
            x, 0.58, _label(text, 60), ha="center", va="center", size=max(size, 11), color=COLOURS[0], weight="bold"
        )
        caption = "\n".join(filter(None, [_label(name), _label(chart.x_title)]))
        axes.text(x, 0.3, caption, ha="center", va="top", size=11, color=FAINT)


def _paint_bars(axes: Axes, chart: Chart) -> None:
    [values] = chart.series.values()
    bars = axes.barh(range(len(values)), [value or 0 for value in values], color=COLOURS[0], height=0.7)
    axes.bar_label(bars, [figure_text(value) for value in values], padding=3, size=9)
    axes.set_yticks(range(len(values)), [_label(name, _scaled(axes, LONGEST_LABEL)) for name in chart.x])
    # The bars' names need the room on a narrow screen, and say what they are without a title.
    side_title = "" if _is_narrow(axes) else _label(chart.x_title, 12 + 2 * len(values))
    axes.set(xlabel=_label(chart.y_title, _scaled(axes, 80)), ylabel=side_title)
    axes.set_ylim(len(values) - 0.4, -0.6)
    axes.margins(x=0.45 if _is_narrow(axes) else 0.14)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    _format_numbers(axes.xaxis, values)


def _paint_line(axes: Axes, chart: Chart) -> None:
    for (name, values), colour in zip(chart.series.items(), COLOURS, strict=False):
        # A line breaks at a gap, and a point between two gaps is seen only by its marker.
        has_markers = len(values) <= MOST_MARKERS or None in values
        heights = [math.nan if value is None else value for value in values]
        axes.plot(heights, color=colour, marker="o" if has_markers else "", markersize=3.5, label=_label(name, 24))
    most_ticks = _scaled(axes, MOST_TICKS if len(chart.x[0]) > 4 else 2 * MOST_TICKS)
    ticks = range(0, len(chart.x), math.ceil(len(chart.x) / most_ticks))
    is_wide = max(map(len, chart.x)) > 7
    axes.set_xticks(ticks, [_label(chart.x[at], 20) for at in ticks], rotation=30 if is_wide else 0)
    every_value = [value for values in chart.series.values() for value in values]
    if all((value or 0) >= 0 for value in every_value):
        axes.set_ylim(0, 1.08 * max(value or 0 for value in every_value) or 1)
    if list(chart.series) != [chart.y_title]:
        # Given outright, since a label that starts with an underscore would be left out.
        names = [_label(name, 24) for name in chart.series]
        columns = _scaled(axes, 85) // (max(map(len, names)) + 7) or 1
        axes.legend(axes.lines, names, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, frameon=False)
    axes.grid(axis="y")
    _format_numbers(axes.yaxis, every_value)


def _paint_histogram(axes: Axes, chart: Chart) -> None:
    [counts] = chart.series.values()
    heights = [count or 0 for count in counts]
    axes.bar(chart.x[:-1], heights, 0.97 * (chart.x[1] - chart.x[0]), align="edge", color=COLOURS[0])
    axes.grid(axis="y")
    _format_numbers(axes.xaxis, chart.x)
    axes.set_xticks(chart.x[:: math.ceil(len(chart.x) / _scaled(axes, MOST_TICKS))])  # at the edges of bins
    _format_numbers(axes.yaxis, counts)


def _paint_points(axes: Axes, chart: Chart) -> None:
    ys = [y or 0 for values in chart.series.values() for y in values]
    is_crowded = len(ys) > 500
    axes.scatter(
        chart.x, ys, s=9 if is_crowded else 24, color=COLOURS[0], alpha=0.4 if is_crowded else 0.8, linewidths=0
    )
    if len(chart.names) <= MOST_NAMED_POINTS:
        for name, x, y in zip(chart.names, chart.x, ys, strict=False):
            axes.annotate(_label(name, 24), (x, y), (4, 4), textcoords="offset points", size=8, color=FAINT)
    axes.margins(0.08)
    axes.grid()
    if chart.kind == ChartKind.MAP:
        # A degree of longitude shrinks away from the equator.
        middle = math.radians((min(ys) + max(ys)) / 2) if chart.y_title == "Latitude" else 0
        axes.set_aspect(1 / max(math.cos(middle), 0.1), adjustable="datalim")
    _format_numbers(axes.xaxis, chart.x)
    _format_numbers(axes.yaxis, ys)


def _format_numbers(axis: Any, values: list[Any]) -> None:
    most_ticks = _scaled(axis.axes, 7) if axis is axis.axes.xaxis else 7
    are_whole = all(type(value) is not float for value in values)
    axis.set_major_locator(MaxNLocator(most_ticks, steps=[1, 2, 5, 10], integer=are_whole))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:z,.12g}"))


def _scaled(axes: Axes, count: int) -> int:
    """How many fit across this figure, if `count` fit across one of the usual width."""
    return max(int(count * axes.figure.bbox.width / axes.figure.dpi / WIDTH), 2)


def _is_narrow(axes: Axes) -> bool:
    return _scaled(axes, 100) < 60


def _label(text: str, longest: int = LONGEST_LABEL) -> str:
    return shortened(xml_safe(one_line(text)), longest)


_PAINTERS = {
    ChartKind.NUMBER: _paint_number,
    ChartKind.BARS: _paint_bars,
    ChartKind.LINE: _paint_line,
    ChartKind.HISTOGRAM: _paint_histogram,
    ChartKind.SCATTER: _paint_points,
    ChartKind.MAP: _paint_points,
}
