//! Decoded screenshots.

use base64::Engine;
use serde_json::Value;

pub struct Image {
    pub size: (u32, u32),
    samples: usize,
    pixels: Vec<u8>,
}

/// The bytes of a field of a JSON reply.
#[track_caller]
pub fn bytes(field: &Value) -> Vec<u8> {
    base64::engine::general_purpose::STANDARD.decode(field.as_str().unwrap()).unwrap()
}

pub fn base64(bytes: impl AsRef<[u8]>) -> String {
    base64::engine::general_purpose::STANDARD.encode(bytes)
}

impl Image {
    /// Decodes the PNG of a Screenshot reply, whose stated size must be the true one.
    #[track_caller]
    pub fn of(reply: &Value) -> Self {
        assert_eq!(reply["mime_type"], "image/png");
        let mut reader = png::Decoder::new(std::io::Cursor::new(bytes(&reply["image"]))).read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut pixels).unwrap();
        assert_eq!((&reply["width"], &reply["height"]), (&frame.width.into(), &frame.height.into()));
        Self { size: (frame.width, frame.height), samples: frame.color_type.samples(), pixels }
    }

    /// Such as `#ff0000`.
    pub fn colour(&self, x: u32, y: u32) -> String {
        let at = (y * self.size.0 + x) as usize * self.samples;
        format!("#{:02x}{:02x}{:02x}", self.pixels[at], self.pixels[at + 1], self.pixels[at + 2])
    }

    pub fn opacity(&self, x: u32, y: u32) -> u8 {
        if self.samples == 4 { self.pixels[(y * self.size.0 + x) as usize * 4 + 3] } else { 255 }
    }

    /// How many pixels have that colour.
    pub fn area_of(&self, colour: [u8; 3]) -> usize {
        self.pixels.chunks(self.samples).filter(|pixel| pixel[..3] == colour).count()
    }

    /// The colours at the top left and at the bottom right.
    pub fn corners(&self) -> [String; 2] {
        [self.colour(0, 0), self.colour(self.size.0 - 1, self.size.1 - 1)]
    }
}
