//! The actions that read a page, and the paging of their replies.

pub mod capture;
pub mod content;
pub mod extraction;
pub mod logs;
pub mod look;
pub mod markdown;
pub mod paging;
pub mod pdf;
pub mod readings;
