// Numbers and phrases for a reader.

export const REDUCTIONS = { max: "largest", min: "least", mean: "mean" };

/** By the number of significant digits. Making a format costs far more than using it. */
const FORMATS = new Map(
  [2, 4].map((digits) => [
    digits,
    new Intl.NumberFormat("en", { maximumSignificantDigits: digits }),
  ]),
);

export function number(value, digits = 4) {
  if (!Number.isFinite(value)) return "missing";
  const isExtreme = value !== 0 && (Math.abs(value) < 1e-6 || Math.abs(value) >= 1e9);
  const text = isExtreme ? value.toExponential(digits - 1) : FORMATS.get(digits).format(value || 0);
  return text.replaceAll("-", "−");
}

export function withError({ value, error }) {
  const isKnown = Number.isFinite(value) && Number.isFinite(error);
  return isKnown ? `${number(value)} ±\u00a0${number(error, 2)}` : number(value);
}

export function count(size, noun) {
  return `${size.toLocaleString("en")} ${noun}${size === 1 ? "" : "s"}`;
}

export function list(words) {
  return new Intl.ListFormat("en-GB").format(words);
}

/** Such as "Frank, ε = 0.05". */
export function describe(axes, row) {
  return axes
    .map((axis) => axis.at(row).phrase)
    .filter(Boolean)
    .join(", ");
}

export function measureTitle({ measure, reductions }) {
  const steps = reductions.map(([axis, how]) => `${REDUCTIONS[how]} over ${axis.symbol}`);
  return [measure.fullTitle, ...steps].join(", ");
}
