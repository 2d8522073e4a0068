//! Long runs after which the daemon must be no larger. `make endurance` runs these.

use crate::support::*;

const PAGE: &str = "<h1>Again</h1><img src=/missing><iframe src=/frame></iframe><script>console.log('loaded')</script>";

fn site() -> Site {
    Site::new().page("/", PAGE).page("/frame", "<p>Inside")
}

#[track_caller]
fn assert_within_a_tenth(daemon: &Process, warm: u64) {
    let now = daemon.bytes("VmRSS");
    println!("resident: {warm} bytes warm, {now} now");
    assert!(now <= warm + warm / 10, "the daemon grew from {warm} to {now} bytes");
}

#[test]
#[ignore = "takes minutes"]
fn a_thousand_refreshes_do_not_grow_the_daemon() {
    let page = Daemon::start(&[]).session().open(site());
    let daemon = Process::of(page.daemon.pid).unwrap();
    let refresh = |times| (0..times).for_each(|_| drop(page.act("refresh", json!({}))));
    refresh(200);
    let warm = daemon.bytes("VmRSS");
    refresh(800);
    assert_within_a_tenth(&daemon, warm);
}

#[test]
#[ignore = "takes minutes"]
fn three_hundred_tabs_and_sessions_are_all_given_back() {
    let keeper = Daemon::start(&["--warm-sessions=0", "--retire-after=1000"]).session().open(site());
    let daemon = Process::of(keeper.daemon.pid).unwrap();
    let churn = |times| {
        for _ in 0..times {
            keeper.act("new_tab", json!({"url": keeper.site.url("/")}));
            keeper.act("close_tab", json!({}));
        }
        (0..times).for_each(|_| drop(keeper.daemon.session().act("navigate", json!({"url": keeper.site.url("/")}))));
    };
    churn(30);
    let (warm, files) = (daemon.bytes("VmRSS"), daemon.open_files());
    churn(300);
    // Chrome may keep one spare renderer.
    wait_until("all is given back", || daemon.renderers().len() <= 2 && daemon.open_files() <= files);
    assert_eq!(column(&keeper.tabs(), "tab_id"), json!([1]));
    assert_within_a_tenth(&daemon, warm);
}
