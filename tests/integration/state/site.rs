//! What the tests of states and of recovery share: a site that stores things, and ways to die.

use std::fs;
use std::io::Write;
use std::net::TcpStream;
use std::sync::Arc;

use crate::support::*;

/// `fill(text)` stores the text in every way that a script can, and `held()` reads all of it back.
const APP: &str = r#"<title>App</title><h1>App</h1><button onclick="fetch('/clicked' + location.search)">Buy</button>
<script>
var atStart = {local: {...localStorage}, session: {...sessionStorage}};
var answer = asked => new Promise((done, fail) =>
  Object.assign(asked, {onsuccess: () => done(asked.result), onerror: () => fail(asked.error)}));
var database = (name, version, upgrade) => {
  const opening = indexedDB.open(name, version);
  opening.onupgradeneeded = () => upgrade(opening.result);
  return answer(opening);
};
var put = async value => {
  const writing = (await database('app', 1, made => made.createObjectStore('kv'))).transaction('kv', 'readwrite');
  writing.objectStore('kv').put(value, 'k');
  await new Promise(done => writing.oncomplete = done);
};
var all = async (name, store) => answer((await database(name)).transaction(store).objectStore(store).getAll());
var got = async () => (await indexedDB.databases()).some(({name}) => name == 'app') ? (await all('app', 'kv'))[0] : null;
var fill = async text => {
  document.cookie = 'c=' + text + '-cookie';
  localStorage.l = text + '-local';
  sessionStorage.s = text + '-session';
  await put(text + '-record');
};
var held = async () => [document.cookie, localStorage.l ?? null, sessionStorage.s ?? null, await got()];
</script>"#;

/// The app at `/`, and `/cookies`, which answers with the cookies sent to it in the order of their names.
pub fn app() -> Site {
    Site::new().reply("/", app_with("")).reply("/never", Reply::text("").held()).route("/cookies", |request| {
        let mut cookies: Vec<_> = request.header("cookie").unwrap_or_default().split("; ").collect();
        cookies.sort_unstable();
        Reply::text(&cookies.join("; "))
    })
}

pub fn session_at(site: &Site) -> Session {
    let session = Daemon::start(&["--warm-sessions=0"]).session();
    session.visit(&site.url("/"));
    session
}

pub fn app_with(html: &str) -> Reply {
    Reply::html(&format!("{APP}{html}"))
}

/// What `held()` answers after `fill(text)`.
pub fn filled(text: &str) -> Value {
    json!([format!("c={text}-cookie"), format!("{text}-local"), format!("{text}-session"), format!("{text}-record")])
}

pub fn nothing() -> Value {
    json!(["", null, null, null])
}

/// A state's name that no other test of the shared daemon has.
pub fn fresh_name() -> String {
    uuid::Uuid::new_v4().to_string()
}

impl Session {
    /// Sends an action without waiting for its reply. Dropping the result hangs up.
    pub fn begin(&self, action: &Value) -> TcpStream {
        let (stream, body) = (TcpStream::connect(&self.daemon.address).unwrap(), action.to_string());
        let head = format!("POST /sessions/{}/interact HTTP/1.1\r\nHost: localhost", self.id);
        write!(&stream, "{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        stream
    }

    #[track_caller]
    pub fn visit(&self, url: &str) -> Value {
        self.act("navigate", json!({"url": url}))
    }

    #[track_caller]
    pub fn store(&self, text: &str) {
        self.js(&format!("fill('{text}')"));
    }

    #[track_caller]
    pub fn held(&self) -> Value {
        self.js("held()")
    }

    #[track_caller]
    pub fn cookies_sent(&self) -> Value {
        self.js("(await fetch('/cookies')).text()")
    }

    #[track_caller]
    pub fn save(&self, name: &str) -> Value {
        self.act("save_state", json!({"snapshot_name": name}))
    }

    #[track_caller]
    pub fn load(&self, name: &str, include_url: bool) -> Value {
        self.act("load_state", json!({"snapshot_name": name, "include_url": include_url}))
    }

    #[track_caller]
    pub fn fork(&self, count: u32) -> Vec<Session> {
        let ids = column(&self.act("fork_session", json!({"count": count}))["sessions"], "id");
        ids.as_array().unwrap().iter().map(|id| Session { daemon: self.daemon.clone(), id: id.as_text() }).collect()
    }

    /// Stops its daemon, and goes on with the next one.
    #[track_caller]
    pub fn restart(&mut self, signal: i32) {
        self.daemon.stop(signal);
        self.daemon = self.daemon.successor().start();
    }
}

impl Daemon {
    /// Runs an action that needs no session.
    #[track_caller]
    pub fn on_states(&self, action: &str, mut parameters: Value) -> Answer {
        parameters["action"] = action.into();
        self.post("/sessions/nobody/interact", parameters)
    }

    #[track_caller]
    pub fn import(&self, name: &str, content: impl AsText) -> Answer {
        self.on_states("import_state", json!({"snapshot_name": name, "content": content.as_text()}))
    }

    #[track_caller]
    pub fn export(&self, name: &str, format: &str) -> Value {
        let reply = self.on_states("export_state", json!({"snapshot_name": name, "format": format})).ok();
        serde_json::from_str(&reply["content"].as_text()).unwrap()
    }

    #[track_caller]
    pub fn state_names(&self) -> Value {
        column(&self.on_states("list_states", json!({})).ok()["states"], "name")
    }

    #[track_caller]
    pub fn session_from(self: &Arc<Self>, name: &str, url: &str) -> Session {
        let session = self.session_with(json!({"snapshot_name": name}));
        session.visit(url);
        session
    }

    /// Whether its store holds this text: any file of its data folder, or any row in PostgreSQL.
    pub fn has_on_disk(&self, text: &str) -> bool {
        if let Some(url) = &self.store {
            return database_has(url, text);
        }
        let files = fs::read_dir(self.data_dir()).unwrap().flatten().filter_map(|entry| fs::read(entry.path()).ok());
        files.into_iter().any(|bytes| memchr::memmem::find(&bytes, text.as_bytes()).is_some())
    }

    #[track_caller]
    pub fn wait_until_kept(&self, text: &str) {
        wait_until(&format!("{text} is in the store"), || self.has_on_disk(text));
        // The store does one thing at a time, so the write that has begun has ended when this is answered.
        self.state_names();
    }

    /// Waits for all that `fill(text)` has stored.
    #[track_caller]
    pub fn wait_until_all_kept(&self, text: &str) {
        for kind in ["cookie", "local", "session", "record"] {
            self.wait_until_kept(&format!("{text}-{kind}"));
        }
    }
}

#[cfg(target_os = "linux")]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Death {
    Renderer,
    Chrome,
    Daemon,
}

#[cfg(target_os = "linux")]
impl Death {
    pub const ALL: [Self; 3] = [Self::Renderer, Self::Chrome, Self::Daemon];

    /// Kills what a session that shows the app runs in, and returns once the daemon knows of it.
    #[track_caller]
    pub fn strike(self, session: &mut Session, site: &Site) {
        match self {
            Self::Daemon => session.restart(libc::SIGKILL),
            _ => self.interrupt(session, site, json!({"script": "fetch('/never')"})),
        }
    }

    /// As `strike`, while this script waits for `/never`.
    #[track_caller]
    pub fn interrupt(self, session: &mut Session, site: &Site, mut script: Value) {
        let (before, url) = (site.requests("/never").len(), session.daemon.url("/sessions"));
        (script["action"], script["timeout_ms"]) = ("execute_js".into(), json!(WAIT_TIMEOUT.as_millis()));
        let url = format!("{url}/{}/interact", session.id);
        let running = std::thread::spawn(move || try_post(&url, &script));
        wait_until("the script waits", || site.requests("/never").len() > before);
        self.deal(session);
        let reason = running.join().unwrap().map(|reply| reply["reason"].as_text());
        assert_eq!(reason.as_deref(), (self != Self::Daemon).then_some("BROWSER_CRASHED"));
    }

    /// Only kills.
    #[track_caller]
    pub fn deal(self, session: &mut Session) {
        let chrome = Process::of(session.describe()["browser_pid"].as_u64().unwrap() as u32).unwrap();
        match self {
            Self::Renderer => {
                // Until a killed spare renderer has ended, Chrome may still give it the next page.
                let renderers = chrome.renderers();
                renderers.iter().for_each(Process::kill);
                Process::wait_until_gone(&renderers);
            }
            Self::Chrome => chrome.kill(),
            Self::Daemon => session.restart(libc::SIGKILL),
        }
    }
}

/// A call to a daemon that may die first. One that hangs fails the test.
pub fn try_post(url: &str, body: &Value) -> Option<Value> {
    let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
    let agent = config.timeout_global(Some(WAIT_TIMEOUT * 2)).build().new_agent();
    match agent.post(url).send(body.to_string()).and_then(|response| response.into_body().read_to_vec()) {
        Err(ureq::Error::Timeout(_)) => panic!("the call hung: {body}"),
        answer => serde_json::from_slice(&answer.ok()?).ok(),
    }
}
