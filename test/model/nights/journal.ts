// What the model knows of one job on one disk.

export class Journal {
  /** The runs that a command may go on with, newest first. A killed run may never have been stored. */
  runs = [];
  /** By place, the rows that its runs have appended. */
  appended = { table: [], twin: [], feed: [] };
  /** The items of its last good run that read every page. */
  lastItems = [];

  constructor(jobs, day, isOnOtherDisk) {
    const args = jobs === 'dated' ? { day: String(day) } : {};
    this.job = { spider: 'shop', args, name: jobs === 'named' ? 'nightly' : undefined };
    Object.assign(this, { day, isOnOtherDisk });
  }

  get last() {
    return this.runs[0];
  }

  get isOpen() {
    return this.runs.some(({ status }) => status === 'open');
  }
}
