import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { needsProgram } from './needs.ts';

export const needsChromium = needsProgram('chromium');

/** The ids of the browsers that a process has started, and that are running. */
export function browsersOf(parentId) {
  return processes()
    .filter(({ parent, command }) => parent === parentId && command.includes('--remote-debugging-pipe'))
    .map(({ id }) => id);
}

export function isRunning(processId) {
  return processes().some(({ id }) => id === processId);
}

function processes() {
  return execFileSync('ps', ['-eww', '-o', 'pid=,ppid=,stat=,args='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , state]) => !state.startsWith('Z'))
    .map(([id, parent, , ...command]) => ({ id: Number(id), parent: Number(parent), command }));
}

export async function until(condition) {
  const end = Date.now() + 60_000;
  while (!condition()) {
    if (Date.now() > end) throw new Error(`Gave up waiting for ${condition}`);
    await sleep(50);
  }
}

export function json(data, headers = {}) {
  return { headers: { 'content-type': 'application/json', ...headers }, body: JSON.stringify(data) };
}

/** A list that fetches `/rows?from=N` whenever its marker, which sits above a tall footer, comes into view. */
export const ENDLESS_LIST = `<ul id="list"></ul><div id="marker" style="height: 1px"></div>
<footer style="height: 2500px"></footer>
<script>
  let isLoading = false;
  new IntersectionObserver(async ([{ isIntersecting }]) => {
    if (!isIntersecting || isLoading) return;
    isLoading = true;
    for (const id of await (await fetch('/rows?from=' + list.children.length)).json()) {
      list.insertAdjacentHTML('beforeend', '<li style="height: 50px"><a href="/item/' + id + '">' + id + '</a></li>');
    }
    isLoading = false;
  }).observe(marker);
</script>`;

/** The reply to `/rows` of a list with `total` rows. */
export function rows(request, total, pageSize = 40) {
  const from = Number(request.query.get('from'));
  return json(Array.from({ length: Math.min(pageSize, total - from) }, (_, index) => from + index));
}
