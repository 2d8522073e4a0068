//! Pages of a list, whose token is an offset.

use crate::error::{Error, Result};

const DEFAULT_SIZE: usize = 100;

pub struct Page {
    pub skip: usize,
    pub size: usize,
}

impl Page {
    pub fn new(page_size: u32, page_token: &str, largest: usize) -> Result<Self> {
        let skip = if page_token.is_empty() { Ok(0) } else { page_token.parse::<u32>() };
        let skip = skip.map_err(|_| Error::invalid("page_token must be the next_page_token of an earlier reply"))?;
        Ok(Self {
            skip: skip as usize,
            size: if page_size == 0 { DEFAULT_SIZE } else { largest.min(page_size as usize) },
        })
    }

    pub fn next_token(&self, total: usize) -> String {
        let next = self.skip + self.size;
        if next < total { next.to_string() } else { String::new() }
    }

    /// This page of a whole list, and the token of the next.
    pub fn of<T>(&self, all: Vec<T>) -> (Vec<T>, String) {
        let token = self.next_token(all.len());
        (all.into_iter().skip(self.skip).take(self.size).collect(), token)
    }
}
