//! Reading pages.

mod accessibility;
mod agreement;
mod capture;
mod extract;
mod generated;
mod interactive;
mod look;
mod look_diffs;
mod look_hidden;
mod perf_diff;
mod refs;
mod scripts;
