//! One action on a widget that takes a person several.

mod entering;
mod scrolling;
mod selecting;
