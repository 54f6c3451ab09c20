//! A database for one test. It goes with the test bed.

use tokio_postgres::{Client, NoTls, types::FromSqlOwned};

use super::{testbed, unique};

pub struct Postgres {
    name: String,
}

impl Postgres {
    pub async fn create() -> Self {
        let name = unique("test_");
        connect(&testbed("POSTGRES")).await.batch_execute(&format!("CREATE DATABASE {name}")).await.unwrap();
        Self { name }
    }

    pub async fn destroy(&self) {
        let sql = format!("DROP DATABASE {} WITH (FORCE)", self.name);
        let server = connect(&testbed("POSTGRES")).await;
        // It cannot end a connection that is still logging in.
        super::until("the drop", async || server.batch_execute(&sql).await, Result::is_ok).await.unwrap();
    }

    pub fn url(&self) -> String {
        self.through("POSTGRES")
    }

    pub fn through(&self, service: &str) -> String {
        format!("{}/{}", testbed(service).rsplit_once('/').unwrap().0, self.name)
    }

    /// A transaction that this opens, and so its locks, last until the client is dropped.
    pub async fn run(&self, sql: &str) -> Client {
        let client = connect(&self.url()).await;
        client.batch_execute(sql).await.unwrap();
        client
    }

    pub async fn value<T: FromSqlOwned>(&self, sql: &str) -> T {
        connect(&self.url()).await.query_one(sql, &[]).await.unwrap().get(0)
    }

    /// How many searches have been counted, to the nearest one.
    pub async fn searches(&self) -> i64 {
        self.value("SELECT coalesce(round(sum(count)), 0)::bigint FROM autocomplete.search").await
    }

    pub async fn dump(&self) -> String {
        let dump = tokio::process::Command::new("pg_dump").args(["--inserts", &self.url()]).output().await.unwrap();
        assert!(dump.status.success());
        String::from_utf8(dump.stdout).unwrap()
    }

    pub async fn restore(dump: &str) -> Self {
        let database = Self::create().await;
        // The other lines are commands of psql.
        database.run(&dump.lines().filter(|line| !line.starts_with('\\')).collect::<Vec<_>>().join("\n")).await;
        database
    }

    /// Makes each write that changes a suggestion linger between its last statement and its commit.
    pub async fn delay_commits(&self, seconds: &str) {
        self.run(&format!(
            "CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep({seconds}); RETURN NULL; END';
             CREATE CONSTRAINT TRIGGER linger AFTER INSERT ON autocomplete.change
             DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION linger()"
        ))
        .await;
    }
}

async fn connect(url: &str) -> Client {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await.unwrap();
    tokio::spawn(connection);
    client
}
