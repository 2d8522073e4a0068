//! A handle to one document of a frame.

use super::{Features, FrameState, State, Tab, Tick, World};

#[derive(Clone)]
pub struct Frame {
    pub tab: Tab,
    pub id: String,
    /// Our own world in the document.
    pub world: World,
    pub committed_at: Tick,
}

impl Frame {
    pub fn is_main(&self) -> bool {
        self.id == self.tab.main_id
    }

    /// Whether it runs in the same process as its tab.
    pub fn is_local(&self) -> bool {
        self.world.link.session() == self.tab.link.session()
    }

    pub fn parent(&self) -> Option<Frame> {
        self.tab.frame(&self.with(|frame| frame.parent().map(String::from))??)
    }

    /// Whether this document or one around it has asked for another, or has gone.
    pub fn is_being_left(&self) -> bool {
        let is_left = |frame: &mut FrameState| {
            frame.is_requested() || frame.is_leaving() || frame.committed_at() != self.committed_at
        };
        self.with(is_left).unwrap_or(true) || self.parent().is_some_and(|parent| parent.is_being_left())
    }

    pub fn with<T>(&self, read: impl FnOnce(&mut FrameState) -> T) -> Option<T> {
        self.tab.with(|tab| tab.frame_mut(&self.id).map(read)).ok()?
    }

    /// Uses a feature's state in this document. `None` once its world has gone.
    pub fn with_feature<F: Default + Send + 'static, T>(&self, read: impl FnOnce(&mut F) -> T) -> Option<T> {
        Some(read(self.features_in(&mut self.tab.context.state())?.get()))
    }

    pub fn features_in<'a>(&self, state: &'a mut State) -> Option<&'a mut Features> {
        let isolated = state.tabs.get_mut(self.tab.id)?.frame_mut(&self.id)?.isolated()?;
        (isolated.world.id == self.world.id).then_some(&mut isolated.features)
    }
}
