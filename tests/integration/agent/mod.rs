//! The JavaScript agent and its flows.

mod flow_export;
mod flow_run;
mod flows;
pub mod pages;
mod replay;
mod scripts;
