//! A web site on loopback whose pages a test writes inline.
//!
//! It has two origins that Chrome treats as different sites. In every page `$SITE` stands for the first and
//! `$OTHER` for the second. It speaks HTTP by hand so that a reply can stop at any point.

use std::collections::{HashMap, HashSet};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::WAIT_TIMEOUT;

/// Gives every page a list in which to note what happens to it.
const PRELUDE: &str = "<!doctype html><meta charset=utf-8><link rel=icon href=data:,><script>var seen = []</script>";

pub struct Site {
    shared: Arc<Shared>,
}

#[derive(Clone)]
pub struct Reply {
    status: u16,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
    hold: Hold,
    delay: Duration,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// As it was sent: with its query, and a whole URL if the site is used as a proxy.
    pub target: String,
    /// By lower-case name.
    pub headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
enum Hold {
    Nothing,
    Everything,
    End,
}

type Handler = Arc<dyn Fn(&Request) -> Reply + Send + Sync>;

struct Shared {
    port: u16,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    routes: HashMap<String, Handler>,
    requests: Vec<Request>,
    released: HashSet<String>,
    closed: bool,
}

impl Site {
    /// It has one path to begin with: `/gate`, which is held, so that a page can wait for the test.
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let shared = Arc::new(Shared { port, state: Mutex::default(), changed: Condvar::new() });
        let site = Self { shared: shared.clone() };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !shared.state.lock().closed) {
                let shared = shared.clone();
                std::thread::spawn(move || shared.answer(stream));
            }
        });
        site.reply("/gate", Reply::text("open").held())
    }

    pub fn page(self, path: &str, html: &str) -> Self {
        self.reply(path, Reply::html(html))
    }

    pub fn reply(self, path: &str, reply: Reply) -> Self {
        self.route(path, move |_| reply.clone())
    }

    pub fn route(self, path: &str, handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        self.shared.state.lock().routes.insert(path.into(), Arc::new(handler));
        self
    }

    /// Changes what a path answers, as a new release of the site would.
    pub fn replace(&self, path: &str, reply: Reply) {
        self.shared.state.lock().routes.insert(path.into(), Arc::new(move |_| reply.clone()));
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://localhost:{}{path}", self.shared.port)
    }

    /// The same path on the other site.
    pub fn other_url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.shared.port)
    }

    /// Lets the held replies of this path go, now and from now on.
    pub fn release(&self, path: &str) {
        self.shared.state.lock().released.insert(path.into());
        self.shared.changed.notify_all();
    }

    /// The requests for this path so far, oldest first.
    pub fn requests(&self, path: &str) -> Vec<Request> {
        self.shared.state.lock().requests.iter().filter(|request| request.path() == path).cloned().collect()
    }

    /// Waits for the first request for this path.
    #[track_caller]
    pub fn request(&self, path: &str) -> Request {
        let find = |state: &State| state.requests.iter().find(|request| request.path() == path).cloned();
        let mut state = self.shared.state.lock();
        self.shared.changed.wait_while_for(&mut state, |state| find(state).is_none(), WAIT_TIMEOUT);
        find(&state).unwrap_or_else(|| panic!("nothing asked for {path}"))
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.shared.state.lock().closed = true;
        self.shared.changed.notify_all();
        // Wakes the thread that accepts.
        let _ = TcpStream::connect(("127.0.0.1", self.shared.port));
    }
}

impl Reply {
    /// A page with a doctype and a global list `seen`.
    pub fn html(html: &str) -> Self {
        Self::of("text/html", format!("{PRELUDE}{html}"))
    }

    pub fn of(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        let reply =
            Self { status: 200, headers: Vec::new(), body: body.into(), hold: Hold::Nothing, delay: Duration::ZERO };
        reply.header("content-type", content_type).header("cache-control", "no-store")
    }

    pub fn script(source: &str) -> Self {
        Self::of("text/javascript", source)
    }

    pub fn text(text: &str) -> Self {
        Self::of("text/plain", text)
    }

    pub fn redirect(location: &str) -> Self {
        Self::text("").status(302).header("location", location)
    }

    pub fn attachment(name: &str, body: impl Into<Vec<u8>>) -> Self {
        let disposition = format!("attachment; filename=\"{name}\"");
        Self::of("application/octet-stream", body).header("content-disposition", &disposition)
    }

    /// Closes the connection without a word.
    pub fn hang_up() -> Self {
        Self::text("").status(0)
    }

    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn cacheable(mut self) -> Self {
        self.headers.retain(|(name, _)| name != "cache-control");
        self.header("cache-control", "max-age=3600")
    }

    /// Plays a slow server. A test that must know when the reply goes uses `held`.
    pub fn delayed(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Sends nothing until the path is released.
    pub fn held(self) -> Self {
        Self { hold: Hold::Everything, ..self }
    }

    /// Sends the head and the body, but does not end until the path is released.
    pub fn unfinished(self) -> Self {
        Self { hold: Hold::End, ..self }
    }
}

impl Request {
    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap_or_default()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    fn read(stream: &TcpStream) -> Option<Self> {
        let mut reader = BufReader::new(stream);
        let mut lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let first = lines.next()?;
        let mut words = first.split(' ').map(String::from);
        let header =
            |line: String| line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().into()));
        let headers: HashMap<String, String> = lines.filter_map(header).collect();
        let mut body = vec![0; headers.get("content-length").map_or(Some(0), |length| length.parse().ok())?];
        reader.read_exact(&mut body).ok()?;
        Some(Self { method: words.next()?, target: words.next()?, headers, body })
    }
}

impl Shared {
    fn answer(&self, mut stream: TcpStream) -> io::Result<()> {
        let Some(request) = Request::read(&stream) else { return Ok(()) };
        let handler = {
            let mut state = self.state.lock();
            state.requests.push(request.clone());
            state.routes.get(request.path()).cloned()
        };
        self.changed.notify_all();
        let reply = handler.map_or_else(|| Reply::html("Not found").status(404), |handler| handler(&request));
        if reply.status == 0 {
            return Ok(());
        }
        let hold_at = |point| {
            let held = |state: &mut State| !state.closed && !state.released.contains(request.path());
            self.changed.wait_while(&mut self.state.lock(), |state| reply.hold == point && held(state));
        };
        let body = str::from_utf8(&reply.body).map_or_else(|_| reply.body.clone(), |text| self.expand(text).into());
        let mut head = format!("HTTP/1.1 {} Status\r\nconnection: close\r\n", reply.status);
        if reply.hold != Hold::End {
            head += &format!("content-length: {}\r\n", body.len());
        }
        head.extend(reply.headers.iter().map(|(name, value)| format!("{name}: {}\r\n", self.expand(value))));
        self.changed.wait_while_for(&mut self.state.lock(), |state| !state.closed, reply.delay);
        hold_at(Hold::Everything);
        stream.write_all(&[head.as_bytes(), b"\r\n", &body].concat())?;
        hold_at(Hold::End);
        Ok(())
    }

    fn expand(&self, text: &str) -> String {
        text.replace("$SITE", &format!("http://localhost:{}", self.port))
            .replace("$OTHER", &format!("http://127.0.0.1:{}", self.port))
    }
}
