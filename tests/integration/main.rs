//! Tests of the real daemon with a real Chrome, on loopback. One binary, so that it is linked once.

#[allow(dead_code, unused_imports)]
mod support;

mod access;
