// A period goes by its first day, such as "2026-03-01". All are in UTC.

const MONTHS = ["January", "February", "March", "April", "May", "June", "July", "August",
  "September", "October", "November", "December"];

function shifted(day, { days = 0, months = 0 }) {
  const date = new Date(day);
  date.setUTCMonth(date.getUTCMonth() + months, date.getUTCDate() + days);
  return date.toISOString().slice(0, 10);
}

const yearOf = (day) => day.slice(0, 4);
const monthOf = (day) => MONTHS[day.slice(5, 7) - 1];
const monthName = (day) => `${monthOf(day)} ${yearOf(day)}`;
const dayName = (day) => `${Number(day.slice(8, 10))} ${monthName(day)}`;

// `yearBack` keeps the day of the week. The trend line averages `smoothing` periods.
const UNIT = {
  day: { step: { days: 1 }, yearBack: { days: -364 }, perYear: 365, smoothing: 7, name: dayName },
  week: {
    step: { days: 7 }, yearBack: { days: -364 }, perYear: 52, smoothing: 13,
    name: (day) => `the week of ${dayName(day)}`,
  },
  month: { step: { months: 1 }, yearBack: { months: -12 }, perYear: 12, smoothing: 12, name: monthName },
  quarter: {
    step: { months: 3 }, yearBack: { months: -12 }, perYear: 4, smoothing: 4,
    name: (day) => `Q${Math.ceil(day.slice(5, 7) / 3)} ${yearOf(day)}`,
  },
  year: { step: { months: 12 }, yearBack: { months: -12 }, perYear: 1, name: yearOf },
}[data.by];

const during = (period) => `${data.by === "day" ? "on" : "in"} ${UNIT.name(period)}`;
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

// At most `most` labels for an axis, as [position among the periods, text], on round dates.
function dateTicks(periods, most) {
  const short = (day) => monthOf(day).slice(0, 3);
  const starts = (length) => periods.flatMap((day, at) => {
    const before = periods[at - 1] ?? shifted(day, { days: -1 });
    return day.slice(0, length) === before.slice(0, length) ? [] : [[at, day]];
  });
  const every = (ticks, steps, number) => steps
    .map((step) => ticks.filter((tick, index) => number(tick[1], index) % step === 0))
    .find((kept) => kept.length <= most) ?? [];
  const [years, months] = [starts(4), starts(7)];
  if (years.length >= 3 || data.by === "year") {
    return every(years, [1, 2, 5, 10, 20, 50], yearOf).map(([at, day]) => [at, yearOf(day)]);
  }
  if (months.length >= 3 || UNIT.step.months) {
    return every(months, [1, 2, 3, 6, 12], (day) => day.slice(5, 7) - 1)
      .map(([at, day], index) =>
        [at, index === 0 || short(day) === "Jan" ? `${short(day)} ${yearOf(day)}` : short(day)]);
  }
  return every(starts(10), [1, 2, 7, 14, 28], (_, index) => index)
    .map(([at, day]) => [at, `${Number(day.slice(8))} ${short(day)}`]);
}
