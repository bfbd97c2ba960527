-- +goose Up
CREATE TABLE memories (
    id           TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    owner_id     TEXT NOT NULL REFERENCES users (id),
    name         TEXT NOT NULL,
    description  TEXT NOT NULL,
    revision     BIGINT NOT NULL DEFAULT 0,
    created_at   BIGINT NOT NULL,
    updated_at   BIGINT NOT NULL
);
CREATE UNIQUE INDEX memories_name ON memories (workspace_id, lower(name));

-- A member_id of '*' is every member of the workspace.
CREATE TABLE memory_grants (
    memory_id TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    member_id TEXT NOT NULL,
    access    TEXT NOT NULL,
    PRIMARY KEY (memory_id, member_id)
);

CREATE TABLE memory_bindings (
    memory_id TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    agent_id  TEXT NOT NULL REFERENCES agents (id),
    access    TEXT NOT NULL,
    PRIMARY KEY (memory_id, agent_id)
);
CREATE INDEX memory_bindings_agent ON memory_bindings (agent_id);
