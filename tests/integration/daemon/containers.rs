//! The daemon as a container would hold it, in namespaces that each test makes. `make check-containers` runs these.

use std::fs;

use crate::support::*;

const LONG_PAGE: &str =
    "<body style='margin: 0'><div style='height: 6000px; background: linear-gradient(red 9%, blue 91%)'>";

/// Starts the daemon after these shell commands, in a mount namespace of its own.
fn after_mounting(commands: &str) -> Serve {
    Serve::new().under(&["unshare", "-Urm", "sh", "-c", &format!("{commands} && exec \"$@\""), "sh"])
}

#[test]
#[ignore = "needs user namespaces"]
fn as_the_first_process_it_leaves_no_zombie_and_stops_on_a_signal() {
    let first = Serve::new().under(&["unshare", "-Urpf", "--mount-proc", "--kill-child"]);
    let daemon = first.args(&["--warm-sessions=0"]).start();
    daemon.wait_until_healthy();
    let init = Process::of(daemon.pid).unwrap().family().remove(1);
    assert!(init.status("NSpid").ends_with("\t1"));
    let before = init.family().len();
    for _ in 0..20 {
        assert_eq!(daemon.session_with(json!({"dedicated_browser": true})).js("1"), 1);
    }
    wait_until("all have been reaped", || {
        let family = init.family();
        family.len() <= before && family.iter().all(Process::is_running)
    });
    init.signal(libc::SIGTERM);
    assert!(daemon.stop(0).success());
    assert!(daemon.temporary_files().is_empty());
}

#[test]
#[ignore = "needs user namespaces"]
fn a_tiny_dev_shm_crashes_no_page() {
    let daemon = after_mounting("mount -t tmpfs -o size=1m tmpfs /dev/shm").start();
    let pages = [(); 4].map(|()| daemon.session().open(Site::new().page("/", LONG_PAGE)));
    std::thread::scope(|scope| {
        for page in &pages {
            scope.spawn(move || {
                let shot = page.act("screenshot", json!({"full_page": true}));
                assert_eq!(
                    (Image::of(&shot).corners(), &shot["notice"]),
                    (["#ff0000", "#0000ff"].map(String::from), &json!(""))
                );
            });
        }
    });
}

#[test]
#[ignore = "needs user namespaces"]
fn a_full_tmpdir_gives_errors_until_there_is_room_again() {
    let mounts = "mount -t tmpfs -o size=1m tmpfs /dev/shm && mount -t tmpfs -o size=200m,nr_inodes=999 tmpfs $TMPDIR";
    let daemon = after_mounting(mounts).args(&["--warm-sessions=0"]).start();
    let site = Site::new().page("/", LONG_PAGE).reply("/file", Reply::attachment("a", vec![0; 1 << 20]));
    let page = daemon.session().open(site);
    let download = || {
        page.call("navigate", json!({"url": page.site.url("/file")}));
        let listed = page.act("list_downloads", json!({}))["downloads"].take();
        let newest = listed.as_array().unwrap().last().map_or("none".into(), |download| download["id"].as_text());
        daemon.get(&format!("/sessions/{}/downloads/{newest}", page.id))
    };
    let ballast = format!("/proc/{}/root{}", daemon.pid, daemon.data_dir().with_file_name("tmp/ballast").display());
    fs::create_dir(&ballast).unwrap();
    fs::write(format!("{ballast}/all"), vec![0; 200 << 20]).unwrap_err();
    (0..).find(|number| fs::File::create(format!("{ballast}/{number}")).is_err());

    download().fails("FILE_NOT_FOUND");
    daemon.post("/api/sessions", json!({"dedicated_browser": true})).fails("BROWSER_UNAVAILABLE").saying("TMPDIR");
    // It succeeds in a Chrome whose shared memory needs no file.
    assert!(page.briefly("screenshot", json!({"full_page": true})).json["success"].is_boolean());

    fs::remove_dir_all(ballast).unwrap();
    wait_until("the page loads", || page.call("navigate", json!({"url": page.site.url("/")})).status == 200);
    assert_eq!(Image::of(&page.act("screenshot", json!({}))).colour(0, 0), "#ff0000");
    assert_eq!(download().body.len(), 1 << 20);
    assert_eq!(daemon.session_with(json!({"dedicated_browser": true})).js("1"), 1);
}

#[test]
#[ignore = "needs user namespaces"]
fn for_any_user_but_root_pages_run_in_chromes_sandbox() {
    let user = Serve::new().under(&["unshare", "-U", "--map-user=1000", "--map-group=1000"]);
    let daemon = user.args(&["--warm-sessions=0", "--page-memory=200MiB"]).start();
    let page = daemon.session().open(Site::new().page("/", ""));
    page.js("window.ballast = new Uint8Array(60e6).fill(1); 0");
    let own = Process::of(daemon.pid).unwrap();
    let renderer = own.renderers().into_iter().max_by_key(Process::resident_pages).unwrap();
    let filters = |process: &Process| process.status("Seccomp_filters").parse::<u32>().unwrap();
    assert!(filters(&renderer) > filters(&own), "no filter of system calls");
    assert!(renderer.status("NSpid").len() > own.status("NSpid").len(), "no namespace of processes");
    let eating = json!({"script": "window.more = new Uint8Array(400e6).fill(1); await fetch('/gate')"});
    page.call("execute_js", eating).fails("BROWSER_CRASHED").saying("--page-memory");
}

#[test]
#[ignore = "needs user namespaces"]
fn in_a_container_that_is_nearly_full_only_the_largest_page_is_ended() {
    let group = "mount -t tmpfs tmpfs /sys/fs/cgroup && echo 1000 > /sys/fs/cgroup/memory.max";
    let daemon = after_mounting(&format!("{group} && echo 'anon 10' > /sys/fs/cgroup/memory.stat")).start();
    let [small, large] = [(); 2].map(|()| daemon.session().open(Site::new().page("/", "")));
    small.js("window.ballast = 1");
    // The daemon's one reading of this pipe is the only time that the group is full.
    let stat = format!("/proc/{}/root/sys/fs/cgroup/memory.stat", daemon.pid);
    let eating = json!({"script": "window.ballast = new Uint8Array(200e6).fill(1); await fetch('/gate')"});
    let answer = large.during("execute_js", eating, || {
        large.site.request("/gate");
        fs::remove_file(&stat).unwrap();
        assert!(std::process::Command::new("mkfifo").arg(&stat).status().unwrap().success());
        let mut pipe = fs::OpenOptions::new().write(true).open(&stat).unwrap();
        fs::remove_file(&stat).unwrap();
        std::io::Write::write_all(&mut pipe, b"file 5\nanon 800\nshmem 150\n").unwrap();
    });
    answer.fails("BROWSER_CRASHED").saying("container was nearly out of memory");
    assert_eq!(small.js("ballast"), 1);
}
