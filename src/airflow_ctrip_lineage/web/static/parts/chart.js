// A chart of values over time, as bars or as a line of dots.

import { h, svg } from "../core/dom.js";
import { wallClock } from "../core/format.js";

const [WIDTH, HEIGHT] = [520, 170];
const [LEFT, RIGHT, TOP, BOTTOM] = [62, WIDTH - 20, 10, HEIGHT - 22];
const INSET = 12;
const DATES = 5;
const FEW_DAYS = 3 * 86_400_000;
const CROWD = 100;

/**
 * `points` are `{time, value, text, odd}`, oldest first. `label` writes a value of the axis, whose
 * step is the first of `steps` that fits.
 */
export function chart({ title, points, label, steps, bars }) {
  const values = points.map(({ value }) => value);
  const ticks = axis(bars ? 0 : Math.min(...values), Math.max(...values), steps);
  const y = scale(ticks[0], ticks.at(-1), BOTTOM, TOP);
  const x = scale(points[0].time, points.at(-1).time, LEFT + INSET, RIGHT - INSET);
  const width = Math.max(1, Math.min(18, (0.7 * (RIGHT - LEFT)) / points.length));
  const r = points.length > CROWD ? 1.2 : 3;
  const mark = ({ time, value, text, odd }) => {
    const [look, tip] = [odd ? "odd" : "usual", svg("title", text)];
    if (!bars) return svg(`circle.${look}`, { cx: x(time), cy: y(value), r: odd ? 4.5 : r }, tip);
    const height = Math.max(2, BOTTOM - y(value));
    return svg(`rect.${look}`, { x: x(time) - width / 2, y: BOTTOM - height, width, height }, tip);
  };
  const drawing = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title },
    ticks.map((tick) => [
      svg("line", { x1: LEFT, x2: RIGHT, y1: y(tick), y2: y(tick) }),
      svg("text", { x: LEFT - 8, y: y(tick) + 4, "text-anchor": "end" }, label(tick)),
    ]),
    dates(points).map(([text, time]) =>
      svg("text", { x: x(time), y: HEIGHT - 5, "text-anchor": "middle" }, text),
    ),
    !bars && svg("polyline", { points: points.map((p) => `${x(p.time)},${y(p.value)}`).join(" ") }),
    points.map(mark),
  );
  return h("figure.chart", h("figcaption", title), drawing);
}

function axis(low, high, steps) {
  const step = steps.find((size) => high - low <= 4 * size) ?? Math.ceil((high - low) / 4);
  const first = Math.floor(low / step);
  const count = Math.max(1, Math.ceil(high / step) - first);
  return Array.from({ length: count + 1 }, (_, index) => (first + index) * step);
}

function scale(low, high, from, to) {
  return (value) => from + (to - from) * (high === low ? 0.5 : (value - low) / (high - low));
}

function dates(points) {
  const span = points.at(-1).time - points[0].time;
  const hasHours = span > 0 && span < FEW_DAYS;
  const gap = span / DATES;
  const labels = new Map();
  let last = -Infinity;
  for (const { time } of points) {
    const text = wallClock(time).slice(5, hasHours ? 16 : 10);
    if (time - last >= gap && !labels.has(text)) labels.set(text, (last = time));
  }
  return [...labels];
}
