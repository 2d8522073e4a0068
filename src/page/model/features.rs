//! A place where each feature keeps its own state, under its own type.

use std::any::Any;

/// A context, a tab, a document and an action each have one, so a feature chooses how long its state lasts.
#[derive(Default)]
pub struct Features(Vec<Box<dyn Any + Send>>);

impl Features {
    /// The state of that type, which starts as its default.
    pub fn get<T: Any + Send + Default>(&mut self) -> &mut T {
        let index = self.0.iter().position(|state| state.is::<T>()).unwrap_or_else(|| {
            self.0.push(Box::<T>::default());
            self.0.len() - 1
        });
        self.0[index].downcast_mut().expect("it was found by its type")
    }

    pub fn take<T: Any + Send + Default>(&mut self) -> T {
        std::mem::take(self.get())
    }
}
