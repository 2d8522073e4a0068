//! The readers and the text selectors agree on what a page says, because they share one walk.

use crate::support::*;

/// The markup has the parts in another order than the one in which they are drawn, and one that is not drawn at all.
const CARD: &str = "<div id=card><template shadowrootmode=open>Dear <slot name=who></slot>, you owe <slot></slot>.</template>\
                    <b>12 euros</b><i slot=who>Ada</i><u slot=nowhere>Never drawn</u></div>";
const SENTENCE: &str = "Dear Ada, you owe 12 euros.";

#[test]
fn slotted_text_reads_in_the_order_in_which_it_is_drawn() {
    let page = Page::with(CARD);
    assert_eq!([page.text("#card"), page.extract("text")], [SENTENCE; 2]);
    assert_eq!(page.outline(json!({})), format!("{SENTENCE:?}"));
    let found = page.wait_for(&format!("text={SENTENCE:?}"))["element"].take();
    assert_eq!((&found["tag"], found["name"].as_text().replace(' ', "")), (&json!("div"), SENTENCE.replace(' ', "")));
    assert_eq!(page.wait_for("text=Ada")["element"]["tag"], "i");
    let hidden = page.act("wait_for", json!({"selector": "text=Never drawn", "state": "attached"}));
    assert_eq!(json!([hidden["element"]["tag"], hidden["element"]["visible"]]), json!(["u", false]));
}

#[test]
fn slotted_text_belongs_to_its_host() {
    let page = Page::with("<x-tag><template shadowrootmode=open><span><slot></slot></span></template>Sale</x-tag>");
    assert_eq!(page.wait_for("text=Sale")["element"]["tag"], "x-tag");
}

#[test]
fn a_row_with_its_words_in_a_shadow_root_tells_its_button_apart() {
    let row =
        |name| format!("<li><span><template shadowrootmode=open>{name}</template></span> <button>Delete</button>");
    let page = Page::with(&(row("Milk") + &row("Bread")));
    assert_eq!(page.click("button >> nth=1")["element"]["context"], "Bread");
}

#[test]
fn the_top_layer_is_seen_whatever_clips_its_ancestors() {
    let page = Page::with(
        "<div style='transform:scale(1);overflow:hidden;height:0'><dialog>Sure?</dialog></div>\
         <script>document.querySelector('dialog').showModal()</script>",
    );
    assert_eq!([page.text("dialog"), page.extract("text")], ["Sure?"; 2]);
    assert_contains(page.outline(json!({})), "Sure?");
}
