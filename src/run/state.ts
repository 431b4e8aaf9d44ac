import type { Target, WriteMode } from '../delivery/destination.ts';
import { tableIdOf } from '../delivery/sink.ts';
import type { Terms } from './terms.ts';

/** The first three are unfinished. An `accepted` run was published by hand, and an `abandoned` one gave way to the next. */
export type RunPhase = 'crawling' | 'checking' | 'publishing' | 'passed' | 'failed' | 'accepted' | 'abandoned';

export type TablePhase = 'streaming' | 'held' | 'releasing' | 'published' | 'discarded';

/** Where a run stands with one table of one destination. */
export interface TableState extends Pick<Target, 'onRemoved' | 'historyIgnore'> {
  readonly sink: string;
  readonly route: string;
  readonly name: string;
  readonly mode: WriteMode;
  /** Journals of format 1 have no keys, and the settings then give them. */
  readonly key?: readonly string[];
  readonly mergeKey?: readonly string[];
  /** What its rows wait for: nothing, the measure of what they would delete, or all of the run's checks. */
  readonly waitsFor: 'nothing' | 'measure' | 'checks';
  /** It has a foreign key to another of the run's tables, and is written after those of a lower depth. */
  readonly depth?: number;
  readonly phase: TablePhase;
  /** How often it was opened again after it was published. Rows are then added to what the run has swapped in. */
  readonly round: number;
}

export const CLOSING_QUERIES = 'closingQueries';
export const OLDER_ROWS = 'olderRows';
export const SITEMAP_SINCE = 'sitemapSince';

export interface FailedCheck {
  /** Such as `maxCountDrop`. */
  readonly name: string;
  readonly message: string;
  /** The title of the table that it concerns. */
  readonly table?: string;
  /** The id of the table whose rows it keeps from being deleted. */
  readonly protects?: string;
  /** The items' values may be wrong, as after a redesign, so they must not enter a history. */
  readonly doubtsValues?: boolean;
}

export interface RunState {
  readonly phase: RunPhase;
  readonly terms: Terms;
  readonly tables: Readonly<Record<string, TableState>>;
  readonly closeReason?: string;
  /** The limit or `CloseSpider` reason that left work undone. */
  readonly cutShortBy?: string;
  /** Its spider has left out the pages that a sitemap calls unchanged. */
  readonly isNarrowed?: boolean;
  readonly failedChecks: readonly FailedCheck[];
  /** `crawl publish` has accepted the rows that the run has so far. */
  readonly isWaived: boolean;
}

export type RunEvent =
  | { readonly type: 'table-added'; readonly table: TableState }
  | { readonly type: 'table-held' | 'table-published'; readonly id: string }
  | { readonly type: 'crawl-ended'; readonly reason: string; readonly cutShortBy: string | undefined }
  | { readonly type: 'checked' | 'ended'; readonly failed: readonly FailedCheck[] }
  | { readonly type: 'resumed'; readonly places: Terms['places'] }
  | { readonly type: 'narrowed' | 'retried' | 'waived' | 'abandoned' };

export function newRunState(terms: Terms): RunState {
  return { phase: 'crawling', terms, tables: {}, failedChecks: [], isWaived: false };
}

/** The one way in which a run and its tables move on. */
export function transition(state: RunState, event: RunEvent): RunState {
  switch (event.type) {
    case 'table-added':
      return { ...state, tables: { ...state.tables, [tableIdOf(event.table)]: event.table } };
    case 'table-held':
      return moved(state, 'held', (_, id) => id === event.id);
    case 'table-published':
      return moved(state, 'published', (_, id) => id === event.id);
    case 'narrowed':
      return { ...state, isNarrowed: true };
    case 'crawl-ended':
      return {
        ...state,
        phase: 'checking',
        closeReason: event.reason,
        cutShortBy: state.cutShortBy ?? event.cutShortBy,
      };
    case 'checked':
      return checked({ ...state, failedChecks: state.isWaived ? state.failedChecks : event.failed });
    case 'ended':
      return {
        ...state,
        phase: verdictOn(state, event.failed),
        failedChecks: [...state.failedChecks, ...event.failed],
      };
    case 'resumed':
      return resumed({ ...state, terms: { ...state.terms, places: event.places } });
    case 'retried':
      return reopened({ ...state, phase: 'crawling', closeReason: undefined, isWaived: false });
    case 'waived':
      return { ...state, phase: 'checking', isWaived: true };
    case 'abandoned':
      return moved(isOver(state) ? state : { ...state, phase: 'abandoned' }, 'discarded', isHeld);
  }
}

export function isOver(state: RunState): boolean {
  return statusOf(state) !== 'unfinished';
}

export function isGood({ phase }: RunState): boolean {
  return phase === 'passed' || phase === 'accepted';
}

/** `unfinished` covers running, interrupted, killed and undelivered. */
export function statusOf({ phase }: RunState) {
  return phase === 'crawling' || phase === 'checking' || phase === 'publishing' ? 'unfinished' : phase;
}

/** What has kept a run from some of its site's pages on purpose. Such a run cannot tell which items are gone. */
export function limitOf({ cutShortBy, isNarrowed }: RunState): string | undefined {
  return cutShortBy ?? (isNarrowed ? SITEMAP_SINCE : undefined);
}

export function passesChecks({ isWaived, failedChecks }: RunState): boolean {
  return isWaived || failedChecks.length === 0;
}

/** Whether its rows may leave. */
export function isOpen({ phase }: TableState): boolean {
  return phase === 'streaming' || phase === 'releasing';
}

export function writeModeOf({ mode, round }: TableState): WriteMode {
  return mode === 'replace' && round > 0 ? 'append' : mode;
}

/** A run is checked again after each release, as a destination may refuse rows. Only then is a replace swapped in. */
function checked(state: RunState): RunState {
  const passes = passesChecks(state);
  const isProtected = ({ mode }: TableState, id: string) =>
    state.failedChecks.some(({ protects, doubtsValues }) => protects === id || (doubtsValues && mode === 'history'));
  const mayRelease = (table: TableState, id: string) =>
    isHeld(table) && (passes || (table.waitsFor === 'measure' && !isProtected(table, id)));
  const releases = Object.entries(state.tables).some(([id, table]) => mayRelease(table, id));
  if (releases) return moved(state, 'releasing', mayRelease);
  const isStaged = (table: TableState) => table.phase === 'releasing' && writeModeOf(table) === 'replace';
  return moved({ ...state, phase: 'publishing' }, 'held', (table) => !passes && isStaged(table));
}

function verdictOn(state: RunState, failedSince: readonly FailedCheck[]): RunPhase {
  if (!passesChecks(state) || failedSince.length > 0) return 'failed';
  return state.isWaived ? 'accepted' : 'passed';
}

/** A run that is over goes through its last steps again, each of which can be repeated. */
function resumed(state: RunState): RunState {
  if (state.phase === 'crawling') return reopened(state);
  if (!isOver(state)) return state;
  return { ...state, phase: isGood(state) ? 'publishing' : 'checking' };
}

function reopened(state: RunState): RunState {
  return withTables(state, (table) => {
    const phase = table.waitsFor === 'nothing' ? 'streaming' : 'held';
    return { ...table, phase, round: table.round + (table.phase === 'published' ? 1 : 0) };
  });
}

function isHeld({ phase }: TableState): boolean {
  return phase === 'held';
}

function moved(state: RunState, phase: TablePhase, isChosen: (table: TableState, id: string) => boolean): RunState {
  return withTables(state, (table, id) => (isChosen(table, id) ? { ...table, phase } : table));
}

function withTables(state: RunState, change: (table: TableState, id: string) => TableState): RunState {
  const tables = Object.entries(state.tables).map(([id, table]) => [id, change(table, id)]);
  return { ...state, tables: Object.fromEntries(tables) };
}
