-- +goose Up
-- Each row opens a folder or an agent.
CREATE TABLE grants (
    machine_id TEXT NOT NULL REFERENCES machines (id),
    -- The name in lower case, and what the machine called its directory then.
    folder     TEXT NOT NULL,
    folder_id  TEXT NOT NULL,
    agent_id   TEXT NOT NULL,
    -- '' for everyone in the workspace.
    user_id    TEXT NOT NULL,
    access     TEXT NOT NULL,
    PRIMARY KEY (machine_id, folder, agent_id, user_id)
);

-- Who began the turn's chain, and whether its message is other than the owner's own word.
ALTER TABLE turns ADD COLUMN person_id TEXT NOT NULL DEFAULT '';
ALTER TABLE turns ADD COLUMN guest BOOLEAN NOT NULL DEFAULT FALSE;

-- An agent has a direct conversation, under its name, with each person who may talk to it.
DROP INDEX conversations_name;
CREATE INDEX conversations_name ON conversations (workspace_id, lower(name)) WHERE NOT archived;
