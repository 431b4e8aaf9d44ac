/** Raise it with any change to the tables or to what they hold, and add a migration from the version before. */
export const FORMAT_VERSION = 1;

export const TABLES = `
  CREATE TABLE runs (number INTEGER PRIMARY KEY AUTOINCREMENT, record BLOB NOT NULL);

  -- The frontier of the latest run. hop is the request as it stands after redirects and retries.
  CREATE TABLE requests (
    id INTEGER PRIMARY KEY, state INTEGER NOT NULL, host TEXT NOT NULL, priority REAL NOT NULL, parent INTEGER,
    request BLOB NOT NULL, hop BLOB, fate TEXT
  );
  CREATE INDEX queued ON requests (host, priority DESC, id) WHERE state = 0;
  CREATE TABLE seen (fingerprint TEXT PRIMARY KEY, request INTEGER NOT NULL) WITHOUT ROWID;

  -- A row with an owner counts only once that request is done; opening the journal sweeps the others away.
  CREATE TABLE spills (id INTEGER PRIMARY KEY, owner INTEGER NOT NULL, payload INTEGER NOT NULL, rest BLOB NOT NULL);
  CREATE INDEX spills_by_owner ON spills (owner);
  CREATE TABLE marks (mark TEXT PRIMARY KEY, owner INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE staged (
    id INTEGER PRIMARY KEY, payload INTEGER NOT NULL, owner INTEGER NOT NULL, sink TEXT NOT NULL, route TEXT NOT NULL,
    rows INTEGER NOT NULL, bytes INTEGER NOT NULL
  );

  -- The outbox. Payloads stand apart, so that putting a chunk in a batch does not rewrite them.
  CREATE TABLE payloads (id INTEGER PRIMARY KEY, rows BLOB NOT NULL);
  CREATE TABLE chunks (
    id INTEGER PRIMARY KEY, run INTEGER NOT NULL, sink TEXT NOT NULL, route TEXT NOT NULL, batch TEXT,
    request INTEGER, payload INTEGER NOT NULL, rows INTEGER NOT NULL, bytes INTEGER NOT NULL, scraped_at INTEGER NOT NULL
  );
  CREATE INDEX chunks_by_lane ON chunks (run, sink, route, id);

  CREATE TABLE store (space TEXT NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL, PRIMARY KEY (space, key));

  -- Incremental crawls: what was delivered before, and what the latest run has found.
  CREATE TABLE pages (fingerprint TEXT PRIMARY KEY, page BLOB NOT NULL);
  CREATE TABLE next_pages (fingerprint TEXT PRIMARY KEY, page BLOB);
  CREATE TABLE versions (key TEXT PRIMARY KEY, digest TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE next_versions (key TEXT PRIMARY KEY, digest TEXT NOT NULL, owner INTEGER NOT NULL) WITHOUT ROWID;
`;
