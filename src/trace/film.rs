//! The film strip. When it is full, it keeps every other picture, and so still covers the whole trace.

use std::sync::Arc;

use crate::api::proto::WatchScreenResponse as Picture;
use crate::limits;

#[derive(Clone, Default)]
pub struct Film {
    pub pictures: Vec<Arc<Picture>>,
    bytes: usize,
}

impl Film {
    pub fn add(&mut self, picture: Arc<Picture>) {
        if self.bytes + picture.image.len() > limits::TRACE_FILM_BYTES {
            self.pictures = self.pictures.drain(..).skip(1).step_by(2).collect();
            self.bytes = self.pictures.iter().map(|picture| picture.image.len()).sum();
        }
        self.bytes += picture.image.len();
        self.pictures.push(picture);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_film_is_thinned_and_ends_with_the_newest_picture() {
        let mut film = Film::default();
        for tab_id in 0..100 {
            film.add(Picture { image: vec![0; 1 << 20], tab_id, ..Default::default() }.into());
        }
        assert!((8..=16).contains(&film.pictures.len()));
        assert_eq!(film.pictures.last().unwrap().tab_id, 99);
    }
}
