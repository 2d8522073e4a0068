//! Select on anything that is a list of choices.

use crate::support::*;

/// A select-only combobox. `PICK` is what it does with the option that is clicked.
const COMBOBOX: &str = "<div id=box role=combobox tabindex=0 aria-label=City aria-expanded=false aria-controls=list>Oslo</div>
    <ul id=list role=listbox hidden style=position:absolute;background:white><li role=option>Oslo<li role=option>New York
    <li role=option data-value=yk>York<li role=option aria-disabled=true>Rome</ul>
    <script>const show = open => { list.hidden = !open; box.ariaExpanded = open };
    box.onclick = () => show(list.hidden); box.onkeydown = event => event.key == 'Escape' && show(false);
    list.onclick = ({target}) => { seen.push(target.innerText); PICK; show(false) }</script>";

fn combobox() -> Page {
    Page::with(&COMBOBOX.replace("PICK", "box.innerText = target.innerText"))
}

fn select(page: &Page, selector: &str, value: &str) -> Answer {
    page.call("select", json!({"selector": selector, "value": value}))
}

#[test]
fn an_option_is_chosen_by_its_whole_label_or_its_value() {
    let page = combobox();
    assert_eq!(select(&page, "label=City", "new york").ok()["message"], r#"selected "new york" in combobox "City""#);
    assert_eq!(select(&page, "#box", "yk").ok()["receipt"]["value"], "York");
    select(&page, "#box", "York").ok();
    assert_eq!((page.seen(), page.js("list.hidden")), (json!(["New York", "York"]), json!(true)));
}

#[test]
fn a_missing_or_disabled_option_fails_and_the_list_is_closed_again() {
    let page = combobox();
    select(&page, "#box", "New")
        .fails("ELEMENT_NOT_ACTIONABLE")
        .saying(r#"It has: "Oslo", "New York", "York", "Rome""#);
    select(&page, "#box", "Rome").fails("ELEMENT_NOT_ACTIONABLE").saying("disabled");
    assert_eq!((page.seen(), page.js("list.hidden")), (json!([]), json!(true)));
}

#[test]
fn a_choice_that_the_widget_does_not_take_fails() {
    let page = Page::with(&COMBOBOX.replace("PICK", "0").replace(">Oslo</div>", ">New York</div>"));
    select(&page, "#box", "York").fails("ELEMENT_NOT_ACTIONABLE").saying(r#"but shows "New York""#).with_input("sent");
}

#[test]
fn a_field_with_a_fixed_title_is_checked_by_its_list() {
    let page = Page::with(&COMBOBOX.replace("PICK", "target.ariaSelected = true"));
    select(&page, "#box", "York").ok();
    assert_eq!((page.seen(), page.js("list.hidden")), (json!(["York"]), json!(true)));
}

#[test]
fn a_choice_may_lead_to_another_page() {
    let site = Site::new().page("/", &COMBOBOX.replace("PICK", "location = '/next'")).page("/next", "Next");
    let page = Page::open(site);
    assert_eq!(select(&page, "#box", "York").ok()["receipt"]["url"], page.site.url("/next"));
}

#[test]
fn an_editable_combobox_is_typed_in_until_its_grid_has_the_row() {
    let page = Page::with(
        "<input id=box role=combobox aria-label=Herb aria-haspopup=grid aria-controls=grid value=Dill>
         <div id=grid role=grid style=position:absolute></div>
         <script>let timer; box.oninput = () => { clearTimeout(timer); timer = setTimeout(() => grid.innerHTML =
           ['Thyme', 'Lemon thyme'].filter(herb => box.value && herb.includes(box.value)).map(herb =>
             `<div role=row><div role=gridcell>${herb}</div><div role=gridcell>Herb</div></div>`).join(''), 200) };
         grid.onclick = ({target}) => { seen.push(box.value = target.closest('[role=row]').firstChild.innerText);
           grid.innerHTML = '' }</script>",
    );
    select(&page, "#box", "Lemon thyme").ok();
    select(&page, "#box", "Sage").fails("ELEMENT_NOT_ACTIONABLE").saying("no options");
    assert_eq!((page.seen(), page.value("#box")), (json!(["Lemon thyme"]), json!("Lemon thyme")));
}

#[test]
fn a_hidden_select_is_set_through_the_box_that_is_drawn_for_it() {
    let native = "<select id=real hidden><option value=o>Oslo<option value=y>York</select>";
    let page = Page::with(&format!("{native}{}", COMBOBOX.replace("PICK", "box.innerText = target.innerText")));
    select(&page, "#real", "y").ok();
    assert_eq!(page.seen(), json!(["York"]));
}

#[test]
fn several_values_take_the_place_of_those_that_were_chosen() {
    for chip in ["${name}", "<span>${name}</span><button aria-label=Remove onclick=\"drop(`${name}`)\"></button>"] {
        let page = Page::with(
            &r#"<div style='border:1px solid;display:flex'><div id=chips style=display:contents></div>
             <input id=box role=combobox aria-controls=list style=border:0></div><ul id=list role=listbox style=position:absolute></ul>
             <script>let chosen = ['Ulm'], open = false; const all = ['Ulm', 'Graz', 'Lund'];
             const drop = name => { chosen = chosen.filter(other => other != name); draw() };
             function draw() { chips.innerHTML = chosen.map(name => `<div class=chip>CHIP</div>`).join(''); box.ariaExpanded = open;
               list.innerHTML = all.filter(name => open && !chosen.includes(name)).map(name => `<li role=option>${name}`).join('') }
             box.onclick = () => { open = true; draw() }; box.onkeydown = ({key}) => key == 'Backspace' && drop(chosen.at(-1));
             list.onclick = ({target}) => { chosen.push(target.innerText); open = false; draw() }; draw()</script>"#
                .replace("CHIP", &chip.replace("`${name}`", "'${name}'")),
        );
        page.call("select", json!({"selector": "#box", "values": ["Graz", "Rome"]})).fails("ELEMENT_NOT_ACTIONABLE");
        assert_eq!(page.js("chosen"), json!(["Ulm"]));
        let receipt = page.receipt("select", json!({"selector": "#box", "values": ["Graz", "Lund"]}));
        assert_eq!((page.js("chosen"), &receipt["value"]), (json!(["Graz", "Lund"]), &json!("Graz, Lund")), "{chip}");
    }
}

#[test]
fn a_listbox_gets_exactly_the_options_given() {
    for click in ["target.ariaSelected = target.ariaSelected != 'true'", "choose(event)"] {
        let page = Page::with(&format!(
            "<ul id=list role=listbox aria-multiselectable=true aria-label=Towns><li role=option aria-selected=true>Ulm
             <li role=option>Graz<li role=option>Lund</ul><script>list.onclick = event => {{ const {{target}} = event; {click} }};
             function choose({{target, ctrlKey, metaKey}}) {{
               if (!ctrlKey && !metaKey) for (const option of list.children) option.ariaSelected = false;
               target.ariaSelected = true }}</script>"
        ));
        page.act("select", json!({"selector": "label=Towns", "values": ["Graz", "Lund"]}));
        assert_eq!(
            page.js("[...list.children].map(option => option.ariaSelected == 'true')"),
            json!([false, true, true])
        );
    }
}

#[test]
fn a_radio_group_is_named_by_its_legend_or_by_one_of_its_buttons() {
    let page = Page::with(
        "<fieldset onchange=seen.push(event.target.value)><legend>Pay</legend>
         <label><input type=radio name=pay value=m>Monthly</label><label><input type=radio name=pay value=y hidden>Yearly</label>",
    );
    select(&page, "label=Pay", "Yearly").ok();
    select(&page, "[name=pay]", "m").ok();
    page.call("select", json!({"selector": "fieldset", "values": ["m", "y"]})).fails("ELEMENT_NOT_ACTIONABLE");
    assert_eq!(page.seen(), json!(["y", "m"]));
}

#[test]
fn a_datalist_gives_its_option() {
    let page = Page::with("<input list=towns><datalist id=towns><option>Ulm<option>Graz</datalist>");
    assert_eq!(select(&page, "input", "graz").ok()["receipt"]["value"], "Graz");
}

#[test]
fn a_plain_button_is_not_clicked_in_the_hope_of_a_list() {
    let page = Page::with("<button onclick=seen.push(1)>Pay</button>");
    select(&page, "button", "Now").fails("ELEMENT_NOT_ACTIONABLE").with_input("not_sent");
    assert_eq!(page.seen(), json!([]));
}

#[test]
fn a_field_that_shows_its_choice_in_an_input_keeps_it_through_a_repeat_and_a_failure() {
    for kind in ["readonly", "oninput=\"value || seen.push('emptied')\""] {
        let page = Page::with(&format!(
            "<input id=box aria-haspopup=listbox aria-controls=towns value=Ulm {kind} onclick='towns.hidden = false'
               onkeydown='if (event.key == `Escape`) towns.hidden = true'>
             <ul id=towns role=listbox hidden onclick='seen.push(`clicked`)'><li role=option aria-selected=true>Ulm</ul>"
        ));
        select(&page, "#box", "Ulm").ok();
        select(&page, "#box", "Graz").fails("ELEMENT_NOT_ACTIONABLE").saying(r#"It has: "Ulm""#);
        assert_eq!(page.js("[seen, box.value, towns.hidden]"), json!([[], "Ulm", true]), "{kind}");
    }
}

#[test]
fn a_value_in_a_joined_text_is_taken_out_by_its_option_and_no_button_nearby_is_clicked() {
    let toggle = "const on = box.innerText.split(', '), name = target.innerText;
        box.innerText = (on.includes(name) ? on.filter(other => other != name) : [...on, name]).join(', ')";
    let page = Page::with(&format!(
        "<div>{}<button onclick=seen.push(0)>Pay</button></div>",
        COMBOBOX.replace("PICK", toggle)
    ));
    page.act("select", json!({"selector": "#box", "values": ["New York", "York"]}));
    assert_eq!((page.text("#box"), page.seen()), ("New York, York".into(), json!(["New York", "York", "Oslo"])));
}

#[test]
fn another_field_that_keeps_the_focus_is_not_searched_in() {
    let other =
        "<input id=other oninput=seen.push(value)><script>onmousedown = event => event.preventDefault()</script>";
    let page = Page::with(&format!("{other}{}", COMBOBOX.replace("PICK", "0")));
    page.act("focus", json!({"selector": "#other"}));
    select(&page, "#box", "Graz").fails("ELEMENT_NOT_ACTIONABLE").saying("has no option");
    assert_eq!(page.seen(), json!([]));
}
