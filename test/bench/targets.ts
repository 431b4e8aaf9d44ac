// A target takes a program's figures, and a way to get another program's. It gives `{ result, goal, isMet }`, where
// `isMet` is undefined if there is no goal, or if a program that it compares with did not run.

const times = (ratio) => `${ratio.toFixed(2)}×`;
const percent = (share) => `${(share * 100).toFixed(1)}%`;

/** What the default command must reach: its speed as a multiple of Scrapy's, and its peak memory. */
export const GOALS = {
  real: [fasterThan(['Scrapy'], 10), memoryUnder(250)],
  shop: [fasterThan(['Scrapy'], 26), memoryUnder(150)],
  docs: [fasterThan(['Scrapy'], 7)],
  million: [memoryUnder(200)],
};

/** Speed against the fastest of the peers. */
export function fasterThan(peers, factor) {
  return (own, figuresOf) => {
    const goal = factor && `${factor}×`;
    const measured = peers.filter(figuresOf);
    if (measured.length === 0) return { goal };
    const [fastest] = measured.sort((left, right) => figuresOf(left).seconds - figuresOf(right).seconds);
    const ratio = figuresOf(fastest).seconds / own.seconds;
    const canJudge = factor && measured.length === peers.length;
    return { result: `${times(ratio)} ${fastest}`, goal, isMet: canJudge ? ratio >= factor : undefined };
  };
}

function memoryUnder(limitMB) {
  return (own) => ({
    result: `${Math.round(own.peakMB)} MB`,
    goal: `under ${limitMB} MB`,
    isMet: own.peakMB < limitMB,
  });
}

export function timeWithin(label, factor) {
  return ratioWithin('seconds', 'time', label, factor);
}

export function memoryWithin(label, factor) {
  return ratioWithin('peakMB', 'memory', label, factor);
}

function ratioWithin(figure, noun, label, factor) {
  return (own, figuresOf) => {
    const goal = factor && `within ${factor}×`;
    if (!figuresOf(label)) return { goal };
    const ratio = own[figure] / figuresOf(label)[figure];
    return { result: `${times(ratio)} the ${noun} of ${label}`, goal, isMet: factor && ratio <= factor };
  };
}

/** Start-up is a large part of a short job, and would flatter the long one. `idleLabel` names a run to subtract. */
export function keepsPaceOf(label, least, idleLabel) {
  return (own, figuresOf) => {
    const goal = `${least * 100}%`;
    const idleSeconds = idleLabel ? figuresOf(idleLabel)?.seconds : 0;
    if (!figuresOf(label) || idleSeconds === undefined) return { goal };
    const paceOf = ({ perSecond, seconds }) => (perSecond * seconds) / (seconds - idleSeconds);
    const share = paceOf(own) / paceOf(figuresOf(label));
    if (share <= 0) return { goal };
    const description = idleLabel ? 'without start-up' : `of the pace of ${label}`;
    return { result: `${percent(share)} ${description}`, goal, isMet: share >= least };
  };
}

export function shareOfIdeal({ figure, ideal, least, description }) {
  return (own) => {
    const share = own[figure] / ideal;
    return { result: `${percent(share)} ${description}`, goal: `${least * 100}%`, isMet: share >= least };
  };
}
