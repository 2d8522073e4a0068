//! Who may connect.

use crate::support::*;

fn refusal(url: &str, headers: &[(&'static str, &str)]) -> String {
    Cdp::connect(url, headers).err().expect("it should have been refused")
}

#[test]
fn the_upgrade_follows_the_rules_for_origins_and_hosts() {
    let session = Daemon::shared().session();
    let url = session.describe()["cdp_url"].as_text();
    assert_eq!(url, format!("ws://{}/sessions/{}/cdp", session.daemon.address, session.id));
    for url in [&url, &format!("ws://{}/cdp", session.daemon.address)] {
        assert_contains(refusal(url, &[("origin", "http://example.com")]), "ORIGIN_NOT_ALLOWED");
        assert_contains(refusal(url, &[("host", "example.com")]), "HOST_NOT_ALLOWED");
    }
    assert_contains(refusal(&url.replace(&session.id, "absent"), &[]), "SESSION_NOT_FOUND");
    session.daemon.get(&format!("/sessions/{}/cdp", session.id)).fails("INVALID_ARGUMENT").saying("WebSocket");
    session.daemon.get("/json/version").fails("INVALID_ARGUMENT").saying("cdp_url");
    for end in ["", "/"] {
        let version = session.daemon.get(&format!("/sessions/{}/cdp/json/version{end}", session.id)).ok();
        assert_eq!(version["webSocketDebuggerUrl"], url);
    }
    assert_contains(refusal(&format!("ws://{}/cdp?locle=de", session.daemon.address), &[]), "locale");
}

#[test]
fn a_session_with_secrets_refuses_and_says_why() {
    let secret = json!({"name": "pin", "value": "90210", "origins": ["https://example.com"]});
    let session = Daemon::shared().session_with(json!({"secrets": [secret]}));
    assert_eq!(session.describe()["cdp_url"].as_str().unwrap_or_default(), "");
    let url = format!("ws://{}/sessions/{}/cdp", session.daemon.address, session.id);
    assert_contains(refusal(&url, &[]), "has secrets, which a DevTools client could read");
}

#[test]
fn a_ticket_opens_one_session_until_its_token_is_revoked() {
    let daemon = Serve::new().env("BROWSERD_STATE_KEY", "a key").start();
    let (ada, bob) = (daemon.tenant("ada"), daemon.tenant("bob"));
    let url = ada.create("one").ok()["cdp_url"].as_text();
    assert_lacks(&url, &ada.token);
    ada.create("two").ok();
    let (bare, ticket) = url.split_once('?').unwrap();
    let [as_ada, as_bob] = [&ada, &bob].map(|tenant| format!("Bearer {}", tenant.token));
    assert_contains(refusal(bare, &[]), "401");
    assert_contains(refusal(bare, &[("authorization", &as_bob)]), "SESSION_NOT_FOUND");
    assert_contains(refusal(&url.replace("/one/", "/two/"), &[]), "401");
    assert_contains(refusal(&format!("{bare}?{}", ticket.replacen(".1", ".2", 1)), &[]), "401");
    assert_contains(refusal(&format!("ws://{}/cdp?{ticket}", daemon.address), &[]), "401");
    for path in ["/api/sessions/one", "/sessions/one/events", "/sessions/one/downloads/cdp"] {
        daemon.get(&format!("{path}?{ticket}")).fails("UNAUTHENTICATED");
    }
    assert_eq!(daemon.get(&format!("/sessions/one/cdp/json/version?{ticket}")).ok()["webSocketDebuggerUrl"], url);
    assert_eq!(ada.get("/api/sessions").ok()["sessions"][0]["cdp_url"], url);

    let mut clients = [Cdp::connect(&url, &[]).unwrap(), Cdp::connect(bare, &[("authorization", &as_ada)]).unwrap()];
    clients.iter_mut().for_each(|client| drop(client.attach_to_first_tab()));
    daemon.token_command(&["revoke", &ada.token]).ok();
    for client in clients {
        assert_eq!(client.close_reason(), "1008 UNAUTHENTICATED: the token was revoked");
    }
    assert_contains(refusal(&url, &[]), "401");
}

#[test]
fn a_ticket_outlives_the_daemon_but_not_its_session() {
    let daemon = Serve::new().token("a token").start();
    let session = daemon.session_with(json!({"session_id": "one"}));
    let (url, client) = (session.describe()["cdp_url"].as_text(), session.cdp());
    daemon.stop(libc::SIGTERM);
    assert_contains(client.close_reason(), "1001 SHUTTING_DOWN");
    let next = daemon.successor().token("a token").start();
    let url = url.replace(&daemon.address, &next.address);
    Cdp::connect(&url, &[]).unwrap().attach_to_first_tab();
    next.delete("/api/sessions/one").ok();
    let _later = next.session_with(json!({"session_id": "one"}));
    assert_contains(refusal(&url, &[]), "an earlier session of this id");
}

#[cfg(feature = "mcp")]
#[test]
fn a_model_is_not_given_the_ticket() {
    let daemon = Serve::new().token("a token").start();
    let _session = daemon.session_with(json!({"session_id": "one"}));
    let headers = [
        ("authorization", "Bearer a token"),
        ("content-type", "application/json"),
        ("accept", "application/json, text/event-stream"),
    ];
    let params = json!({"name": "interact", "arguments": {"action": "get_session", "session_id": "one"}});
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    let reply = daemon.request("POST", "/mcp", &headers, call.to_string().as_bytes()).ok();
    assert_contains(&reply, "session one");
    assert_lacks(&reply, "ticket");
}
