//! Puts VP8 frames into a WebM file that knows its duration and can be sought in.

use std::io;
use std::path::Path;

use tokio::fs::File;
use tokio::io::{AsyncSeekExt, AsyncWriteExt};

// Matroska's element ids.
const EBML: u32 = 0x1A45_DFA3;
const DOC_TYPE: u32 = 0x4282;
const DOC_TYPE_VERSION: u32 = 0x4287;
const DOC_TYPE_READ_VERSION: u32 = 0x4285;
const SEGMENT: u32 = 0x1853_8067;
const INFO: u32 = 0x1549_A966;
const TIMESTAMP_SCALE: u32 = 0x2A_D7B1;
const DURATION: u32 = 0x4489;
const MUXING_APP: u32 = 0x4D80;
const WRITING_APP: u32 = 0x5741;
const TRACKS: u32 = 0x1654_AE6B;
const TRACK_ENTRY: u32 = 0xAE;
const TRACK_NUMBER: u32 = 0xD7;
const TRACK_UID: u32 = 0x73C5;
const TRACK_TYPE: u32 = 0x83;
const CODEC_ID: u32 = 0x86;
const VIDEO: u32 = 0xE0;
const PIXEL_WIDTH: u32 = 0xB0;
const PIXEL_HEIGHT: u32 = 0xBA;
const CUES: u32 = 0x1C53_BB6B;
const CUE_POINT: u32 = 0xBB;
const CUE_TIME: u32 = 0xB3;
const CUE_TRACK_POSITIONS: u32 = 0xB7;
const CUE_TRACK: u32 = 0xF7;
const CUE_CLUSTER_POSITION: u32 = 0xF1;
const CLUSTER: u32 = 0x1F43_B675;
const TIMESTAMP: u32 = 0xE7;
const SIMPLE_BLOCK: u32 = 0xA3;

/// Times are milliseconds. Each key frame begins a cluster.
pub struct Webm {
    size: (u32, u32),
    /// The finished clusters. It has no name, so nothing is left behind.
    clusters: File,
    clusters_bytes: u64,
    /// The time and the offset of each cluster, the open one too.
    index: Vec<(u32, u64)>,
    open_cluster: Vec<u8>,
}

impl Webm {
    pub fn new(size: (u32, u32)) -> io::Result<Self> {
        let clusters = tempfile::tempfile()?.into();
        Ok(Self { size, clusters, clusters_bytes: 0, index: Vec::new(), open_cluster: Vec::new() })
    }

    pub fn bytes(&self) -> u64 {
        self.clusters_bytes + self.open_cluster.len() as u64
    }

    pub fn last_key_frame(&self) -> Option<u32> {
        self.index.last().map(|(time, _)| *time)
    }

    /// A frame that is not a key frame must come within 32 s of one.
    pub async fn add(&mut self, time: u32, is_key: bool, frame: &[u8]) -> io::Result<()> {
        if is_key {
            self.close_cluster().await?;
            self.index.push((time, self.clusters_bytes));
            self.open_cluster = number(TIMESTAMP, time);
        }
        let [high, low] = ((time - self.last_key_frame().unwrap_or(time)) as i16).to_be_bytes();
        let (track, flags) = (0x81, if is_key { 0x80 } else { 0 });
        self.open_cluster.extend(element(SIMPLE_BLOCK, &[&[track, high, low, flags][..], frame]));
        Ok(())
    }

    /// Writes the whole file, and returns its size. It can be tried again.
    pub async fn save(&mut self, path: &Path, duration: u32) -> io::Result<u64> {
        let version = [element(DOC_TYPE, &["webm"]), number(DOC_TYPE_VERSION, 2u8), number(DOC_TYPE_READ_VERSION, 2u8)];
        let description = self.description(duration);
        // Numbers have a fixed width, so the cues' size does not depend on the positions in them.
        let front = (description.len() + self.cues(0).len()) as u64;
        let last_cluster = element(CLUSTER, &[&self.open_cluster]);
        let segment = header(SEGMENT, front + self.clusters_bytes + last_cluster.len() as u64);

        let mut file = File::create(path).await?;
        file.write_all(&[element(EBML, &version), segment, description, self.cues(front)].concat()).await?;
        self.clusters.rewind().await?;
        let finished = tokio::io::AsyncReadExt::take(&mut self.clusters, self.clusters_bytes);
        tokio::io::copy_buf(&mut tokio::io::BufReader::with_capacity(1 << 20, finished), &mut file).await?;
        file.write_all(&last_cluster).await?;
        file.flush().await?;
        file.stream_position().await
    }

    async fn close_cluster(&mut self) -> io::Result<()> {
        if !self.open_cluster.is_empty() {
            let cluster = element(CLUSTER, &[&self.open_cluster]);
            self.clusters.write_all(&cluster).await?;
            self.clusters.flush().await?;
            self.clusters_bytes += cluster.len() as u64;
        }
        Ok(())
    }

    fn description(&self, duration: u32) -> Vec<u8> {
        let info = [
            number(TIMESTAMP_SCALE, 1_000_000u32),
            element(DURATION, &[f64::from(duration).to_be_bytes()]),
            element(MUXING_APP, &["browserd"]),
            element(WRITING_APP, &["browserd"]),
        ];
        let track = [
            number(TRACK_NUMBER, 1u8),
            number(TRACK_UID, 1u8),
            number(TRACK_TYPE, 1u8),
            element(CODEC_ID, &["V_VP8"]),
            element(VIDEO, &[number(PIXEL_WIDTH, self.size.0), number(PIXEL_HEIGHT, self.size.1)]),
        ];
        [element(INFO, &info), element(TRACKS, &[element(TRACK_ENTRY, &track)])].concat()
    }

    fn cues(&self, first_cluster: u64) -> Vec<u8> {
        let point = |(time, offset): &(u32, u64)| {
            let position = [number(CUE_TRACK, 1u8), number(CUE_CLUSTER_POSITION, first_cluster + offset)];
            element(CUE_POINT, &[number(CUE_TIME, *time), element(CUE_TRACK_POSITIONS, &position)])
        };
        element(CUES, &self.index.iter().map(point).collect::<Vec<_>>())
    }
}

fn header(id: u32, bytes: u64) -> Vec<u8> {
    const EIGHT_BYTE_SIZE: u64 = 1 << 56;
    [&id.to_be_bytes()[id.leading_zeros() as usize / 8..], &(EIGHT_BYTE_SIZE | bytes).to_be_bytes()].concat()
}

fn element(id: u32, parts: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let mut element = header(id, parts.iter().map(|part| part.as_ref().len() as u64).sum());
    parts.iter().for_each(|part| element.extend_from_slice(part.as_ref()));
    element
}

fn number(id: u32, value: impl Into<u64>) -> Vec<u8> {
    element(id, &[value.into().to_be_bytes()])
}
