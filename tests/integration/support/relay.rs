//! Stands in the pipe between a daemon and its Chrome, and can hold commands or answers back.

use std::collections::HashSet;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Daemon, Serve, find_chrome, wait_until};

/// The DevTools session of a target that does not exist.
const MARKER: &str = "relay-marker";

type Filter = fn(&Value) -> bool;

/// It serves the daemon's first Chrome only.
pub struct Relay {
    pub daemon: Arc<Daemon>,
    shared: Arc<Shared>,
    _folder: TempDir,
}

struct Shared {
    state: Mutex<State>,
    to_daemon: Mutex<TcpStream>,
}

struct State {
    to_chrome: TcpStream,
    holds: Filter,
    /// The first is one that `holds` picked. The others wait behind it, so that Chrome gets all in order.
    queue: Vec<Value>,
    /// The ids of the released commands that Chrome has yet to answer.
    unanswered: HashSet<u64>,
    markers: usize,
    held_answers: Option<HeldAnswers>,
}

struct HeldAnswers {
    to: Filter,
    until: Filter,
    ids: HashSet<u64>,
    answers: Vec<Vec<u8>>,
}

impl Relay {
    pub fn start(serve: Serve) -> Self {
        let (folder, listener) = (TempDir::new().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
        let (wrapper, port) = (folder.path().join("chrome"), listener.local_addr().unwrap().port());
        let script = format!(
            "#!/usr/bin/env bash
             exec 5<>/dev/tcp/127.0.0.1/{port} 6<>/dev/tcp/127.0.0.1/{port}
             cat <&3 >&5 4>&- 6>&- &
             cat <&5 >&4 3<&- 6>&- &
             exec '{}' \"$@\" 3<&6 4>&6 5>&- 6>&-",
            find_chrome()
        );
        fs::write(&wrapper, script).unwrap();
        fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o700)).unwrap();
        // `wait_until_idle` relies on the daemon's tasks running one at a time.
        let daemon = serve.env("BROWSERD_CHROME", &wrapper).env("TOKIO_WORKER_THREADS", "1").start();
        let [from_daemon, from_chrome] = [(); 2].map(|()| accept(&listener));
        let state = State {
            to_chrome: from_chrome.try_clone().unwrap(),
            holds: |_| false,
            queue: Vec::new(),
            unanswered: HashSet::new(),
            markers: 0,
            held_answers: None,
        };
        let shared = Arc::new(Shared { state: state.into(), to_daemon: from_daemon.try_clone().unwrap().into() });
        let (commands, replies) = (shared.clone(), shared.clone());
        std::thread::spawn(move || messages(from_daemon).for_each(|message| commands.take_command(&message)));
        std::thread::spawn(move || messages(from_chrome).for_each(|message| replies.take_reply(message)));
        Self { daemon, shared, _folder: folder }
    }

    /// From now on, these commands wait for `release`.
    pub fn hold(&self, holds: Filter) {
        self.shared.state.lock().holds = holds;
    }

    pub fn held_count(&self) -> usize {
        let state = self.shared.state.lock();
        state.queue.iter().filter(|command| (state.holds)(command)).count()
    }

    /// Sends Chrome the commands that are held now, and returns them.
    pub fn release(&self) -> Vec<Value> {
        let state = &mut *self.shared.state.lock();
        let mut commands = std::mem::take(&mut state.queue);
        state.unanswered.extend(commands.iter().filter_map(|command| command["id"].as_u64()));
        commands.iter().for_each(|command| send(&mut state.to_chrome, command.to_string().as_bytes()));
        commands.retain(state.holds);
        commands
    }

    pub fn stop_holding(&self) {
        self.hold(|_| false);
        self.release();
    }

    /// The answers to these commands wait until an event that `until` picks has been passed on.
    pub fn hold_answers(&self, to: Filter, until: Filter) {
        self.shared.state.lock().held_answers =
            Some(HeldAnswers { to, until, ids: HashSet::new(), answers: Vec::new() });
    }

    /// Returns once the daemon has sent every command that needs no answer to a held one.
    ///
    /// The daemon resumes any target that it does not know. That command is queued behind all that its tasks have
    /// sent, so a made-up target marks the end of them.
    pub fn wait_until_idle(&self) {
        wait_until("Chrome has answered", || self.shared.state.lock().unanswered.is_empty());
        let target = json!({"targetId": MARKER, "type": "other", "url": ""});
        let params = json!({"sessionId": MARKER, "targetInfo": target, "waitingForDebugger": true});
        let event = json!({"method": "Target.attachedToTarget", "params": params}).to_string();
        // The first marker may overtake a task that an answer just before it has woken.
        for _ in 0..2 {
            let before = self.shared.state.lock().markers;
            send(&mut self.shared.to_daemon.lock(), event.as_bytes());
            wait_until("the daemon resumes the marker", || self.shared.state.lock().markers > before);
        }
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        // The daemon needs its Chrome to shut down, also after a failed test.
        self.stop_holding();
    }
}

impl Shared {
    fn take_command(&self, message: &[u8]) {
        let command: Value = serde_json::from_slice(message).unwrap();
        let mut state = self.state.lock();
        if let Some(held) = state.held_answers.as_mut().filter(|held| (held.to)(&command)) {
            held.ids.extend(command["id"].as_u64());
        }
        if command["sessionId"] == MARKER {
            state.markers += 1;
        } else if (state.holds)(&command) || !state.queue.is_empty() {
            state.queue.push(command);
        } else {
            send(&mut state.to_chrome, message);
        }
    }

    /// Takes an answer or an event.
    fn take_reply(&self, message: Vec<u8>) {
        let reply: Value = serde_json::from_slice(&message).unwrap_or_default();
        let id = reply["id"].as_u64();
        let mut state = self.state.lock();
        if let Some(held) = state.held_answers.as_mut().filter(|held| id.is_some_and(|id| held.ids.contains(&id))) {
            return held.answers.push(message);
        }
        let freed = state.held_answers.take_if(|held| (held.until)(&reply)).map(|held| held.answers);
        // A write may block, and commands must pass meanwhile.
        drop(state);
        for message in [message].into_iter().chain(freed.unwrap_or_default()) {
            send(&mut self.to_daemon.lock(), &message);
        }
        if let Some(id) = id {
            self.state.lock().unanswered.remove(&id);
        }
    }
}

fn accept(listener: &TcpListener) -> TcpStream {
    listener.set_nonblocking(true).unwrap();
    let mut accepted = None;
    wait_until("the daemon starts Chrome", || {
        accepted = listener.accept().ok();
        accepted.is_some()
    });
    let (stream, _) = accepted.unwrap();
    stream.set_nonblocking(false).unwrap();
    stream.set_nodelay(true).unwrap();
    stream
}

fn messages(stream: TcpStream) -> impl Iterator<Item = Vec<u8>> {
    BufReader::new(stream).split(0).map_while(Result::ok)
}

fn send(stream: &mut TcpStream, message: &[u8]) {
    // The other end may have exited.
    let _ = stream.write_all(&[message, b"\0"].concat());
}
