//! Chrome's own accessibility tree, from a Chrome that no daemon drives.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio_tungstenite::tungstenite::{Message, connect};

use super::{LOOPBACK_ONLY, find_chrome, wait_until};

pub struct Oracle {
    child: Child,
    profile: TempDir,
}

impl Oracle {
    pub fn start() -> Self {
        let profile = TempDir::new().unwrap();
        let mut command = Command::new(find_chrome());
        command.args(["--headless", "--no-sandbox", "--remote-debugging-port=0", "--use-mock-keychain", LOOPBACK_ONLY]);
        command.arg(format!("--user-data-dir={}", profile.path().display())).arg("about:blank");
        command.env("TMPDIR", profile.path()).process_group(0).stdout(Stdio::null()).stderr(Stdio::null());
        Self { child: command.spawn().unwrap(), profile }
    }

    /// The role and name of each node of the page that is not ignored, in tree order.
    pub fn roles_and_names(&self, url: &str) -> Vec<(String, String)> {
        let announced = || std::fs::read_to_string(self.profile.path().join("DevToolsActivePort")).unwrap_or_default();
        wait_until("Chrome opens its port", || announced().contains("/devtools/"));
        let (mut socket, _) = connect(format!("ws://127.0.0.1:{}", announced().replace('\n', ""))).unwrap();
        let mut id = 0;
        let mut call = |session: &str, method: &str, params: Value| {
            id += 1;
            let call = json!({"id": id, "sessionId": session, "method": method, "params": params});
            socket.send(Message::text(call.to_string())).unwrap();
            loop {
                let mut message: Value = serde_json::from_slice(&socket.read().unwrap().into_data()).unwrap();
                if message["id"] == id {
                    return message["result"].take();
                }
            }
        };
        let target = call("", "Target.createTarget", json!({"url": url}));
        let attached = call("", "Target.attachToTarget", json!({"targetId": target["targetId"], "flatten": true}));
        let session = attached["sessionId"].as_str().unwrap();
        let loaded = json!({"expression": "location.protocol == 'http:' && document.readyState == 'complete'"});
        wait_until("the page loads", || call(session, "Runtime.evaluate", loaded.clone())["result"]["value"] == true);
        let tree = call(session, "Accessibility.getFullAXTree", json!({}));

        let nodes = tree["nodes"].as_array().unwrap();
        let words = |value: &Value| value.as_str().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
        let (mut found, mut pending) = (Vec::new(), vec![&nodes[0]]);
        while let Some(node) = pending.pop() {
            if node["ignored"] == false {
                found.push((words(&node["role"]["value"]), words(&node["name"]["value"])));
            }
            // The insides of a field are Chrome's own.
            if !["combobox", "Date", "InputTime"].contains(&words(&node["role"]["value"]).as_str()) {
                let children = node["childIds"].as_array().into_iter().flatten().rev();
                pending.extend(children.filter_map(|id| nodes.iter().find(|child| child["nodeId"] == *id)));
            }
        }
        found
    }
}

impl Drop for Oracle {
    fn drop(&mut self) {
        // SAFETY: killpg touches no memory, and the group is the one that `start` made.
        unsafe { libc::killpg(self.child.id() as i32, libc::SIGKILL) };
        let _ = self.child.wait();
    }
}
