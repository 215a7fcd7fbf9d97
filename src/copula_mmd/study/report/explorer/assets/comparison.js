// Compares two estimators in one cell: paired where the results hold that pair, and else not.

const PAIRED = ["bias_difference", "mse_difference", "mse_ratio"];

/** For each table of pairs, the place of each "row,versus". */
const places = new WeakMap();

/**
 * { difference, ratio, isPaired } of `row` against `versus`, each with its Monte Carlo error.
 * Only the MSE has a ratio.
 */
export function compare(scenario, measure, row, versus) {
  const pair = PAIRED.includes(`${measure}_difference`) && storedPair(scenario, row, versus);
  if (pair)
    return { difference: pair[`${measure}_difference`], ratio: pair.mse_ratio, isPaired: true };
  const [a, b] = [row, versus].map((own) => scenario.estimate(measure, own));
  const place = placeOf(scenario.errors, Math.max(row, versus), Math.min(row, versus));
  const error = scenario.errors.get(measure)?.[place];
  if (Number.isFinite(error))
    return { difference: { value: a.value - b.value, error }, isPaired: true };
  const ratio = a.value / b.value;
  return {
    difference: { value: a.value - b.value, error: Math.hypot(a.error, b.error) },
    ratio: { value: ratio, error: Math.hypot(a.error, ratio * b.error) / b.value },
    isPaired: false,
  };
}

export function storedPair(scenario, row, versus) {
  const forward = oneWay(scenario, row, versus);
  const backward = oneWay(scenario, versus, row);
  return forward ?? (backward && reversed(backward));
}

function oneWay(scenario, row, versus) {
  const read = (table, place) =>
    Object.fromEntries(
      PAIRED.map((name) => [
        name,
        { value: table.get(name)?.[place], error: table.get(`${name}_mcse`)?.[place] },
      ]),
    );
  if (scenario.axis("reference").at(row).id === scenario.axis("label").at(versus).id) {
    return read(scenario.numbers, row);
  }
  const place = placeOf(scenario.pairs, row, versus);
  return place === undefined ? undefined : read(scenario.pairs, place);
}

function placeOf(table, row, versus) {
  if (!places.has(table)) {
    const others = table.get("versus");
    places.set(table, new Map(Array.from(table.get("row"), (own, i) => [`${own},${others[i]}`, i])));
  }
  return places.get(table).get(`${row},${versus}`);
}

/** The error of 1/r is that of r over r². It is what pairing the other way round would give. */
function reversed({ bias_difference, mse_difference, mse_ratio: ratio }) {
  const negated = ({ value, error }) => ({ value: -value, error });
  return {
    bias_difference: negated(bias_difference),
    mse_difference: negated(mse_difference),
    mse_ratio: { value: 1 / ratio.value, error: ratio.error / ratio.value ** 2 },
  };
}
