//! Turns the flattened HTML of injected/look/flatten.js into Markdown.

use std::iter::successors;

use htmd::element_handler::{Context, Element, HandlerResult, Handlers};
use htmd::node::Node;
use htmd::options::{BulletListMarker, Options};

use crate::error::{Error, Result};

const WIDEST_SPAN: usize = 20;
/// Unicode keeps these code points for a program's own use.
const AMPERSAND: &str = "\u{fdd0}";
const DOLLAR: &str = "\u{fdd1}";
const SPACE: &str = "\u{fdd2}";
const TAB: &str = "\u{fdd3}";

pub fn markdown(html: &str) -> Result<String> {
    let options = Options {
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        ..Options::default()
    };
    let converter = htmd::HtmlToMarkdown::builder().options(options);
    let converter = converter.add_handler(vec!["del"], struck);
    // The crate's own tables are padded to their widest cell, and lose the cells that head a row.
    let converter = converter.add_handler(vec!["table"], table).add_handler(vec!["thead", "tbody", "tfoot"], rows);
    converter
        .add_handler(vec!["tr"], row)
        .add_handler(vec!["td", "th"], cell)
        .add_handler(vec!["caption"], caption)
        .add_handler(vec!["pre"], code_block)
        .build()
        // The crate would put a backslash before these two, which a model would copy into a URL or a price.
        .convert(html.replace("&amp;", AMPERSAND).replace('$', DOLLAR))
        .map(|markdown| markdown.replace(AMPERSAND, "&").replace(DOLLAR, "$").replace(SPACE, " ").replace(TAB, "\t"))
        .map_err(|error| Error::internal(error.to_string()))
}

pub fn article(html: &str, title: &str) -> Result<String> {
    let page =
        format!("<!doctype html><title>{}</title><body>{html}", title.replace('&', "&amp;").replace('<', "&lt;"));
    match dom_smoothie::Readability::new(page, None, None).and_then(|mut reader| reader.parse()) {
        Ok(article) if article.title.is_empty() => markdown(&article.content),
        Ok(article) => Ok(format!("# {}\n\n{}", article.title, markdown(&article.content)?)),
        // A page with no article in it is all there is to read.
        Err(_) => markdown(html),
    }
}

/// Unmarked, an old price would read as the current one.
fn struck(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let text = handlers.walk_children_content(element.node, element.context);
    Some(
        if text.trim().is_empty() { text } else { text.replacen(text.trim(), &format!("~~{}~~", text.trim()), 1) }
            .into(),
    )
}

fn table(handlers: &dyn Handlers, table: &Element) -> Option<HandlerResult> {
    let content = handlers.walk_children_content(table.node, Context::BLOCK);
    let (rows, captions): (Vec<_>, Vec<_>) =
        content.lines().map(str::trim).filter(|line| !line.is_empty()).partition(|line| line.starts_with('|'));
    let cells = |row: &&str| row.matches(" |").count();
    let width = rows.iter().map(cells).max()?;
    // Markdown takes a table's width from its first row.
    let head = format!("{}{}\n|{}", rows[0], " |".repeat(width - cells(&rows[0])), " --- |".repeat(width));
    let body: String = rows[1..].iter().flat_map(|row| ["\n", row]).collect();
    Some(format!("\n\n{}\n\n{head}{body}\n\n", captions.join(" ")).into())
}

fn rows(handlers: &dyn Handlers, group: &Element) -> Option<HandlerResult> {
    Some(handlers.walk_children(group.node, Context::BLOCK))
}

fn row(handlers: &dyn Handlers, row: &Element) -> Option<HandlerResult> {
    let cells = one_line(&handlers.walk_children_content(row.node, Context::BLOCK));
    (!cells.is_empty()).then(|| format!("\n| {cells}\n").into())
}

fn cell(handlers: &dyn Handlers, cell: &Element) -> Option<HandlerResult> {
    let text =
        one_line(&handlers.walk_children_content(cell.node, Context::BLOCK)).replace("\\|", "|").replace('|', "\\|");
    let span = cell.node.attr("colspan").and_then(|span| span.parse().ok()).unwrap_or(1usize);
    Some(format!("\n{text}{}\n", " |".repeat(span.clamp(1, WIDEST_SPAN))).into())
}

fn caption(handlers: &dyn Handlers, caption: &Element) -> Option<HandlerResult> {
    Some(
        format!(
            "\n{}\n",
            one_line(&handlers.walk_children_content(caption.node, Context::BLOCK)).trim_start_matches('|')
        )
        .into(),
    )
}

/// A cell holds no block, so there each line becomes a code span.
fn code_block(handlers: &dyn Handlers, pre: &Element) -> Option<HandlerResult> {
    let block = handlers.fallback(pre)?;
    if !successors(pre.node.parent(), Node::parent).any(|node| matches!(node.tag_name(), Some("td" | "th"))) {
        return Some(block);
    }
    let lines: Vec<_> = block.content.trim().lines().collect();
    let [_, code @ .., _] = &lines[..] else { return Some(block) };
    Some(format!("\n{}\n", code.iter().map(|line| code_span(line.trim_end())).collect::<Vec<_>>().join("<br>")).into())
}

/// Its spaces are replaced, so that they outlast `one_line`.
fn code_span(line: &str) -> String {
    let longest_run = line.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let ticks = if line.is_empty() { String::new() } else { "`".repeat(longest_run + 1) };
    let pad = if line.starts_with('`') || line.ends_with('`') { " " } else { "" };
    format!("{ticks}{pad}{line}{pad}{ticks}").replace(' ', SPACE).replace('\t', TAB)
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
