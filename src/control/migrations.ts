/** The steps that build data/control.db. Its `user_version` is the number of steps applied, so add only at the end. */
export const MIGRATIONS: string[] = [
  `CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

   CREATE TABLE files (
     id INTEGER PRIMARY KEY AUTOINCREMENT,
     key TEXT NOT NULL UNIQUE,
     name TEXT NOT NULL,
     origin TEXT NOT NULL,
     status TEXT NOT NULL,
     entity TEXT,
     source TEXT,
     date TEXT,
     manifest TEXT,
     size INTEGER NOT NULL,
     path TEXT,
     movingFrom TEXT,
     sidecar TEXT,
     entities TEXT,
     sighting TEXT,
     waived TEXT NOT NULL,
     counts TEXT,
     loadId INTEGER,
     sound TEXT,
     reason TEXT,
     crashes INTEGER NOT NULL,
     arrivedAt TEXT NOT NULL,
     changedAt TEXT NOT NULL
   );
   CREATE INDEX files_by_status ON files (status, entity, source, date);
   CREATE INDEX files_moving ON files (id) WHERE movingFrom IS NOT NULL;

   CREATE TABLE file_findings (
     fileId INTEGER PRIMARY KEY REFERENCES files ON DELETE CASCADE,
     findings TEXT NOT NULL
   );

   CREATE TABLE file_history (
     fileId INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
     status TEXT NOT NULL,
     at TEXT NOT NULL
   );
   CREATE INDEX file_history_by_file ON file_history (fileId);

   CREATE TABLE left_in_inbox (origin TEXT PRIMARY KEY, signature TEXT NOT NULL) WITHOUT ROWID;

   CREATE TABLE decisions (
     id INTEGER PRIMARY KEY,
     at TEXT NOT NULL,
     who TEXT NOT NULL,
     action TEXT NOT NULL,
     subject TEXT NOT NULL,
     fileId INTEGER,
     reason TEXT
   );
   CREATE INDEX decisions_by_file ON decisions (fileId);`,

  `CREATE TABLE credentials (
     name TEXT PRIMARY KEY COLLATE NOCASE,
     user TEXT NOT NULL,
     sealed TEXT NOT NULL,
     setAt TEXT NOT NULL,
     expires TEXT,
     refusedAt TEXT,
     refusal TEXT
   );`,

  `CREATE TABLE exports (
     id INTEGER PRIMARY KEY,
     entity TEXT NOT NULL,
     source TEXT,
     "from" TEXT NOT NULL,
     date TEXT NOT NULL,
     changes INTEGER NOT NULL,
     loadId INTEGER NOT NULL,
     count INTEGER NOT NULL,
     file TEXT,
     receiver TEXT NOT NULL,
     at TEXT NOT NULL
   );
   CREATE INDEX exports_by_feed ON exports (entity, source, date);`,

  `CREATE TABLE alerts (
     id INTEGER PRIMARY KEY AUTOINCREMENT,
     kind TEXT NOT NULL,
     cause TEXT,
     subject TEXT NOT NULL,
     text TEXT NOT NULL,
     fileId INTEGER,
     raisedAt TEXT NOT NULL,
     acknowledgedAt TEXT,
     acknowledgedBy TEXT,
     UNIQUE (kind, cause)
   );

   CREATE TABLE alert_outbox (
     channel TEXT NOT NULL,
     alertId INTEGER NOT NULL REFERENCES alerts ON DELETE CASCADE,
     error TEXT,
     PRIMARY KEY (channel, alertId)
   ) WITHOUT ROWID;

   CREATE TABLE job_runs (
     id INTEGER PRIMARY KEY AUTOINCREMENT,
     key TEXT NOT NULL,
     job TEXT NOT NULL,
     date TEXT NOT NULL,
     kind TEXT NOT NULL,
     "from" TEXT,
     "to" TEXT NOT NULL,
     status TEXT NOT NULL,
     planned TEXT,
     missed TEXT NOT NULL,
     asked TEXT NOT NULL,
     startedAt TEXT,
     finishedAt TEXT,
     triedAt TEXT,
     reason TEXT,
     errors TEXT NOT NULL
   );
   CREATE INDEX job_runs_by_date ON job_runs (job, date);
   CREATE INDEX job_runs_open ON job_runs (job, date, id) WHERE status NOT IN ('done', 'superseded');

   CREATE TABLE job_steps (
     id INTEGER PRIMARY KEY,
     runId INTEGER NOT NULL REFERENCES job_runs ON DELETE CASCADE,
     step INTEGER NOT NULL,
     source TEXT,
     name TEXT NOT NULL,
     status TEXT NOT NULL,
     parameters TEXT NOT NULL,
     startedAt TEXT NOT NULL,
     finishedAt TEXT,
     rows INTEGER,
     fileKey TEXT,
     error TEXT,
     refused TEXT
   );
   CREATE INDEX job_steps_by_run ON job_steps (runId, step, source);`,

  `ALTER TABLE files ADD COLUMN replay INTEGER;
   CREATE INDEX files_to_replay ON files (entity, date) WHERE replay IS NOT NULL;

   CREATE TABLE skips (
     entity TEXT NOT NULL,
     source TEXT,
     "from" TEXT NOT NULL,
     "to" TEXT NOT NULL,
     reason TEXT,
     who TEXT NOT NULL,
     at TEXT NOT NULL
   );`,

  `CREATE TABLE users (
     name TEXT PRIMARY KEY COLLATE NOCASE,
     role TEXT NOT NULL,
     hash TEXT NOT NULL,
     setAt TEXT NOT NULL
   );

   CREATE TABLE file_causes (
     fileId INTEGER PRIMARY KEY REFERENCES file_findings ON DELETE CASCADE,
     causes TEXT NOT NULL
   );

   CREATE INDEX files_by_date ON files (date, entity, source, status);`,

  `ALTER TABLE files ADD COLUMN sequence INTEGER;
   ALTER TABLE files ADD COLUMN contents TEXT;
   ALTER TABLE files ADD COLUMN bundle TEXT;
   DROP INDEX files_by_status;
   CREATE INDEX files_by_status ON files (status, entity, source, date, sequence);
   CREATE INDEX files_by_bundle ON files (bundle) WHERE bundle IS NOT NULL;

   ALTER TABLE exports ADD COLUMN sequence INTEGER;

   CREATE TABLE skipped_numbers (
     entity TEXT NOT NULL,
     source TEXT,
     date TEXT NOT NULL,
     first INTEGER NOT NULL,
     last INTEGER NOT NULL,
     reason TEXT,
     who TEXT NOT NULL,
     at TEXT NOT NULL
   );`,

  "CREATE TABLE joined_files (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, deliveryId INTEGER NOT NULL);",

  `ALTER TABLE credentials ADD COLUMN kind TEXT NOT NULL DEFAULT 'secret';
   ALTER TABLE credentials ADD COLUMN fingerprints TEXT NOT NULL DEFAULT '';`,

  `CREATE TABLE tokens (
     id INTEGER PRIMARY KEY,
     name TEXT NOT NULL UNIQUE COLLATE NOCASE,
     role TEXT NOT NULL,
     entities TEXT,
     hash TEXT NOT NULL UNIQUE,
     addedAt TEXT NOT NULL,
     expires TEXT,
     lastUsed TEXT
   );`,

  `CREATE TABLE remote_files (
     inbox TEXT NOT NULL,
     name TEXT NOT NULL,
     version TEXT NOT NULL,
     copy TEXT,
     isTaken INTEGER NOT NULL,
     PRIMARY KEY (inbox, name)
   ) WITHOUT ROWID;

   CREATE TABLE decided_outbox (
     id INTEGER PRIMARY KEY AUTOINCREMENT,
     channel TEXT NOT NULL,
     fileId INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
     UNIQUE (fileId, channel)
   );
   CREATE INDEX files_by_origin ON files (origin);`,

  "CREATE TABLE event_outbox (id INTEGER PRIMARY KEY AUTOINCREMENT, event TEXT NOT NULL);",

  `CREATE TABLE erasures (number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, erasure TEXT NOT NULL);
  CREATE TABLE searched_files (
    fileId INTEGER PRIMARY KEY REFERENCES files ON DELETE CASCADE,
    entity TEXT NOT NULL,
    status TEXT NOT NULL,
    size INTEGER NOT NULL
  );
  CREATE TABLE pinned_lines (
    fileKey TEXT NOT NULL,
    line INTEGER NOT NULL,
    code TEXT,
    "column" TEXT,
    PRIMARY KEY (fileKey, line)
  ) WITHOUT ROWID;
  CREATE TABLE erased_copies (digest TEXT PRIMARY KEY) WITHOUT ROWID;`,
];
