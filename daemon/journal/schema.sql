-- An agent's row outlives it, for its name in usage and for the work that it took.
CREATE TABLE agents (
  agent  INTEGER PRIMARY KEY,
  server TEXT NOT NULL,
  id     TEXT NOT NULL,
  name   TEXT NOT NULL,
  folder TEXT NOT NULL,
  listed INTEGER NOT NULL,
  taken  INTEGER NOT NULL DEFAULT 0,
  bytes  INTEGER NOT NULL DEFAULT 0, -- of its trajectory
  UNIQUE (server, id)
);

CREATE TABLE folders (
  server TEXT NOT NULL,
  name   TEXT NOT NULL,
  value  BLOB NOT NULL,
  PRIMARY KEY (server, name)
);

CREATE TABLE sessions (
  agent        INTEGER NOT NULL,
  conversation TEXT NOT NULL,
  value        BLOB NOT NULL,
  PRIMARY KEY (agent, conversation)
);

CREATE TABLE inbox (
  item         INTEGER PRIMARY KEY AUTOINCREMENT,
  agent        INTEGER NOT NULL,
  conversation TEXT NOT NULL,
  turn         TEXT NOT NULL,
  action       TEXT NOT NULL,
  started      INTEGER NOT NULL DEFAULT 0,
  point        TEXT NOT NULL DEFAULT '',
  delivery     BLOB NOT NULL
);
CREATE INDEX inbox_order ON inbox (agent, conversation, item);

CREATE TABLE outboxes (
  server TEXT PRIMARY KEY,
  id     TEXT NOT NULL,
  newest INTEGER NOT NULL
);

CREATE TABLE outbox (
  server TEXT NOT NULL,
  seq    INTEGER NOT NULL,
  record BLOB NOT NULL,
  PRIMARY KEY (server, seq)
);

-- whole comes last, so that a page is read without touching it.
CREATE TABLE trajectory (
  agent        INTEGER NOT NULL,
  cursor       INTEGER NOT NULL,
  conversation TEXT NOT NULL,
  turn         TEXT NOT NULL,
  shown        BLOB NOT NULL,
  whole        BLOB
);
CREATE UNIQUE INDEX trajectory_order ON trajectory (agent, cursor);
CREATE INDEX trajectory_conversation ON trajectory (agent, conversation, cursor);
CREATE INDEX trajectory_turn ON trajectory (agent, turn, cursor);

-- A slot is a quarter of an hour, counted from 1970.
CREATE TABLE counts (
  agent    INTEGER NOT NULL,
  slot     INTEGER NOT NULL,
  model    TEXT NOT NULL,
  inbound  INTEGER NOT NULL,
  outbound INTEGER NOT NULL,
  input    INTEGER NOT NULL,
  cached   INTEGER NOT NULL,
  output   INTEGER NOT NULL,
  PRIMARY KEY (agent, slot, model)
) WITHOUT ROWID;

CREATE TABLE launches (
  launch  INTEGER PRIMARY KEY,
  id      TEXT NOT NULL UNIQUE,
  agent   INTEGER NOT NULL,
  started INTEGER NOT NULL,
  value   BLOB NOT NULL
);
