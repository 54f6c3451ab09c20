//! Making and removing an index's place in the database.

use anyhow::{Result, ensure};
use deadpool_postgres::Transaction;

use super::{Database, begin};

const MIGRATIONS: &[&str] = &[include_str!("../../../migrations/0001_initial.sql")];
const MIGRATION_LOCK: i64 = i64::from_be_bytes(*b"autocomp");
const TABLES: [&str; 10] = [
    "control",
    "blocked_term",
    "version",
    "suggestion",
    "search",
    "product",
    "name_length",
    "change",
    "kafka_offset",
    "idempotency_key",
];

impl Database {
    /// Migrates the tables and registers the index. It changes nothing when both are done.
    pub(crate) async fn prepare(&self) -> Result<()> {
        let mut client = self.client().await?;
        let tx = begin(&mut client).await?;
        migrate(&tx).await?;
        let salt: [u8; 16] = rand::random();
        tx.execute_typed(
            "WITH control AS (
                 INSERT INTO autocomplete.control (index_id)
                 SELECT $1 WHERE NOT EXISTS (SELECT FROM autocomplete.control WHERE index_id = $1)
             )
             INSERT INTO autocomplete.index (id, namespace, name, salt)
             SELECT $1, $2, $3, $4 WHERE NOT EXISTS (SELECT FROM autocomplete.index WHERE id = $1)",
            params![self.id, self.index.namespace, self.index.name, salt],
        )
        .await?;
        Ok(tx.commit().await?)
    }

    /// Deletes every row of the index.
    pub async fn delete_index(&self) -> Result<()> {
        self.prepare().await?;
        let mut client = self.client().await?;
        let tx = begin(&mut client).await?;
        tx.execute_typed("DELETE FROM autocomplete.index WHERE id = $1", params![self.id]).await?;
        for table in TABLES {
            tx.execute_typed(&format!("DELETE FROM autocomplete.{table} WHERE index_id = $1"), params![self.id])
                .await?;
        }
        Ok(tx.commit().await?)
    }
}

async fn migrate(tx: &Transaction<'_>) -> Result<()> {
    tx.execute_typed("SELECT pg_advisory_xact_lock($1)", params![MIGRATION_LOCK]).await?;
    let sql = "SELECT current_setting('server_encoding'),
                      EXISTS (SELECT FROM pg_namespace WHERE nspname = 'autocomplete')";
    let facts = tx.query_typed_one(sql, &[]).await?;
    let encoding: &str = facts.get(0);
    ensure!(matches!(encoding, "UTF8" | "SQL_ASCII"), "the database's encoding is {encoding}, and must be UTF8");
    // `IF NOT EXISTS` would need the right to create schemas even when an administrator has made this one.
    if !facts.get::<_, bool>(1) {
        tx.batch_execute("CREATE SCHEMA autocomplete").await?;
    }
    tx.batch_execute(
        "SET LOCAL client_min_messages = warning;
         CREATE TABLE IF NOT EXISTS autocomplete.migration (number integer PRIMARY KEY)",
    )
    .await?;
    let applied: i32 = tx.query_typed_one("SELECT count(*)::integer FROM autocomplete.migration", &[]).await?.get(0);
    ensure!(applied as usize <= MIGRATIONS.len(), "a later release has migrated this database; upgrade the image");
    for (number, migration) in (1..).zip(MIGRATIONS).skip(applied as usize) {
        tx.batch_execute(migration).await?;
        tx.execute_typed("INSERT INTO autocomplete.migration VALUES ($1)", params![number]).await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deleting_an_index_covers_every_table() {
        let created = MIGRATIONS.iter().flat_map(|sql| sql.lines()).filter_map(|line| {
            line.strip_prefix("CREATE TABLE autocomplete.")?.strip_suffix(" (").filter(|table| *table != "index")
        });
        assert_eq!(created.collect::<Vec<_>>(), TABLES);
    }
}
