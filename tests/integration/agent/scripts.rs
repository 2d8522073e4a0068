//! The agent's interpreter: values, variables, failures and the caps.

use crate::support::*;

fn session() -> Session {
    Daemon::shared().session()
}

#[test]
fn the_body_is_the_scripts_value() {
    let session = session();
    for (js, body) in [
        ("1; 'two'", r#""two""#),
        ("{b: 1, a: [undefined, 1.5]}", r#"{"b":1,"a":[null,1.5]}"#),
        ("let nothing", "null"),
        ("if (true) { 3 } // why", "3"),
        ("return 4", "4"),
        ("if (false) return 0\nconst five = 5; five // last; really", "5"),
        ("if (false) return 0\n;[1, 2]\n  .map(n => n * 3)\n  .at(-1)", "6"),
        ("Promise.resolve(7)", "7"),
        ("await 0; return Promise.resolve(8)", "8"),
        (
            "[new Date(0), new Set([1]), 2n, NaN, '\\ud800']",
            "[\"1970-01-01T00:00:00.000Z\",[1],\"2\",null,\"\u{fffd}\"]",
        ),
    ] {
        assert_eq!(String::from_utf8_lossy(&session.proxy(js).body), body, "{js}");
    }
}

#[test]
fn variables_last_and_can_be_declared_again() {
    let session = session();
    session.script("var a = 1; let b = 2; const {c, d: [d]} = {c: 3, d: [4]}; e = 5; class K {}; async function f() { return ++b }");
    assert_eq!(session.script("[a, await f(), b, c, d, e, K.name]"), json!([1, 3, 3, 3, 4, 5, "K"]));
    assert_eq!(session.script("const a = 6; var c = 7; let e = 8; d = 9; return a + c"), 13);
    assert_eq!(session.script("var a = a + 1; return [a, c, e, d]"), json!([7, 7, 8, 9]));
    session.proxy("const a = missing, unreached = 1").fails("SCRIPT_FAILED");
    assert_eq!(session.script("[a, typeof unreached]"), json!([7, "undefined"]));
    assert_eq!(self::session().script("typeof a"), "undefined");
}

#[test]
fn a_script_has_no_way_out() {
    let session = session();
    let names =
        "['fetch', 'require', 'process', 'std', 'os', 'host', 'XMLHttpRequest'].filter(name => name in globalThis)";
    assert_eq!(session.script(names), json!([]));
    session.proxy("await import('os')").fails("SCRIPT_FAILED");
    session.proxy("agent.interact({action: 'eval', js: '1'})").fails("INVALID_ARGUMENT").saying("Flow.run");
    session
        .proxy("agent.interact({action: 'back', session_id: 'x'})")
        .fails("INVALID_ARGUMENT")
        .saying("another session");
}

#[test]
fn an_error_names_its_line() {
    let session = session();
    for (js, problem) in [
        ("1\nnull.x", "script line 2: TypeError"),
        ("return 1 +\n* 2", "script line 2: SyntaxError"),
        ("if (true) {\n1", "script line 2: SyntaxError"),
        ("(async () => {\nthrow new Error('adrift') })(); 1", "script line 2: Error: adrift"),
        (
            "agent.match(1, 1)\nagent.act('a', 'poke')",
            "script line 2, step 2: TypeError: agent.act has no action \"poke\"",
        ),
    ] {
        assert_eq!(session.proxy(js).fails("SCRIPT_FAILED").saying(problem).json["line"], 2);
    }
    session.proxy("throw {code: 7}").fails("SCRIPT_FAILED").saying(r#"threw {"code":7}"#);
    session.proxy("new Promise(() => {})").fails("SCRIPT_FAILED").saying("nothing will settle");
    session.proxy_with(json!({})).fails("INVALID_ARGUMENT").saying("js is required");
}

#[test]
fn an_endless_script_is_stopped_and_the_session_goes_on() {
    let session = session();
    session.script("let kept = 1");
    for js in [
        "for (;;);",
        "for (;;) try { for (;;); } catch {} finally { continue }",
        "/^(a+)+$/.test('a'.repeat(60) + '!')",
        "const again = () => Promise.resolve().then(again, again) && 0; again()",
        "for (;;) await 0",
        "for (;;) try { new Promise(() => { for (;;); }) } catch {}",
        "({get x() { for (;;); }})",
        "({toJSON() { for (;;); }})",
        "for (;;) try { File.exists('x') } catch {}",
        "agent.wait(1e6)",
    ] {
        session.proxy_with(json!({"js": js, "timeout_ms": 200})).fails("TIMED_OUT").saying("timed out after 200 ms");
        assert_eq!(session.script("await kept"), 1, "{js}");
    }
}

#[test]
fn a_runaway_allocation_is_stopped_and_its_memory_comes_back() {
    let session = session();
    session.script("let kept = 1");
    for js in [
        "const all = []; for (;;) all.push(new Uint8Array(1e5))",
        "var all = []; for (;;) try { all.push(new Uint8Array(1000)) } catch {}",
        "new ArrayBuffer(1e9)",
    ] {
        session.proxy(js).fails("LIMIT_EXCEEDED").saying("out of memory");
        assert_eq!(session.script("kept + new ArrayBuffer(4e7).byteLength"), 40_000_001, "{js}");
    }
    session.script("const older = []");
    session.proxy("for (;;) older.push(new Uint8Array(1e5))").fails("LIMIT_EXCEEDED");
    assert_eq!(session.script("older.length = 0; kept"), 1);
}

#[test]
fn deep_recursion_and_unfit_results_are_errors() {
    let session = session();
    for (js, reason, problem) in [
        ("const down = () => down() + 1; down()", "SCRIPT_FAILED", "line 1: RangeError: Maximum call stack"),
        ("JSON.parse('['.repeat(1e6))", "SCRIPT_FAILED", "stack"),
        ("const me = {}; me.me = me", "SCRIPT_FAILED", "refers to itself"),
        ("Array(200).fill().reduce(inner => [inner], 0)", "SCRIPT_FAILED", "more than 100 deep"),
        ("'x'.repeat(17 << 20)", "LIMIT_EXCEEDED", "the limit is"),
    ] {
        session.proxy(js).fails(reason).saying(problem);
    }
    assert_eq!(session.script("typeof down"), "function");
}

#[test]
fn the_log_travels_beside_the_value() {
    let session = session();
    let js = "console.log('é\\n', {a: 1}); console.warn(2); 3";
    let (answer, log) = (session.proxy(js), json!(["é\n {\"a\":1}", "warn: 2"]));
    assert_eq!(serde_json::from_slice::<Value>(answer.headers["x-console-log"].as_bytes()).unwrap(), log);
    assert_eq!(answer.ok(), 3);
    assert_eq!(session.act("eval", json!({"js": js}))["log"], log);
    let log = session.proxy("for (let n = 1; n <= 1500; n++) console.log(n); oops").json["log"].take();
    assert_eq!([&log[0], &log[1], &log[1000]], ["[500 earlier lines left out]", "501", "1500"]);
}

#[cfg(target_os = "linux")]
#[test]
fn the_thread_comes_with_the_first_script_and_goes_with_the_session() {
    let session = Daemon::start(&[]).session();
    let threads = || {
        let tasks = std::fs::read_dir(format!("/proc/{}/task", session.daemon.pid)).unwrap().flatten();
        tasks
            .filter(|task| std::fs::read_to_string(task.path().join("comm")).is_ok_and(|name| name == "agent\n"))
            .count()
    };
    session.js("1");
    assert_eq!(threads(), 0);
    let close = || {
        wait_until("the thread runs", || threads() == 1);
        session.daemon.delete(&format!("/api/sessions/{}", session.id)).ok();
    };
    session.during("eval", json!({"js": "for (;;);"}), close).fails("SESSION_NOT_FOUND");
    wait_until("the thread has ended", || threads() == 0);
}

#[test]
fn match_tells_the_difference() {
    let session = session();
    session.script(
        "agent.match({a: [1, {b: 2}], c: 3}, {c: 3, a: [1, {b: 2}]}); agent.match(1, '!=', '1'); agent.match('abc', 'contains', 'b');
         agent.match([1, 2, 3], 'contains', [3, 1]); agent.match([{a: 1, b: 2}], 'contains', {a: 1}); agent.match({a: 1}, '!contains', {a: 2})",
    );
    for (arguments, difference) in [
        ("{a: [1, {b: 2}]}, {a: [1, {b: 3}]}", "at a[1].b: expected 3, got 2"),
        ("[1], '==', [1, 2]", "expected a list of 2, got 1"),
        ("{a: 1, b: 2}, {a: 1}", "at b: expected undefined, got 2"),
        ("'abc', 'contains', 'x'", "\"abc\" does not contain \"x\""),
        ("[1], '!contains', 1", "[1] contains 1"),
        ("1, '>', 0", "no operator"),
    ] {
        session.proxy(&format!("agent.match({arguments})")).fails("SCRIPT_FAILED").saying(difference);
    }
}
