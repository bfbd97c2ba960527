-- A version names a file under the blobs directory.

-- +goose Up
CREATE TABLE skills (
    id           TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    author_id    TEXT NOT NULL REFERENCES users (id),
    name         TEXT NOT NULL,
    description  TEXT NOT NULL,
    version      TEXT NOT NULL,
    size         BIGINT NOT NULL,
    updated_at   BIGINT NOT NULL,
    UNIQUE (workspace_id, name)
);

-- An agent keeps its version when another person changes or deletes the skill.
CREATE TABLE agent_skills (
    agent_id    TEXT NOT NULL REFERENCES agents (id),
    skill_id    TEXT NOT NULL,
    name        TEXT NOT NULL,
    description TEXT NOT NULL,
    version     TEXT NOT NULL,
    PRIMARY KEY (agent_id, name)
);
CREATE INDEX agent_skills_skill ON agent_skills (skill_id);
