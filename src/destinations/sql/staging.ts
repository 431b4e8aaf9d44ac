import { DestinationError, type RunInfo } from '../../delivery/destination.ts';
import { type Column, isAmong, isSameType } from '../../delivery/schema/column.ts';
import { digest, findByName, storableName } from '../../delivery/schema/names.ts';
import { DAY_MS } from '../../time.ts';
import { Ledger, PASSING } from './ledger.ts';
import { ManagedTable, tableTag } from './managed-table.ts';
import { Retyping } from './retyping.ts';
import type { SqlSession } from './sql-session.ts';

const ABANDONED_AFTER_DAYS = 7;

interface StageNote {
  readonly state: 'open' | 'swapped' | 'dropped';
  /** The target's exact name, if it exists. */
  readonly target?: string;
  readonly spider?: string;
  /** It was dropped by a later swap of its spider, and not for its age. */
  readonly isOvertaken?: boolean;
}

/**
 * Where one run's rows wait to replace its spider's in a table. The swap moves rows and renames nothing, so the table keeps its
 * definition, grants, indexes and the views on it. All methods that write need the target's lock.
 */
export class Staging {
  readonly #session: SqlSession;
  readonly #ledger: Ledger;
  readonly #target: ManagedTable;
  readonly #retyping: Retyping;
  readonly #run: RunInfo;
  readonly #spiderName: string;
  readonly #name: string;
  readonly #scope: string;

  constructor(session: SqlSession, target: ManagedTable, run: RunInfo, spiderName: string) {
    this.#session = session;
    this.#ledger = new Ledger(session);
    this.#target = target;
    this.#retyping = new Retyping(session, target, spiderName);
    this.#run = run;
    this.#spiderName = spiderName;
    this.#name = `_crawlpipe_stage_${digest(run.id + tableTag(target.name), 16)}`;
    this.#scope = `stages_${tableTag(target.name)}`;
  }

  /** The table that takes the run's rows now. */
  async table(): Promise<ManagedTable> {
    const state = await this.#state();
    if (state === 'swapped') return this.#target;
    if (state === undefined) await this.#dropStagesBefore(new Date(Date.now() - ABANDONED_AFTER_DAYS * DAY_MS));

    await this.#ledger.save(this.#name, this.#scope, {
      state: 'open',
      spider: this.#spiderName,
      target: this.#target.columns && this.#target.name,
    });
    const stage = await ManagedTable.find(this.#session, this.#name);
    if (!stage.columns) await stage.createLike(this.#target);
    return stage;
  }

  async swap(): Promise<void> {
    const state = await this.#state();
    const stage = await ManagedTable.find(this.#session, this.#name);
    if (state === 'open') {
      if (!stage.columns) throw this.#lost(`the staging table ${this.#name} is gone`);
      const retyped = await this.#correctionsOf(stage);
      const homes = await this.#alterTarget(stage.columns.filter((column) => !isAmong(retyped, column)));
      const target = this.#target;
      const homeOf = ({ name }: Column) => findByName(target.columns ?? [], homes.get(name) ?? name) as Column;
      const names = new Map(stage.writtenColumns.map((column) => [homeOf(column).name, column.name]));
      await this.#retyping.around(retyped, () =>
        this.#session.replaceRows(target.name, target.reader.ownRows(this.#spiderName), stage.name, names),
      );
      await target.noteWritten(stage.writtenColumns.map(homeOf));
      await target.noteTimes(undefined);
      await this.#target.noteRun(this.#run.id);
      await this.#ledger.save(this.#name, PASSING, { state: 'swapped' });
    }
    // Dropping comes last, as it commits on some engines.
    if (state !== undefined) await this.#retyping.dropSpares();
    await stage.drop();
    await this.#dropStagesBefore(this.#run.startedAt, this.#spiderName);
  }

  async isOvertaken(): Promise<boolean> {
    if (!(await this.#ledger.exists())) return false;
    return (await this.#ledger.read<StageNote>(this.#name))?.isOvertaken === true;
  }

  async #state(): Promise<'open' | 'swapped' | undefined> {
    const { state, target = this.#target.name } = (await this.#ledger.read<StageNote>(this.#name)) ?? {};
    if (target !== this.#target.name) throw this.#lost(`the run also replaces ${target}, which differs only in case`);
    if (state === 'dropped') throw this.#lost('a later run has cleared the rows that this one had staged');
    return state;
  }

  /** The columns that the target has yet to take from a corrected schema. */
  async #correctionsOf(stage: ManagedTable): Promise<Column[]> {
    const retyped: Column[] = [];
    for (const column of stage.correctedColumns) {
      const present = findByName(this.#target.columns ?? [], column.name);
      if (!present || isSameType(present, column)) continue;
      if (!(await this.#retyping.isPossible(present, column))) {
        throw this.#lost(`it changed during the run, and its column ${present.name} can no longer be retyped`);
      }
      retyped.push(column);
    }
    return retyped;
  }

  /** Another spider may have made a column with another kind meanwhile. Gives the sibling that then takes the values. */
  async #alterTarget(staged: readonly Column[]): Promise<Map<string, string>> {
    const columns = this.#target.columns ?? [];
    const added: Column[] = [];
    const widened: Column[] = [];
    const siblings = new Map<string, string>();
    for (const column of staged) {
      const present = findByName(columns, column.name);
      if (!present) added.push(column);
      else if (isSameType(present, column) || (present.kind === 'float' && column.kind === 'integer')) continue;
      else if (present.kind === 'integer' && column.kind === 'float' && (await this.#target.canWiden(present))) {
        widened.push(column);
      } else {
        const name = storableName(`${column.name}__${column.kind}`, this.#session.dialect.capabilities);
        const sibling = findByName(columns, name);
        if (findByName(staged, name) || (sibling && !isSameType(sibling, column))) {
          throw this.#lost(`its column ${present.name} changed from ${column.kind} to ${present.kind} during the run`);
        }
        if (!sibling) added.push({ ...column, name });
        siblings.set(column.name, name);
      }
    }
    if (added.length + widened.length > 0) await this.#target.alter({ added, widened, keyNames: [] });
    return siblings;
  }

  /** Those of one spider, or of all. */
  async #dropStagesBefore(time: Date, spider?: string): Promise<void> {
    for (const { id, note } of await this.#ledger.list<StageNote>(this.#scope, time)) {
      if (spider !== undefined && note.spider !== spider) continue;
      await this.#ledger.save(id, PASSING, { state: 'dropped', isOvertaken: spider !== undefined });
      await (await ManagedTable.find(this.#session, id)).drop();
    }
  }

  #lost(cause: string): DestinationError {
    return new DestinationError(`${this.#target.name} was not replaced, as ${cause}. Run again with --fresh.`);
  }
}
