-- +goose Up
CREATE VIRTUAL TABLE message_terms USING fts5 (
    terms, message_id UNINDEXED,
    content = '', contentless_delete = 1, contentless_unindexed = 1, detail = none, tokenize = 'ascii'
);
