//! A `browserd serve` process with folders of its own.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::Value;

use super::home::Home;
use super::{Answer, Session, WAIT_TIMEOUT, http, wait_until};

pub const LOOPBACK_ONLY: &str = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1";

/// A daemon yet to start.
pub struct Serve {
    command: Command,
    home: Arc<Home>,
    token: Option<String>,
}

/// Stops when it is dropped.
pub struct Daemon {
    /// `127.0.0.1:PORT`
    pub address: String,
    pub pid: u32,
    /// Its PostgreSQL, if it has one.
    pub store: Option<String>,
    child: Mutex<Child>,
    home: Arc<Home>,
    token: Option<String>,
    _stdout: Option<BufReader<ChildStdout>>,
}

impl Serve {
    pub fn new() -> Self {
        Self::in_home(Home::new())
    }

    fn in_home(home: Arc<Home>) -> Self {
        let mut command = Daemon::program(home.path());
        command.arg("serve").arg(format!("--chrome-arg={LOOPBACK_ONLY}"));
        command.env("BROWSERD_PORT", "0").env("BROWSERD_DATA_DIR", home.path().join("data"));
        command.env("BROWSERD_ALLOW_NETWORK", "127.0.0.0/8");
        command.envs(home.store.iter().map(|url| ("BROWSERD_STORE", url)));
        Self { command, home, token: None }
    }

    pub fn args(mut self, args: &[&str]) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Starts it through another command, such as `unshare`. `Daemon::pid` is then that command's.
    #[cfg(target_os = "linux")]
    pub fn under(self, wrapper: &[&str]) -> Self {
        let mut command = Command::new(wrapper[0]);
        command.args(&wrapper[1..]).arg(self.command.get_program()).args(self.command.get_args()).stdin(Stdio::null());
        for (name, value) in self.command.get_envs() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        Self { command, ..self }
    }

    /// The daemon needs this token, and every call but `Daemon::request` sends it.
    pub fn token(self, token: &str) -> Self {
        Self { token: Some(token.into()), ..self.env("BROWSERD_TOKEN", token) }
    }

    /// Returns once the port is open, which may be before Chrome is ready.
    #[track_caller]
    pub fn start(self) -> Arc<Daemon> {
        self.try_start().unwrap_or_else(|log| panic!("the daemon did not start: {log}"))
    }

    /// Asserts that the daemon exits with a failure, and returns what it said.
    #[track_caller]
    pub fn refusal(self) -> String {
        self.try_start().err().expect("the daemon should have refused to start")
    }

    fn try_start(mut self) -> Result<Arc<Daemon>, String> {
        let log = self.home.path().join("log");
        let mut child = self.command.stdout(Stdio::piped()).stderr(File::create(&log).unwrap()).spawn().unwrap();
        let (mut stdout, mut line) = (BufReader::new(child.stdout.take().unwrap()), String::new());
        stdout.read_line(&mut line).unwrap();
        let Some(address) = line.trim().strip_prefix("browserd is listening on ") else {
            assert!(!child.wait().unwrap().success(), "the daemon exited without a failure: {line}");
            return Err(fs::read_to_string(log).unwrap());
        };
        let (address, pid, child) = (address.into(), child.id(), Mutex::new(child));
        let store =
            self.command.get_envs().find(|(name, _)| *name == "BROWSERD_STORE").and_then(|(_, url)| url?.to_str());
        let store = store.filter(|url| !url.is_empty()).map(String::from);
        Ok(Arc::new(Daemon { address, pid, store, child, home: self.home, token: self.token, _stdout: Some(stdout) }))
    }
}

impl Daemon {
    /// The daemon of every test that needs no flags and does it no harm. It lives while any of them holds it.
    pub fn shared() -> Arc<Self> {
        static SHARED: Mutex<Weak<Daemon>> = Mutex::new(Weak::new());
        let mut shared = SHARED.lock();
        shared.upgrade().unwrap_or_else(|| {
            let daemon = Self::start(&["--max-sessions=1000"]);
            *shared = Arc::downgrade(&daemon);
            daemon
        })
    }

    /// A daemon for one test.
    #[track_caller]
    pub fn start(args: &[&str]) -> Arc<Self> {
        Serve::new().args(args).start()
    }

    /// A load balancer, to be called like a daemon.
    #[cfg(all(target_os = "linux", feature = "mcp"))]
    pub fn in_front(mut command: Command, address: String) -> Arc<Self> {
        let home = Home::new();
        let child = command.stderr(File::create(home.path().join("log")).unwrap()).spawn().unwrap();
        Arc::new(Self {
            address,
            pid: child.id(),
            store: None,
            child: Mutex::new(child),
            home,
            token: None,
            _stdout: None,
        })
    }

    /// The binary, with its TMPDIR in `home` and none of the developer's settings but the choice of Chrome.
    pub fn program(home: &Path) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_browserd"));
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("BROWSERD_")) {
            if !["BROWSERD_CHROME", "BROWSERD_CHROME_ARG", "BROWSERD_HEADED"].contains(&name.as_str()) {
                command.env_remove(name);
            }
        }
        fs::create_dir_all(home.join("tmp")).unwrap();
        command.env("TMPDIR", home.join("tmp")).stdin(Stdio::null());
        command
    }

    /// Another daemon with the same data folder and TMPDIR.
    pub fn successor(&self) -> Serve {
        Serve::in_home(self.home.clone())
    }

    #[track_caller]
    pub fn session(self: &Arc<Self>) -> Session {
        self.session_with(serde_json::json!({}))
    }

    #[track_caller]
    pub fn session_with(self: &Arc<Self>, settings: Value) -> Session {
        let created = self.post("/api/sessions", settings).ok();
        Session { daemon: self.clone(), id: created["id"].as_str().unwrap().into() }
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Answer {
        self.authorized("GET", path, b"").unwrap()
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Answer {
        self.authorized("POST", path, body.to_string().as_bytes()).unwrap()
    }

    #[track_caller]
    pub fn delete(&self, path: &str) -> Answer {
        self.authorized("DELETE", path, b"").unwrap()
    }

    /// Sends exactly these headers and this body.
    #[track_caller]
    pub fn request(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &[u8]) -> Answer {
        http::request(method, &self.url(path), headers, body).unwrap()
    }

    pub(super) fn authorized(&self, method: &str, path: &str, body: &[u8]) -> Result<Answer, ureq::Error> {
        let bearer = self.token.as_ref().map(|token| format!("Bearer {token}"));
        let header = bearer.as_deref().map(|bearer| ("authorization", bearer));
        http::request(method, &self.url(path), header.as_slice(), body)
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub fn wait_until_healthy(&self) {
        wait_until("the daemon is healthy", || self.get("/healthz").status == 200);
    }

    /// Its stderr so far.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.home.path().join("log")).unwrap()).into()
    }

    pub fn data_dir(&self) -> PathBuf {
        self.home.path().join("data")
    }

    /// What lies in its TMPDIR.
    pub fn temporary_files(&self) -> Vec<PathBuf> {
        fs::read_dir(self.home.path().join("tmp")).unwrap().map(|entry| entry.unwrap().path()).collect()
    }

    /// Sends a signal and waits for the daemon to exit.
    pub fn stop(&self, signal: i32) -> ExitStatus {
        let mut child = self.child.lock();
        if child.try_wait().unwrap().is_none() {
            // SAFETY: kill touches no memory, and the id is still our child's, which has not been reaped.
            unsafe { libc::kill(self.pid as i32, signal) };
        }
        let began = Instant::now();
        while child.try_wait().unwrap().is_none() && began.elapsed() < WAIT_TIMEOUT {
            std::thread::park_timeout(Duration::from_millis(10));
        }
        // A daemon that hangs must fail its test and not outlive it.
        let _ = child.kill();
        child.wait().unwrap()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.stop(libc::SIGTERM);
        if std::thread::panicking() {
            let log = self.log();
            let last: Vec<_> = log.lines().rev().take(15).collect();
            eprintln!("The daemon's log ends:");
            last.iter().rev().for_each(|line| eprintln!("  {line}"));
        }
    }
}
