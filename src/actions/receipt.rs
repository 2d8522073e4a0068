//! Puts a receipt into words.

use crate::api::phrases::element_phrase;
use crate::api::proto::{Navigation, Receipt};
use crate::egress;
use crate::page::find::Acted;
use crate::words::{count, quote, shorten};

const URL_CHARACTERS: usize = 200;

/// The start of a receipt for an action on the page as a whole.
pub fn plain(summary: impl Into<String>) -> Option<Receipt> {
    Some(Receipt { summary: summary.into(), ..Receipt::default() })
}

/// The start of a receipt, such as `clicked button "Buy"`.
pub fn on_element(verb: &str, acted: Acted) -> Option<Receipt> {
    let Acted { element, matched, value, remark } = acted;
    let mut summary = format!("{verb} {}", element.as_ref().map_or_else(|| "the page".into(), element_phrase));
    if matched > 1 {
        summary += &format!(" (best of {matched} matches)");
    }
    summary.extend(remark.map(|remark| format!("; {remark}")));
    Some(Receipt { summary, element, matched, value, ..Receipt::default() })
}

/// Adds what followed to the summary.
pub fn add_consequences(receipt: &mut Receipt, awaited_downloads: bool) {
    let mut parts = vec![std::mem::take(&mut receipt.summary)];
    parts.extend(receipt.dialogs.iter().map(|dialog| {
        format!("{} {} {}", dialog.r#type, quote(&dialog.text), if dialog.accepted { "accepted" } else { "dismissed" })
    }));
    parts.extend(receipt.new_tab.iter().map(|tab| format!("tab {} opened and is active", tab.tab_id)));
    parts.extend(receipt.navigation.iter().map(|navigation| navigation_phrase(navigation, receipt)));
    if receipt.tab_closed {
        parts.push(format!("the tab closed, and the active one shows {}", shorten(&receipt.url, URL_CHARACTERS)));
    }
    let verb = if awaited_downloads { "downloaded" } else { "downloading" };
    parts.extend(receipt.downloads.iter().map(|download| format!("{verb} {}", quote(&download.name))));
    parts.extend(
        receipt
            .held_requests
            .iter()
            .map(|held| format!("request {} is held: {} {}", held.id, held.method, shorten(&held.url, URL_CHARACTERS))),
    );
    parts.extend(receipt.response.iter().map(|response| {
        format!(
            "{} answered {} (request {})",
            shorten(&response.url, URL_CHARACTERS),
            response.http_status,
            response.id
        )
    }));
    parts.extend(receipt.messages.iter().map(|message| format!("the page said {}", quote(message))));
    parts.extend(receipt.notes.iter().cloned());
    if let Some(first) = receipt.console_errors.first() {
        parts.push(format!("{}: {}", count(receipt.console_errors.len(), "console error"), quote(first)));
    }
    let page_url = receipt.navigation.as_ref().map(|navigation| &navigation.url);
    let failed: Vec<_> = receipt.failed_requests.iter().filter(|request| Some(&request.url) != page_url).collect();
    // A new page's missing images and trackers are seldom news, and ListRequests has them.
    let new_page = receipt.navigation.as_ref().is_some_and(|navigation| navigation.loaded && !navigation.same_document);
    let refused = failed.iter().find(|request| egress::refusal(&request.failure).is_some());
    if new_page && refused.is_none() && !failed.is_empty() {
        parts.push("some of its requests failed".into());
    } else if let Some(first) = refused.or(failed.first()) {
        let outcome = if first.http_status > 0 { first.http_status.to_string() } else { first.failure.clone() };
        parts.push(format!(
            "{}: {} {} ({outcome})",
            count(failed.len(), "failed request"),
            first.method,
            shorten(&first.url, URL_CHARACTERS)
        ));
    }
    parts.extend((receipt.settled == Some(false)).then(|| "the page is still busy".into()));
    parts.extend(receipt.nothing_followed.then(|| "nothing followed".into()));
    parts.retain(|part| !part.is_empty());
    receipt.summary = parts.join("; ");
}

fn navigation_phrase(navigation: &Navigation, receipt: &Receipt) -> String {
    let url = shorten(&navigation.url, URL_CHARACTERS);
    match navigation {
        Navigation { failure, http_status: status @ (204 | 205), .. } if !failure.is_empty() => {
            format!("{url} answered {status}, with no page")
        }
        Navigation { failure, .. } if !failure.is_empty() => format!("{url} did not load: {failure}"),
        Navigation { same_document: true, .. } => format!("the URL is now {url}"),
        Navigation { loaded, http_status, .. } => {
            let in_tab = navigation.url == receipt.url;
            let title =
                if in_tab && !receipt.title.is_empty() { format!(" {}", quote(&receipt.title)) } else { String::new() };
            let status = if *http_status >= 400 { format!(" (HTTP {http_status})") } else { String::new() };
            let verb = if *loaded { "loaded" } else { "still loading" };
            format!("{}{verb} {url}{title}{status}", if in_tab { "" } else { "a frame " })
        }
    }
}
