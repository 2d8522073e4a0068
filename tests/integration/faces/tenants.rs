//! Tokens, and what keeps tenants apart.

use std::fs;
use std::io::Read;

use browserd::Client;
use browserd::proto::{EvalRequest, GetSessionRequest, WatchEventsRequest};
use futures_util::StreamExt;
use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage, MethodDescriptor};

use crate::support::*;

const MCP: &[(&str, &str)] = &[("content-type", "application/json"), ("accept", "application/json, text/event-stream")];
/// They name nothing that another tenant could own.
const OF_THE_CALLER: &[&str] = &["ListSessions", "ListStates", "ImportState"];

pub fn rpcs() -> Vec<MethodDescriptor> {
    let pool = DescriptorPool::decode(&include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"))[..]).unwrap();
    pool.services().flat_map(|service| service.methods().collect::<Vec<_>>()).collect()
}

/// Every route that the server's source declares, so that a new one cannot go untested.
fn routes() -> Vec<String> {
    let files = source_files("src/server").into_iter().chain(source_files("src/cluster"));
    let source: String = files.filter_map(|path| fs::read_to_string(path).ok()).collect();
    let declared =
        source.split(".route").filter_map(|rest| rest.strip_prefix("_service").unwrap_or(rest).strip_prefix('('));
    let literal = |rest: &str| Some(rest.trim_start().strip_prefix('"')?.split('"').next()?.to_owned());
    let constant = |rest: &str| literal(source.split_once(&format!("const {}: &str =", rest.split_once(',')?.0))?.1);
    declared.filter_map(|rest| literal(rest).or_else(|| constant(rest))).collect()
}

/// A request for the session and the state `mine`, as JSON and as a gRPC frame.
fn request_for_mine(rpc: &MethodDescriptor) -> (Value, Vec<u8>) {
    let mut fields = json!({"session_id": "mine", "snapshot_name": "mine", "steps": [{"list_tabs": {}}], "js": "1", "path": "a", "events": [{"type": "mouse_move"}]});
    fields.as_object_mut().unwrap().retain(|name, _| rpc.input().get_field_by_name(name).is_some());
    let message = DynamicMessage::deserialize(rpc.input(), fields.clone()).unwrap().encode_to_vec();
    (fields, [&[0][..], &(message.len() as u32).to_be_bytes(), &message].concat())
}

fn tool_call(arguments: &Value) -> Vec<u8> {
    let params = json!({"name": "interact", "arguments": arguments});
    json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).to_string().into()
}

#[test]
fn every_rpc_and_route_needs_a_token_and_finds_nothing_of_another_tenant() {
    let daemon = Daemon::start(&[]);
    let (alice, bob) = (daemon.tenant("alice"), daemon.tenant("bob"));
    alice.create("mine").ok();
    alice.call("mine", "navigate", json!({"url": "data:text/html,<title>Private</title>"})).ok();
    alice.call("mine", "save_state", json!({"snapshot_name": "mine"})).ok();
    alice.call("mine", "eval", json!({"js": "File.write('flows/a.js', '1')"})).ok();

    let rpcs = rpcs();
    assert!(rpcs.len() > 60);
    for rpc in &rpcs {
        let path = format!("/{}/{}", rpc.parent_service().full_name(), rpc.name());
        let (mut fields, frame) = request_for_mine(rpc);
        daemon.request("POST", &path, &[GRPC_WEB], &frame).fails("UNAUTHENTICATED");
        if OF_THE_CALLER.contains(&rpc.name()) {
            continue;
        }
        let answer = bob.request("POST", &path, &[GRPC_WEB], &frame);
        assert_eq!(
            answer.headers.get("grpc-status").map(|code| code.as_bytes()),
            Some(&b"5"[..]),
            "{path}: {:?}",
            answer.headers
        );
        if rpc.input().get_field_by_name("options").is_some() && !rpc.is_server_streaming() {
            if fields["steps"].is_array() {
                fields["steps"] = json!([{"action": "list_tabs"}]);
            }
            assert_contains(&bob.call("mine", rpc.name(), fields).json["reason"], "_NOT_FOUND");
        }
    }

    let (routes, known) = (routes(), ["/mcp", "/metrics", "/api/sessions/{id}", "/api/browser", "/cluster/sessions"]);
    assert!(known.iter().all(|known| routes.contains(&known.to_string())), "{routes:?}");
    for route in routes.iter().filter(|route| !route.contains("health")) {
        let path = route.replace("{id}", "mine").replace(['{', '}'], "");
        let tries = [
            ("GET", ""),
            ("DELETE", ""),
            ("POST", "{}"),
            ("POST", r#"{"action":"back"}"#),
            ("POST", r#"{"js":"1"}"#),
            ("POST", r#"{"events":[{"type":"mouse_move"}]}"#),
        ];
        for (method, body) in tries {
            assert_eq!(daemon.request(method, &path, &[], body.as_bytes()).status, 401, "{method} {path}");
        }
        if route.contains("{id}") {
            let statuses = tries.map(|(method, body)| bob.request(method, &path, &[], body.as_bytes()).status);
            assert!(statuses.contains(&404) && !statuses.contains(&200), "{path}: {statuses:?}");
        }
    }
    let over_mcp =
        bob.request("POST", "/mcp", MCP, &tool_call(&json!({"action": "get_session", "session_id": "mine"})));
    assert_contains(over_mcp.ok().to_string(), "there is no session");
    assert_eq!(bob.get("/api/sessions").ok()["sessions"], json!([]));
    assert_eq!(bob.get("/api/states").ok()["states"], json!([]));

    // The same names are free for another tenant, and lead elsewhere.
    let (hers, his) = (alice.get("/api/sessions/mine").ok(), bob.create("mine").ok());
    assert_ne!(hers["browser_pid"], his["browser_pid"]);
    assert_eq!(bob.call("mine", "eval", json!({"js": "File.list()"})).ok()["value"], json!([]));
    bob.call("mine", "run_flow", json!({"path": "a"})).fails("FILE_NOT_FOUND");
    let title = json!({"action": "automate", "session_id": "mine", "steps": [{"action": "execute_js", "script": "document.title"}]});
    let title_for = |tenant: &Tenant| {
        tenant.request("POST", "/api/browser", &[], title.to_string().as_bytes()).ok()["results"][0]["value"].take()
    };
    assert_eq!(title_for(&bob), "");
    assert_eq!(title_for(&alice), "Private");
    assert_eq!(column(&alice.get("/api/states").ok()["states"], "name"), json!(["mine"]));
}

#[test]
fn the_first_token_shuts_the_door_at_once_and_for_good() {
    let daemon = Daemon::start(&[]);
    daemon.post("/api/sessions", json!({"session_id": "early"})).ok();
    let owner = daemon.tenant("default");
    daemon.get("/api/sessions").fails("UNAUTHENTICATED");
    assert_contains(&owner.call("early", "list_tabs", json!({})).ok()["notice"], "restored");

    let listed = daemon.token_command(&["list"]).ok();
    assert_lacks(&listed, &owner.token);
    assert_contains(daemon.token_command(&["revoke", listed.split(' ').next().unwrap()]).ok(), "revoked");
    owner.get("/api/sessions").fails("UNAUTHENTICATED").saying("revoked");
    daemon.get("/api/sessions").fails("UNAUTHENTICATED");
    daemon.stop(libc::SIGTERM);
    daemon.successor().start().get("/api/sessions").fails("UNAUTHENTICATED");

    for file in fs::read_dir(daemon.data_dir()).unwrap() {
        let mut bytes = Vec::new();
        fs::File::open(file.unwrap().path()).unwrap().read_to_end(&mut bytes).unwrap();
        assert_lacks(&*String::from_utf8_lossy(&bytes), &owner.token);
    }
}

#[test]
fn token_commands_name_what_is_wrong() {
    let daemon = Daemon::start(&["--warm-sessions=0"]);
    assert_contains(daemon.token_command(&["create", "--tenant", "two words"]).failure(), "letters, digits");
    assert_contains(daemon.token_command(&["revoke", "abc"]).failure(), "token list");
    assert_eq!(daemon.token_command(&["list"]).ok(), "(none)");
    daemon.get("/api/sessions").ok();
}

#[tokio::test]
async fn a_revoked_token_loses_its_open_streams_and_calls() {
    let daemon = Daemon::start(&[]);
    let (leaver, stayer) = (daemon.tenant("team"), daemon.tenant("team"));
    stayer.create("shared").ok();
    let client = Client::connect(&daemon.address).await.unwrap().with_token(&leaver.token).unwrap();
    let events = client.stream(WatchEventsRequest { session_id: "shared".into(), ..Default::default() }).await.unwrap();
    let mut events = Box::pin(events);
    let (caller, js) = (client.clone(), "for (;;);".into());
    let waiting = tokio::spawn(async move {
        caller.call(EvalRequest { session_id: "shared".into(), js, ..Default::default() }).await
    });
    assert_eq!(events.next().await.unwrap().unwrap().r#type, "action_started");
    daemon.token_command(&["revoke", &leaver.token]).ok();
    assert!(events.any(async |event| event.is_err()).await);
    assert_eq!(waiting.await.unwrap().unwrap_err().reason, "UNAUTHENTICATED");
    let refused = client.call(GetSessionRequest { session_id: "shared".into(), options: None }).await.unwrap_err();
    assert_eq!(refused.reason, "UNAUTHENTICATED");
}

#[test]
fn each_tenants_sessions_come_back_to_it_after_a_restart() {
    let daemon = Daemon::start(&[]);
    let tenants = ["alice", "bob"].map(|name| (name, daemon.tenant(name)));
    for (name, tenant) in &tenants {
        tenant.create("same").ok();
        tenant.call("same", "navigate", json!({"url": format!("data:text/html,{name}")})).ok();
    }
    daemon.stop(libc::SIGTERM);
    let daemon = daemon.successor().start();
    for (name, Tenant { token, .. }) in tenants {
        let tenant = Tenant { daemon: daemon.clone(), token };
        assert_eq!(tenant.call("same", "get_text", json!({"selector": "body"})).ok()["value"], name);
    }
}

#[test]
fn a_tenant_at_its_quota_of_sessions_is_refused_and_others_are_not() {
    let daemon = Daemon::start(&["--tenant-sessions=2"]);
    let (alice, bob) = (daemon.tenant("alice"), daemon.tenant("bob"));
    alice.create("a").ok();
    alice.call("a", "fork_session", json!({"count": 2})).fails("QUOTA_EXCEEDED");
    alice.create("b").ok();
    assert!(alice.create("c").fails("QUOTA_EXCEEDED").saying("--tenant-sessions").headers.contains_key("retry-after"));
    bob.create("a").ok();
    alice.call("b", "close_session", json!({})).ok();
    alice.create("c").ok();
    daemon.stop(libc::SIGTERM);
    let alice = Tenant { daemon: daemon.successor().args(&["--tenant-sessions=2"]).start(), ..alice };
    alice.create("d").fails("QUOTA_EXCEEDED");
    alice.call("a", "list_tabs", json!({})).ok();
}

#[test]
fn a_tenants_states_and_files_share_its_quota_of_bytes() {
    let daemon = Daemon::start(&["--tenant-storage=10kB"]);
    let (alice, bob) = (daemon.tenant("alice"), daemon.tenant("bob"));
    let import = |tenant: &Tenant, name: &str, bytes: usize| {
        let cookies = json!([{"name": "a", "value": "x".repeat(bytes), "domain": "example.com", "path": "/"}]);
        tenant.call("a", "import_state", json!({"snapshot_name": name, "content": cookies.to_string()}))
    };
    let write = |bytes: usize| alice.call("a", "eval", json!({"js": format!("File.write('f', 'x'.repeat({bytes}))")}));
    alice.create("a").ok();
    import(&alice, "one", 3000).ok();
    write(6000).ok();
    import(&alice, "two", 3000).fails("QUOTA_EXCEEDED").saying("--tenant-storage");
    write(8000).fails("QUOTA_EXCEEDED");
    // What is replaced makes room, and what was refused has changed nothing.
    import(&alice, "one", 3001).ok();
    assert_eq!(alice.call("a", "eval", json!({"js": "File.read('f').length"})).ok()["value"], 6000);
    import(&bob, "two", 3000).ok();
}

#[test]
fn with_a_token_any_host_name_will_do_but_no_other_origin() {
    let daemon = Daemon::start(&["--warm-sessions=0"]);
    let tenant = daemon.tenant("alice");
    let list = |more: &[(&str, &str)]| {
        tenant.request("GET", "/api/sessions", &[&[("host", "browsers.example")], more].concat(), b"")
    };
    list(&[("origin", "http://browsers.example")]).ok();
    list(&[("origin", "https://browsers.example"), ("x-forwarded-proto", "https")]).ok();
    for origin in ["https://browsers.example", "http://browsers.example:81", "http://other.example", "null"] {
        list(&[("origin", origin)]).fails("ORIGIN_NOT_ALLOWED");
    }
}

#[test]
fn a_token_made_beside_file_urls_stops_the_daemon_from_serving() {
    let daemon = Daemon::start(&["--allow-file-urls"]);
    daemon.tenant("alice").create("a").fails("INVALID_ARGUMENT").saying("--allow-file-urls");
    daemon.stop(libc::SIGTERM);
    assert_contains(daemon.successor().args(&["--allow-file-urls"]).refusal(), "token");
}

#[test]
fn each_failed_call_is_counted_once_on_every_face() {
    let daemon = Daemon::start(&[]);
    let get_session = rpcs().into_iter().find(|rpc| rpc.name() == "GetSession").unwrap();
    daemon.request("POST", "/browserd.v1.SessionService/GetSession", &[GRPC_WEB], &request_for_mine(&get_session).1);
    daemon.get("/sessions/mine/events").fails("SESSION_NOT_FOUND");
    daemon.request("POST", "/api/sessions", &[], b"{").fails("INVALID_ARGUMENT");
    daemon.request("GET", "/api/sessions", &[("origin", "https://example.com")], b"").fails("ORIGIN_NOT_ALLOWED");
    // These two make their sessions on first use, which is no failure.
    daemon.request("POST", "/mcp", MCP, &tool_call(&json!({"action": "execute_js", "script": "throw 1"}))).ok();
    assert_eq!(daemon.post("/api/browser", json!({"action": "automate", "steps": [{"action": "back"}]})).status, 502);

    let metrics = String::from_utf8(daemon.get("/metrics").body).unwrap();
    let mut counts: Vec<_> = metrics.lines().filter_map(|line| line.strip_prefix("browserd_errors_total")).collect();
    counts.sort();
    let expected = [
        ("INVALID_ARGUMENT", 1),
        ("NAVIGATION_FAILED", 1),
        ("ORIGIN_NOT_ALLOWED", 1),
        ("SCRIPT_FAILED", 1),
        ("SESSION_NOT_FOUND", 2),
    ];
    assert_eq!(counts, expected.map(|(reason, count)| format!(r#"{{reason="{reason}"}} {count}"#)));
}

#[test]
fn metrics_count_the_whole_daemon_and_name_nothing_of_a_tenant() {
    let daemon = Daemon::start(&[]);
    let (alice, bob) = (daemon.tenant("alice"), daemon.tenant("bob"));
    alice.create("secret-plan").ok();
    bob.create("b").ok();
    alice.call("secret-plan", "execute_js", json!({"script": "throw 1"})).fails("SCRIPT_FAILED");
    let metrics = || String::from_utf8(bob.get("/metrics").body).unwrap();
    let text = metrics();
    for line in [
        r#"browserd_sessions{status="ready"} 2"#,
        r#"browserd_action_duration_seconds_count{action="execute_js"} 1"#,
        r#"browserd_errors_total{reason="SCRIPT_FAILED"} 1"#,
        "browserd_waiting_calls 0",
        "browserd_waiting_sessions 0",
        "browserd_chrome_deaths_total 0",
    ] {
        assert!(text.lines().any(|shown| shown == line), "{line} is not in\n{text}");
    }
    assert_lacks(&text, "alice");
    assert_lacks(&text, "secret-plan");
    #[cfg(target_os = "linux")]
    {
        let memory = text.lines().find_map(|line| line.strip_prefix("browserd_chrome_memory_bytes "));
        assert!(memory.unwrap().parse::<u64>().unwrap() > 10 << 20);
        let chrome = alice.get("/api/sessions/secret-plan").ok()["browser_pid"].as_u64().unwrap();
        Process::of(chrome as u32).unwrap().kill();
        wait_until("the death is counted", || metrics().contains("browserd_chrome_deaths_total 1"));
    }
}
