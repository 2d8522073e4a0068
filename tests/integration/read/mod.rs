//! Reading pages.

mod capture;
mod extract;
mod interactive;
mod partial;
mod perf_diff;
mod records;
mod scripts;
