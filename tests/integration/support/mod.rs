//! The harness: a real daemon, a loopback site, and a session that joins them.

#[cfg(all(target_os = "linux", feature = "mcp"))]
mod cluster;
mod daemon;
mod devtools;
mod home;
mod http;
mod image;
mod lines;
mod looking;
mod oracle;
mod page;
mod places;
#[cfg(target_os = "linux")]
mod process;
mod relay;
mod scripting;
mod shell;
mod site;
mod tenant;

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU16;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

pub use cluster::{CLUSTER_SCRIPT, Cluster, Postgres};
pub use daemon::{Daemon, LOOPBACK_ONLY, Serve};
pub use devtools::Cdp;
pub use home::database_has;
#[cfg(all(target_os = "linux", feature = "mcp"))]
pub use home::query;
pub use http::{Answer, GRPC_WEB};
pub use image::{Image, base64, bytes};
pub use lines::Lines;
pub use looking::{nested, ref_before, repeated, table, without_refs};
pub use oracle::Oracle;
pub use page::{Page, Session};
#[cfg(target_os = "linux")]
pub use process::Process;
pub use relay::Relay;
pub use serde_json::{Value, json};
pub use shell::{Ran, Shell};
pub use site::{Reply, Request as SiteRequest, Site};
pub use tenant::Tenant;

/// How long anything that should happen may take. It is generous because only a failing test waits it out.
pub const WAIT_TIMEOUT: Duration = Duration::from_secs(60);
/// The `timeout_ms` of a call that is meant to run out, yet long enough for a loaded machine to learn why.
pub const BRIEF_MS: u32 = 2500;

/// The first of five in a row. They lie below the ports that the system hands out, so they stay free across a restart.
pub fn free_ports() -> u16 {
    static TRIED: AtomicU16 = AtomicU16::new(0);
    let next = || 10_000 + (std::process::id() as u16 % 1000 * 8 + TRIED.fetch_add(1, SeqCst)) % 2000 * 5;
    let are_free = |first: &u16| (*first..first + 5).all(|port| TcpListener::bind(("127.0.0.1", port)).is_ok());
    std::iter::repeat_with(next).take(2000).find(are_free).unwrap()
}

/// The path of the Chrome that a daemon would start.
pub fn find_chrome() -> String {
    let home = tempfile::TempDir::new().unwrap();
    let report = Ran::of(Daemon::program(home.path()).arg("doctor")).ok();
    report.lines().find_map(|line| line.strip_prefix("ok  found ")).unwrap().into()
}

/// Waits for a condition that nothing announces, such as the end of a process.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < WAIT_TIMEOUT, "gave up waiting until {what}");
        std::thread::park_timeout(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn assert_contains(text: impl AsText, part: &str) {
    assert!(text.as_text().contains(part), "expected {part:?} in: {}", text.as_text());
}

#[track_caller]
pub fn assert_lacks(text: impl AsText, part: &str) {
    assert!(!text.as_text().contains(part), "did not expect {part:?} in: {}", text.as_text());
}

/// One field of every item of a JSON list.
#[track_caller]
pub fn column(list: &Value, key: &str) -> Value {
    list.as_array().unwrap_or_else(|| panic!("not a list: {list}")).iter().map(|item| item[key].clone()).collect()
}

/// The blocks of code in that language on a page of the docs.
pub fn examples<'a>(markdown: &'a str, language: &str) -> Vec<&'a str> {
    markdown.split("```").filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// All files in a folder of the project, at any depth.
pub fn source_files(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { source_files(path) } else { vec![path] }).collect()
}

/// A string as it is, and any other JSON written out.
pub trait AsText {
    fn as_text(&self) -> String;
}

impl AsText for str {
    fn as_text(&self) -> String {
        self.into()
    }
}

impl AsText for String {
    fn as_text(&self) -> String {
        self.clone()
    }
}

impl AsText for Value {
    fn as_text(&self) -> String {
        self.as_str().map_or_else(|| self.to_string(), String::from)
    }
}

impl<T: AsText + ?Sized> AsText for &T {
    fn as_text(&self) -> String {
        T::as_text(self)
    }
}
