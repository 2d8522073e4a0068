//! Reads a PostgreSQL URL as psql does, but for a safer default where the server is on another machine.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::time::Duration;

use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use url::{Host, Url};

use super::postgres_tls::Tls;
use crate::address;
use crate::error::{Error, Result};
use crate::words::suggestion;

const PARAMETERS: &[&str] = &[
    "application_name",
    "connect_timeout",
    "dbname",
    "host",
    "hostaddr",
    "options",
    "password",
    "port",
    "sslcert",
    "sslkey",
    "sslmode",
    "sslrootcert",
    "user",
];
/// The parameters that sqlx does not know, or reads otherwise than psql.
const OURS: &[&str] = &["connect_timeout", "sslrootcert"];

/// Shows without its password.
#[derive(Clone)]
pub struct PostgresUrl {
    pub(super) options: PgConnectOptions,
    /// It is there if the server's certificate must come from the user's own authority.
    pub(super) tls: Option<Tls>,
    pub(super) connect_timeout: Option<Duration>,
    /// Verified TLS is required although the URL has not asked for it.
    pub(super) is_tls_implied: bool,
}

impl PostgresUrl {
    /// No error repeats any of the text, whose password may be where it does not belong.
    pub fn parse(flag: &str, typed: &str) -> Result<Self> {
        let refused = |problem: &str| Error::invalid(format!("{flag} {problem}"));
        let malformed = || {
            refused(
                "must be a URL such as postgres://user:password@host/database, with any / ? # @ in the password percent-encoded",
            )
        };
        let url = Url::parse(typed.trim()).map_err(|_| malformed())?;
        let is_cut = url.path().contains('@') || url.fragment().is_some();
        if !["postgres", "postgresql"].contains(&url.scheme()) || url.cannot_be_a_base() || is_cut {
            return Err(malformed());
        }
        // sqlx would pass over a misspelt sslmode, and log a misspelt password.
        if let Some((name, _)) = url.query_pairs().find(|(name, _)| !PARAMETERS.contains(&&**name)) {
            return Err(refused(&format!("has an unknown parameter. {}", suggestion(&name, PARAMETERS))));
        }
        let setting = |name: &str, variable: &str| {
            let given =
                url.query_pairs().filter(|(given, _)| given == name).last().map(|(_, value)| value.into_owned());
            given.or_else(|| std::env::var(variable).ok()).filter(|value| !value.is_empty())
        };
        let seconds = setting("connect_timeout", "PGCONNECT_TIMEOUT").map(|seconds| seconds.trim().parse::<i32>());
        let seconds = seconds.transpose().map_err(|_| refused("has a connect_timeout that is no number of seconds"))?;
        let authority = setting("sslrootcert", "PGSSLROOTCERT");
        let mut for_sqlx = url.clone();
        for_sqlx.query_pairs_mut().clear().extend_pairs(url.query_pairs().filter(|(name, _)| !OURS.contains(&&**name)));
        let options =
            PgConnectOptions::from_str(for_sqlx.as_str()).map_err(|_| refused("has a bad port, address or sslmode"))?;
        let name = options.get_application_name().unwrap_or("browserd").to_owned();
        // sqlx would give TLS an IPv6 address with its brackets.
        let host = options.get_host().trim_matches(['[', ']']).to_owned();
        let is_socket = options.get_socket().is_some() || host.starts_with('/');
        let is_local = is_socket || Host::parse(&bracketed(&host)).is_ok_and(|host| address::is_loopback(&host));
        let is_mode_chosen = setting("sslmode", "PGSSLMODE").is_some();
        let mode = match options.get_ssl_mode() {
            _ if is_socket => PgSslMode::Disable,
            _ if authority.as_deref() == Some("system") || !(is_mode_chosen || is_local) => PgSslMode::VerifyFull,
            // As in psql, a file of certificates makes this check the server's.
            PgSslMode::Require if authority.is_some() => PgSslMode::VerifyCa,
            mode => mode,
        };
        let authority =
            authority.filter(|path| path != "system" && matches!(mode, PgSslMode::VerifyCa | PgSslMode::VerifyFull));
        let tls = authority.map(|authority| Tls {
            host: host.clone(),
            port: options.get_port(),
            authority: authority.into(),
            checks_name: matches!(mode, PgSslMode::VerifyFull),
            identity: setting("sslcert", "PGSSLCERT")
                .map(Into::into)
                .zip(setting("sslkey", "PGSSLKEY").map(Into::into)),
        });
        // PgBouncer refuses a connection that sets extra_float_digits, and no column is a float.
        let options = options.host(&host).ssl_mode(mode).application_name(&name).extra_float_digits(None);
        Ok(Self {
            options: options.disable_statement_logging(),
            tls,
            connect_timeout: seconds.filter(|seconds| *seconds > 0).map(|seconds| Duration::from_secs(seconds as u64)),
            is_tls_implied: !is_mode_chosen && !is_local,
        })
    }
}

impl Display for PostgresUrl {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        let (options, user) = (&self.options, self.options.get_username());
        let host = options.get_socket().map_or(options.get_host().into(), |socket| socket.to_string_lossy());
        let host = bracketed(&host);
        write!(to, "postgres://{user}@{host}:{}/{}", options.get_port(), options.get_database().unwrap_or(user))
    }
}

fn bracketed(host: &str) -> String {
    if host.parse::<std::net::Ipv6Addr>().is_ok() { format!("[{host}]") } else { host.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_server_on_this_machine_goes_unverified_by_default() {
        for (typed, mode) in [
            ("postgres://db.example/app", "VerifyFull"),
            ("postgres://10.0.0.1/app", "VerifyFull"),
            ("postgres://localhost/app?host=db.example", "VerifyFull"),
            ("postgres://db.example/app?sslmode=disable", "Disable"),
            ("postgres://localhost/app", "Prefer"),
            ("postgres://[::1]/app", "Prefer"),
            ("postgres:///app?host=/run/postgresql", "Disable"),
        ] {
            assert_eq!(format!("{:?}", PostgresUrl::parse("", typed).unwrap().options.get_ssl_mode()), mode, "{typed}");
        }
    }

    #[test]
    fn no_url_shows_its_password() {
        for (typed, shown) in [
            ("postgres://ada:hunter2@db/app?sslmode=require", "postgres://ada@db:5432/app"),
            (" postgresql://db:6543/app?user=ada&password=hunter2\r\n", "postgres://ada@db:6543/app"),
            ("postgres://ada:hunter2%2F@db/app", "postgres://ada@db:5432/app"),
            ("postgres://ada:hunter2/@db/app", "percent-encoded"),
            ("postgres://ada:1/hunter2@db/app", "percent-encoded"),
            ("postgres://ada:1#hunter2@db/app", "percent-encoded"),
            ("postgres://ada:1?hunter2@db/app", "unknown parameter"),
            ("postgres://db/app?pasword=hunter2", "password"),
            ("postgres://db/app?sslmode=hunter2", "sslmode"),
            ("mysql://ada:hunter2@db/app", "such as postgres://"),
            ("host=db password=hunter2", "such as postgres://"),
        ] {
            let said = PostgresUrl::parse("--store", typed).map_or_else(|error| error.message, |url| url.to_string());
            assert!(said.contains(shown) && !said.contains("hunter2"), "{typed}: {said}");
        }
    }
}
