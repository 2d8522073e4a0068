//! Sessions that go on working while renderers, Chrome and the daemon are killed at random.
//!
//! `BROWSERD_TEST_KILLS` sets how many kills there are, and `BROWSERD_TEST_SEED` which.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use parking_lot::RwLock;

use crate::state::site::*;
use crate::support::*;

const SESSIONS: usize = 8;

struct Run {
    daemon: RwLock<Arc<Daemon>>,
    site: Site,
    /// Of all sessions together.
    calls: AtomicUsize,
    is_over: AtomicBool,
}

/// Ends the run for all when one of its threads ends, as by a failure.
struct Ending<'a>(&'a Run);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.is_over.store(true, SeqCst);
    }
}

impl Run {
    /// `None` if a death has cut the call short. No other failure is allowed.
    fn call(&self, id: &str, mut action: Value) -> Option<Value> {
        action["timeout_ms"] = json!(WAIT_TIMEOUT.as_millis());
        let url = self.daemon.read().url(&format!("/sessions/{id}/interact"));
        let reply = try_post(&url, &action)?;
        self.calls.fetch_add(1, SeqCst);
        if reply["notice"] != "" {
            println!("{id}: {} {} {}", action["action"], reply["notice"], reply["error"]);
        }
        let died = ["BROWSER_CRASHED", "BROWSER_UNAVAILABLE"].contains(&reply["reason"].as_text().as_str());
        assert!(died || reply["success"] == true, "{id}: {action} gave {reply}");
        (!died).then_some(reply)
    }

    /// Clicks and saves until the run is over. Returns the acknowledged states, each named for what it holds.
    fn work(&self, id: &str) -> Vec<String> {
        let (_ending, mut saved) = (Ending(self), Vec::new());
        for round in (0..500_000).take_while(|_| !self.is_over.load(SeqCst)) {
            let name = format!("{id}-{round}");
            let url = self.site.url(&format!("/?{name}"));
            if self.call(id, json!({"action": "navigate", "url": url})).is_none() {
                continue;
            }
            // As a client does that cannot know whether its first call arrived.
            for _ in 0..2 {
                self.call(id, json!({"action": "click", "x": round % 1000, "y": round / 1000, "request_id": name}));
            }
            let script = format!("localStorage.l = '{name}'; return document.cookie");
            let Some(stored) = self.call(id, json!({"action": "execute_js", "script": script})) else { continue };
            assert_eq!(stored["value"], format!("c={id}-cookie"), "{id} has lost its login: {stored}");
            let Some(reply) = self.call(id, json!({"action": "save_state", "snapshot_name": name})) else { continue };
            // After a recovery, the session may be as it was a second before.
            saved.extend((reply["notice"] == "").then_some(name));
        }
        saved
    }

    fn kill(&self, death: Death, random: &mut fastrand::Rng) {
        let process = Process::of(self.daemon.read().pid).unwrap();
        match death {
            Death::Renderer => random.choice(process.renderers()).iter().for_each(Process::kill),
            Death::Chrome => {
                let pids = column(&self.daemon.read().get("/api/sessions").ok()["sessions"], "browser_pid");
                let is_chrome = |member: &Process| pids.as_array().unwrap().contains(&member.pid.into());
                let chromes: Vec<_> = process.family().into_iter().filter(is_chrome).collect();
                random.choice(chromes).iter().for_each(Process::kill);
            }
            Death::Daemon => {
                let mut daemon = self.daemon.write();
                daemon.stop(libc::SIGKILL);
                *daemon = daemon.successor().start();
            }
        }
    }
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[test]
fn random_kills_lose_no_checkpoint_repeat_no_click_and_hang_no_call() {
    // A restored page may be that of an earlier round, so the place of a click tells its round and the page does not.
    let button =
        "<div style='position:fixed;inset:0' onclick=\"fetch(`/bought?${document.cookie}&${event.x},${event.y}`)\">";
    let site = app().reply("/", app_with(button));
    let daemon = Daemon::start(&[]);
    let ids: Vec<_> = (0..SESSIONS).map(|number| format!("worker{number}")).collect();
    let run = Run { daemon: RwLock::new(daemon.clone()), site, calls: 0.into(), is_over: false.into() };
    for id in &ids {
        daemon.post("/api/sessions", json!({"session_id": id})).ok();
        run.call(id, json!({"action": "navigate", "url": run.site.url("/")})).unwrap();
        run.call(id, json!({"action": "execute_js", "script": format!("fill('{id}')")})).unwrap();
    }
    ids.iter().for_each(|id| daemon.wait_until_all_kept(id));

    let mut random = fastrand::Rng::with_seed(setting("BROWSERD_TEST_SEED", 1));
    let mut deaths: Vec<_> = Death::ALL.into_iter().cycle().take(setting("BROWSERD_TEST_KILLS", 6) as usize).collect();
    random.shuffle(&mut deaths);
    let saved: Vec<String> = std::thread::scope(|scope| {
        let workers: Vec<_> = ids.iter().map(|id| scope.spawn(|| run.work(id))).collect();
        let ending = Ending(&run);
        let let_them_work = |calls: usize| {
            let goal = run.calls.load(SeqCst) + calls;
            wait_until("the sessions have worked on", || run.calls.load(SeqCst) >= goal || run.is_over.load(SeqCst));
        };
        let_them_work(SESSIONS * 6);
        for death in deaths.into_iter().take_while(|_| !run.is_over.load(SeqCst)) {
            run.kill(death, &mut random.fork());
            let_them_work(random.usize(SESSIONS..SESSIONS * 8));
        }
        drop(ending);
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });

    let daemon = run.daemon.read();
    assert!(!saved.is_empty());
    for name in &saved {
        let (state, id) = (daemon.export(name, "browserd"), name.split('-').next().unwrap());
        let storage = &state["origins"][run.site.url("")];
        let record = &storage["indexed_db"][0]["stores"][0]["records"][0][1];
        let held = json!([state["cookies"][0]["value"], storage["local_storage"]["l"], record]);
        assert_eq!(held, json!([format!("{id}-cookie"), name, format!("{id}-record")]), "{state}");
    }
    let mut clicked = HashSet::new();
    for click in run.site.requests("/bought") {
        assert!(clicked.insert(click.target.clone()), "{} was clicked twice", click.target);
    }
    assert!(!clicked.is_empty());
    println!("{} calls, {} clicks, {} states", run.calls.load(SeqCst), clicked.len(), saved.len());
}
