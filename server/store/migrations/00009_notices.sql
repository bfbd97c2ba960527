-- +goose Up
CREATE TABLE read_marks (
    conversation_id TEXT NOT NULL REFERENCES conversations (id),
    user_id         TEXT NOT NULL REFERENCES users (id),
    seq             BIGINT NOT NULL,
    PRIMARY KEY (conversation_id, user_id)
);

-- The notices of turns that failed.
CREATE INDEX messages_failures ON messages (conversation_id, seq) WHERE author_kind = 'server' AND turn_id <> '';

CREATE TABLE push_subscriptions (
    login_id TEXT PRIMARY KEY REFERENCES logins (id) ON DELETE CASCADE,
    endpoint TEXT NOT NULL,
    p256dh   TEXT NOT NULL,
    auth     TEXT NOT NULL
);
