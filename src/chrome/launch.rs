//! Starts a Chrome process and ends it with all of its helpers.

use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use command_fds::{CommandFdExt, FdMapping};
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::unix::pipe;
use tokio::process::{Child, ChildStderr, Command};
use tokio::task::JoinHandle;

use crate::words::shorten;

const FLAGS: &[&str] = &[
    "--remote-debugging-pipe",
    "--no-startup-window",
    // Nothing but the pages' own traffic.
    "--disable-quic",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-breakpad",
    "--disable-field-trial-config",
    "--disable-search-engine-choice-screen",
    "--password-store=basic",
    "--use-mock-keychain",
    // Every tab runs at full speed, and nothing waits for a person.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    "--disable-back-forward-cache",
    "--disable-popup-blocking",
    "--disable-prompt-on-repost",
    "--disable-hang-monitor",
    "--disable-smooth-scrolling",
    "--allow-pre-commit-input",
    "--force-color-profile=srgb",
    // The headless shell would otherwise put all sites of a page in one process.
    "--site-per-process",
];
// `--disable-threaded-compositing` would save a quarter of the CPU, but makes screenshots fail.
const FEATURES_OFF: &[&str] = &[
    "PaintHolding",
    "Translate",
    "MediaRouter",
    "OptimizationHints",
    "HttpsUpgrades",
    "Prerender2",
    // A new frame and compositor for each page of one site cost a quarter of a navigation.
    "RenderDocument",
    // The spare belongs to one context, and is thrown away whenever another needs a process.
    "SpareRendererForSitePerProcess",
    // Work that a handler queues would wait for the next frame, and be in the receipt only by chance.
    "DeferRendererTasksAfterInput",
];
/// Takes a screenshot from the next frame drawn, which saves waiting for one more.
const FEATURES_ON: &[&str] = &["CDPScreenshotNewSurface"];
const HEADLESS_FLAGS: &[&str] = &[
    "--headless",
    "--disable-gpu",
    "--hide-scrollbars",
    "--mute-audio",
    // Without a mouse, pages would hide their hover styles.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
];
const NO_SANDBOX: &str = "--no-sandbox";
const RESOLVER_RULES: &str = "--host-resolver-rules=";
/// WebTransport needs no flag: it does not start where there is a proxy.
const WEBRTC_THROUGH_PROXY: &[&str] = &[
    // The headless shell and the full browser each have their own name for it.
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
];
/// The proxy looks names up, so neither a prefetch nor WebRTC can send one out.
const NO_LOOKUPS: &str = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
/// The full browser would show a PDF in a viewer that nothing can read. The headless shell always downloads it.
const PREFERENCES: &str = r#"{"plugins": {"always_open_pdf_externally": true}}"#;
/// Every name that the daemon answers to without a token, as patterns.
pub const LOOPBACK_HOSTS: [&str; 7] =
    ["localhost", "localhost.*", "*.localhost", "*.localhost.*", "127.*", "[::1]", "[::ffff:7f*]"];
const STDERR_LINES: usize = 15;
const HELPER_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Launch {
    pub program: PathBuf,
    pub extra_args: Vec<String>,
    pub headed: bool,
    /// The daemon's own port, which no page may reach on this machine. With 0 there is none.
    pub closed_port: u16,
    /// How the latest of these Chromes that had started has ended, with the last of its stderr.
    pub last_ending: Arc<Mutex<String>>,
}

/// What Chrome can only be told for a whole process, so that contexts share one only if they agree in it.
#[derive(Clone, Copy, Default, Eq, Hash, PartialEq)]
pub struct Kind {
    /// Its contexts must reach nothing but our own proxy.
    pub is_confined: bool,
    /// Its contexts have a proxy, which WebRTC must not go around.
    pub is_proxied: bool,
    /// Told to a tab, this would not cover its downloads and its workers.
    pub ignores_certificates: bool,
}

pub struct Process {
    child: Child,
    pub id: u32,
    stderr: JoinHandle<String>,
}

/// Puts rules that fail every connection to that port on loopback before the given ones.
fn closing_port(port: u16, given: &str) -> String {
    let given: Vec<_> = given.split(',').map(str::trim).filter(|rule| !rule.is_empty()).collect();
    // An exclusion would win over our rules too, so one of a single host becomes a mapping to itself.
    let excluded = |rule: &str| {
        let (verb, host) = rule.split_once(' ')?;
        (verb.eq_ignore_ascii_case("exclude") && !host.contains(['*', '?', ':']))
            .then(|| format!("MAP {0} {0}", host.trim()))
    };
    let ours = LOOPBACK_HOSTS.iter().map(|host| format!("MAP {host}:{port} ~NOTFOUND"));
    let others = given.iter().filter(|rule| excluded(rule).is_none()).map(|rule| rule.to_string());
    let rules: Vec<_> = ours.chain(given.iter().filter_map(|rule| excluded(rule))).chain(others).collect();
    format!("{RESOLVER_RULES}{}", rules.join(", "))
}

impl Launch {
    /// Of a flag given twice, Chrome heeds the last.
    pub fn of_kind(&self, kind: Kind) -> Self {
        let flags = (WEBRTC_THROUGH_PROXY.iter().copied().filter(|_| kind.is_proxied))
            .chain(kind.is_confined.then_some(NO_LOOKUPS))
            .chain(kind.ignores_certificates.then_some("--ignore-certificate-errors"));
        let mut launch = self.clone();
        launch.extra_args.extend(flags.map(String::from));
        launch
    }

    /// What to tell the user if Chrome will run without its sandbox.
    pub fn sandbox_warning(&self) -> Option<String> {
        let cause = match self.extra_args.iter().any(|arg| arg == NO_SANDBOX) {
            _ if user_id() == 0 => "it cannot use that as root. Run browserd as another user",
            true => "it is given --no-sandbox",
            false => return None,
        };
        Some(format!(
            "a page that exploits Chrome would reach every login: Chrome runs without its sandbox, as {cause}"
        ))
    }

    /// The user's own, which the proxy of a confined context follows in Chrome's place.
    pub fn resolver_rules(&self) -> &str {
        self.extra_args.iter().rev().find_map(|arg| arg.strip_prefix(RESOLVER_RULES)).unwrap_or_default()
    }

    /// Starts Chrome with all of its files in `folder`. It exits by itself when the pipe closes.
    pub fn start(&self, folder: &Path) -> io::Result<(Process, pipe::Receiver, pipe::Sender)> {
        std::fs::create_dir_all(folder.join("profile/Default"))?;
        std::fs::write(folder.join("profile/Default/Preferences"), PREFERENCES)?;
        let (commands_in, commands_out) = io::pipe()?;
        let (replies_in, replies_out) = io::pipe()?;
        let mut command = Command::new(&self.program);
        command.args(FLAGS).arg(format!("--user-data-dir={}", folder.join("profile").display()));
        command.args(HEADLESS_FLAGS.iter().filter(|_| !self.headed));
        command.args((user_id() == 0).then_some(NO_SANDBOX));
        command.args(shared_memory_is_small().then_some("--disable-dev-shm-usage"));
        command.args(&self.extra_args).env("TMPDIR", folder);
        command.args((self.closed_port != 0).then(|| closing_port(self.closed_port, self.resolver_rules())));
        // Chrome heeds only the last list of each kind.
        for (flag, ours) in [("--disable-features=", FEATURES_OFF), ("--enable-features=", FEATURES_ON)] {
            let users = self.extra_args.iter().filter_map(|arg| arg.strip_prefix(flag));
            command.arg(flag.to_owned() + &ours.iter().copied().chain(users).collect::<Vec<_>>().join(","));
        }
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"BROWSERD_")) {
            command.env_remove(name);
        }
        // Its own group, because the program may be a wrapper script that does not exec.
        command.process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        let pipes = vec![
            FdMapping { parent_fd: commands_in.into(), child_fd: 3 },
            FdMapping { parent_fd: replies_out.into(), child_fd: 4 },
        ];
        command.as_std_mut().fd_mappings(pipes).map_err(io::Error::other)?;
        let mut child = command.spawn()?;
        let stderr = tokio::spawn(last_lines(child.stderr.take().expect("stderr is piped")));
        let process = Process { id: child.id().expect("it has not been awaited"), child, stderr };
        Ok((
            process,
            pipe::Receiver::from_owned_fd(replies_in.into())?,
            pipe::Sender::from_owned_fd(commands_out.into())?,
        ))
    }
}

impl Process {
    pub async fn exited(&mut self) {
        let _ = self.child.wait().await;
    }

    /// Kills the whole group, and returns how Chrome ended with the last of its stderr.
    pub async fn end(mut self) -> String {
        // SAFETY: killpg touches no memory, and the group is one that we made.
        unsafe { libc::killpg(self.id as libc::pid_t, libc::SIGKILL) };
        let status = self.child.wait().await.map_or_else(|error| error.to_string(), |status| status.to_string());
        // The helpers share the stream, so its end means that none still writes to the profile.
        let stderr = tokio::time::timeout(HELPER_TIMEOUT, &mut self.stderr).await;
        self.stderr.abort();
        format!("{status}\n{}", stderr.ok().and_then(Result::ok).unwrap_or_default()).trim_end().to_owned()
    }
}

pub fn user_id() -> u32 {
    // SAFETY: geteuid touches no memory and cannot fail.
    unsafe { libc::geteuid() }
}

/// Renderers crash on a container's 64 MB /dev/shm.
fn shared_memory_is_small() -> bool {
    const ENOUGH_BYTES: u128 = 512 << 20;
    // SAFETY: statvfs is plain data, for which zeroes are valid, and the path is a C string.
    let (status, found) = unsafe {
        let mut found = std::mem::zeroed();
        (libc::statvfs(c"/dev/shm".as_ptr(), &mut found), found)
    };
    status == 0 && u128::from(found.f_blocks) * u128::from(found.f_frsize) < ENOUGH_BYTES
}

async fn last_lines(stderr: ChildStderr) -> String {
    let mut lines = BufReader::new(stderr).split(b'\n');
    let mut last = VecDeque::new();
    while let Ok(Some(line)) = lines.next_segment().await {
        if last.len() == STDERR_LINES {
            last.pop_front();
        }
        last.push_back(shorten(&String::from_utf8_lossy(&line), 400));
    }
    Vec::from(last).join("\n")
}
