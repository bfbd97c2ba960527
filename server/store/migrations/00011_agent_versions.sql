-- +goose Up
-- The machine's agents_version that the agent's last change made.
ALTER TABLE agents ADD COLUMN saved_version BIGINT NOT NULL DEFAULT 0;

DROP INDEX agents_machine;
CREATE INDEX agents_machine ON agents (machine_id, saved_version);
