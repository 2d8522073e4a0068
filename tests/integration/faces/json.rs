//! The HTTP/JSON face, and the limits on a request.

use crate::support::*;

fn send(session: &Session, body: &str) -> Answer {
    let form = [("content-type", "application/x-www-form-urlencoded")];
    session.daemon.request("POST", &format!("/sessions/{}/interact", session.id), &form, body.as_bytes())
}

#[test]
fn a_reply_is_flat_whatever_the_content_type() {
    let page = Page::with("<h1>Hi</h1>");
    assert_eq!(
        send(&page, r#"{"action": "get_text", "selector": "h1"}"#).ok(),
        json!({"success": true, "action": "get_text", "message": "get_text \
            succeeded", "correlation_id": "", "notice": "", "look": "", "value": "Hi"})
    );
}

#[test]
fn a_failure_echoes_the_action_and_the_correlation_id() {
    let answer =
        Page::with("").call("click", json!({"selector": "##", "correlation_id": "c7"})).fails("INVALID_SELECTOR");
    assert_eq!(json!([answer.json["action"], answer.json["correlation_id"]]), json!(["click", "c7"]));
}

#[test]
fn keys_may_be_camel_case_and_options_may_be_nested() {
    let page = Page::with("<p ondblclick='seen.push(1)'>x</p>");
    let body = r#"{"action": "click", "selector": "p", "clickCount": 2, "timeoutMs": 30000,
        "options": {"correlationId": "c"}}"#;
    assert_eq!(send(&page, body).ok()["correlation_id"], "c");
    assert_eq!(page.seen(), json!([1]));
}

#[test]
fn a_session_can_be_made_with_no_body() {
    let daemon = Daemon::shared();
    let id = daemon.request("POST", "/api/sessions", &[], b"").ok()["id"].as_text();
    daemon.delete(&format!("/api/sessions/{id}")).ok();
}

#[test]
fn an_unknown_action_or_key_is_refused_with_the_nearest_right_one() {
    let session = Daemon::shared().session();
    for (body, hint) in [
        (json!({"action": "clik"}), r#"Did you mean "click"?"#),
        (json!({"action": "click", "selecter": "a"}), r#"Did you mean "selector"?"#),
        (json!({"action": "click", "timeout": 1}), r#"Did you mean "timeout_ms"?"#),
        (json!({"action": "batch", "steps": [{"action": "type", "txt": "a"}]}), r#"Did you mean "text"?"#),
        (json!({"selector": "a"}), "action is required"),
    ] {
        send(&session, &body.to_string()).fails("INVALID_ARGUMENT").saying(hint);
    }
    session.daemon.post("/api/sessions", json!({"timezon": "UTC"})).fails("INVALID_ARGUMENT").saying("timezone");
}

#[test]
fn a_malformed_body_is_refused_and_leaves_the_session_usable() {
    let session = Daemon::shared().session();
    for body in [
        "",
        "{",
        "[]",
        "action=click",
        r#"{"action": 1}"#,
        r#"{"action": "click", "selector": {}}"#,
        r#"{"action": "refresh", "timeout_ms": -1}"#,
        r#"{"action": "refresh", "strict": "maybe"}"#,
        r#"{"action": "refresh", "session_id": "another"}"#,
        r#"{"action": "upload", "selector": "a", "files": [{"name": "a", "data": "%"}]}"#,
    ] {
        send(&session, body).fails("INVALID_ARGUMENT").with_input("not_sent");
    }
    assert_eq!(session.js("1"), 1);
}

#[test]
fn unknown_routes_and_bad_paths_answer_in_json() {
    let daemon = Daemon::shared();
    for (method, path, status) in [
        ("GET", "/api/nothing", 404),
        ("GET", "/sessions/a/interact", 405),
        ("GET", "/api/sessions/a%20b", 400),
        ("GET", "/api/sessions/%ff", 400),
    ] {
        let answer = daemon.request(method, path, &[], b"");
        assert_eq!((answer.status, &answer.json["success"]), (status, &json!(false)), "{path}");
    }
}

#[test]
fn what_passes_a_limit_is_refused_and_what_just_fits_is_not() {
    let page = Page::with("<p>x</p>");
    let padded = |start: &str, length: usize| format!("{start}{}", " ".repeat(length - start.len()));
    for (action, key, start, limit) in [("get_text", "selector", "p", 8 << 10), ("execute_js", "script", "1", 1 << 20)]
    {
        page.act(action, json!({key: padded(start, limit)}));
        page.call(action, json!({key: padded(start, limit + 1)})).fails("LIMIT_EXCEEDED").saying(key);
    }
    page.call("fill", json!({"selector": "p", "text": padded("", (1 << 20) + 1)})).fails("LIMIT_EXCEEDED");
    page.act("list_tabs", json!({"timeout_ms": 600_000}));
    page.call("list_tabs", json!({"timeout_ms": 600_001})).fails("LIMIT_EXCEEDED");
    page.call("list_tabs", json!({"correlation_id": padded("", 257)})).fails("LIMIT_EXCEEDED");
    for depth in [100, 100_000] {
        send(&page, &format!(r#"{{"a": {}{}}}"#, "[".repeat(depth), "]".repeat(depth))).fails("LIMIT_EXCEEDED");
    }
}

#[test]
fn a_request_over_64_mib_is_refused_before_it_is_sent() {
    use std::io::{Read, Write};
    let daemon = Daemon::shared();
    let mut stream = std::net::TcpStream::connect(&daemon.address).unwrap();
    let head =
        "POST /api/sessions HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\ncontent-length: 67108865\r\n\r\n";
    stream.write_all(head.as_bytes()).unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    assert_contains(reply, "LIMIT_EXCEEDED");
}
