//! Reading pages.

mod capture;
mod expect;
mod extract;
mod interactive;
mod partial;
mod perf_diff;
mod records;
mod rendering;
mod scripts;
