//! Three nodes behind HAProxy, while nodes and PostgreSQL die, freeze and restart.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use browserd::proto::{ExecuteJsRequest, ExecuteJsResponse, GetSessionRequest, Options};

use crate::cluster::healthy::over_mcp;
use crate::state::site::*;
use crate::support::*;

/// The promise is one of leases and timers. Loading the pages again takes what the machine takes.
const TAKEOVER: Duration = Duration::from_secs(15);

/// Made at that node, with a login that is in the store.
fn signed_in(cluster: &Cluster, node: usize, id: &str, site: &Site) -> Session {
    let session = cluster.session_at(node, id);
    session.visit(&site.url(&format!("/?{id}")));
    session.store(id);
    cluster.node(node).wait_until_all_kept(id);
    session
}

#[track_caller]
fn assert_restored(session: &Session) {
    let reply = session.act("execute_js", json!({"script": "held()"}));
    assert_contains(&reply["notice"], "restored");
    assert_eq!(reply["value"], filled(&session.id));
}

fn endless(request_id: &str) -> Value {
    json!({"action": "execute_js", "script": "fetch('/never')", "timeout_ms": 600_000, "request_id": request_id})
}

#[test]
#[ignore = "needs PostgreSQL and HAProxy"]
fn a_killed_nodes_sessions_go_on_at_another() {
    let (cluster, site) = (Cluster::start(&[]), app());
    let [ada, bob] = ["ada", "bob"].map(|id| signed_in(&cluster, 0, id, &site));
    std::thread::scope(|scope| {
        let running = scope.spawn(|| cluster.call_at(1, "ada", endless("cut")));
        wait_until("the script waits", || site.requests("/never").len() == 1);
        cluster.node(0).post("/api/sessions", json!({"session_id": "brief", "idle_timeout_ms": 5000})).ok();
        cluster.node(0).stop(libc::SIGKILL);
        let killed = Instant::now();
        running.join().unwrap().fails("BROWSER_CRASHED").with_input("unknown");
        // The call waits for the takeover, and does not fail.
        ada.describe();
        assert!(killed.elapsed() < TAKEOVER, "{:?}", killed.elapsed());
    });
    assert_restored(&ada);
    ada.daemon.post("/sessions/ada/interact", endless("cut")).fails("BROWSER_CRASHED").saying("not run again");
    assert_eq!(site.requests("/never").len(), 1);
    assert_eq!(cluster.query("SELECT fence FROM sessions WHERE id = 'ada'"), ["2"]);

    // Those that nobody calls are listed, and expire.
    let listed = || cluster.front.get("/api/sessions").ok()["sessions"].take();
    wait_until("the brief one has expired", || column(&listed(), "id") == json!(["ada", "bob"]));
    assert_eq!(column(&listed(), "status"), json!(["ready", "suspended"]));
    assert_restored(&bob);
}

#[test]
#[ignore = "needs PostgreSQL and HAProxy"]
fn a_frozen_node_acts_no_more_once_another_has_its_session_and_joins_again() {
    let (cluster, site) = (Cluster::start(&[]), app());
    let ada = signed_in(&cluster, 0, "ada", &site);
    let chrome = Process::of(ada.describe()["browser_pid"].as_u64().unwrap() as u32).unwrap().family();
    let frozen = Process::of(cluster.node(0).pid).unwrap();
    let click = json!({"action": "click", "selector": "text=Buy", "timeout_ms": 30_000});
    std::thread::scope(|scope| {
        let running = scope.spawn(|| cluster.call_at(1, "ada", endless("cut")));
        wait_until("the script waits", || site.requests("/never").len() == 1);
        let queued = scope.spawn(|| cluster.call_at(2, "ada", click.clone()));
        wait_until("the click is queued", || cluster.front.get("/api/pool").ok()["waiting_calls"] == 1);
        frozen.signal(libc::SIGSTOP);
        let began = Instant::now();
        for call in [running, queued] {
            call.join().unwrap().fails("BROWSER_CRASHED").with_input("unknown");
        }
        ada.describe();
        assert!(began.elapsed() < TAKEOVER, "{:?}", began.elapsed());
    });
    assert!(!chrome.iter().any(Process::is_running), "its pages run on");
    assert_restored(&ada);
    ada.store("later");
    cluster.node(1).wait_until_all_kept("later");
    let owner = cluster.owner("ada");

    frozen.signal(libc::SIGCONT);
    wait_until("it has joined again", || cluster.node(1).get("/api/pool").ok()["nodes"] == 3);
    cluster.node(0).wait_until_healthy();
    assert_eq!(
        cluster.call_at(0, "ada", json!({"action": "execute_js", "script": "held()"})).ok()["value"],
        filled("later")
    );
    assert_eq!((cluster.owner("ada"), site.requests("/clicked").len()), (owner, 0));
    assert!(cluster.node(0).has_on_disk("later-cookie") && !cluster.node(0).has_on_disk("ada-cookie"));
    let _new = signed_in(&cluster, 0, "bob", &site);
    assert_eq!(cluster.owner("bob"), Some(0));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL and HAProxy"]
async fn a_grpc_call_whose_node_dies_is_not_said_to_have_never_begun() {
    let (cluster, site) = (Cluster::start(&[]), app());
    let ada = std::mem::ManuallyDrop::new(cluster.session_at(0, "ada"));
    ada.visit(&site.url("/"));
    let channel = tonic::transport::Endpoint::from_shared(cluster.front.url("")).unwrap().connect().await.unwrap();
    let running = tokio::spawn(async move {
        let mut grpc = tonic::client::Grpc::new(channel);
        let request =
            ExecuteJsRequest { session_id: "ada".into(), script: "fetch('/never')".into(), ..Default::default() };
        let path = "/browserd.v1.ExtractionService/ExecuteJs".parse().unwrap();
        grpc.ready().await.unwrap();
        let codec = tonic_prost::ProstCodec::<_, ExecuteJsResponse>::default();
        grpc.unary(tonic::Request::new(request), path, codec).await.unwrap_err()
    });
    wait_until("the script waits", || site.requests("/never").len() == 1);
    (0..3).for_each(|node| Process::of(cluster.node(node).pid).unwrap().kill());
    // gRPC libraries repeat a refused stream by themselves.
    assert_lacks(format!("{:?}", running.await.unwrap()), "REFUSED_STREAM");
}

#[test]
#[ignore = "needs PostgreSQL and HAProxy"]
fn a_write_under_an_old_fence_changes_nothing() {
    let (cluster, site) = (Cluster::start(&[]), app());
    let ada = signed_in(&cluster, 0, "ada", &site);
    // As if another node had taken it and let it go, unnoticed by the first.
    cluster.query("UPDATE sessions SET node = NULL, fence = fence + 1");
    cluster.call_at(0, "ada", json!({"action": "execute_js", "script": "fill('stale')"})).ok();
    wait_until("it has given the session up", || cluster.node(0).log().contains("session suspended"));
    assert!(!cluster.node(0).has_on_disk("stale-"));
    assert_restored(&ada);
}

#[test]
#[ignore = "needs PostgreSQL and HAProxy"]
fn while_postgres_is_away_nothing_acts_twice_and_then_all_goes_on() {
    let (cluster, site) = (Cluster::start(&[]), app());
    let sessions = [(0, "ada"), (1, "bob")].map(|(node, id)| signed_in(&cluster, node, id, &site));
    let buy = |request_id: &str| json!({"action": "execute_js", "script": "await fetch('/bought'); return 1", "request_id": request_id});
    let call = |action| cluster.front.post("/sessions/ada/interact", action);
    call(buy("before")).ok();

    // Every connection to it is stale after this.
    cluster.postgres.stop();
    cluster.postgres.start();
    for node in 0..3 {
        wait_until("the node has its lease", || cluster.node(node).get("/api/sessions").status == 200);
        assert_eq!(
            cluster.call_at(node, "bob", json!({"action": "execute_js", "script": "held()"})).ok()["value"],
            filled("bob")
        );
    }

    cluster.postgres.stop();
    let refused = cluster.call_at(0, "ada", buy("during"));
    refused.fails("STORE_UNAVAILABLE").with_input("not_sent").saying("PostgreSQL");
    wait_until("all leases have run out", || (0..3).all(|node| cluster.node(node).get("/healthz").status == 503));
    wait_until("HAProxy knows", || {
        (1..=3).all(|node| cluster.front.log().contains(&format!("node{node} is stopping")))
    });
    call(json!({"action": "look"})).fails("STORE_UNAVAILABLE").with_input("not_sent").saying("PostgreSQL");
    cluster.front.post("/api/sessions", json!({})).fails("STORE_UNAVAILABLE");
    assert_contains(over_mcp(&cluster.front, json!({"action": "look", "session_id": "ada"})), "STORE_UNAVAILABLE");
    assert_eq!(site.requests("/bought").len(), 1);

    cluster.postgres.start();
    (0..3).for_each(|node| cluster.node(node).wait_until_healthy());
    sessions.iter().for_each(assert_restored);
    for request_id in ["before", "during", "during"] {
        assert_eq!(call(buy(request_id)).ok()["value"], 1);
    }
    assert_eq!(site.requests("/bought").len(), 2);
    cluster.front.post("/api/sessions", json!({})).ok();
}

#[test]
#[ignore = "needs PostgreSQL and HAProxy"]
fn a_rolling_restart_loses_no_login_and_no_call() {
    let (cluster, site) = (Cluster::start(&["--drain-time=1m"]), app());
    let sessions =
        [(0, "ada"), (0, "bob"), (1, "cyd"), (2, "dan")].map(|(node, id)| signed_in(&cluster, node, id, &site));
    let (is_over, rounds) = (AtomicBool::new(false), AtomicUsize::new(0));
    // Each count is written to the page just before the next call reads it, so a stale capture would show.
    let count = "localStorage.n = +(localStorage.n ?? 0) + 1; await new Promise(done => setTimeout(done, 50)); \
                 await fetch('/counted' + location.search); return +localStorage.n";
    let work = |session: &Session, face: usize| {
        let action = json!({"action": "execute_js", "script": count, "timeout_ms": 30_000, "session_id": session.id});
        let mut calls = 0;
        while !is_over.load(SeqCst) {
            match face {
                0 => drop(session.js(count)),
                1 => drop(cluster.front.post("/api/browser", json!({"action": "automate", "session_id": session.id, "steps": [{"action": "list_tabs"}, action]})).ok()),
                _ => assert_contains(over_mcp(&cluster.front, action.clone()), "<page>"),
            }
            calls += 1;
            rounds.fetch_add(1, SeqCst);
        }
        calls
    };
    let calls: Vec<usize> = std::thread::scope(|scope| {
        let _ends_the_work = Ending(&is_over);
        // Two callers a session, so that calls are queued when their node stops.
        let callers = sessions.iter().flat_map(|session| [session; 2]).enumerate();
        let workers: Vec<_> = callers
            .map(|(number, session)| (number, session, &work))
            .map(|(number, session, work)| scope.spawn(move || work(session, number % 3)))
            .collect();
        for node in 0..3 {
            assert!(cluster.node(node).stop(libc::SIGTERM).success());
            cluster.revive(node);
            let goal = rounds.load(SeqCst) + 16;
            wait_until("the work goes on", || rounds.load(SeqCst) >= goal);
        }
        is_over.store(true, SeqCst);
        workers.into_iter().map(|worker| worker.join().unwrap()).collect()
    });
    for (session, calls) in sessions.iter().zip(calls.chunks(2).map(|pair| pair[0] + pair[1])) {
        let sent = site.requests("/counted").iter().filter(|request| request.target.ends_with(&session.id)).count();
        assert_eq!((session.js("+localStorage.n"), sent, session.held()), (json!(calls), calls, filled(&session.id)));
    }
    assert_eq!(cluster.query("SELECT COUNT(*) FROM sessions WHERE fence > 1"), ["4"]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL and HAProxy"]
async fn a_stopping_node_cuts_no_long_call_of_a_lasting_connection() {
    let cluster = Cluster::start(&["--drain-time=1m"]);
    let client = browserd::Client::connect(&cluster.front.address).await.unwrap();
    let is_over = std::sync::Arc::new(AtomicBool::new(false));
    // They overlap, so the connection always has a call that outlasts two health checks.
    let callers = [("ada", 4000), ("bob", 6500)].map(|(id, ms)| {
        cluster.node(0).post("/api/sessions", json!({"session_id": id})).ok();
        let (client, is_over) = (client.clone(), is_over.clone());
        let request = ExecuteJsRequest {
            session_id: id.into(),
            script: format!("new Promise(done => setTimeout(done, {ms}))"),
            options: Some(Options { timeout_ms: 60_000, ..Default::default() }),
            ..Default::default()
        };
        tokio::spawn(async move {
            while !is_over.load(SeqCst) {
                client.call(request.clone()).await.unwrap();
            }
        })
    });
    let is_entry = |node: &usize| {
        let metrics = cluster.node(*node).get("/metrics").body;
        !String::from_utf8_lossy(&metrics).contains("forwarded_calls_total 0")
    };
    client.call(GetSessionRequest { session_id: "ada".into(), ..Default::default() }).await.unwrap();
    assert!(cluster.node((1..3).find(is_entry).unwrap_or(0)).stop(libc::SIGTERM).success());
    is_over.store(true, SeqCst);
    for caller in callers {
        caller.await.unwrap();
    }
}

/// Sets its flag when it is dropped, as by a failure.
struct Ending<'a>(&'a AtomicBool);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}
