//! Requests that pass a limit, or would grow a hundredfold when decoded, sent to a daemon with little memory.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::sync::Arc;

use browserd::proto::{BatchRequest, Step};
use browserd::{Client, Rpc};

use crate::faces::grpc::{assert_status, call_at};
use crate::support::*;

const MIB: usize = 1 << 20;

/// Its Chrome is running already, and so is not capped.
fn capped() -> (Session, Process) {
    let session = Daemon::start(&["--warm-sessions=0"]).session();
    let daemon = Process::of(session.daemon.pid).unwrap();
    daemon.cap_growth(400 * MIB as u64);
    (session, daemon)
}

/// Sends a request whose body stops short by `withheld` bytes.
fn begin(daemon: &Daemon, path: &str, body: &[u8], withheld: usize) -> TcpStream {
    let mut stream = TcpStream::connect(&daemon.address).unwrap();
    stream.set_read_timeout(Some(WAIT_TIMEOUT)).unwrap();
    let kinds = "content-type: application/json\r\naccept: application/json, text/event-stream";
    let length = body.len() + withheld;
    write!(stream, "POST {path} HTTP/1.1\r\nhost: localhost\r\n{kinds}\r\ncontent-length: {length}\r\n\r\n").unwrap();
    // The daemon may answer and hang up before all is sent.
    let _ = stream.write_all(body);
    stream
}

/// The head of the reply, and its body as far as the reason.
fn answer(stream: TcpStream) -> String {
    let pieces = BufReader::new(stream).split(b'}').next();
    String::from_utf8_lossy(&pieces.unwrap().unwrap()).into()
}

#[test]
fn json_of_countless_tiny_values_is_refused_on_every_route() {
    let (session, _) = capped();
    let body = format!(r#"{{"action": "batch", "steps": [{}0]}}"#, "0,".repeat(31 * MIB));
    let own = ["interact", "proxy"].map(|route| format!("/sessions/{}/{route}", session.id));
    for path in [&own[0], &own[1], "/api/sessions", "/mcp"] {
        let reply = answer(begin(&session.daemon, path, body.as_bytes(), 0));
        assert!(reply.contains("LIMIT_EXCEEDED") && reply.contains("100000 values"), "{path}: {reply}");
    }
    assert_eq!(session.js(&format!("'{}'.length", ",[{".repeat(100_000))), 300_000);
}

/// Decodes as a Batch whose steps are all empty.
#[derive(Clone, prost::Message)]
struct EmptySteps {
    #[prost(message, repeated, tag = 3)]
    steps: Vec<()>,
}

#[tokio::test]
async fn a_protobuf_of_millions_of_empty_steps_is_refused() {
    let (session, _) = capped();
    let request = tonic::Request::new(EmptySteps { steps: vec![(); 4_000_000] });
    let status = call_at::<_, ()>(&session.daemon, BatchRequest::PATH, request).await.unwrap_err();
    assert_status(&status, tonic::Code::InvalidArgument, "LIMIT_EXCEEDED", "not_sent");
    assert_eq!(status.message(), "the request has more than 100000 values");
    let client = Client::connect(&session.daemon.address).await.unwrap();
    let batch = BatchRequest { session_id: session.id.clone(), steps: vec![Step::default(); 1001], options: None };
    assert_contains(client.call(batch).await.unwrap_err().message, "the limit is 1000");
}

#[test]
fn large_requests_share_a_budget_and_small_ones_pass_it() {
    let (session, daemon) = capped();
    let (body, before) = (format!(r#"{{"locale": "{}"#, "x".repeat(60 * MIB)), daemon.open_files());
    let held = [(); 2].map(|()| begin(&session.daemon, "/api/sessions", body.as_bytes(), 2));
    for _ in 0..8 {
        assert_contains(answer(begin(&session.daemon, "/api/sessions", body.as_bytes(), 2)), "QUOTA_EXCEEDED");
    }
    assert_eq!(session.js("1"), 1);
    drop(held);
    wait_until("the daemon has let them go", || daemon.open_files() <= before);
    session.daemon.post("/api/sessions", json!({"user_agent": "x".repeat(20 * MIB)})).fails("LIMIT_EXCEEDED");
}

#[test]
fn a_state_file_that_would_swell_is_refused() {
    let (session, _) = capped();
    let import = |content: String| import(&session.daemon, content).fails("LIMIT_EXCEEDED");
    import(format!("[{}0]", "0,".repeat(8 * MIB))).saying("values");
    import("a\ttrue\t/\ttrue\t0\ta\n".repeat(200_000)).saying("cookies");
    import(format!("a{}", "\ta".repeat(MIB))).saying("line 1");
    let with_record = |members: Vec<Value>| {
        let records = json!([{"key": 1, "valueEncoded": {"a": members}}]);
        let database = json!({"name": "d", "stores": [{"name": "s", "records": records}]});
        json!({"origins": [{"origin": "https://a.test", "indexedDB": [database]}]}).to_string()
    };
    // Each member holds the one before: twice, or far down.
    let chain = |link: &dyn Fn(Value) -> Value| {
        let later = (1..900).map(|id| json!({"id": id, "a": link(json!({"ref": id - 1}))}));
        with_record([json!({"id": 0, "a": [0]})].into_iter().chain(later).collect())
    };
    import(chain(&|earlier| json!([earlier, earlier]))).saying("repeat too much");
    import(chain(&|earlier| json!([(0..20).fold(earlier, |inner, _| json!(["a", inner]))]))).saying("deep");
    assert_eq!(session.js("1"), 1);
}

fn import(daemon: &Arc<Daemon>, content: String) -> Answer {
    daemon.on_states("import_state", json!({"snapshot_name": "large", "content": content}))
}

#[test]
fn each_stated_limit_refuses_far_more_than_it_allows() {
    let (session, _) = capped();
    let (huge, large) = ("x".repeat(3 * MIB), "a+".repeat(MIB / 2 - 1) + "a");
    for (action, parameters) in [
        ("click", json!({"selector": huge})),
        ("fill", json!({"selector": "p", "text": huge})),
        ("execute_js", json!({"script": huge})),
        ("eval", json!({"js": huge})),
        ("navigate", json!({"url": huge})),
        ("list_tabs", json!({"request_id": huge})),
        ("list_tabs", json!({"subtitle": huge})),
        ("save_state", json!({"snapshot_name": large})),
        ("key_press", json!({"text": large})),
        ("batch", json!({"steps": vec![json!({"action": "back"}); 40_000]})),
        ("fork_session", json!({"count": u32::MAX})),
        ("update_session", json!({"control": "human", "handoff_message": large})),
        ("execute_js", json!({"script": "Array(3e6).fill(0)"})),
    ] {
        let refusal = session.call(action, parameters).fails("LIMIT_EXCEEDED");
        assert!(refusal.body.len() < 1000, "{action} repeats its input");
    }
    assert_eq!(session.js("1"), 1);
}
