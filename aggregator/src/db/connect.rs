//! From a URL as libpq reads it to a pool.

use std::time::Duration;

use anyhow::{Context, Result};
use deadpool_postgres::{Manager, ManagerConfig, Pool, RecyclingMethod, Runtime};
use native_tls::{Certificate, TlsConnector};
use postgres_native_tls::MakeTlsConnector;
use tokio_postgres::{
    Config,
    config::{Host, SslMode},
};

/// The publisher's four loops, Kafka, a report, two imports, a write of events, a block and its count.
const CONNECTIONS: usize = 11;
const PATIENCE: Duration = Duration::from_secs(5);

const INVALID_URL: &str = "the PostgreSQL URL is not valid; write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, \
                           with special characters percent-encoded and only options that libpq and tokio-postgres share";

pub struct PostgresAccess {
    pub url: String,
    /// PEM. With it, TLS is required and the server's certificate and name are verified.
    pub authority: Option<String>,
}

/// The pool, and the server's address for messages.
pub fn pool(access: &PostgresAccess) -> Result<(Pool, String)> {
    let url = access.url.trim();
    // The driver knows only whether to use TLS. Verifying is the connector's job.
    let (full, ca) = ("sslmode=verify-full", "sslmode=verify-ca");
    // The driver's own error may quote the password, and so may a host that was split off at the wrong `@`.
    let config = url.replace(full, "sslmode=require").replace(ca, "sslmode=require").parse::<Config>().ok();
    let mut config = config.filter(|_| url.matches('@').count() <= 1 || !url.contains("://")).context(INVALID_URL)?;
    let mut tls = TlsConnector::builder();
    if let Some(pem) = &access.authority {
        let authorities = Certificate::stack_from_pem(pem.as_bytes()).ok().filter(|found| !found.is_empty());
        for authority in authorities.context("the PostgreSQL certificate authority is not PEM")? {
            tls.add_root_certificate(authority).disable_built_in_roots(true);
        }
        config.ssl_mode(SslMode::Require);
    }
    let verify = access.authority.is_some() || url.contains(full) || url.contains(ca);
    tls.danger_accept_invalid_certs(!verify).danger_accept_invalid_hostnames(!verify || url.contains(ca));

    if config.get_application_name().is_none() {
        config.application_name("autocomplete");
    }
    config.keepalives_idle(PATIENCE).keepalives_interval(PATIENCE).tcp_user_timeout(4 * PATIENCE);
    let host = match config.get_hosts().first().context("the PostgreSQL URL names no host")? {
        Host::Tcp(name) => name.clone(),
        Host::Unix(path) => path.display().to_string(),
    };
    let address = format!("{host}:{}", config.get_ports().first().unwrap_or(&5432));

    // Verifying also drops a connection that is still busy with a statement whose caller gave up.
    let recycling = ManagerConfig { recycling_method: RecyclingMethod::Verified };
    let pool = Pool::builder(Manager::from_config(config, MakeTlsConnector::new(tls.build()?), recycling))
        .runtime(Runtime::Tokio1)
        .max_size(CONNECTIONS)
        .wait_timeout(Some(PATIENCE))
        .create_timeout(Some(PATIENCE))
        .recycle_timeout(Some(Duration::from_secs(1)))
        .build()?;
    Ok((pool, address))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(url: &str) -> Result<String> {
        pool(&PostgresAccess { url: url.into(), authority: None }).map(|(_, address)| address)
    }

    #[test]
    fn takes_the_urls_that_database_operators_write() {
        assert_eq!(address("postgresql://app:p%40ss@db-rw.shop:5433/app\n").unwrap(), "db-rw.shop:5433");
        assert_eq!(address("postgres://app:pw@db/app?sslmode=verify-full").unwrap(), "db:5432");
    }

    #[test]
    fn never_repeats_a_password() {
        for url in [
            "postgresql+asyncpg://app:hunter2@db/app?sslmode=require",
            "\"postgres://app:hunter2@db/app?sslmode=require\"",
            "postgres://app:p@hunter2@db/app",
        ] {
            assert_eq!(format!("{:#}", address(url).unwrap_err()), INVALID_URL);
        }
    }
}
