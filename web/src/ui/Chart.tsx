import { useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import "./chart.css";
import type { Tone } from "./Marks";
import { useScheme } from "./scheme";

export interface Series {
  label: string;
  tone: Exclude<Tone, "neutral">;
  values: (number | null)[];
}

interface ChartProps {
  /** Says what it shows, for those who cannot see it. */
  label: string;
  kind: "lines" | "points" | "bars";
  /** In seconds since the epoch, rising. */
  times: number[];
  /** The first and last time on the axis, if not those of the data. */
  span?: [number, number];
  series: Series[];
  format: (value: number) => string;
}

const height = 200;

// A canvas knows no CSS variables.
function colour(host: HTMLElement, name: string): string {
  host.style.color = `var(--${name})`;
  const resolved = getComputedStyle(host).color;
  host.style.color = "";
  return resolved;
}

function timeLabel(seconds: number, step: number): string {
  const style: Intl.DateTimeFormatOptions =
    step >= 86_400 ? { day: "numeric", month: "short" } : { timeStyle: step >= 60 ? "short" : "medium" };
  return new Date(seconds * 1000).toLocaleString(undefined, style);
}

function options(
  host: HTMLElement,
  { kind, series, format }: ChartProps,
  span: () => ChartProps["span"],
): uPlot.Options {
  const axis = {
    stroke: colour(host, "muted"),
    font: `11px ${getComputedStyle(host).fontFamily}`,
    ticks: { show: false },
  };
  const powersOnly: uPlot.Axis.Filter = (_, ticks) =>
    ticks.map((tick) => (kind !== "points" || tick.toExponential(0).startsWith("1e") ? tick : null));
  const drawn = (tone: string, i: number): uPlot.Series =>
    ({
      lines: { width: 1.75, points: { show: series[i]?.values.length === 1 } },
      points: { paths: () => null, points: { show: true, size: 6, fill: tone } },
      bars: {
        fill: tone,
        points: { show: false },
        paths: uPlot.paths.bars?.({
          size: [series.length > 1 ? 0.4 : 0.7, 24],
          align: series.length > 1 ? (i ? 1 : -1) : 0,
        }),
      },
    })[kind];
  return {
    width: host.clientWidth,
    height,
    cursor: { y: false, drag: { x: false } },
    scales: {
      x: { range: (_, min, max) => span() ?? [min, max] },
      // On a linear scale one slow request would flatten all the others.
      y: kind === "points" ? { distr: 3 } : { range: (_, __, max) => [0, (max || 1) * 1.15] },
    },
    axes: [
      {
        ...axis,
        size: 28,
        space: 90,
        grid: { show: false },
        values: (_, ticks, __, ___, step) => ticks.map((tick) => timeLabel(tick, step)),
      },
      {
        ...axis,
        size: 62,
        grid: { stroke: colour(host, "line"), width: 1, filter: powersOnly },
        filter: powersOnly,
        values: (_, ticks: (number | null)[]) => ticks.map((tick) => (tick === null ? "" : format(tick))),
      },
    ],
    series: [
      { value: (_, seconds: number | null) => (seconds === null ? "" : new Date(seconds * 1000).toLocaleString()) },
      ...series.map(({ label, tone }, i): uPlot.Series => ({
        label,
        stroke: colour(host, tone),
        value: (_, value: number | null) => (value === null ? "–" : format(value)),
        ...drawn(colour(host, tone), i),
      })),
    ],
  };
}

/** Values over time. Which series it has must not change while it is mounted. */
export function Chart(props: ChartProps) {
  const host = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(undefined);
  const latest = useRef(props);
  latest.current = props;
  const scheme = useScheme();

  useLayoutEffect(() => {
    const element = host.current as HTMLDivElement;
    const made = (plot.current = new uPlot(
      options(element, latest.current, () => latest.current.span),
      [],
      element,
    ));
    const resizes = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height }));
    resizes.observe(element);
    return () => {
      resizes.disconnect();
      made.destroy();
    };
  }, [scheme]);
  useLayoutEffect(() => plot.current?.setData([props.times, ...props.series.map((each) => each.values)]));

  return (
    <div class="card padded">
      <div ref={host} class="chart" role="img" aria-label={props.label} />
    </div>
  );
}
