-- Many indexes share these tables. An index's id is a hash of its namespace and name.
-- Users' text is keyed by hash, because a B-tree key has a size limit and text has none.
-- The large tables have no foreign key, which would cost a lookup for each row written.

-- Every write that changes a suggestion holds this row's lock from before it takes a revision until it commits,
-- so revisions become visible in order.
CREATE TABLE autocomplete.index (
    id        bigint PRIMARY KEY,
    namespace text   NOT NULL,
    name      text   NOT NULL,
    revision  bigint NOT NULL DEFAULT 0,
    salt      bytea  NOT NULL,
    decay     json  -- each halfLife, and since when
);

-- What servers are told. It has its own row so that a block never waits behind a large write.
CREATE TABLE autocomplete.control (
    index_id            bigint PRIMARY KEY,
    spec                json,                          -- the resource and generation that spec_terms came from
    spec_terms          json   NOT NULL DEFAULT '[]',
    blocklist_revision  bigint NOT NULL DEFAULT 0,
    blocklist_cleared   bigint NOT NULL DEFAULT 0,     -- the latest revision that may have been posted to Redis
    unswept             text[] NOT NULL DEFAULT '{}',  -- changed terms whose phrases have not been logged yet
    sweeps              bigint NOT NULL DEFAULT 0,     -- how often terms were taken from there
    promotions          json   NOT NULL DEFAULT '{"spec": [], "api": []}',
    promotions_revision bigint NOT NULL DEFAULT 0,
    active              text,
    route_revision      bigint NOT NULL DEFAULT 0,
    trial               json,
    trial_revision      bigint NOT NULL DEFAULT 0
);

-- Terms blocked through the admin API.
CREATE TABLE autocomplete.blocked_term (
    index_id bigint,
    phrase   bigint,
    term     json NOT NULL,
    PRIMARY KEY (index_id, phrase)
);

CREATE TABLE autocomplete.version (
    index_id bigint,
    number   bigint,
    nonce    bigint  NOT NULL,
    details  json    NOT NULL,
    finished boolean NOT NULL,  -- verified or refused, so no later attempt replaces it
    PRIMARY KEY (index_id, number)
);

-- What one source says about one spelling. A family is every phrase with the same normalized text.
CREATE TABLE autocomplete.suggestion (
    index_id   bigint,
    family     bigint,
    spelling   bigint,                      -- a hash of the source and the text
    phrase     bigint           NOT NULL,
    score      double precision NOT NULL,
    products   bigint,                      -- how many have it; null for an import
    source     text COLLATE "C" NOT NULL,   -- import:NAME, brand, category, or name:LENGTH
    text       text COLLATE "C" NOT NULL,
    normalized text COLLATE "C" NOT NULL,
    PRIMARY KEY (index_id, family, spelling)
);

CREATE TABLE autocomplete.search (
    index_id   bigint,
    family     bigint,
    phrase     bigint,
    count      double precision NOT NULL,  -- as it stood at counted_at
    counted_at double precision NOT NULL,  -- Unix seconds, as are all times here
    expires_at double precision,           -- null once enough users have made the search
    anonymous  integer          NOT NULL,  -- searchers without an id, until then
    searchers  bytea            NOT NULL,  -- salted 8-byte hashes of the others, until then
    spellings  json             NOT NULL,  -- the most used, each with its count
    normalized text COLLATE "C" NOT NULL,
    PRIMARY KEY (index_id, family, phrase)
) WITH (fillfactor = 80);
CREATE INDEX ON autocomplete.search (index_id, expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE autocomplete.product (
    index_id bigint,
    weight   double precision NOT NULL,
    key      bytea,
    id       text NOT NULL,
    name     text NOT NULL,
    brand    text NOT NULL,
    category text NOT NULL,
    PRIMARY KEY (index_id, key)
);

-- Each maxNameLength that a version uses. Products with keys up to derived_through have name:LENGTH suggestions.
CREATE TABLE autocomplete.name_length (
    index_id        bigint,
    length          integer,
    derived_through bytea NOT NULL,
    PRIMARY KEY (index_id, length)
);

-- The publisher's log: which families each revision changed, deletions included.
CREATE TABLE autocomplete.change (
    index_id bigint,
    revision bigint,
    size     integer NOT NULL,
    families text[]  NOT NULL,
    PRIMARY KEY (index_id, revision)
);
-- It is read once and kept for minutes, which does not repay compressing it under the index's lock.
ALTER TABLE autocomplete.change ALTER families SET STORAGE EXTERNAL;

CREATE TABLE autocomplete.kafka_offset (
    index_id    bigint,
    topic       text,
    partition   integer,
    next_offset bigint NOT NULL,
    last_record json,  -- to notice a recreated topic
    fields      json,  -- the mapping that products were read with
    gap         text,
    gap_at      double precision,
    PRIMARY KEY (index_id, topic, partition)
);

CREATE TABLE autocomplete.idempotency_key (
    index_id   bigint,
    key        bytea,
    body       bytea            NOT NULL,  -- a hash
    expires_at double precision NOT NULL,
    PRIMARY KEY (index_id, key)
);
CREATE INDEX ON autocomplete.idempotency_key (index_id, expires_at);

-- Revisions follow the clock, so a restored or replaced database does not issue the same ones again.
CREATE FUNCTION autocomplete.revision_after(revision bigint) RETURNS bigint LANGUAGE sql
    AS 'SELECT greatest(revision + 1, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint)';
