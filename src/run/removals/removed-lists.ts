import { fileNameOf, type Job } from '../../project/job.ts';
import { DEFAULT_TABLE } from '../../project/tables.ts';
import type { RunRecord } from '../../stats/run-record.ts';
import { LastingFiles } from '../lasting-files.ts';
import { runFileNameOf } from '../paths.ts';

/** A retry may have found items that the run had listed as removed, so each table's list is always written anew. */
export function writeRemovedLists(
  job: Job,
  run: RunRecord,
  byTable: ReadonlyMap<string, ReadonlySet<string>>,
): Promise<void> {
  return LastingFiles.using(job, async (files) => {
    for (const [table, keys] of byTable) {
      const extension = table === DEFAULT_TABLE ? 'jsonl' : `${fileNameOf(table)}.jsonl`;
      const name = `removed/${runFileNameOf(job, run, extension)}`;
      async function* lines() {
        yield `${[...keys].join('\n')}\n`;
      }
      await (keys.size === 0 ? files.remove(name) : files.write(name, lines));
    }
  });
}
