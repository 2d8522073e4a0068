//! ExecuteJs, and pages that are hostile to automation.

use crate::support::*;

#[track_caller]
fn check(results: &[(&str, Value)]) {
    let page = Page::with("<title>T</title><p id=p>x</p>");
    let run = |script: &str| {
        let mut answer = page.call("execute_js", json!({"script": script}));
        answer.json[if answer.status == 200 { "value" } else { "error" }].take()
    };
    let wrong =
        results.iter().map(|(script, value)| (script, value, run(script))).filter(|(_, value, got)| *value != got);
    let wrong: Vec<_> = wrong.map(|(script, value, got)| format!("{script} should give {value}, not {got}")).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_script_is_an_expression_or_statements() {
    check(&[
        ("document.title", json!("T")),
        ("1 + 1 // sum", json!(2)),
        ("{a: 1, b: 2}", json!({"a": 1, "b": 2})),
        ("const a = 2; a * 3", json!(6)),
        ("const a = 3; return a", json!(3)),
        ("if (p) { return 'early' } return 'late'", json!("early")),
        ("'return await'", json!("return await")),
        ("[1, 2].map(n => { return n * 2 })", json!([2, 4])),
        ("await Promise.resolve(4)", json!(4)),
        ("const n = await Promise.resolve(5); return n", json!(5)),
        ("await 0; Promise.resolve({late: true})", json!({"late": true})),
        ("new Promise(resolve => setTimeout(resolve, 1, 'done'))", json!("done")),
        ("() => 7", json!(7)),
        ("(() => 7)", json!(7)),
        ("(async function () { return 7 });", json!(7)),
        ("(() => { return 7 })()", json!(7)),
        ("(() => 6)(); (7)", json!(7)),
        ("(() => () => 6)()", json!(null)),
        ("(function () { return () => 6 }())", json!(null)),
        ("(function () { return arguments[0].n })({n: 7})", json!(7)),
        ("async function () { return 8 }", json!(8)),
        ("// why\n/* how */ () => 9", json!(9)),
        ("window.functions = {save: () => 10}; 0", json!(0)),
        ("functions.save()", json!(10)),
        ("function twice(n) { return 2 * n } twice(4)", json!(8)),
        ("// a comment first\n({a: 1})", json!({"a": 1})),
        ("let seen = 1; seen", json!(1)),
    ]);
}

#[test]
fn results_become_json() {
    check(&[
        ("undefined", json!(null)),
        ("[NaN, Infinity, -0, 1.5, undefined, () => {}]", json!([null, null, 0, 1.5, null, null])),
        ("NaN", json!(null)),
        ("2 ** 53 - 1", json!(9007199254740991u64)),
        ("10n ** 20n", json!("100000000000000000000")),
        ("new Date(0)", json!("1970-01-01T00:00:00.000Z")),
        ("[new Set([1]), new Map([['a', 1]]), new Uint8Array(2)]", json!([[1], [["a", 1]], [0, 0]])),
        ("const twice = {}; [twice, twice]", json!([{}, {}])),
        ("new TypeError('no')", json!({"name": "TypeError", "message": "no"})),
        ("p", json!("<p id=\"p\">x</p>")),
        ("document.querySelectorAll('b')", json!([])),
        ("p.classList", json!([])),
        ("new Uint8Array(0)", json!([])),
        ("({length: 1, 0: 'a', nodeType: 1})", json!({"0": "a", "length": 1, "nodeType": 1})),
        ("'nul\\0 😀'", json!("nul\0 😀")),
        ("Symbol('s')", json!(null)),
    ]);
}

#[test]
fn a_failing_script_tells_its_error_and_runs_once() {
    let page = Page::with("");
    let fail = |script| page.call("execute_js", json!({"script": script})).fails("SCRIPT_FAILED");
    fail("seen.push(1); null.x").saying("TypeError").with_input("sent");
    fail("seen.push(2); return Promise.reject(new Error('refused'))").saying("Error: refused");
    fail("seen.push(3); throw new EvalError('unsafe-eval')").saying("EvalError");
    fail("seen.push(4); return JSON.parse('{')").saying("SyntaxError");
    fail("throw 'plain'").saying("plain");
    fail("throw {code: 'E42'}").saying("E42");
    fail("seen.push(5); 1 +").saying("SyntaxError");
    fail("const a = {}; a.a = a; a").saying("refers to itself");
    assert_eq!(page.seen(), json!([1, 2, 3, 4]));
}

#[test]
fn the_isolated_world_shares_the_dom_but_not_the_globals() {
    let page = Page::with("<title>T</title><script>var secret = 1</script>");
    let run = |world| page.act("execute_js", json!({"script": "[document.title, typeof secret]", "world": world}));
    assert_eq!(
        ["main", "auto", "isolated"].map(|world| run(world)["value"][1].take()),
        ["number", "number", "undefined"]
    );
    assert_eq!(run("isolated")["value"][0], "T");
    page.call("execute_js", json!({"script": "1", "world": "other"})).fails("INVALID_ARGUMENT");
}

#[test]
fn a_script_in_the_isolated_world_cannot_break_later_actions() {
    let page = Page::with("<button onclick='seen.push(1)'>Go</button>");
    page.act("execute_js", json!({"script": "var browserd = 1; Map = Set = null", "world": "isolated"}));
    page.click("text=Go");
    assert_eq!(page.seen(), json!([1]));
}

#[test]
fn an_endless_script_is_stopped_and_the_page_lives_on() {
    let page = Page::with("<button onclick='seen.push(1)'>Go</button>");
    for script in ["for (;;);", "await 0; for (;;);", "new Promise(() => {})", "({get a() { for (;;); }})"] {
        page.briefly("execute_js", json!({"script": script})).fails("TIMED_OUT").with_input("sent");
        page.click("button");
    }
    assert_eq!(page.seen(), json!([1, 1, 1, 1]));
}

#[test]
fn a_handler_that_never_returns_does_not_keep_the_session() {
    let page = Page::with("<button onclick='for (;;);'>Freeze</button><h1>Alive</h1>");
    page.briefly("click", json!({"selector": "button"})).fails("TIMED_OUT");
    assert_eq!(page.text("h1"), "Alive");
}

#[test]
fn a_script_that_navigates_waits_for_the_page() {
    let page = Page::open(Site::new().page("/", "").page("/next", "<title>Next</title>"));
    let reply = page.act("execute_js", json!({"script": "location = '/next'; ({left: true})"}));
    assert_eq!(json!([reply["value"], reply["receipt"]["title"]]), json!([{"left": true}, "Next"]));
    let script = "location = '/'; new Promise(() => {})";
    page.call("execute_js", json!({"script": script})).fails("NAVIGATION_INTERRUPTED").with_input("sent");
}

#[test]
fn a_quick_promise_never_gives_the_result_of_the_script_before() {
    let page = Page::with("");
    for round in 0..100 {
        let script = format!("navigator, new Promise(done => setTimeout(done, 0, {{round: {round}}}))");
        assert_eq!(page.js(&script), json!({"round": round}));
    }
}

#[test]
fn a_script_that_may_leave_has_the_same_results_whatever_the_page_does_to_eval() {
    let policy = "script-src 'unsafe-inline'; require-trusted-types-for 'script'";
    let site = Site::new().page("/", "").page("/replaced", "<script>eval = () => { throw 1 }</script>");
    let page = Page::blank(site.reply("/strict", Reply::html("").header("content-security-policy", policy)));
    for path in ["/", "/replaced", "/strict"] {
        page.go(path);
        let results =
            [("[]", json!([])), ("({a: NaN})", json!({"a": null})), ("5n", json!("5")), ("null", json!(null))];
        for (script, result) in results {
            assert_eq!(page.js(&format!("let unused = location; {script}")), result, "{path}");
            assert_eq!(page.js(&format!("location; return {script}")), result, "{path}");
        }
        page.call("execute_js", json!({"script": "location.no.way"})).fails("SCRIPT_FAILED").saying("TypeError");
    }
}

#[test]
fn a_strict_content_security_policy_stops_nothing() {
    for policy in ["default-src 'none'; require-trusted-types-for 'script'", "sandbox"] {
        let reply =
            Reply::html("<label>Name <input></label><input type=checkbox>").header("content-security-policy", policy);
        let page = Page::open(Site::new().reply("/", reply));
        page.type_text("label=Name", "Ada");
        page.act("check", json!({"selector": "role=checkbox"}));
        assert_eq!(page.js("return [await document.querySelector('input').value]"), json!(["Ada"]), "{policy}");
        page.wait_for_js("document.querySelector(':checked')");
    }
}

#[test]
fn patched_built_ins_stop_nothing() {
    let page = Page::with(
        "<form><input name=querySelectorAll><input name=parentNode><input name=getAttribute><input name=matches>
         <input name=children><input name=id><label>Name <input name=tagName></label>\
         <button type=button onclick='seen[0] = 1'>Go</button></form>
         <img name=body><img name=activeElement><img name=documentElement><script>
         const broken = () => { throw new Error('patched') };
         JSON.stringify = JSON.parse = Array.from = Object.keys = Array.prototype.map = Array.prototype.push = broken;
         Element.prototype.getBoundingClientRect = Document.prototype.querySelectorAll = window.eval = broken;
         Object.prototype.toJSON = Array.prototype.toJSON = broken; Promise = Map = requestAnimationFrame = undefined;
         </script>",
    );
    assert_eq!(page.type_text("label=Name", "Ada")["value"], "Ada");
    page.click("form >> text=Go");
    assert_eq!(page.act("list_interactive", json!({}))["total"], 8);
    assert_eq!(page.js("({seen})"), json!({"seen": [1]}));
}

#[test]
fn half_a_surrogate_pair_is_answered_everywhere() {
    let page = Page::with(
        r"<button id=b onclick='console.error(half); alert(half)'></button>
          <script>var half = 'a\ud83d'; document.title = b.textContent = half</script>",
    );
    let receipt = page.click("#b");
    assert_eq!(json!([receipt["element"]["name"], receipt["console_errors"]]), json!(["a\u{fffd}", ["a\u{fffd}"]]));
    assert_eq!((page.text("#b"), page.js("({[half]: half})")), ("a\u{fffd}".into(), json!({"a\u{fffd}": "a\u{fffd}"})));
    assert_eq!(column(&page.tabs(), "title"), json!(["a\u{fffd}"]));
}

#[test]
fn the_page_sees_no_trace_of_the_daemon_in_its_globals_or_its_dom() {
    let page = Page::with(
        "<button>Go</button><script>new MutationObserver(() => seen.push(1)).observe(document, {subtree: true, \
         attributes: true})</script>",
    );
    page.click("text=Go");
    page.act("list_interactive", json!({}));
    assert_eq!(
        page.js("[seen, Object.getOwnPropertyNames(window).filter(name => /browserd/i.test(name))]"),
        json!([[], []])
    );
}

#[test]
fn large_and_deep_results_arrive_or_are_refused_clearly() {
    let page = Page::with("");
    assert_eq!(page.js("'x'.repeat(5e6)").as_text().len(), 5_000_000);
    let nest = |depth| format!("let value = 1; for (let n = 0; n < {depth}; n++) value = [value]; value");
    assert_eq!(page.js(&nest(100)).to_string().len(), 201);
    page.call("execute_js", json!({"script": nest(101)})).fails("LIMIT_EXCEEDED");
}

#[test]
fn workers_of_every_kind_run() {
    let script = |source| Reply::of("text/javascript", source);
    let site = Site::new()
        .page("/", "")
        .reply("/outer.js", script("new Worker('/inner.js').onmessage = event => postMessage(event.data)"))
        .reply("/inner.js", script("postMessage('dedicated')"))
        .reply("/shared.js", script("onconnect = event => event.ports[0].postMessage('shared')"))
        .reply("/paint.js", script(""))
        .reply("/service.js", script("onfetch = event => event.respondWith(new Response('service'))"));
    let page = Page::open(site);
    let hear = |port| page.js(&format!("new Promise(done => {port}.onmessage = event => done(event.data))"));
    assert_eq!([hear("new SharedWorker('/shared.js').port"), hear("new Worker('/outer.js')")], ["shared", "dedicated"]);
    page.js(
        "await CSS.paintWorklet.addModule('/paint.js'); await new AudioContext().audioWorklet.addModule('/paint.js')",
    );
    page.js("await navigator.serviceWorker.register('/service.js'); await navigator.serviceWorker.ready; 0");
    assert_eq!(page.go("/anything")["http_status"], 200);
    assert_eq!(page.text("body"), "service");
}

#[test]
fn what_would_ask_a_person_does_not_block_the_page() {
    let page = Page::with("<button onclick='print(); seen.push(`printed`)'>Print</button>");
    page.click("button");
    assert_eq!(page.seen(), json!(["printed"]));
    assert_eq!(
        page.js(
            "debugger; new Promise(done => navigator.geolocation.getCurrentPosition(done, error => done(error.code)))"
        ),
        1
    );
}

#[test]
fn a_function_gets_its_args_as_data() {
    let page = Page::with("");
    let run = |script, args| page.call("execute_js", json!({"script": script, "args": args}));
    let args = json!(["'); seen.push(1) //`${1}", {"__proto__": [1.5, null], "a\"__proto__": true}]);
    for script in ["(a, b) => [a, b]", "async function (a, b) { return [a, await b] }", "((...all) => all)"] {
        assert_eq!(run(script, args.clone()).ok()["value"][0], args[0], "{script}");
    }
    assert_eq!(run("(_, b) => Object.keys(b).length", args).ok()["value"], 2);
    assert_eq!(run("x => x + 1", json!([1])).ok()["value"], 2);
    assert_eq!(run("(x = 4) => x", json!([])).ok()["value"], 4);
    assert_eq!(run("(x => x)(3)", json!([])).ok()["value"], 3);
    run("x => seen.push(x)", json!([])).fails("INVALID_ARGUMENT").saying("args");
    run("seen.push(1)", json!([1])).fails("INVALID_ARGUMENT").with_input("not_sent");
    assert_eq!(page.seen(), json!([]));
}
