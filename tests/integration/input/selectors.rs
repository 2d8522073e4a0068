//! The selector grammar: what each form matches, which match wins, and what a miss says.

use crate::support::*;

/// Each selector must pick the element with that id.
#[track_caller]
fn check(html: &str, picks: &[(&str, &str)]) {
    let page = Page::with(html);
    let pick = |selector: &str| {
        let answer = page.call("get_attribute", json!({"selector": selector, "name": "id", "timeout_ms": 5000}));
        if answer.status == 200 { answer.json["value"].as_text() } else { answer.json["error"].as_text() }
    };
    let wrong = picks.iter().map(|(selector, id)| (selector, id, pick(selector))).filter(|(_, id, got)| *id != got);
    let wrong: Vec<_> = wrong.map(|(selector, id, got)| format!("{selector} should pick {id}, not {got}")).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn css_matches_as_in_a_style_sheet() {
    check(
        r#"<ul><li id=a class=x><b id=b>1</b></li><li id=c data-k="a >> b"><i id=d>2</i></li></ul>
           <p id="1:e">3</p><a id=f href="/x?y=1">4</a>"#,
        &[
            ("li.x > b", "b"),
            ("li:not(.x)", "c"),
            ("li:has(> i)", "c"),
            ("i, b", "b"),
            (r#"[data-k="a >> b"]"#, "c"),
            (r"#\31 \:e", "1:e"),
            (r#"a[href="/x?y=1"]"#, "f"),
            ("css=li + li", "c"),
        ],
    );
}

#[test]
fn text_picks_the_innermost_element() {
    check(
        "<div id=a><p id=b>Order <b id=c>number</b> 7</p></div><input id=d type=submit value=Send>
         <script>'Secret'</script><p id=e hidden>Secret</p><p id=f>1 + (2) = [3]? It's \"so\"</p>",
        &[
            ("text=number", "c"),
            ("text=Order number 7", "b"),
            ("text=der num", "b"),
            ("text=Send", "d"),
            ("text=Secret", "e"),
            ("text=1 + (2) = [3]?", "f"),
            ("text=It's", "f"),
        ],
    );
}

#[test]
fn visible_beats_hidden_then_exact_beats_partial_then_document_order() {
    check(
        "<p id=a hidden>Save</p><p id=b>Save all</p>
         <p id=c>Open file</p><p id=d>Open</p><p id=e>Open</p>
         <p id=f>close</p><p id=g>Close window</p><p id=h>PRINT</p>
         <p id=i class=k style='visibility:hidden'>x</p><p id=j class=k>x</p>",
        &[("text=Save", "b"), ("text=Open", "d"), ("text=Close", "g"), ("text=print", "h"), (".k", "j")],
    );
}

#[test]
fn quoted_text_is_exact_only() {
    check(
        r#"<p id=a>Next >> last</p><p id=b>Say "hi"</p><p id=c>Log in now</p><p id=d hidden>Log in</p>"#,
        &[(r#"text="Next >> last""#, "a"), (r#"text="Say \"hi\"""#, "b"), (r#"text="Log in""#, "d")],
    );
    Page::with("<p>log in</p><p>Log in now</p>")
        .briefly("get_text", json!({"selector": r#"text="Log in""#}))
        .fails("ELEMENT_NOT_FOUND");
}

#[test]
fn white_space_is_collapsed_on_both_sides() {
    check(
        "<p id=a>  Pay\n   10&nbsp;€ </p><p id=b>two<br>lines</p><label>First\n name <input id=c></label>",
        &[(r#"text="Pay 10 €""#, "a"), ("text=Pay\u{a0}  10", "a"), ("text=two lines", "b"), ("label=First name", "c")],
    );
}

#[test]
fn text_as_it_is_rendered_matches() {
    check(
        r#"<button id=a>Buy<span hidden> later</span> now</button>
           <button id=b style="text-transform:uppercase">Continue</button>
           <a id=c href=#><span style="display:block">Pro</span><span style="display:block">plan</span></a>"#,
        &[("text=Buy now", "a"), ("text=CONTINUE", "b"), ("text=Pro plan", "c")],
    );
}

#[test]
fn text_that_is_hidden_inside_a_visible_element_does_not_beat_visible_text() {
    check(
        "<div id=a>Menu<span hidden>Sign</span> <span hidden>out</span></div><button id=b>Sign out now</button>",
        &[("text=Sign out", "b")],
    );
}

#[test]
fn roles_are_written_or_implicit() {
    check(
        r#"<button id=a>Save</button><div id=b role=button>Save as</div><a id=c>Plain</a><a id=d href=#>Home</a>
           <h1 id=e>One</h1><h2 id=f>Two</h2><input id=g type=checkbox><input id=h type=checkbox checked>
           <button id=i aria-label=Close>×</button><button id=j><img alt="Search site"></button>
           <label for=k>Age</label><input id=k type=number><select id=l></select><nav id=m>n</nav>
           <button id=n role=tab>Save</button><input id=o type=submit><button id=p>a [b] "c"</button>"#,
        &[
            ("role=button", "b"),
            (r#"role=button[name="Save"]"#, "a"),
            ("role=link", "d"),
            ("role=heading[level=2]", "f"),
            ("role=checkbox[checked]", "h"),
            (r#"role=button[name="Close"]"#, "i"),
            (r#"role=button[name="Search site"]"#, "j"),
            (r#"role=spinbutton[name="Age"]"#, "k"),
            ("role=combobox", "l"),
            ("role=navigation", "m"),
            (r#"role=tab[name="Save"]"#, "n"),
            (r#"role=button[name="Submit"]"#, "o"),
            (r#"role=button[name="a [b] \"c\""]"#, "p"),
        ],
    );
}

#[test]
fn labels_name_controls_in_four_ways() {
    check(
        r#"<label for=z>Email again</label><input id=z><label for=a>Email</label><input id=a>
           <label>Country <select id=b><option>City state</select></label>
           <span id=l1>Billing</span> <span id=l2>city</span><input id=c aria-labelledby="l1 l2">
           <form aria-label=Search><input id=d aria-label=Search></form>
           <label for=e>Phone <span>*</span></label><textarea id=e></textarea>"#,
        &[
            ("label=Email", "a"),
            ("label=Country", "b"),
            ("label=City", "c"),
            ("label=Search", "d"),
            ("label=Phone", "e"),
        ],
    );
}

#[test]
fn attributes_match_by_their_own_rules() {
    check(
        r#"<input id=a placeholder="Email or phone"><input id=b placeholder=Email>
           <p id=c data-testid=row-10>x</p><p id=d data-testid=row-1>x</p>
           <button id=e aria-label="Do not Send">x</button><button id=f aria-label="Send (⌘Enter)">x</button>"#,
        &[("placeholder=Email", "b"), ("placeholder=phone", "a"), ("testid=row-1", "d"), ("aria-label=Send", "f")],
    );
}

#[test]
fn braces_match_a_tag_and_its_exact_text() {
    check(
        r#"<p id=a>Sign In</p><button id=b><span>Sign In</span></button><div id=c role=button>Help</div>
           <a id=d href=#>More</a><a href=#>More news</a><a id=e href=#>More</a><span id=f>Textual</span>
           <label>Email <input id=g></label><textarea id=h placeholder=Notes></textarea>
           <select id=i aria-label=Size></select><span id=j role=link>Terms</span><input id=k type=submit value=Go>"#,
        &[
            ("{button}Sign In", "b"),
            ("{}Sign In", "a"),
            ("{*}Textual", "f"),
            ("{button}Help", "c"),
            ("{a}More", "d"),
            ("{a:2}More", "e"),
            ("{^span}Tex", "f"),
            ("{^}extua", "f"),
            ("{input}Email", "g"),
            ("{input}Notes", "h"),
            ("{select}Size", "i"),
            ("{a}Terms", "j"),
            ("{button}Go", "k"),
        ],
    );
}

#[test]
fn xpath_matches_from_the_root_or_from_a_scope() {
    check(
        "<p id=a><b id=b>1</b></p><p id=c><b id=d>2</b></p>",
        &[("//b[text()='2']", "d"), ("xpath=(//p)[2]", "c"), ("(//b)[1]", "b"), ("#c >> //b", "d"), ("#d >> ..", "c")],
    );
}

#[test]
fn chains_search_inside_and_count_as_playwright_does() {
    check(
        "<ul><li id=a hidden>Tea</li><li id=b>Milk <button id=c>Remove</button></li>
         <li id=d>Eggs <button id=e>Remove</button></li></ul><button id=f><span id=g>Go</span></button>",
        &[
            ("li >> nth=0", "a"),
            ("li >> nth=-1", "d"),
            ("li >> nth=2 >> text=Remove", "e"),
            ("{^li}Eggs >> role=button", "e"),
            ("ul>>button>>nth=1", "e"),
            ("#b >> text=Milk", "b"),
            ("text=Eggs >> button", "e"),
        ],
    );
}

#[test]
fn every_form_but_xpath_sees_through_shadow_roots() {
    for mode in ["open", "closed"] {
        check(
            &format!(
                "<div id=host><template shadowrootmode={mode}><section><template shadowrootmode={mode}>
                 <label for=a>Card</label><input id=a placeholder=Number data-testid=card>
                 <button id=b class=pay aria-label='Pay now'>Pay</button></template></section></template></div>"
            ),
            &[
                (".pay", "b"),
                ("#host .pay", "b"),
                ("#host >> section >> button", "b"),
                ("text=Pay", "b"),
                (r#"role=button[name="Pay now"]"#, "b"),
                ("label=Card", "a"),
                ("placeholder=Number", "a"),
                ("testid=card", "a"),
                ("aria-label=Pay", "b"),
                ("{input}Card", "a"),
            ],
        );
    }
}

#[test]
fn slotted_text_names_the_control_around_its_slot() {
    check(
        "<div id=a><template shadowrootmode=open><button id=b><slot></slot></button></template>Checkout</div>",
        &[(r#"role=button[name="Checkout"]"#, "b"), ("{button}Checkout", "b")],
    );
}

#[test]
fn a_visible_match_in_a_closed_root_beats_a_hidden_one_outside() {
    let page = Page::with(
        "<button hidden>Agree</button>
         <div><template shadowrootmode=closed><button onclick='seen.push(1)'>Agree</button></template></div>",
    );
    page.click("text=Agree");
    assert_eq!(page.seen(), json!([1]));
}

#[test]
fn a_ref_is_bound_to_its_node() {
    let page = Page::with("<button id=a>One</button><p id=p><b>Two</b></p>");
    let reference = |selector| format!("@{}", page.wait_for(selector)["element"]["ref"].as_text());
    let (button, paragraph) = (reference("#a"), reference("#p"));
    assert_eq!(reference("text=One"), button);
    assert_eq!(page.text(&format!("{paragraph} >> b")), "Two");
    page.js("a.replaceWith(a.cloneNode(true))");
    page.call("click", json!({"selector": button})).fails("REF_STALE").with_input("not_sent");
    page.go("/");
    assert!(![&button, &paragraph].contains(&&reference("#a")));
    page.call("get_text", json!({"selector": paragraph})).fails("REF_STALE");
    page.call("get_text", json!({"selector": "@e999999"})).fails("REF_STALE");
}

#[test]
fn strict_refuses_several_visible_matches_only() {
    let page = Page::with(
        "<button onclick='seen.push(1)'>Delete</button><button onclick='seen.push(2)'>Delete</button>
         <button hidden>Keep</button><button onclick='seen.push(3)'>Keep</button>",
    );
    let click = |selector| page.call("click", json!({"selector": selector, "strict": true}));
    click("text=Delete").fails("SELECTOR_AMBIGUOUS").saying("2 visible elements").with_input("not_sent");
    click("text=Keep").ok();
    click("text=Delete >> nth=1").ok();
    assert_eq!(page.seen(), json!([3, 2]));
    assert_eq!(page.click("text=Delete")["matched"], 2);
}

#[test]
fn a_miss_lists_the_nearest_candidates() {
    let page = Page::with(
        "<a href=#>Sign up</a><button id=submit-btn>Sign in</button><label>Email <input></label><p>Unrelated</p>",
    );
    let miss = |selector| page.briefly("click", json!({"selector": selector})).fails("ELEMENT_NOT_FOUND");
    miss("text=Sing in")
        .with_input("not_sent")
        .saying(r#"click "text=Sing in": nothing matches (waited 2.5 s). Nearest: button "Sign in", link "Sign up""#);
    miss("#submit-button").saying(r#"Nearest: button "Sign in" (#submit-btn)"#);
    miss("label=E-mail").saying(r#"Nearest: textbox "Email""#);
}

#[test]
fn a_bad_selector_is_refused_at_once_and_leaves_the_session_usable() {
    let page = Page::with("<h1>Fine</h1>");
    let refuse = |selector| page.call("click", json!({"selector": selector})).fails("INVALID_SELECTOR");
    for selector in ["##", "a >", "//[", "xpath=1+1", "text=", "role=", "role=a[b", "{a", "{a:0}x", "a >> ", "nth=0"] {
        refuse(selector).with_input("not_sent");
    }
    refuse("#missing >> ##");
    refuse("lable=Email").saying(r#"Did you mean "label"?"#);
    refuse("role=buton").saying(r#"Did you mean "button"?"#);
    refuse("button:contains('Go')");
    assert_eq!(page.text("h1"), "Fine");
}

#[test]
fn a_straight_apostrophe_finds_a_typographic_one() {
    let page = Page::with("<button>Yes, I’m sure</button>");
    for selector in ["text=Yes, I'm sure", r#"role=button[name="Yes, I'm sure"]"#] {
        assert_eq!(page.text(selector), "Yes, I’m sure");
    }
}

#[test]
fn playwrights_other_forms_match() {
    check(
        "<img id=a alt='Company logo' width=9 height=9><p id=b title='Help text'>Total: 12</p>
         <ul><li id=c hidden>Milk<li id=d>Oat <b>milk</b><li id=e>Eggs</ul><label>E-mail 2 <input id=f></label>
         <button id=g>Next >></button><p id=h>/usr/bin</p>",
        &[
            ("alt=logo", "a"),
            ("title=Help", "b"),
            (r#"li:has-text("oat MILK")"#, "d"),
            ("li:visible >> nth=0", "d"),
            (r#"ul:has-text("Eggs") > li:last-child"#, "e"),
            (r"text=/^total: \d+$/i", "b"),
            (r"label=/mail \d/", "f"),
            ("role=button[name=/^next/i]", "g"),
            ("text=Next >>", "g"),
            ("text=/usr/bin", "h"),
        ],
    );
    Page::with("").call("click", json!({"selector": "text=/(/"})).fails("INVALID_SELECTOR");
}

#[test]
fn a_tie_between_partial_matches_is_refused_only_where_it_would_change_the_page() {
    let button = |text| format!("<button onclick=seen.push(innerText)>{text}</button>");
    let buttons = ["Delete all", "Delete row", "Edit row", "Edit row", "Print row"].map(button).concat();
    for frame in ["", "<iframe src=/inner></iframe>"] {
        let page = Page::open(Site::new().page("/", &format!("{buttons}{frame}")).page("/inner", &button("Print all")));
        let click = |selector| page.call("click", json!({"selector": selector}));
        click("text=Delete").fails("SELECTOR_AMBIGUOUS").saying(r#"button "Delete all", button "Delete row""#);
        click("role=button[name=Delete]").fails("SELECTOR_AMBIGUOUS").with_input("not_sent");
        assert_eq!(page.text("text=Delete"), "Delete all");
        click("text=Edit").ok();
        click("text=Delete >> nth=1").ok();
        assert_eq!(page.seen(), json!(["Edit row", "Delete row"]));
        assert_eq!(click("text=Print").json["success"], frame.is_empty());
    }
}

#[test]
fn a_word_start_beats_its_middle_and_a_quoted_name_is_exact() {
    let html =
        "<p id=a>Prepaid card<p id=b>Is paid now</p><label>Unpaid <input id=c></label><button id=d>Save all</button>
                <label>Username: <input id=e></label><label>Username hint <input id=f></label>";
    check(html, &[("text=paid", "b"), ("text=repaid", "a"), ("{input}Username", "e"), ("label=Username", "e")]);
    let page = Page::with(html);
    for selector in ["label=Paid", "text=Paid card", r#"role=button[name="Save"]"#] {
        assert_eq!(page.act("count", json!({"selector": selector}))["value"], 0, "{selector}");
    }
}

#[test]
fn a_twin_on_top_beats_a_covered_one_but_not_one_under_a_sticky_bar() {
    let twins = |cover| format!("<button onclick=seen.push(1)>Save</button><div style='{cover}'>");
    let top = "<button onclick=seen.push(2) style=margin-top:200px>Save</button>";
    for (html, meant) in [
        (twins("position:fixed;inset:0") + top, 2),
        (twins("position:absolute;top:0;height:300px;width:300px") + top, 2),
        (
            format!(
                "<p style=height:2000px></p>{}</div>{top}<p style=height:2000px><script>scrollTo(0, 2000)</script>",
                twins("position:fixed;top:0;height:90px;width:100%")
            ),
            1,
        ),
    ] {
        let page = Page::with(&html);
        page.click("text=Save");
        assert_eq!(page.seen(), json!([meant]), "{html}");
    }
}
