-- number orders a workspace's rows of each table.

-- +goose Up
CREATE TABLE tasks (
    id              TEXT PRIMARY KEY,
    workspace_id    TEXT NOT NULL REFERENCES workspaces (id),
    number          BIGINT NOT NULL,
    conversation_id TEXT NOT NULL REFERENCES conversations (id),
    status          TEXT NOT NULL,
    ended           BOOLEAN NOT NULL,
    assignee_id     TEXT NOT NULL,
    assignee        TEXT NOT NULL, -- JSON
    creator         TEXT NOT NULL, -- JSON
    created_at      BIGINT NOT NULL,
    updated_at      BIGINT NOT NULL,
    title           TEXT NOT NULL,
    note            TEXT NOT NULL,
    description     TEXT NOT NULL
);
CREATE UNIQUE INDEX tasks_number ON tasks (workspace_id, number);
CREATE INDEX tasks_live ON tasks (workspace_id, number) WHERE NOT ended;
CREATE INDEX tasks_conversation ON tasks (conversation_id) WHERE NOT ended;

CREATE TABLE review_requests (
    id              TEXT PRIMARY KEY,
    workspace_id    TEXT NOT NULL REFERENCES workspaces (id),
    number          BIGINT NOT NULL,
    conversation_id TEXT NOT NULL REFERENCES conversations (id),
    agent_id        TEXT NOT NULL REFERENCES agents (id),
    reviewer_id     TEXT NOT NULL REFERENCES users (id),
    status          TEXT NOT NULL,
    ended           BOOLEAN NOT NULL,
    created_at      BIGINT NOT NULL,
    summary         TEXT NOT NULL,
    verdict         TEXT NOT NULL -- JSON
);
CREATE UNIQUE INDEX review_requests_number ON review_requests (workspace_id, number);
CREATE INDEX review_requests_live ON review_requests (workspace_id, number) WHERE NOT ended;

CREATE TABLE schedules (
    id              TEXT PRIMARY KEY,
    workspace_id    TEXT NOT NULL REFERENCES workspaces (id),
    number          BIGINT NOT NULL,
    conversation_id TEXT NOT NULL REFERENCES conversations (id),
    agent_id        TEXT NOT NULL REFERENCES agents (id),
    person_id       TEXT NOT NULL REFERENCES users (id),
    creator         TEXT NOT NULL, -- JSON
    status          TEXT NOT NULL,
    ended           BOOLEAN NOT NULL,
    detail          TEXT NOT NULL,
    once_at         BIGINT NOT NULL,
    cron            TEXT NOT NULL,
    time_zone       TEXT NOT NULL,
    next_at         BIGINT NOT NULL,
    last_at         BIGINT NOT NULL,
    turn_id         TEXT NOT NULL,
    created_at      BIGINT NOT NULL,
    text            TEXT NOT NULL
);
CREATE UNIQUE INDEX schedules_number ON schedules (workspace_id, number);
CREATE INDEX schedules_live ON schedules (workspace_id, number) WHERE NOT ended;
CREATE INDEX schedules_due ON schedules (next_at) WHERE status = 'active';
