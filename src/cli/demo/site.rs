//! The small site that the tour visits. It has a port of its own, so it is not of the daemon's origin.

use axum::Router;
use axum::routing::get;
use http::header;

use crate::error::Result;

const HTML: &str = "text/html; charset=utf-8";
const FILES: &[(&str, &str, &str)] = &[
    ("/", HTML, include_str!("site/index.html")),
    ("/book.html", HTML, include_str!("site/book.html")),
    ("/code.html", HTML, include_str!("site/code.html")),
    ("/ticket.html", HTML, include_str!("site/ticket.html")),
    ("/site.css", "text/css", include_str!("site/site.css")),
    ("/site.js", "text/javascript", include_str!("site/site.js")),
    ("/night.svg", "image/svg+xml", include_str!("site/night.svg")),
];

/// Serves it for as long as the process lives, and returns its URL.
pub async fn start() -> Result<String> {
    let routes = FILES.iter().fold(Router::new(), |routes, &(path, kind, content)| {
        routes.route(path, get(async move || ([(header::CONTENT_TYPE, kind)], content)))
    });
    let (address, listener) = super::listen().await?;
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(format!("http://{address}/"))
}
