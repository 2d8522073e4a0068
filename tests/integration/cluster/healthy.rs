//! Three nodes behind HAProxy, while all is well. `make check-cluster` runs these, as they need PostgreSQL and HAProxy.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};

use browserd::Client;
use browserd::proto::{
    EvalRequest, GetTextRequest, ListSessionsRequest, Options, ReadDownloadRequest, WaitForRequest, WatchEventsRequest,
    WatchScreenRequest,
};
use futures_util::{StreamExt, TryStreamExt};
use prost::Message;

use crate::state::site::*;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use crate::support::*;

fn get_text(selector: &str) -> GetTextRequest {
    GetTextRequest { session_id: "a".into(), selector: selector.into(), ..Default::default() }
}

fn frame(request: &impl Message) -> Vec<u8> {
    [&[0][..], &(request.encoded_len() as u32).to_be_bytes(), &request.encode_to_vec()].concat()
}

#[track_caller]
pub fn over_mcp(daemon: &Daemon, arguments: Value) -> String {
    let headers = [("content-type", "application/json"), ("accept", "application/json, text/event-stream")];
    let params = json!({"name": "interact", "arguments": arguments});
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    daemon.request("POST", "/mcp", &headers, call.to_string().as_bytes()).ok()["result"]["content"][0]["text"].as_text()
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL and HAProxy"]
async fn every_face_and_stream_reaches_a_session_from_any_node() {
    let cluster = Cluster::start(&[]);
    let file = "0123456789".repeat(200_000);
    let site =
        Site::new().page("/", "<h1>Far</h1><input><a href=/file download>Get</a>").reply("/file", Reply::text(&file));
    let page = cluster.session_at(0, "a").open(site);
    page.click("text=Get");
    let download = || page.act("list_downloads", json!({}))["downloads"][0]["id"].take();
    wait_until("the download has begun", || !download().is_null());
    let download_id = download().as_text();

    for daemon in [cluster.node(1), cluster.front.clone()] {
        let session = std::mem::ManuallyDrop::new(Session { daemon: daemon.clone(), id: "a".into() });
        assert_eq!(session.text("h1"), "Far");
        assert_eq!(daemon.post("/sessions/a/proxy", json!({"js": "agent.text('h1')"})).ok(), "Far");
        assert_contains(
            &*String::from_utf8_lossy(&daemon.get("/sessions/a/prompt").body),
            &daemon.url("/sessions/a/proxy"),
        );
        let errand = json!({"action": "extract", "url": page.site.url("/"), "selector": "h1", "session_id": "a"});
        assert_eq!(daemon.post("/api/browser", errand).ok()["content"], "Far");
        assert_contains(over_mcp(&daemon, json!({"action": "get_text", "selector": "h1", "session_id": "a"})), "Far");
        let web =
            daemon.request("POST", "/browserd.v1.ExtractionService/GetText", &[GRPC_WEB], &frame(&get_text("h1")));
        assert!(["Far", "grpc-status:0"].iter().all(|part| String::from_utf8_lossy(&web.body).contains(part)));

        assert_eq!(daemon.get("/api/sessions/a/tabs").ok()["tabs"][0]["url"], page.site.url("/"));
        assert_eq!(daemon.get("/sessions/a/thumbnail").headers["content-type"], "image/jpeg");
        assert!(daemon.get(&format!("/sessions/a/downloads/{download_id}")).body == file.as_bytes());
        assert_ne!(session.watch("screen").next().unwrap()["image"], "");
        let mut events = session.watch("events");
        session.act("focus", json!({"selector": "input", "correlation_id": daemon.address}));
        events.next_with("correlation_id", daemon.address.as_str());
        session.act("update_session", json!({"control": "human"}));
        daemon.post("/sessions/a/input", json!({"events": [{"type": "text", "text": "typed"}]})).ok();
        session.act("update_session", json!({"control": "agent"}));
        assert_eq!(session.value("input"), "typed");

        let (client, session_id) = (Client::connect(&daemon.address).await.unwrap(), "a".to_owned());
        assert_eq!(client.call(get_text("h1")).await.unwrap().value, Some("Far".to_owned().into()));
        let events = client.stream(WatchEventsRequest { session_id: session_id.clone(), ..Default::default() });
        assert_eq!(Box::pin(events.await.unwrap()).next().await.unwrap().unwrap().sequence, 1);
        let screen = client.stream(WatchScreenRequest { session_id: session_id.clone(), ..Default::default() });
        assert!(!Box::pin(screen.await.unwrap()).next().await.unwrap().unwrap().image.is_empty());
        let pieces = client.stream(ReadDownloadRequest { session_id, download_id: download_id.clone(), options: None });
        assert_eq!(pieces.await.unwrap().map_ok(|piece| piece.data).try_concat().await.unwrap(), file.as_bytes());
    }
    assert_eq!(cluster.owner("a"), Some(0));

    // Sessions that are made on first use are made once, wherever the calls arrive.
    let go = json!({"action": "navigate", "url": page.site.url("/")});
    std::thread::scope(|scope| {
        for node in [0, 1, 2].map(|index| cluster.node(index)) {
            let go = go.clone();
            scope.spawn(move || {
                (node.post("/api/browser", go.clone()).ok(), assert_contains(over_mcp(&node, go), "Far"))
            });
        }
    });
    assert_eq!(
        column(&cluster.front.get("/api/sessions").ok()["sessions"], "id"),
        json!(["a", "api-browser", "default"])
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL and HAProxy"]
async fn a_forwarded_call_keeps_its_errors_its_deadline_and_its_hang_up() {
    let cluster = Cluster::start(&[]);
    let page = cluster.session_at(0, "a").open(Site::new().page("/", "<h1>Far</h1>"));
    let throwing = json!({"action": "eval", "js": "console.log('said'); throw new Error('no')"});
    let [near, far] = [0, 1].map(|node| cluster.call_at(node, "a", throwing.clone()).fails("SCRIPT_FAILED").json);
    assert_eq!((&near["error"], &near["log"], &near["input"]), (&far["error"], &far["log"], &far["input"]));
    cluster.call_at(1, "nobody", json!({"action": "look"})).fails("SESSION_NOT_FOUND");

    let client = Client::connect(&cluster.node(1).address).await.unwrap();
    let thrown = client.call(EvalRequest { session_id: "a".into(), js: "\nnope()".into(), ..Default::default() }).await;
    assert_eq!(thrown.unwrap_err().script.unwrap().line, 2);

    let options = Some(Options { timeout_ms: 600_000, ..Default::default() });
    let endless = WaitForRequest { session_id: "a".into(), selector: "#never".into(), options, ..Default::default() };
    let headers = [GRPC_WEB, ("grpc-timeout", "2S")];
    let bounded = cluster.node(1).request("POST", "/browserd.v1.ElementService/WaitFor", &headers, &frame(&endless));
    assert_eq!(bounded.headers["grpc-status"], "5", "{:?}", bounded.headers);

    let body = json!({"action": "wait_for", "selector": "#never", "timeout_ms": 600_000}).to_string();
    let head =
        format!("POST /sessions/a/interact HTTP/1.1\r\nhost: localhost\r\ncontent-length: {}\r\n\r\n", body.len());
    for address in [&cluster.node(1).address, &cluster.front.address] {
        let mut caller = TcpStream::connect(address).unwrap();
        caller.write_all((head.clone() + &body).as_bytes()).unwrap();
        wait_until("it waits", || page.describe()["status"] == "busy");
        drop(caller);
        wait_until("it has given up", || page.describe()["status"] == "ready");

        let (client, endless) = (Client::connect(address).await.unwrap(), endless.clone());
        let calling = tokio::spawn(async move { client.call(endless).await });
        wait_until("it waits", || page.describe()["status"] == "busy");
        calling.abort();
        wait_until("it has given up", || page.describe()["status"] == "ready");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL and HAProxy"]
async fn a_full_node_passes_new_sessions_on_and_lists_cover_them_all() {
    let cluster = Cluster::start(&["--max-sessions=2"]);
    let ids = ["B", "a", "a-1", "a_0", "b", "c"];
    let first = cluster.node(0);
    std::thread::scope(|scope| {
        for id in ids {
            let first = &first;
            scope.spawn(move || first.post("/api/sessions", json!({"session_id": id})).ok());
        }
    });
    let mut owners = ids.map(|id| cluster.owner(id).unwrap());
    owners.sort_unstable();
    assert_eq!(owners, [0, 0, 1, 1, 2, 2]);
    assert!(first.post("/api/sessions", json!({})).fails("POOL_EXHAUSTED").headers.contains_key("retry-after"));
    for node in 0..3 {
        cluster.node(node).post("/api/sessions", json!({"session_id": "c"})).fails("SESSION_EXISTS");
    }

    ids.iter()
        .for_each(|id| drop(cluster.call_at(0, id, json!({"action": "navigate", "url": format!("data:,{id}")})).ok()));
    let (client, mut listed) = (Client::connect(&cluster.front.address).await.unwrap(), Vec::new());
    let mut request = ListSessionsRequest { page_size: 4, ..Default::default() };
    for expected in [4, 2] {
        let page = client.call(request.clone()).await.unwrap();
        assert_eq!(page.sessions.len(), expected);
        listed.extend(page.sessions.into_iter().map(|session| (session.url, session.status)));
        request.page_token = page.next_page_token;
    }
    assert_eq!(
        (listed, request.page_token),
        (ids.map(|id| (format!("data:,{id}"), "ready".into())).to_vec(), "".into())
    );
    let pool = cluster.front.get("/api/pool").ok();
    assert_eq!(json!([pool["nodes"], pool["max_sessions"], pool["places_used"], pool["ready"]]), json!([3, 6, 6, 6]));

    let dashboard = Daemon::shared().session();
    dashboard.visit(&cluster.front.url("/"));
    dashboard.wait_for("text=of 6 places in use, on 3 nodes");
    dashboard.wait_for_js("document.querySelectorAll('#cards > li').length == 6");

    let elsewhere = ids.iter().find(|id| cluster.owner(id) == Some(2)).unwrap();
    first.delete(&format!("/api/sessions/{elsewhere}")).ok();
    first.post("/api/sessions", json!({"session_id": "d"})).ok();
    assert_eq!((cluster.owner("d"), cluster.owner(elsewhere)), (Some(2), None));
}

#[test]
#[ignore = "needs PostgreSQL and HAProxy"]
fn tokens_things_and_quotas_hold_across_the_nodes() {
    let cluster = Cluster::start(&["--tenant-sessions=2", "--tenant-storage=10kB"]);
    let at = |index, tenant: &Tenant| Tenant { daemon: cluster.node(index), token: tenant.token.clone() };
    let (alice, bob) = (cluster.node(0).tenant("alice"), cluster.node(0).tenant("bob"));
    (0..3).for_each(|node| drop(cluster.node(node).get("/api/sessions").fails("UNAUTHENTICATED")));
    at(1, &alice).create("a").ok();
    at(2, &alice).call("a", "eval", json!({"js": "File.write('flows/f.js', '40 + 2')"})).ok();
    at(0, &bob).call("a", "look", json!({})).fails("SESSION_NOT_FOUND");
    assert_eq!(at(0, &bob).get("/api/sessions").ok()["sessions"], json!([]));
    // No token opens what nodes ask of each other, and a made-up hop opens nothing.
    at(1, &bob).get("/cluster/sessions?tenant=alice&last=z").fails("UNAUTHENTICATED");
    assert_eq!(cluster.node(1).request("GET", "/api/sessions/a", &[("browserd-hop", "x")], b"").status, 401);

    let race = |call: &(dyn Fn(usize) -> Answer + Sync)| {
        let answers = std::thread::scope(|scope| {
            [0, 1, 2].map(|node| scope.spawn(move || call(node))).map(|call| call.join().unwrap())
        });
        let (won, lost): (Vec<_>, Vec<_>) = answers.into_iter().partition(|answer| answer.status == 200);
        assert_eq!(won.len(), 1);
        lost.into_iter().for_each(|answer| drop(answer.fails("QUOTA_EXCEEDED")));
        won[0].json.clone()
    };
    let second = race(&|node| at(node, &alice).create(&format!("b{node}")))["id"].as_text();
    assert_eq!(at(0, &alice).call(&second, "run_flow", json!({"path": "f"})).ok()["value"], 42);
    let cookies = json!([{"name": "a", "value": "x".repeat(4000), "domain": "example.com", "path": "/"}]).to_string();
    let import = |node, name: &str| {
        at(node, &alice).call("none", "import_state", json!({"snapshot_name": name, "content": cookies}))
    };
    import(0, "first").ok();
    race(&|node| import(node, &node.to_string()));
    assert_eq!(at(2, &alice).get("/api/states").ok()["states"].as_array().unwrap().len(), 2);

    for node in 0..3 {
        let refused = alice.call("a", "navigate", json!({"url": cluster.node(node).url("/healthz")}));
        refused.fails("HOST_NOT_ALLOWED").saying("a port of the daemon itself");
    }
    cluster.node(0).token_command(&["revoke", &alice.token]).ok();
    (0..3).for_each(|node| drop(at(node, &alice).get("/api/sessions/a").fails("UNAUTHENTICATED")));
}

#[test]
#[ignore = "needs PostgreSQL and HAProxy"]
fn a_model_sheds_no_allowed_hosts_by_going_to_another_node() {
    let cluster = Cluster::start(&[]);
    cluster.node(0).post("/api/sessions", json!({"session_id": "default", "allowed_hosts": ["shop.test"]})).ok();
    over_mcp(&cluster.node(0), json!({"action": "close_session"}));
    assert_contains(
        over_mcp(&cluster.node(1), json!({"action": "navigate", "url": "localhost:1"})),
        "HOST_NOT_ALLOWED",
    );
}

#[test]
#[ignore = "needs PostgreSQL and HAProxy"]
fn a_node_that_does_not_fit_the_cluster_refuses_to_start() {
    let postgres = Postgres::new();
    let node = || postgres.node().env("BROWSERD_STATE_KEY", "key").token("token");
    let first = node().start();
    let password = url::Url::parse(&postgres.url).unwrap().password().unwrap().to_owned();
    let unused = format!("127.0.0.1:{}", free_ports());
    for (misfit, cause) in [
        (node().env("BROWSERD_STATE_KEY", "other"), "BROWSERD_STATE_KEY is not the same"),
        (node().env("BROWSERD_STATE_KEY", ""), "BROWSERD_STATE_KEY is not the same"),
        (node().token(""), "BROWSERD_TOKEN is not the same"),
        (node().args(&["--advertise", &first.address]), "Give each its own --advertise"),
        (node().args(&["--advertise", &unused]), "does not lead to this daemon"),
        (node().args(&["--advertise", "0.0.0.0:4444"]), "not an address that another node can call"),
        (node().args(&["--store", &postgres.url.replace('@', "wrong@")]), "password authentication failed"),
        (node().args(&["--store", &format!("postgres://ada:{password}@{unused}/x")]), "Connection refused"),
        (node().args(&["--store", &format!("{}?sslmode=require", postgres.url)]), "TLS"),
        (Serve::new().env("BROWSERD_STORE", "").args(&["--advertise", &unused]), "needs --store"),
    ] {
        let said = misfit.refusal();
        assert_contains(&said, cause);
        assert_lacks(&said, &password);
    }
    assert_eq!(first.get("/api/pool").ok()["nodes"], 1);
    assert_lacks(first.log(), &password);
}

#[test]
#[ignore = "needs PostgreSQL and HAProxy"]
fn nodes_with_certificates_forward_over_tls() {
    let (postgres, folder) = (Postgres::new(), tempfile::tempdir().unwrap());
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let [certificate, key] = ["cert.pem", "key.pem"].map(|name| folder.path().join(name));
    std::fs::write(&certificate, made.cert.pem()).unwrap();
    std::fs::write(&key, made.signing_key.serialize_pem()).unwrap();
    let node = || postgres.node().env("BROWSERD_TLS_CERT", &certificate).env("BROWSERD_TLS_KEY", &key);
    assert_contains(node().refusal(), "BROWSERD_TLS_CA");
    let nodes = [(); 2].map(|()| node().env("BROWSERD_TLS_CA", &certificate).start());
    let run = |node: &Daemon, words: &[&str]| {
        let mut command = Daemon::program(folder.path());
        Ran::of(
            command
                .env("BROWSERD_TLS_CA", &certificate)
                .args(["--addr", &format!("https://{}", node.address)])
                .args(words),
        )
        .ok()
    };
    run(&nodes[0], &["navigate", "data:text/html,<h1>Sealed</h1>"]);
    nodes.iter().for_each(|node| assert_contains(run(node, &["get_text", "h1"]), "Sealed"));
}

#[test]
#[ignore = "needs PostgreSQL and HAProxy"]
fn a_copied_store_has_its_states_files_tokens_and_sessions() {
    let (postgres, site) = (Postgres::new(), app());
    let single = Serve::new().env("BROWSERD_STORE", "").env("BROWSERD_STATE_KEY", "key").start();
    let alice = single.tenant("alice");
    alice.create("a").ok();
    alice.call("a", "navigate", json!({"url": site.url("/")})).ok();
    let once = json!({"script": "await fill('ada'); await fetch('/once')", "request_id": "once"});
    alice.call("a", "execute_js", once.clone()).ok();
    alice.call("a", "save_state", json!({"snapshot_name": "login"})).ok();
    alice.call("a", "eval", json!({"js": "File.write('flows/f.js', '40 + 2')"})).ok();
    let copy = || {
        let mut command = Daemon::program(single.data_dir().parent().unwrap());
        Ran::of(command.args(["store", "copy", "--to", &postgres.url, "--data-dir"]).arg(single.data_dir()))
    };
    assert_contains(copy().failure(), "Stop it first");
    single.stop(libc::SIGTERM);
    assert_contains(copy().ok(), "Copied 1 token, 1 state, 1 file, 1 session to postgres://browserd@");
    assert_contains(copy().failure(), "Copy into an empty database");

    let alice = Tenant { daemon: postgres.node().env("BROWSERD_STATE_KEY", "key").start(), ..alice };
    assert_contains(copy().failure(), "nodes are running");
    alice.call("a", "execute_js", once).ok();
    assert_eq!(alice.call("a", "execute_js", json!({"script": "held()"})).ok()["value"], filled("ada"));
    assert_eq!(
        (site.requests("/once").len(), &alice.call("a", "run_flow", json!({"path": "f"})).ok()["value"]),
        (1, &json!(42))
    );
    assert_contains(&alice.call("a", "export_state", json!({"snapshot_name": "login"})).ok()["content"], "ada-cookie");
}

#[test]
#[ignore = "needs PostgreSQL and HAProxy"]
fn the_script_of_make_cluster_serves_at_one_address_and_leaves_nothing() {
    let port = free_ports();
    let mut command = Command::new(CLUSTER_SCRIPT);
    command.args([
        "run",
        env!("CARGO_BIN_EXE_browserd"),
        "--warm-sessions=0",
        &format!("--chrome-arg={LOOPBACK_ONLY}"),
    ]);
    let mut script = command.env("PORT", port.to_string()).stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(script.stdout.take().unwrap()).lines().map(Result::unwrap);
    let said: Vec<_> = lines.take_while(|line| !line.starts_with("Ctrl-C")).collect();
    let (process, url) = (Process::of(script.id()).unwrap(), format!("http://127.0.0.1:{port}"));
    let made = try_post(&format!("{url}/api/sessions"), &json!({"session_id": "a"}));
    let read = || try_post(&format!("{url}/sessions/a/interact"), &json!({"action": "execute_js", "script": "6 * 7"}));
    let (values, family) = ([read(), read(), read()].map(|reply| Some(reply?["value"].take())), process.family());
    process.signal(libc::SIGINT);
    assert!(script.wait().unwrap().success() && made.is_some(), "{said:?}");
    assert_eq!(values, [(); 3].map(|()| Some(json!(42))));
    Process::wait_until_gone(&family);
    let folder = said.iter().find_map(|line| line.strip_prefix("The logs are in ")?.split(". ").next()).unwrap();
    assert!(!std::path::Path::new(folder).exists());
}

#[test]
#[ignore = "needs PostgreSQL and HAProxy"]
fn sockets_reach_a_session_from_any_node_with_the_ticket_of_any() {
    let cluster = Cluster::start(&[]);
    let (site, tenant) = (Site::new().page("/", "<h1>Far</h1>"), cluster.node(0).tenant("ada"));
    let url = tenant.create("a").ok()["cdp_url"].as_text();
    tenant.call("a", "navigate", json!({"url": site.url("/")})).ok();
    let at = |daemon: &Daemon| url.replace(&cluster.node(0).address, &daemon.address);
    for daemon in [cluster.node(1), cluster.node(2), cluster.front.clone()] {
        let mut client = Cdp::connect(&at(&daemon), &[]).unwrap();
        let tab = client.attach_to_first_tab();
        assert_eq!(client.js(&tab, "document.body.innerText.repeat(1e6)"), "Far".repeat(1_000_000));
        let there = Tenant { daemon: daemon.clone(), token: tenant.token.clone() };
        assert_eq!(there.get("/api/sessions/a").ok()["cdp_url"], at(&daemon));
        let protocols = format!("browserd, bearer.{}", URL_SAFE_NO_PAD.encode(&tenant.token));
        let live = format!("ws://{}/sessions/a/live", daemon.address);
        let mut view = Cdp::connect(&live, &[("sec-websocket-protocol", &protocols)]).unwrap();
        assert_eq!(view.wait(|message| message["frame"].is_object())["frame"]["width"], 1280);
        let bearer = format!("Bearer {}", tenant.token);
        let new = format!("ws://{}/cdp?session_id=short", daemon.address);
        let mut short = Cdp::connect(&new, &[("authorization", &bearer)]).unwrap();
        short.ok("", "Browser.close", json!({}));
        assert_eq!(short.close_reason(), "1000 ");
        tenant.get("/api/sessions/short").fails("SESSION_NOT_FOUND");
    }

    let client = Cdp::connect(&at(&cluster.node(1)), &[]).unwrap();
    cluster.node(0).stop(libc::SIGTERM);
    assert_contains(client.close_reason(), "SHUTTING_DOWN");
    let mut client = Cdp::connect(&at(&cluster.node(2)), &[]).unwrap();
    assert_eq!(client.first_target()["url"], site.url("/"));
    cluster.node(1).token_command(&["revoke", &tenant.token]).ok();
    assert_contains(client.close_reason(), "the token was revoked");
}
