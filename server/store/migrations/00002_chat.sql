-- An absent text is '' and an absent time 0. Columns marked JSON are only ever
-- read whole.

-- +goose Up
ALTER TABLE workspaces ADD COLUMN last_cursor BIGINT NOT NULL DEFAULT 0;

-- How far the exchange with each machine has come.
ALTER TABLE machines ADD COLUMN agents_version BIGINT NOT NULL DEFAULT 0;
ALTER TABLE machines ADD COLUMN last_work BIGINT NOT NULL DEFAULT 0;
ALTER TABLE machines ADD COLUMN offered_work BIGINT NOT NULL DEFAULT 0;
ALTER TABLE machines ADD COLUMN outbox TEXT NOT NULL DEFAULT '';
ALTER TABLE machines ADD COLUMN outbox_seq BIGINT NOT NULL DEFAULT 0;

CREATE TABLE conversations (
    id           TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    creator_id   TEXT NOT NULL REFERENCES users (id),
    name         TEXT NOT NULL,
    kind         TEXT NOT NULL,
    last_seq     BIGINT NOT NULL DEFAULT 0,
    archived     BOOLEAN NOT NULL DEFAULT FALSE,
    created_at   BIGINT NOT NULL
);
CREATE UNIQUE INDEX conversations_name ON conversations (workspace_id, lower(name)) WHERE NOT archived;

CREATE TABLE participants (
    conversation_id TEXT NOT NULL REFERENCES conversations (id),
    member_id       TEXT NOT NULL,
    kind            TEXT NOT NULL,
    name            TEXT NOT NULL,
    PRIMARY KEY (conversation_id, member_id)
);
CREATE INDEX participants_member ON participants (member_id);

CREATE TABLE agents (
    id              TEXT PRIMARY KEY,
    machine_id      TEXT NOT NULL REFERENCES machines (id),
    conversation_id TEXT NOT NULL REFERENCES conversations (id),
    name            TEXT NOT NULL,
    runtime         TEXT NOT NULL,
    folder          TEXT NOT NULL,
    branch          TEXT NOT NULL,
    base            TEXT NOT NULL,
    model           TEXT NOT NULL,
    mode            TEXT NOT NULL,
    instructions    TEXT NOT NULL,
    token_hash      TEXT UNIQUE,
    open_turns      BIGINT NOT NULL DEFAULT 0,
    removed         BOOLEAN NOT NULL DEFAULT FALSE,
    created_at      BIGINT NOT NULL
);
CREATE INDEX agents_machine ON agents (machine_id);

CREATE TABLE messages (
    id              TEXT PRIMARY KEY,
    conversation_id TEXT NOT NULL REFERENCES conversations (id),
    seq             BIGINT NOT NULL,
    author_kind     TEXT NOT NULL,
    author_id       TEXT NOT NULL,
    author_name     TEXT NOT NULL,
    thread_id       TEXT NOT NULL,
    replies         BIGINT NOT NULL DEFAULT 0,
    turn_id         TEXT NOT NULL,
    withdrawn       BOOLEAN NOT NULL DEFAULT FALSE,
    send_key        TEXT NOT NULL,
    digest          TEXT NOT NULL,
    sent_after      BIGINT NOT NULL,
    created_at      BIGINT NOT NULL,
    attachments     TEXT NOT NULL, -- JSON
    text            TEXT NOT NULL
);
CREATE UNIQUE INDEX messages_seq ON messages (conversation_id, seq);
CREATE INDEX messages_thread ON messages (thread_id, seq) WHERE thread_id <> '';
CREATE UNIQUE INDEX messages_key ON messages (author_id, send_key) WHERE send_key <> '';
CREATE INDEX messages_by_agents ON messages (author_id, created_at) WHERE author_kind = 'agent' AND digest <> '';

CREATE TABLE attachments (
    id              TEXT PRIMARY KEY,
    conversation_id TEXT NOT NULL REFERENCES conversations (id),
    uploader_id     TEXT NOT NULL,
    name            TEXT NOT NULL,
    size            BIGINT NOT NULL,
    -- When it is deleted unless a message names it; 0 once one does.
    expires_at      BIGINT NOT NULL
);
CREATE INDEX attachments_loose ON attachments (uploader_id) WHERE expires_at <> 0;

CREATE TABLE turns (
    id              TEXT PRIMARY KEY,
    agent_id        TEXT NOT NULL REFERENCES agents (id),
    number          BIGINT NOT NULL,
    conversation_id TEXT NOT NULL REFERENCES conversations (id),
    message_id      TEXT NOT NULL REFERENCES messages (id),
    message_seq     BIGINT NOT NULL,
    chain           TEXT NOT NULL,
    relayed         BOOLEAN NOT NULL,
    status          TEXT NOT NULL,
    code            TEXT NOT NULL DEFAULT '',
    detail          TEXT NOT NULL DEFAULT '',
    point_before    TEXT NOT NULL DEFAULT '',
    point_after     TEXT NOT NULL DEFAULT '',
    changed         BIGINT NOT NULL DEFAULT 0,
    created_at      BIGINT NOT NULL,
    started_at      BIGINT NOT NULL DEFAULT 0,
    ended_at        BIGINT NOT NULL DEFAULT 0,
    files           TEXT NOT NULL DEFAULT 'null' -- JSON
);
CREATE INDEX turns_agent ON turns (agent_id, number);
CREATE INDEX turns_open ON turns (agent_id, ended_at, number) WHERE ended_at = 0;
CREATE INDEX turns_message ON turns (message_id);
CREATE INDEX turns_told ON turns (agent_id, conversation_id, message_seq) WHERE started_at <> 0 OR ended_at = 0;
CREATE INDEX turns_chain ON turns (chain) WHERE relayed;

CREATE TABLE approvals (
    id         TEXT PRIMARY KEY,
    agent_id   TEXT NOT NULL REFERENCES agents (id),
    turn_id    TEXT NOT NULL REFERENCES turns (id),
    number     BIGINT NOT NULL,
    status     TEXT NOT NULL,
    cut        BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    decision   TEXT NOT NULL DEFAULT 'null', -- JSON
    request    TEXT NOT NULL -- JSON
);
CREATE INDEX approvals_open ON approvals (agent_id) WHERE status = 'open';

-- What machines have not acknowledged yet.
CREATE TABLE work (
    machine_id TEXT NOT NULL REFERENCES machines (id),
    seq        BIGINT NOT NULL,
    agent_id   TEXT NOT NULL REFERENCES agents (id),
    turn_id    TEXT NOT NULL,
    -- JSON, and 'null' for the delivery of the turn.
    command    TEXT NOT NULL,
    PRIMARY KEY (machine_id, seq)
);
CREATE INDEX work_agent ON work (agent_id, seq);
CREATE INDEX work_turn ON work (turn_id);

-- The last event of each resource.
CREATE TABLE events (
    resource_id     TEXT PRIMARY KEY,
    workspace_id    TEXT NOT NULL REFERENCES workspaces (id),
    seq             BIGINT NOT NULL,
    conversation_id TEXT NOT NULL,
    -- The one person who may see it, or '' for the conversation's members.
    user_id         TEXT NOT NULL,
    type            TEXT NOT NULL,
    body            TEXT NOT NULL -- JSON
);
CREATE UNIQUE INDEX events_seq ON events (workspace_id, seq);
