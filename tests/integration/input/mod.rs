//! Finding elements and acting on them.

mod clicking;
mod clipboard;
mod controls;
mod dialogs;
mod dragging;
mod files;
mod frames;
mod receipts;
mod round_trips;
mod selectors;
mod settling;
mod typing;
mod waiting;
