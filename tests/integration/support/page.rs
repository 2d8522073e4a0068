//! A session driven through `POST /sessions/{id}/interact`.

use std::ops::Deref;
use std::sync::Arc;

use serde_json::{Value, json};

use super::{Answer, AsText, BRIEF_MS, Daemon, Site, WAIT_TIMEOUT, wait_until};

/// Closes when it is dropped.
pub struct Session {
    pub daemon: Arc<Daemon>,
    pub id: String,
}

/// A session with a site of its own.
pub struct Page {
    session: Session,
    pub site: Site,
}

impl Page {
    /// Shows this HTML in a new session of the shared daemon.
    #[track_caller]
    pub fn with(html: &str) -> Self {
        Self::open(Site::new().page("/", html))
    }

    /// Loads the site's `/` in a new session of the shared daemon.
    #[track_caller]
    pub fn open(site: Site) -> Self {
        Daemon::shared().session().open(site)
    }

    /// A new session of the shared daemon that has loaded nothing yet.
    #[track_caller]
    pub fn blank(site: Site) -> Self {
        Self::blank_with(site, json!({}))
    }

    #[track_caller]
    pub fn blank_with(site: Site, settings: Value) -> Self {
        Self { session: Daemon::shared().session_with(settings), site }
    }

    /// Navigates to a path of the site, and returns the reply.
    #[track_caller]
    pub fn go(&self, path: &str) -> Value {
        self.act("navigate", json!({"url": self.site.url(path)}))
    }

    /// Starts an action that must succeed, releases `/gate` while it waits, and returns the reply.
    #[track_caller]
    pub fn through_gate(&self, action: &str, parameters: Value) -> Value {
        self.during(action, parameters, || self.site.release("/gate")).ok()
    }
}

impl Deref for Page {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.session
    }
}

impl Session {
    /// Loads the site's `/`.
    #[track_caller]
    pub fn open(self, site: Site) -> Page {
        let page = Page { session: self, site };
        page.go("/");
        page
    }

    /// Runs an action. Unless the parameters say otherwise, it has more time than a loaded machine needs.
    #[track_caller]
    pub fn call(&self, action: &str, mut parameters: Value) -> Answer {
        parameters["action"] = action.into();
        parameters.as_object_mut().unwrap().entry("timeout_ms").or_insert(json!(WAIT_TIMEOUT.as_millis() / 2));
        self.daemon.post(&format!("/sessions/{}/interact", self.id), parameters)
    }

    /// Runs an action that is meant to run out of time.
    #[track_caller]
    pub fn briefly(&self, action: &str, mut parameters: Value) -> Answer {
        parameters["timeout_ms"] = BRIEF_MS.into();
        self.call(action, parameters)
    }

    /// Runs an action that must succeed, and returns the reply.
    #[track_caller]
    pub fn act(&self, action: &str, parameters: Value) -> Value {
        self.call(action, parameters).ok()
    }

    /// Runs an action that must succeed, and returns its receipt.
    #[track_caller]
    pub fn receipt(&self, action: &str, parameters: Value) -> Value {
        self.act(action, parameters)["receipt"].take()
    }

    /// Starts an action, runs `meanwhile` once the session is busy with it, and returns the action's answer.
    pub fn during(&self, action: &str, parameters: Value, meanwhile: impl FnOnce()) -> Answer {
        std::thread::scope(|scope| {
            let running = scope.spawn(|| self.call(action, parameters));
            wait_until("the action runs", || running.is_finished() || self.describe()["status"] == "busy");
            meanwhile();
            running.join().unwrap()
        })
    }

    #[track_caller]
    pub fn click(&self, selector: &str) -> Value {
        self.receipt("click", json!({"selector": selector}))
    }

    #[track_caller]
    pub fn type_text(&self, selector: &str, text: &str) -> Value {
        self.receipt("type", json!({"selector": selector, "text": text}))
    }

    #[track_caller]
    pub fn fill(&self, selector: &str, text: &str) -> Value {
        self.receipt("fill", json!({"selector": selector, "text": text}))
    }

    #[track_caller]
    pub fn press(&self, key: &str) -> Value {
        self.receipt("key_press", json!({"text": key}))
    }

    #[track_caller]
    pub fn wait_for(&self, selector: &str) -> Value {
        self.act("wait_for", json!({"selector": selector}))
    }

    #[track_caller]
    pub fn wait_for_js(&self, script: &str) {
        self.act("wait_for", json!({"script": script}));
    }

    #[track_caller]
    pub fn text(&self, selector: &str) -> String {
        self.act("get_text", json!({"selector": selector}))["value"].as_text()
    }

    #[track_caller]
    pub fn value(&self, selector: &str) -> Value {
        self.act("get_value", json!({"selector": selector}))["value"].take()
    }

    #[track_caller]
    pub fn attribute(&self, selector: &str, name: &str) -> Value {
        self.act("get_attribute", json!({"selector": selector, "name": name}))["value"].take()
    }

    #[track_caller]
    pub fn js(&self, script: &str) -> Value {
        self.act("execute_js", json!({"script": script}))["value"].take()
    }

    /// Adds a route, and returns its id.
    #[track_caller]
    pub fn route(&self, route: Value) -> String {
        self.act("add_route", route)["route_id"].as_text()
    }

    /// The text that the page's `fetch` gets, or `failed`.
    #[track_caller]
    pub fn fetch(&self, url: &str) -> Value {
        self.js(&format!("fetch({}).then(reply => reply.text(), () => 'failed')", json!(url)))
    }

    /// What the page has pushed onto its global list `seen`.
    #[track_caller]
    pub fn seen(&self) -> Value {
        self.js("seen")
    }

    #[track_caller]
    pub fn tabs(&self) -> Value {
        self.act("list_tabs", json!({}))["tabs"].take()
    }

    /// The session as `GET /api/sessions/{id}` has it.
    #[track_caller]
    pub fn describe(&self) -> Value {
        self.daemon.get(&format!("/api/sessions/{}", self.id)).ok()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // The test may have closed the session or stopped the daemon.
        let _ = self.daemon.authorized("DELETE", &format!("/api/sessions/{}", self.id), b"");
    }
}
