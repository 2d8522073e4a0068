//! The text browser's XML.

use crate::api::proto::{Element, Form, FormField, Link, Rectangle, ViewportTextResponse};
use crate::cli::xml::{Attributes, branch, leaf};

pub fn viewport(viewport: &ViewportTextResponse) -> String {
    let scroll = viewport.scroll.clone().unwrap_or_default();
    let numbers =
        |pairs: &[(&'static str, f64)]| pairs.iter().map(|(name, number)| (*name, format!("{number:.0}"))).collect();
    let (right, bottom) = (scroll.x + scroll.width, scroll.y + scroll.height);
    let children = vec![
        leaf(
            "scroll",
            numbers(&[("x", scroll.x), ("y", scroll.y), ("max_x", scroll.max_x), ("max_y", scroll.max_y)]),
            "",
        ),
        leaf("visible", numbers(&[("left", scroll.x), ("top", scroll.y), ("right", right), ("bottom", bottom)]), ""),
        leaf("text", Vec::new(), &viewport.text),
        branch("elements", Vec::new(), viewport.elements.iter().map(|element| control(element, Vec::new())).collect()),
    ];
    let mut attributes = vec![("url", viewport.url.clone()), ("title", viewport.title.clone())];
    attributes.extend::<Attributes>(numbers(&[("width", scroll.width), ("height", scroll.height)]));
    branch("viewport", attributes, children)
}

pub fn links(links: &[Link]) -> String {
    let link = |link: &Link| {
        leaf(
            "link",
            [vec![("id", link.r#ref.clone()), ("url", link.url.clone())], place(&link.r#box)].concat(),
            &link.text,
        )
    };
    branch("links", Vec::new(), links.iter().map(link).collect())
}

pub fn forms(forms: &[Form]) -> String {
    let field = |field: &FormField| {
        let options = field.options.join(" | ");
        Some(control(
            field.element.as_ref()?,
            vec![("name", field.name.clone()), ("html_id", field.id.clone()), ("options", options)],
        ))
    };
    let form = |form: &Form| {
        let attributes = vec![
            ("id", form.r#ref.clone()),
            ("name", form.name.clone()),
            ("action", form.url.clone()),
            ("method", form.method.clone()),
        ];
        branch("form", [attributes, place(&form.r#box)].concat(), form.fields.iter().filter_map(field).collect())
    };
    branch("forms", Vec::new(), forms.iter().map(form).collect())
}

/// Named for its role, with its label as the content.
fn control(element: &Element, more: Attributes) -> String {
    let own = vec![
        ("type", element.r#type.clone()),
        ("value", element.value().to_owned()),
        ("state", element.states.join(" ")),
    ];
    leaf(&element.role, [vec![("id", element.r#ref.clone())], place(&element.r#box), more, own].concat(), &element.name)
}

fn place(place: &Option<Rectangle>) -> Attributes {
    let sides = place
        .iter()
        .flat_map(|place| [("x", place.x), ("y", place.y), ("width", place.width), ("height", place.height)]);
    sides.map(|(name, pixels)| (name, (pixels as i64).to_string())).collect()
}
