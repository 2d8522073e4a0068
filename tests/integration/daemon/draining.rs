//! What SIGTERM does to queued calls, streams and recordings.

use crate::support::*;

#[test]
fn a_stopping_daemon_answers_the_running_call_and_the_queued_one_and_ends_its_streams() {
    let page = Daemon::start(&["--warm-sessions=0"]).session().open(Site::new().page("/", "<h1>Still</h1>"));
    page.act("start_recording", json!({}));
    let (events, mut screen) = (page.watch("events"), page.watch("screen"));
    screen.next().unwrap();
    // A viewer that has stopped reading must not hold the daemon up.
    let _stalled = page.watch("screen");
    let family = Process::of(page.daemon.pid).unwrap().family();
    std::thread::scope(|scope| {
        let readers = [events, screen].map(|stream| scope.spawn(|| stream.count()));
        let endless = page.during("wait_for", json!({"selector": "#never", "timeout_ms": 600_000}), || {
            let queued = scope.spawn(|| page.call("execute_js", json!({"script": "fetch('/acted')"})));
            wait_until("it is queued", || {
                String::from_utf8_lossy(&page.daemon.get("/metrics").body).contains("browserd_waiting_calls 1")
            });
            assert!(page.daemon.stop(libc::SIGTERM).success());
            queued.join().unwrap().fails("SHUTTING_DOWN").with_input("not_sent");
        });
        endless.fails("BROWSER_CRASHED").saying("the daemon stopped");
        // A stream that broke off would have failed its reader.
        assert!(readers.map(|reader| reader.join().unwrap())[0] > 0);
    });
    Process::wait_until_gone(&family);
    assert!(page.site.requests("/acted").is_empty() && page.daemon.temporary_files().is_empty());
    let next = Session { daemon: page.daemon.successor().start(), id: page.id.clone() };
    assert_eq!((next.text("h1"), &next.describe()["recording"]), ("Still".into(), &json!(true)));
}
