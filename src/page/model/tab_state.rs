//! What Chrome's events have told of one tab.

use std::collections::HashMap;

use super::{Features, FrameState, World};
use crate::chrome::Link;

pub struct TabState {
    /// The state of each feature that lasts as long as the tab.
    pub features: Features,
    link: Link,
    /// The links to its frames in other processes.
    other_links: Vec<Link>,
    opener: u32,
    /// The id of the main frame, which is also the target's.
    main_id: String,
    frames: HashMap<String, FrameState>,
    title: String,
    revision: u64,
    phase: Phase,
    is_crashed: bool,
    took_too_much_memory: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TargetKind {
    Tab,
    Frame,
    DedicatedWorker,
    SharedWorker,
    ServiceWorker,
}

impl TargetKind {
    pub fn is_worker(self) -> bool {
        matches!(self, Self::DedicatedWorker | Self::SharedWorker | Self::ServiceWorker)
    }
}

/// Says what a checkpoint keeps of a tab, and where a crashed one is loaded again.
#[derive(PartialEq)]
pub enum Phase {
    /// It has been opened for a page that has not come yet, so there is nothing of it to bring back.
    Opening,
    /// It stands for a saved tab whose page has not come yet. There may be no other copy of that URL.
    Restoring(String),
    Open,
}

impl TabState {
    pub fn new(link: Link, main_id: String, opener: u32, phase: Phase) -> Self {
        Self {
            features: Features::default(),
            link,
            other_links: Vec::new(),
            opener,
            frames: HashMap::from([(main_id.clone(), FrameState::blank())]),
            main_id,
            title: String::new(),
            revision: 0,
            phase,
            is_crashed: false,
            took_too_much_memory: false,
        }
    }

    pub fn link(&self) -> &Link {
        &self.link
    }

    /// Gives its own link first.
    pub fn links(&self) -> impl Iterator<Item = (&Link, TargetKind)> {
        let others = self.other_links.iter().map(|link| (link, TargetKind::Frame));
        std::iter::once((&self.link, TargetKind::Tab)).chain(others)
    }

    pub fn add_link(&mut self, link: Link) {
        self.other_links.push(link);
    }

    pub fn remove_link(&mut self, session: &str) {
        self.other_links.retain(|link| link.session() != session);
        self.forget_worlds_of(session);
    }

    /// The id of the tab that opened it, or zero.
    pub fn opener(&self) -> u32 {
        self.opener
    }

    pub fn title(&self) -> &str {
        &self.title
    }

    pub fn set_title(&mut self, title: String) {
        self.title = title;
    }

    /// Rises whenever a search might give another result.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn note_change(&mut self) {
        self.revision += 1;
    }

    pub fn phase(&self) -> &Phase {
        &self.phase
    }

    pub fn set_phase(&mut self, phase: Phase) {
        self.phase = phase;
    }

    /// The URL that brings the tab back.
    pub fn lasting_url(&self) -> &str {
        if let Phase::Restoring(url) = &self.phase { url } else { self.main_frame().url() }
    }

    pub fn is_crashed(&self) -> bool {
        self.is_crashed
    }

    /// Whether its last crash was our doing.
    pub fn took_too_much_memory(&self) -> bool {
        self.took_too_much_memory
    }

    pub fn note_crash(&mut self, took_too_much_memory: bool) {
        (self.is_crashed, self.took_too_much_memory) = (true, took_too_much_memory);
    }

    pub fn clear_crash(&mut self) {
        self.is_crashed = false;
    }

    pub fn main_id(&self) -> &str {
        &self.main_id
    }

    pub fn main_frame(&self) -> &FrameState {
        &self.frames[&self.main_id]
    }

    pub fn main_frame_mut(&mut self) -> &mut FrameState {
        self.frames.get_mut(&self.main_id).expect("the main frame is never removed")
    }

    pub fn frame(&self, id: &str) -> Option<&FrameState> {
        self.frames.get(id)
    }

    pub fn frame_mut(&mut self, id: &str) -> Option<&mut FrameState> {
        self.frames.get_mut(id)
    }

    pub fn frames(&self) -> impl ExactSizeIterator<Item = (&String, &FrameState)> {
        self.frames.iter()
    }

    pub fn frames_mut(&mut self) -> impl Iterator<Item = &mut FrameState> {
        self.frames.values_mut()
    }

    /// The frame with that id, which is added if it is new.
    pub fn add_frame(&mut self, id: String) -> &mut FrameState {
        self.frames.entry(id).or_default()
    }

    pub fn remove_frame(&mut self, id: &str) {
        if id != self.main_id {
            self.remove_frames_inside(id);
            self.frames.remove(id);
            self.note_change();
        }
    }

    pub fn remove_frames_inside(&mut self, outer: &str) {
        let inside = |frame: &&String| self.lineage(frame).skip(1).any(|ancestor| ancestor == outer);
        for frame in self.frames.keys().filter(inside).cloned().collect::<Vec<_>>() {
            self.frames.remove(&frame);
        }
    }

    /// A frame and its ancestors, innermost first.
    pub fn lineage<'a>(&'a self, frame: &'a str) -> impl Iterator<Item = &'a str> {
        std::iter::successors(Some(frame), |frame| self.frames.get(*frame)?.parent())
    }

    pub fn forget_worlds(&mut self, is_gone: impl Fn(&World) -> bool) {
        self.frames.values_mut().for_each(|frame| frame.forget_worlds(&is_gone));
        self.note_change();
    }

    pub fn forget_worlds_of(&mut self, session: &str) {
        self.forget_worlds(|world| world.link.session() == session);
    }
}
