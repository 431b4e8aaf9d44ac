/** Scales, rounds a half to the even neighbour, and scales back. `toFixed` and `Math.round` give other cents. */
export function roundAsNumpy(value: number, decimals: number): number {
  const scale = 10 ** decimals;
  const scaled = value * scale;
  const isHalf = Math.abs(scaled % 1) === 0.5;
  return (isHalf ? 2 * Math.round(scaled / 2) : Math.round(scaled)) / scale;
}
