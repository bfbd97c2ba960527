-- +goose Up
-- argon2id in the PHC format, or '' for a person who has no password.
ALTER TABLE users ADD COLUMN password_hash TEXT NOT NULL DEFAULT '';
CREATE INDEX members_user ON members (user_id);

ALTER TABLE tokens ADD COLUMN name TEXT NOT NULL DEFAULT '';
-- The one workspace that it reaches, or '' for all of its user's.
ALTER TABLE tokens ADD COLUMN workspace_id TEXT NOT NULL DEFAULT '';
ALTER TABLE tokens ADD COLUMN expires_at BIGINT NOT NULL DEFAULT 0;
CREATE INDEX tokens_user ON tokens (user_id);

CREATE TABLE identities (
    issuer  TEXT NOT NULL,
    subject TEXT NOT NULL,
    user_id TEXT NOT NULL UNIQUE REFERENCES users (id),
    PRIMARY KEY (issuer, subject)
);

CREATE TABLE logins (
    id             TEXT PRIMARY KEY,
    user_id        TEXT NOT NULL REFERENCES users (id),
    browser        BOOLEAN NOT NULL,
    method         TEXT NOT NULL,
    device         TEXT NOT NULL,
    address        TEXT NOT NULL,
    created_at     BIGINT NOT NULL,
    expires_at     BIGINT NOT NULL,
    -- Of the access token, or of a browser's cookie.
    access_hash    TEXT NOT NULL UNIQUE,
    access_expires BIGINT NOT NULL,
    -- Of the part that all of the login's refresh tokens share.
    family_hash    TEXT NOT NULL UNIQUE,
    refresh_hash   TEXT NOT NULL,
    previous_hash  TEXT NOT NULL,
    salt           TEXT NOT NULL,
    rotated_at     BIGINT NOT NULL,
    received       BOOLEAN NOT NULL
);
CREATE INDEX logins_user ON logins (user_id);

-- Where each person has signed in from.
CREATE TABLE known_networks (
    user_id TEXT NOT NULL REFERENCES users (id),
    network TEXT NOT NULL,
    seen_at BIGINT NOT NULL,
    PRIMARY KEY (user_id, network)
);

CREATE TABLE links (
    id           TEXT PRIMARY KEY,
    hash         TEXT NOT NULL UNIQUE,
    purpose      TEXT NOT NULL,
    -- Whom it signs in or, for an invitation, who made it.
    user_id      TEXT NOT NULL REFERENCES users (id),
    -- The login or token that it ends with, or ''.
    credential   TEXT NOT NULL,
    -- These three are '' but for an invitation.
    workspace_id TEXT NOT NULL,
    role         TEXT NOT NULL,
    note         TEXT NOT NULL,
    created_at   BIGINT NOT NULL,
    expires_at   BIGINT NOT NULL,
    used         BOOLEAN NOT NULL DEFAULT FALSE
);

-- An entry is stored once for each reader, so a page costs the same however much
-- of the trail is other people's. IDs sort by time.
CREATE TABLE audit (
    reader TEXT NOT NULL,
    id     TEXT NOT NULL,
    entry  TEXT NOT NULL, -- JSON
    PRIMARY KEY (reader, id)
);
CREATE INDEX audit_age ON audit (id);
