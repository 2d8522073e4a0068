//! The DevTools endpoint, through a bare client. `tests/devtools/` has the tests with Playwright and Puppeteer.

mod access;
mod isolation;
mod lifetime;
mod new_tabs;
