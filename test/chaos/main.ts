// Kills the real command at random moments, under faults, and checks every destination:
//   npm run chaos -- --kills 200 --seed 1
// The seed fixes the plan and the dice. Where a kill lands also depends on the machine's timing.
import { parseArgs } from 'node:util';
import { killsIn, playChaos } from './chaos.ts';

const { values } = parseArgs({
  options: { kills: { type: 'string', default: '200' }, seed: { type: 'string', default: '1' } },
});
if (!/^[1-9]\d*$/.test(values.kills)) throw new Error(`--kills takes a positive whole number, got ${values.kills}.`);

const totals = await playChaos({
  kills: Number(values.kills),
  seed: values.seed,
  onRound(name, soFar) {
    console.log(
      `round ${soFar.rounds} (${name}): ${killsIn(soFar)} kills, ${soFar.lost} lost, ${soFar.doubled} doubled`,
    );
  },
});

const listed = (counts) =>
  Object.entries(counts)
    .map(([name, count]) => `${name} ${count}`)
    .join(', ');
const { over, ...byPhase } = totals.kills;
console.log(`\nseed ${values.seed}: ${killsIn(totals)} kills (${listed(byPhase)})`);
console.log(`not counted: ${over} that came when the run was over and its process was exiting`);
console.log(`faults: ${listed(totals.faults)}`);
console.log(`rows: ${totals.rows} checked, ${totals.lost} lost, ${totals.doubled} doubled`);
for (const line of totals.wrong) console.log(`wrong: ${line}`);
process.exitCode = totals.wrong.length === 0 ? 0 : 1;
