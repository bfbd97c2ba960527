-- +goose Up
-- These are about running nodes, and stay empty on SQLite. A backup needs none of them.

-- A node is named by its URL. It runs for as long as it has the advisory lock of that.
CREATE TABLE nodes (
    url   TEXT PRIMARY KEY,
    -- What it wrote into the blobs directory when it started.
    stamp TEXT NOT NULL
);

CREATE TABLE seats (
    machine_id TEXT PRIMARY KEY,
    -- Counts the machine's links. Only the node that made the last may change the row.
    claim      BIGINT NOT NULL,
    -- Empty once that node has gone, which was at vacated_at by the database's clock.
    node       TEXT NOT NULL,
    vacated_at BIGINT NOT NULL DEFAULT 0,
    process    TEXT NOT NULL,
    online     BOOLEAN NOT NULL
);
CREATE INDEX seats_by_node ON seats (node, online);

-- Failed sign-ins, in a fixed number of slots.
CREATE TABLE guesses (
    slot     BIGINT PRIMARY KEY,
    paid_off BIGINT NOT NULL
);
