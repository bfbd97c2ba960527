-- +goose Up
CREATE TABLE message_terms (
    rowid      BIGSERIAL PRIMARY KEY,
    terms      TEXT[] NOT NULL,
    message_id TEXT NOT NULL REFERENCES messages (id)
);
CREATE INDEX message_terms_terms ON message_terms USING gin (terms);
