//! A bare DevTools client.

use std::net::TcpStream;

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::{Error, HandshakeError, Message, WebSocket, client};

use super::{AsText, Session, WAIT_TIMEOUT};

pub struct Cdp {
    socket: WebSocket<TcpStream>,
    last_id: u64,
    /// Every message so far.
    pub heard: Vec<Value>,
}

impl Session {
    #[track_caller]
    pub fn cdp(&self) -> Cdp {
        Cdp::connect(&self.describe()["cdp_url"].as_text(), &[]).unwrap()
    }
}

impl Cdp {
    /// A refusal comes as its status and its body.
    pub fn connect(url: &str, headers: &[(&'static str, &str)]) -> Result<Self, String> {
        let mut request = url.into_client_request().unwrap();
        let stream = TcpStream::connect(request.uri().authority().unwrap().as_str()).unwrap();
        stream.set_read_timeout(Some(WAIT_TIMEOUT)).unwrap();
        stream.set_nodelay(true).unwrap();
        for (name, value) in headers {
            request.headers_mut().insert(*name, value.parse().unwrap());
        }
        match client(request, stream) {
            Ok((socket, _)) => Ok(Self { socket, last_id: 0, heard: Vec::new() }),
            Err(HandshakeError::Failure(Error::Http(reply))) => Err(format!(
                "{} {}",
                reply.status(),
                String::from_utf8_lossy(reply.body().as_deref().unwrap_or_default())
            )),
            Err(error) => panic!("{error}"),
        }
    }

    /// With an empty session it goes to the browser.
    pub fn send(&mut self, session: &str, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send_text(
            json!({"id": self.last_id, "sessionId": session, "method": method, "params": params}).to_string(),
        );
        self.last_id
    }

    /// The daemon may have hung up, which `close_reason` then tells.
    pub fn send_text(&mut self, text: String) {
        let _ = self.socket.send(Message::text(text));
    }

    /// The first message, from the connection's start, for which this holds.
    #[track_caller]
    pub fn wait(&mut self, holds: impl Fn(&Value) -> bool) -> Value {
        let mut found = self.heard.iter().find(|message| holds(message)).cloned();
        while found.is_none() {
            let message: Value = serde_json::from_str(self.socket.read().unwrap().to_text().unwrap()).unwrap();
            found = holds(&message).then(|| message.clone());
            self.heard.push(message);
        }
        found.unwrap()
    }

    /// The whole reply.
    #[track_caller]
    pub fn call(&mut self, session: &str, method: &str, params: Value) -> Value {
        let id = self.send(session, method, params);
        self.wait(|message| message["id"] == id)
    }

    #[track_caller]
    pub fn ok(&mut self, session: &str, method: &str, params: Value) -> Value {
        let mut reply = self.call(session, method, params);
        assert!(reply["error"].is_null(), "{method}: {reply}");
        reply["result"].take()
    }

    #[track_caller]
    pub fn refusal(&mut self, session: &str, method: &str, params: Value) -> String {
        let reply = self.call(session, method, params);
        reply["error"]["message"].as_str().unwrap_or_else(|| panic!("{method} was not refused: {reply}")).into()
    }

    #[track_caller]
    pub fn first_target(&mut self) -> Value {
        self.ok("", "Target.getTargets", json!({"filter": [{"type": "page"}]}))["targetInfos"][0].take()
    }

    /// Returns the session.
    #[track_caller]
    pub fn attach(&mut self, target: &Value) -> String {
        self.ok("", "Target.attachToTarget", json!({"targetId": target["targetId"], "flatten": true}))["sessionId"]
            .as_text()
    }

    #[track_caller]
    pub fn attach_to_first_tab(&mut self) -> String {
        let target = self.first_target();
        self.attach(&target)
    }

    #[track_caller]
    pub fn js(&mut self, session: &str, script: &str) -> Value {
        let params = json!({"expression": script, "awaitPromise": true, "returnByValue": true});
        self.ok(session, "Runtime.evaluate", params)["result"]["value"].take()
    }

    /// Reads to the end. It is empty if the socket just breaks off.
    pub fn close_reason(mut self) -> String {
        loop {
            match self.socket.read() {
                Ok(Message::Close(Some(frame))) => return format!("{} {}", frame.code, frame.reason),
                Ok(_) => {}
                Err(Error::Io(error)) if error.kind() == std::io::ErrorKind::WouldBlock => panic!("it stays open"),
                Err(_) => return String::new(),
            }
        }
    }
}
