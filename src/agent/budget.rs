//! The memory that an interpreter may use, and whether its script must stop.
//!
//! QuickJS's own cap throws an error that a script can catch, and leaves no room to report it.

use std::cell::{Cell, RefCell};
use std::ptr::null_mut;
use std::rc::Rc;
use std::time::{Duration, Instant};

use rquickjs::allocator::{Allocator, RustAllocator};
use tokio_util::sync::CancellationToken;

use crate::limits;

/// However full the variables are, a script has this much, so that it can let go of some.
const HEADROOM_BYTES: usize = 4 << 20;
/// A script that must stop still gets small blocks, up to this far over the ceiling, to unwind with.
const SLACK_BYTES: usize = 24 << 20;
const SMALL_BYTES: usize = 8 << 10;
/// Reading an error and tidying up can run a script's getters.
const CLEAN_UP_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Budget {
    used: Cell<usize>,
    ceiling: Cell<usize>,
    is_exhausted: Cell<bool>,
    stop: RefCell<CancellationToken>,
    deadline: Cell<Option<Instant>>,
}

pub struct Metered(pub Rc<Budget>);

impl Budget {
    pub fn begin(&self, stop: CancellationToken) {
        self.ceiling.set(limits::SCRIPT_MEMORY_BYTES.max(self.used() + HEADROOM_BYTES));
        self.is_exhausted.set(false);
        self.stop.replace(stop);
        self.deadline.set(None);
    }

    pub fn begin_clean_up(&self) {
        self.begin(CancellationToken::new());
        self.deadline.set(Some(Instant::now() + CLEAN_UP_TIMEOUT));
    }

    pub fn used(&self) -> usize {
        self.used.get()
    }

    pub fn is_exhausted(&self) -> bool {
        self.is_exhausted.get()
    }

    pub fn must_stop(&self) -> bool {
        self.is_exhausted()
            || self.stop.borrow().is_cancelled()
            || self.deadline.get().is_some_and(|deadline| deadline < Instant::now())
    }

    fn admits(&self, bytes: usize) -> bool {
        let total = self.used().saturating_add(bytes);
        if total > self.ceiling.get() {
            self.is_exhausted.set(true);
        }
        // Refusing large blocks also cuts short the built-in functions that never look at the clock.
        if bytes > SMALL_BYTES { !self.must_stop() } else { total <= self.ceiling.get() + SLACK_BYTES }
    }
}

impl Metered {
    fn counted(&self, block: *mut u8) -> *mut u8 {
        if !block.is_null() {
            // SAFETY: RustAllocator has just made the block.
            self.0.used.set(self.0.used() + unsafe { RustAllocator::usable_size(block) });
        }
        block
    }
}

// SAFETY: every block comes from RustAllocator and goes back to it, and null stands for a refusal.
unsafe impl Allocator for Metered {
    fn alloc(&mut self, size: usize) -> *mut u8 {
        if self.0.admits(size) { self.counted(RustAllocator.alloc(size)) } else { null_mut() }
    }

    fn calloc(&mut self, count: usize, size: usize) -> *mut u8 {
        let is_admitted = self.0.admits(count.saturating_mul(size));
        if is_admitted { self.counted(RustAllocator.calloc(count, size)) } else { null_mut() }
    }

    unsafe fn dealloc(&mut self, block: *mut u8) {
        // SAFETY: the caller vouches that the block is ours.
        unsafe {
            self.0.used.set(self.0.used() - Self::usable_size(block));
            RustAllocator.dealloc(block);
        }
    }

    unsafe fn realloc(&mut self, block: *mut u8, size: usize) -> *mut u8 {
        if block.is_null() {
            return self.alloc(size);
        }
        // SAFETY: the caller vouches that the block is ours.
        unsafe {
            let before = Self::usable_size(block);
            if size > before && !self.0.admits(size - before) {
                return null_mut();
            }
            let moved = RustAllocator.realloc(block, size);
            if !moved.is_null() {
                self.0.used.set(self.0.used() - before);
            }
            self.counted(moved)
        }
    }

    unsafe fn usable_size(block: *mut u8) -> usize {
        // SAFETY: the caller vouches that the block is ours.
        unsafe { RustAllocator::usable_size(block) }
    }
}
