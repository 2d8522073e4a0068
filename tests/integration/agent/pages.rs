//! The agent on pages: looks and their locators, acting, waiting, failures and the hand-off.

use crate::support::*;

const FORM: &str = "<title>Form</title><label>Email <input></label><label>Password <input type=password></label>
    <label><input type=checkbox> Agree</label><select aria-label=Plan><option>Free<option>Pro</select>
    <button onclick='this.outerHTML = `<a href=/next>Next</a>`'>Save</button>";

/// Runs each locator of a look, and returns them. A receipt's ref tells which node an action hit.
#[track_caller]
pub fn check_locators(page: &Page, most: usize) -> Vec<String> {
    let listed = page.act("list_interactive", json!({"locators": true}))["elements"].take();
    let locators = page.script("agent.look({full: true}).elements.map(entry => entry.locator)");
    assert_eq!(locators, column(&listed, "selector"));
    let listed = listed.as_array().unwrap();
    for element in listed.iter().step_by(listed.len().div_ceil(most)) {
        let found = page.act("wait_for", json!({"selector": element["selector"], "state": "attached"}));
        assert_eq!(found["element"]["ref"], element["ref"], "{element}");
    }
    listed.iter().map(|element| element["selector"].as_text()).collect()
}

#[test]
fn a_look_lists_the_controls_and_then_what_changed() {
    let page = Page::with(FORM);
    let email =
        r#"{"elements":[{"role":"textbox","name":"Email","locator":"{input}Email","actions":["input","clear"]},"#;
    assert_contains(String::from_utf8(page.proxy("agent.look()").body).unwrap(), email);
    assert_eq!(page.script("agent.look()"), json!({"added": [], "removed": [], "changed": [], "unchanged": 5}));

    let change = page.script(
        "agent.act('{input}Email', 'input', 'a@b'); agent.act('{input}Password', 'input', 'hunter2');
         agent.act('{input}Agree', 'check'); agent.act('{button}Save', 'click'); agent.interact({action: 'look'}); agent.look()",
    );
    assert_lacks(&change, "hunter2");
    assert_eq!(
        [column(&change["added"], "locator"), column(&change["removed"], "name")],
        [json!(["{a}Next"]), json!(["Save"])]
    );
    let changed = &change["changed"];
    assert_eq!(
        json!([changed[0]["value"], changed[1]["filled"], changed[2]["checked"], change["unchanged"]]),
        json!(["a@b", true, true, 1])
    );

    let undone = "agent.act('{input}Email', 'clear'); agent.act('{input}Agree', 'uncheck'); agent.act('{select}Plan', 'select', 'Pro');";
    assert_eq!(
        page.script(&format!("{undone} agent.look().changed.map(entry => entry.value ?? entry.checked)")),
        json!(["", false, "Pro"])
    );
    assert_eq!(page.script("agent.look({full: true}).elements.length"), 5);
    assert_eq!(page.script("agent.interact({action: 'refresh'}); Object.keys(agent.look())"), json!(["elements"]));
}

#[test]
fn a_redrawn_control_is_unchanged_and_a_shifted_locator_is_changed() {
    let page = Page::with(&repeated(3, |_| "<button onclick='this.remove()'>Delete</button>".into()));
    assert_eq!(page.script("agent.look(); agent.eval('document.body.innerHTML += ``'); agent.look().unchanged"), 3);
    let change = page.script("agent.act('{button:1}Delete', 'click'); agent.look()");
    assert_eq!(column(&change["removed"], "locator"), json!(["{button:1}Delete"]));
    assert_eq!(column(&change["changed"], "locator"), json!(["{button:1}Delete", "{button:2}Delete"]));
}

#[test]
fn every_locator_resolves_to_its_own_element() {
    let controls = r#"<button hidden>Go</button><button style='opacity: 0'>Go</button><button>Go</button><button aria-label=Close>Go</button>
        <input type=submit value=Go><div role=button>Go</div><button>go</button><button>Go on</button><a href=#1>Go</a>
        <a href=#2>Next &gt;&gt;</a><a href=#3>Next &gt;&gt;</a><button>Say "hi" (it's [ok</button><button>{x} \</button>
        <button>a&nbsp;&nbsp;b&shy;c 😀</button><button>a&#1;b</button><button><b>G</b><b style='display: block'>o</b></button>
        <input><input><input name='a"b'><input id=only><input placeholder=City><input aria-label=City><textarea>City</textarea>
        <label><input type=checkbox hidden> Styled</label><span onclick=1>Tap</span><span>Tap</span><span onclick=1><span>Tap</span></span>
        <div role=tab>One</div><div contenteditable>Text</div><details><summary>More</summary></details>
        <div><template shadowrootmode=open><button>Go</button></template></div>
        <div><template shadowrootmode=closed><button>Go</button><button>Shut</button></template></div>"#;
    let long = format!("<a href=#long>{}</a>", "word ".repeat(60));
    let site = Site::new()
        .page("/", &format!("{controls}{long}<iframe src=$OTHER/middle></iframe><iframe src=/inner></iframe>"))
        .page("/middle", "<button>Go</button><iframe srcdoc='<button>Go</button>'></iframe><iframe srcdoc='<button>Go</button>'></iframe>")
        .page("/inner", controls);
    let locators = check_locators(&Page::open(site), usize::MAX);
    for readable in
        ["{button:3}Go", "{a}Go", "{button}Close", "{input:2}City", "#only", "{div}One", "{button}Say \"hi\" (it's [ok"]
    {
        assert!(locators.contains(&readable.into()), "{readable} is not in {locators:#?}");
    }
    assert!(locators.len() > 60 && !locators.iter().any(|locator| locator.starts_with('@')), "{locators:#?}");
}

#[test]
fn a_look_covers_a_long_page() {
    let page = Page::with(&repeated(1000, |row| format!("<p><a href=#{row}>Row {row}</a> <button>Delete</button>")));
    assert_eq!(check_locators(&page, 5).len(), 2000);
}

#[test]
fn act_focuses_hovers_and_presses() {
    let page = Page::with("<input onfocus='seen.push(1)' onmouseover='seen.push(2)' onkeydown='seen.push(event.key)'>");
    let js =
        "for (const verb of ['focus', 'hover', 'press']) agent.act('input', verb, 'Escape'); agent.eval(() => seen)";
    assert_eq!(page.script(js), json!([1, 2, "Escape"]));
    assert_eq!(bytes(&page.script("agent.screenshot()"))[1..4], *b"PNG");
}

#[test]
fn wait_tells_a_locator_from_an_expression() {
    let page = Page::with(
        "<ul id=u><li class=done>a <input name=q></ul><my-tag>b</my-tag><script>var app = {ready: 1}, ready = 1, count = 4, a = [1]</script>",
    );
    let locators = [
        "li",
        "ul > li.done",
        "#u",
        ".done",
        "input[name=q]",
        "li:not(.x)",
        "my-tag",
        "{li}a",
        "text=a",
        "//li",
        "ul >> li",
    ];
    let expressions = [
        "app.ready",
        "ready",
        "count > 3",
        "window.app",
        "a.length > 0",
        "a[0]",
        "document.querySelector('li')",
        "count === 4",
    ];
    page.script(&format!(
        "for (const x of {}) agent.wait(x, 30000)",
        json!([locators.as_slice(), &expressions].concat())
    ));
    page.proxy(&format!("agent.wait('p.none', {BRIEF_MS})")).fails("ELEMENT_NOT_FOUND");
    page.proxy(&format!("agent.wait('app.none', {BRIEF_MS})")).fails("TIMED_OUT");
}

#[test]
fn wait_for_a_navigation_knows_one_that_is_over_and_one_that_is_late() {
    let late = "<title>Next</title><button onclick='fetch(`/gate`).then(() => location = `/`)'>Back</button>";
    let page = Page::open(
        Site::new()
            .page("/", "<title>Home</title><a href=/next>On</a>")
            .page("/next", late)
            .reply("/gate", Reply::text("").held()),
    );
    assert_eq!(page.script("agent.act('{a}On', 'click'); agent.wait('navigation', 30000).title"), "Next");
    page.proxy("agent.wait('navigation', 200)").fails("TIMED_OUT").saying("no navigation came");
    page.click("button");
    assert_eq!(page.through_gate("eval", json!({"js": "agent.wait('navigation', 30000).title"}))["value"], "Home");
}

#[test]
fn go_takes_the_docker_hosts_name_for_this_machine() {
    let page = Page::with("<title>Here</title>");
    let mut url = url::Url::parse(&page.site.url("/")).unwrap();
    url.set_host(Some("host.docker.internal")).unwrap();
    let expected = json!({"url": format!("http://localhost:{}/", url.port().unwrap()), "title": "Here"});
    assert_eq!(page.script(&format!("agent.go('{url}')")), expected);
}

#[test]
fn a_failed_step_keeps_its_reason_and_shows_the_page() {
    let page = Page::with(FORM);
    let js = format!(
        "agent.act('{{input}}Agree', 'check'); console.log('ticked')\nagent.wait('{{button}}Safe', {BRIEF_MS})"
    );
    let failure =
        page.proxy(&js).fails("ELEMENT_NOT_FOUND").saying("script line 2, step 2: wait_for").with_input("sent").json;
    assert_eq!(
        json!([failure["file"], failure["line"], failure["step"], failure["log"]]),
        json!(["script", 2, 2, ["ticked"]])
    );
    assert_contains(&failure["look"], "button \"Save\"");
    assert_eq!(page.script("try { agent.text('##') } catch (error) { error.reason }"), "INVALID_SELECTOR");
}

#[test]
fn secrets_are_in_no_value_log_error_or_locator() {
    let site = Site::new().page("/", "<input oninput='b.textContent = `Hi ${value}`'><button id=b></button>");
    let secrets = json!([{"name": "key", "value": "tr0ub4dor", "origins": [site.url("")]}]);
    let page = Daemon::shared().session_with(json!({"secrets": secrets})).open(site);
    page.script("agent.act('input', 'input', '{{key}}'); const read = agent.eval('b.textContent')");
    for js in ["console.log(read); [read, {[read]: 1}, agent.look()]", "console.log(read); throw new Error(read)"] {
        let answer = page.proxy(js);
        assert_contains(&answer.json, "Hi {{key}}");
        assert_lacks(format!("{} {:?}", answer.json, answer.headers), "tr0ub4dor");
    }
    check_locators(&page, usize::MAX);
}

#[test]
fn a_handoff_stops_the_clocks_until_control_comes_back() {
    let session = Daemon::shared().session_with(json!({"idle_timeout_ms": 3000}));
    session.script("1");
    let parameters = json!({"js": "agent.handoff('Solve this'); 'on'", "timeout_ms": 3000});
    let answer = session.during("eval", parameters, || {
        wait_until("a person has control", || session.describe()["handoff_message"] == "Solve this");
        // A session that began later with the same timeout shows that both of this one's have passed.
        let later = session.daemon.session_with(json!({"idle_timeout_ms": 3000}));
        wait_until("the later session expires", || {
            session.daemon.get(&format!("/api/sessions/{}", later.id)).status == 404
        });
        assert_eq!(session.describe()["control"], "human");
        session.act("update_session", json!({"control": "agent"}));
    });
    assert_eq!(answer.ok()["value"], "on");
}
