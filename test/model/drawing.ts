// What all kinds of sequences draw with.
import fc from 'fast-check';

export const pick = fc.nat(14);

/** Mostly `usual`, and `rare` once in `times` if the feature is on. It shrinks to `usual`. */
export function sometimes(isOn, times, rare, usual = undefined) {
  if (!isOn) return fc.constant(usual);
  const chance = fc.noBias(fc.nat(times - 1));
  return fc.tuple(chance, rare).map(([drawn, value]) => (drawn === times - 1 ? value : usual));
}

export const flag = (isOn, times) => sometimes(isOn, times, fc.constant(true));

/** `steps` has, by name, the features that a step needs, its weight, what it draws and what it does. */
export function commandsFrom(steps, on, context, maxCommands = 16) {
  const possible = Object.entries(steps).filter(([, { needs = [] }]) => needs.every(on));
  const weighted = possible.map(([name, { weight = 1, draw = () => ({}), act }]) => ({
    weight,
    arbitrary: fc.record(draw(on, context)).map((drawn) => ({
      check: () => true,
      run: async (model, world) => void (await act(model, world, drawn)),
      toString: () => `${name}${JSON.stringify(drawn).replace('{}', '')}`,
    })),
  }));
  return fc.commands([fc.oneof(...weighted)], { maxCommands, size: 'max' });
}
