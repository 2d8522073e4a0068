//! The actions of ElementService that change a page.

use super::receipt;
use crate::api::phrases::element_phrase;
use crate::api::proto::*;
use crate::call::Call;
use crate::error::{Error, Result};
use crate::page::Tab;
use crate::page::bridge::operations::{Focus, ScrollBy, ScrollIntoView, ScrolledTo, SetAttribute};
use crate::page::bridge::{Point, next_frame};
use crate::page::input::{self, Button, Click, Destination, Modifiers, Target, Typing};
use crate::selector::Selector;
use crate::words::{choose, count, quote};

const LONGEST_DRAG: f64 = 100_000.0;

pub async fn click(call: &Call, tab: &Tab, request: ClickRequest) -> Result<ClickResponse> {
    let buttons = [("left", Button::Left), ("right", Button::Right), ("middle", Button::Middle)];
    let click = Click {
        button: choose("button", &request.button, &buttons)?.unwrap_or(Button::Left),
        count: request.click_count.max(1),
        modifiers: Modifiers::parse(&request.modifiers)?,
        human: request.human,
    };
    let verb = match (&click.button, click.count) {
        (_, 4..) => return Err(Error::invalid("click_count is 1, 2 or 3")),
        (_, 3) => "triple-clicked",
        (_, 2) => "double-clicked",
        (Button::Right, _) => "right-clicked",
        (Button::Middle, _) => "middle-clicked",
        _ => "clicked",
    };
    let acted = input::click(call, tab, &target(&request.selector, request.x, request.y)?, &click).await?;
    Ok(ClickResponse { receipt: receipt::on_element(verb, acted), ..Default::default() })
}

pub async fn hover(call: &Call, tab: &Tab, request: HoverRequest) -> Result<HoverResponse> {
    let hover = Click { count: 0, human: request.human, ..Click::default() };
    let acted = input::click(call, tab, &target(&request.selector, request.x, request.y)?, &hover).await?;
    Ok(HoverResponse { receipt: receipt::on_element("hovered over", acted), ..Default::default() })
}

pub async fn drag(call: &Call, tab: &Tab, request: DragRequest) -> Result<DragResponse> {
    let DragRequest { to_x, to_y, by_x, by_y, .. } = request;
    let distance = by_x.or(by_y).map(|_| Point { x: by_x.unwrap_or(0.0), y: by_y.unwrap_or(0.0) });
    let (destination, way) = match (Selector::optional(&request.target)?, to_x, to_y, distance) {
        (Some(selector), None, None, None) => (Destination::At(Target::Element(selector)), String::new()),
        (None, Some(x), Some(y), None) => (Destination::At(Target::Point(Point { x, y })), format!(" to {x}, {y}")),
        (None, None, None, Some(by)) if by.x.hypot(by.y) <= LONGEST_DRAG => {
            (Destination::By(by), format!(" by {}, {}", by.x, by.y))
        }
        (None, None, None, Some(_)) => {
            return Err(Error::invalid(format!("a drag is at most {LONGEST_DRAG} pixels long")));
        }
        _ => return Err(Error::invalid("give either a target, or both to_x and to_y, or by_x or by_y")),
    };
    let source = target(&request.selector, request.x, request.y)?;
    let (acted, dropped_on) = input::drag(call, tab, &source, &destination).await?;
    let mut receipt = receipt::on_element("dragged", acted);
    receipt.get_or_insert_default().summary += &dropped_on.map_or(way, |on| format!(" onto {}", element_phrase(&on)));
    Ok(DragResponse { receipt, ..Default::default() })
}

pub async fn type_text(call: &Call, tab: &Tab, request: TypeRequest) -> Result<TypeResponse> {
    let text = request.text.ok_or_else(|| Error::required("text"))?;
    let typing = Typing { text: &text, clear: request.clear, human: request.human };
    let selector = Selector::optional(&request.selector)?;
    let (acted, has_field) = input::type_text(call, tab, selector.as_ref(), &typing).await?;
    let verb = if has_field { "typed into" } else { "no field has the focus; pressed the keys on" };
    Ok(TypeResponse { receipt: receipt::on_element(verb, acted), ..Default::default() })
}

pub async fn fill(call: &Call, tab: &Tab, request: FillRequest) -> Result<FillResponse> {
    let acted = input::fill(call, tab, &request.selector.parse()?, request.text()).await?;
    Ok(FillResponse { receipt: receipt::on_element("filled", acted), ..Default::default() })
}

pub async fn select(call: &Call, tab: &Tab, request: SelectRequest) -> Result<SelectResponse> {
    let values = match (request.value, request.values) {
        (Some(value), values) if values.is_empty() => vec![value],
        (None, values) if !values.is_empty() => values,
        _ => return Err(Error::invalid("give either value or values")),
    };
    let verb = format!("selected {} in", quote(&values.join(", ")));
    let acted = input::select(call, tab, &request.selector.parse()?, values).await?;
    Ok(SelectResponse { receipt: receipt::on_element(&verb, acted), ..Default::default() })
}

pub async fn check(call: &Call, tab: &Tab, request: CheckRequest) -> Result<CheckResponse> {
    let wanted = request.checked.unwrap_or(true);
    let (acted, clicked) = input::set_checked(call, tab, &request.selector.parse()?, wanted).await?;
    let verb = format!("{}{}", if clicked { "" } else { "already " }, if wanted { "checked" } else { "unchecked" });
    Ok(CheckResponse { receipt: receipt::on_element(&verb, acted), ..Default::default() })
}

pub async fn key_press(call: &Call, tab: &Tab, request: KeyPressRequest) -> Result<KeyPressResponse> {
    let acted =
        input::press(call, tab, Selector::optional(&request.selector)?.as_ref(), &request.text().parse()?).await?;
    let in_password = acted.element.as_ref().is_some_and(|element| element.r#type == "password");
    let key = if in_password && request.text().chars().count() == 1 { "a key" } else { request.text() };
    Ok(KeyPressResponse { receipt: receipt::on_element(&format!("pressed {key} in"), acted), ..Default::default() })
}

pub async fn focus(call: &Call, tab: &Tab, request: FocusRequest) -> Result<FocusResponse> {
    let (acted, ()) =
        input::operate(call, tab, &request.selector.parse()?, Focus { for_keys: false, where_focused: false }).await?;
    Ok(FocusResponse { receipt: receipt::on_element("focused", acted), ..Default::default() })
}

pub async fn scroll_to(call: &Call, tab: &Tab, request: ScrollToRequest) -> Result<ScrollToResponse> {
    let (acted, ()) = input::operate(call, tab, &request.selector.parse()?, ScrollIntoView {}).await?;
    next_frame(tab).await;
    Ok(ScrollToResponse { receipt: receipt::on_element("scrolled to", acted), ..Default::default() })
}

pub async fn scroll(call: &Call, tab: &Tab, request: ScrollRequest) -> Result<ScrollResponse> {
    if request.x.is_none() && request.y.is_none() {
        return Err(Error::invalid("give x, y or both"));
    }
    let selector = Selector::optional(&request.selector)?.unwrap_or_else(Selector::root);
    let distance = ScrollBy { x: request.x, y: request.y, relative: request.relative };
    let (mut acted, ScrolledTo { x, y, max_x, max_y }) = input::scroll(call, tab, &selector, distance).await?;
    next_frame(tab).await;
    let remark = acted.remark.take().map(|remark| format!("; {remark}")).unwrap_or_default();
    let mut receipt = receipt::on_element("scrolled", acted);
    receipt.get_or_insert_default().summary += &format!(" to {x:.0}, {y:.0} of {max_x:.0}, {max_y:.0}{remark}");
    Ok(ScrollResponse { receipt, x, y, max_x, max_y, ..Default::default() })
}

pub async fn set_attribute(call: &Call, tab: &Tab, request: SetAttributeRequest) -> Result<SetAttributeResponse> {
    if request.name.is_empty()
        || request
            .name
            .contains(|letter: char| letter.is_whitespace() || letter.is_control() || "/=>\"'".contains(letter))
    {
        return Err(Error::invalid(format!("name {} is not an attribute's name", quote(&request.name))));
    }
    let verb = format!("{} {} of", if request.value.is_some() { "set" } else { "removed" }, quote(&request.name));
    let attribute = SetAttribute { name: request.name, value: request.value };
    let (acted, ()) = input::operate(call, tab, &request.selector.parse()?, attribute).await?;
    Ok(SetAttributeResponse { receipt: receipt::on_element(&verb, acted), ..Default::default() })
}

pub async fn upload(call: &Call, tab: &Tab, mut request: UploadRequest) -> Result<UploadResponse> {
    input::check_files(&mut request.files)?;
    let acted = input::upload(call, tab, &request.selector.parse()?, &request.files).await?;
    let verb = format!("gave {} to", count(request.files.len(), "file"));
    Ok(UploadResponse { receipt: receipt::on_element(&verb, acted), ..Default::default() })
}

fn target(selector: &str, x: Option<f64>, y: Option<f64>) -> Result<Target> {
    match (Selector::optional(selector)?, x, y) {
        (Some(selector), None, None) => Ok(Target::Element(selector)),
        (None, Some(x), Some(y)) => Ok(Target::Point(Point { x, y })),
        _ => Err(Error::invalid("give either a selector, or both x and y")),
    }
}
