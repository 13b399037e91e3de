// When a table was ready and how many rows it got, load by load.

import { get } from "../core/api.js";
import { keys } from "../core/csv.js";
import { h, joined } from "../core/dom.js";
import { compact, counted, duration, number, time, timeZone, wallClock } from "../core/format.js";
import { pill } from "../parts/badges.js";
import { chart } from "../parts/chart.js";
import { choice } from "../parts/controls.js";
import { showing, table } from "../parts/list.js";
import { empty, notice } from "../parts/states.js";
import { tableView } from "./table-frame.js";

const PERIODS = ["14", "30", "60", "100"].map((days) => [days, `${days} days`]);
const DAY = 1440;
const MINUTE_STEPS = [5, 10, 15, 30, 60, 120, 180, 360, 720, DAY];
const ROW_STEPS = Array.from({ length: 16 }, (_, n) => [1, 2, 5].map((m) => m * 10 ** n)).flat();
const LISTED = 100;

export const loads = tableView("loads", async ({ name }, { days = "60", job }, signal) => {
  const answer = await get("table/loads", { name, days }, signal);
  const { items, producers, anomalies } = answer;
  const caveat = answer.truncated ? `Only the last ${number(items.length)} loads are given.` : "";
  const jobs = [...new Set(items.map((load) => load.job).reverse())];
  const chosen = jobs.includes(job) ? job : jobs[0];
  const isOf = (load) => (anomaly) => anomaly.job === load.job && anomaly.run === load.run;
  const all = items.map((load) => ({ ...load, anomalies: anomalies.filter(isOf(load)) }));
  const own = all.filter((load) => load.job === chosen && load.ready);
  const toolbar = h(
    "div.toolbar",
    choice("Last", "days", PERIODS, days),
    jobs.length > 1 &&
      choice(
        "Job",
        "job",
        jobs.map((one) => [one, one]),
        chosen,
      ),
    habit(producers.find((producer) => producer.job === chosen)),
  );
  const advice = "Choose a longer time, or let a task that writes it run. A scan gives no loads.";
  const body = own.length
    ? [h("div.charts", readyChart(own), rowChart(own)), loadTable(own)]
    : empty(`No load in ${days} days`, advice);
  const fields = {
    ...keys("job", "run", "logical_date", "started", "ready", "rows", "failed_attempts"),
    anomalies: (load) => load.anomalies.map(({ kind }) => kind),
  };
  return {
    content: [toolbar, caveat && notice("warn", caveat), body],
    csv: async () => ({ fields, rows: all, caveat }),
  };
});

function habit(producer) {
  if (!producer) return null;
  const { job, usually_ready, timezone, next_expected, stopped } = producer;
  const facts = [
    job,
    usually_ready && `usually ready ${timeOfDay(usually_ready, timezone)}`,
    next_expected && !stopped && h("span", "next expected ", time(next_expected)),
    stopped && pill("stopped", "warn"),
  ];
  return h("span.muted", joined(facts, " · "));
}

function timeOfDay(text, zone) {
  const [hour, minute] = text.split(":");
  return hour === "*" ? `${Number(minute)} min past the hour` : `at ${text} ${zone}`;
}

function readyChart(own) {
  const hoursApart =
    (new Date(own.at(-1).ready) - new Date(own[0].ready)) / 3.6e6 / (own.length - 1);
  // The time of day says nothing of a table that is loaded all day long.
  if (hoursApart < 13 && own.every((load) => load.logical_date)) {
    const delay = (load) => (new Date(load.ready) - new Date(load.logical_date)) / 60_000;
    const label = (minutes) => `${minutes} min`;
    const title = "Ready time, after the logical date";
    return chart({ title, points: points(own, delay, "late"), label, steps: MINUTE_STEPS });
  }
  // A load that slips past midnight is later than usual, not 23 hours early.
  const usual = own.map(minuteOfDay).sort((a, b) => a - b)[own.length >> 1];
  const earliest = usual - DAY / 4;
  const minute = (load) => earliest + modulo(minuteOfDay(load) - earliest, DAY);
  const label = (minutes) => new Date(modulo(minutes, DAY) * 60_000).toISOString().slice(11, 16);
  const title = `Ready time (${timeZone()})`;
  return chart({ title, points: points(own, minute, "late"), label, steps: MINUTE_STEPS });
}

function rowChart(own) {
  const known = own.filter((load) => load.rows != null);
  if (!known.length) return empty("No row counts", "They come from the engines' lineage hooks.");
  const counts = points(known, (load) => load.rows, "rows");
  return chart({
    title: "Row count",
    points: counts,
    label: compact,
    steps: ROW_STEPS,
    bars: true,
  });
}

function points(own, valueOf, oddKind) {
  return own.map((load) => ({
    time: new Date(load.ready).getTime(),
    value: valueOf(load),
    text: `${wallClock(load.ready)}${load.rows == null ? "" : `, ${counted(load.rows, "row")}`}`,
    odd: load.anomalies.some(({ kind }) => kind === oddKind),
  }));
}

function loadTable(own) {
  const took = ({ started, ready }) =>
    started && duration((new Date(ready) - new Date(started)) / 1000);
  const remark = ({ kind, message }) => h("div", pill(kind, "bad"), " ", message);
  const layout = [
    ["Ready", (load) => time(load.ready), "tight"],
    ["Run", (load) => load.run, "tight"],
    ["Took", took, "number"],
    ["Rows", (load) => number(load.rows), "number"],
    ["Unusual", (load) => load.anomalies.map(remark)],
  ];
  return h(
    "div.paged",
    table("Loads", layout, own.slice(-LISTED).reverse()),
    own.length > LISTED &&
      h("footer.partial", `${showing(LISTED, own.length)}. The export has the rest.`),
  );
}

function minuteOfDay({ ready }) {
  const [hour, minute] = wallClock(ready).slice(-5).split(":");
  return 60 * hour + Number(minute);
}

function modulo(value, base) {
  return ((value % base) + base) % base;
}
