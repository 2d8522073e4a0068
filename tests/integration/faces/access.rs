//! Who may call, and which URLs open.

use std::os::unix::fs::PermissionsExt;

use crate::support::*;

#[test]
fn without_a_token_the_daemon_listens_on_loopback_only() {
    assert_contains(Serve::new().args(&["--listen", "0.0.0.0:0"]).refusal(), "not a loopback address");
    assert_contains(Serve::new().env("BROWSERD_LISTEN", "[::]:0").refusal(), "not a loopback address");
}

#[test]
fn a_foreign_origin_is_refused_on_every_route() {
    let daemon = Daemon::shared();
    let other_scheme = format!("https://{}", daemon.address);
    let other_host = daemon.url("").replace("127.0.0.1", "localhost");
    for origin in ["https://example.com", "null", "http://127.0.0.1:1", "http://127.0.0.1", &other_scheme, &other_host]
    {
        for (method, path) in [
            ("POST", "/api/sessions"),
            ("GET", "/api/sessions"),
            ("OPTIONS", "/api/sessions"),
            ("POST", "/sessions/any/interact"),
            ("POST", "/browserd.v1.SessionService/CreateSession"),
        ] {
            let answer = daemon.request(method, path, &[("origin", origin)], b"").fails("ORIGIN_NOT_ALLOWED");
            assert!(!answer.headers.contains_key("access-control-allow-origin"));
        }
    }
}

#[test]
fn the_daemons_own_origin_is_let_in() {
    let daemon = Daemon::shared();
    daemon.request("GET", "/api/sessions", &[("origin", &daemon.url(""))], b"").ok();
}

#[test]
fn a_host_that_is_not_a_loopback_name_is_refused() {
    let daemon = Daemon::shared();
    for host in ["example.com", "example.com:4444", "localhost.example.com", "127.0.0.1.example.com", "notlocalhost"] {
        daemon.request("GET", "/api/sessions", &[("host", host)], b"").fails("HOST_NOT_ALLOWED");
    }
    for host in ["localhost", "LOCALHOST:4444", "127.0.0.1:1", "[::1]:4444"] {
        daemon.request("GET", "/api/sessions", &[("host", host)], b"").ok();
    }
}

#[test]
fn a_page_cannot_drive_the_daemon() {
    let page = Page::with("");
    // Its own daemon's port is closed to it, so it tries another's.
    let other = Daemon::start(&["--warm-sessions=0"]);
    let url = other.url("/api/sessions");
    page.js(&format!(
        r#"await fetch("{url}", {{method: "POST", mode: "no-cors", body: '{{"session_id":"by-page"}}'}})"#
    ));
    other.get("/api/sessions/by-page").fails("SESSION_NOT_FOUND");
}

#[test]
fn only_web_urls_open() {
    let (page, (_folder, file)) = (Page::with("<h1>Still here</h1>"), local_file());
    let source = format!("view-source:{}", page.site.url("/"));
    for action in ["navigate", "new_tab"] {
        for url in ["chrome://version", "javascript:seen.push(1)", &source, "about:version"] {
            page.call(action, json!({"url": url})).fails("INVALID_ARGUMENT").with_input("not_sent");
        }
        page.call(action, json!({"url": file})).fails("HOST_NOT_ALLOWED").saying("--allow-file-urls");
    }
    assert_eq!((page.text("h1"), page.seen()), ("Still here".into(), json!([])));
    assert_eq!(column(&page.tabs(), "tab_id"), json!([1]));
}

#[test]
fn a_page_cannot_lead_to_a_file() {
    let (_folder, url) = local_file();
    let site = Site::new().page("/", &format!("<a href='{url}'>Open</a>")).reply("/hop", Reply::redirect(&url));
    let page = Page::open(site);
    assert_eq!(page.click("text=Open")["url"], page.site.url("/"));
    page.call("navigate", json!({"url": page.site.url("/hop")})).fails("NAVIGATION_FAILED");
    assert_lacks(page.js("document.documentElement.outerHTML"), "From disk");
}

#[test]
fn file_urls_open_when_they_are_allowed() {
    let (_folder, url) = local_file();
    let session = Daemon::start(&["--allow-file-urls"]).session();
    session.act("navigate", json!({"url": url}));
    assert_eq!(session.text("h1"), "From disk");
}

#[test]
fn with_a_token_everything_but_health_needs_it() {
    let daemon = Serve::new().token("open-sesame").start();
    let list = |headers: &[(&str, &str)]| daemon.request("GET", "/api/sessions", headers, b"");
    assert_eq!(list(&[]).fails("UNAUTHENTICATED").headers["www-authenticate"], "Bearer");
    for wrong in ["Bearer open", "Bearer open-sesame2", "Bearer ", "Basic open-sesame", "open-sesame"] {
        list(&[("authorization", wrong)]).fails("UNAUTHENTICATED");
    }
    list(&[("authorization", "Bearer open-sesame")]).ok();
    list(&[("authorization", "Bearer open-sesame"), ("origin", "null")]).fails("ORIGIN_NOT_ALLOWED");
    assert_eq!(daemon.session().js("1 + 1"), 2);
    assert_eq!(daemon.request("GET", "/healthz", &[], b"").status, 200);
    assert_lacks(daemon.log(), "open-sesame");
}

#[test]
fn a_token_rules_out_file_urls_and_attaching() {
    let site = Site::new();
    for flag in ["--allow-file-urls", &format!("--cdp-url={}", site.other_url(""))] {
        assert_contains(Serve::new().token("t").args(&[flag]).refusal(), "BROWSERD_TOKEN");
    }
}

#[test]
fn the_data_folder_is_private() {
    let daemon = Daemon::shared();
    assert_eq!(daemon.data_dir().metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

fn local_file() -> (tempfile::TempDir, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("page.html");
    std::fs::write(&path, "<h1>From disk</h1>").unwrap();
    (folder, format!("file://{}", path.display()))
}

#[test]
fn connections_that_make_no_call_give_way_and_those_that_have_stay() {
    use std::io::{Read, Write};

    let daemon = Daemon::start(&["--warm-sessions=0"]);
    let connect = || {
        let connection = std::net::TcpStream::connect(&daemon.address).unwrap();
        connection.set_read_timeout(Some(WAIT_TIMEOUT)).unwrap();
        connection
    };
    let lists_sessions = |mut connection: &std::net::TcpStream| {
        connection.write_all(b"HEAD /api/sessions HTTP/1.1\r\nhost: localhost\r\n\r\n").unwrap();
        let mut head = [0; 1000];
        connection.read(&mut head).is_ok_and(|length| head[..length].starts_with(b"HTTP/1.1 200"))
    };
    let caller = connect();
    assert!(lists_sessions(&caller));
    let mut silent: Vec<_> = (0..260).map(|_| connect()).collect();
    assert_eq!(silent[0].read(&mut [0]).unwrap(), 0);
    assert!(lists_sessions(&caller) && lists_sessions(&connect()));
}
