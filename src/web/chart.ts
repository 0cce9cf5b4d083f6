// The geometry of a bar chart, in percent of its plot, so that it stretches to any width while its labels do not.
const FEWEST_SLOTS = 14;

type Day<Series extends string> = Record<Series, number> & {
  date: string;
  usual?: { least: number; most: number } | null;
};

/** With `showsUsual`, a day that has a usual range gets a piece of band behind its bar. */
export function chartOf<Series extends string>(days: Day<Series>[], series: Series[], showsUsual = false) {
  const usualOf = (day: Day<Series>) => (showsUsual && day.usual) || null;
  const totalOf = (day: (typeof days)[number]) => series.reduce((sum, name) => sum + day[name], 0);
  const most = Math.max(1, ...days.map(totalOf), ...days.map((day) => usualOf(day)?.most ?? 0));
  const step = Math.max(1, 10 ** Math.floor(Math.log10(most)) / 2);
  const top = Math.ceil(most / step) * step;
  const slots = Math.max(days.length, FEWEST_SLOTS);
  const percent = (share: number) => `${(100 * share).toFixed(2)}%`;

  const bars = days.map((day, at) => {
    let below = 0;
    const parts = series.flatMap((name) => {
      // One rejected row among a million changed ones must still show.
      const height = day[name] && Math.max(day[name] / top, 0.015);
      below += height;
      return height ? { name, y: percent(1 - below), height: percent(height) } : [];
    });
    const usual = usualOf(day);
    const band = usual && {
      x: percent((slots - days.length + at) / slots),
      width: percent(1 / slots),
      y: percent(1 - usual.most / top),
      height: percent((usual.most - usual.least) / top),
    };
    return { day, parts, band, x: percent((slots - days.length + at + 0.15) / slots), width: percent(0.7 / slots) };
  });
  return { top, bars };
}
