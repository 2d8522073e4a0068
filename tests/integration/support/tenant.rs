//! A daemon as one tenant calls it.

use std::process::Command;
use std::sync::Arc;

use serde_json::{Value, json};

use super::{Answer, Daemon, Ran, Shell};

pub struct Tenant {
    pub daemon: Arc<Daemon>,
    pub token: String,
}

impl Daemon {
    /// Makes a token while the daemon runs.
    pub fn tenant(self: &Arc<Self>, name: &str) -> Tenant {
        Tenant { daemon: self.clone(), token: self.token_command(&["create", "--tenant", name]).ok() }
    }

    pub fn token_command(self: &Arc<Self>, words: &[&str]) -> Ran {
        let shell = Shell::new(self.clone());
        let mut command: Command = shell.browserd();
        command.envs(self.store.iter().map(|url| ("BROWSERD_STORE", url)));
        Ran::of(command.arg("token").args(words).arg("--data-dir").arg(self.data_dir()))
    }
}

impl Tenant {
    #[track_caller]
    pub fn request(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &[u8]) -> Answer {
        let bearer = format!("Bearer {}", self.token);
        self.daemon.request(method, path, &[headers, &[("authorization", &bearer)]].concat(), body)
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Answer {
        self.request("GET", path, &[], b"")
    }

    #[track_caller]
    pub fn create(&self, id: &str) -> Answer {
        self.request("POST", "/api/sessions", &[], json!({"session_id": id}).to_string().as_bytes())
    }

    #[track_caller]
    pub fn call(&self, id: &str, action: &str, mut parameters: Value) -> Answer {
        parameters["action"] = action.into();
        self.request("POST", &format!("/sessions/{id}/interact"), &[], parameters.to_string().as_bytes())
    }
}
