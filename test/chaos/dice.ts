import { hash } from 'node:crypto';

/** Random choices that follow from a seed. Each part has its own dice, so that timing in one does not shift another. */
export function diceFor(...seeds) {
  let rolls = 0;
  const share = () => hash('sha256', `${seeds} ${rolls++}`, 'buffer').readUInt32BE() / 2 ** 32;
  const below = (limit) => Math.floor(share() * limit);
  return {
    below,
    chance: (probability) => share() < probability,
    pick: (choices) => choices[below(choices.length)],
    shuffled: (values) =>
      values
        .map((value) => ({ value, rank: share() }))
        .sort((first, second) => first.rank - second.rank)
        .map(({ value }) => value),
  };
}
