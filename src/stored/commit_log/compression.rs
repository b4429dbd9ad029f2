//! The block that a compressed section holds.

use miniz_oxide::inflate::decompress_slice_iter_to_slice;
use ruzstd::decoding::FrameDecoder;

/// Zstandard may declare a window larger than its input, but need not be granted more than this.
const LEAST_WINDOW: usize = 8 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    Lz4,
    Snappy,
    Deflate,
    Zstd,
}

impl Compression {
    pub fn of_class(class: &str) -> Option<Self> {
        let short = class.strip_prefix("org.apache.cassandra.io.compress.");
        match short.unwrap_or(class) {
            "LZ4Compressor" => Some(Self::Lz4),
            "SnappyCompressor" => Some(Self::Snappy),
            "DeflateCompressor" => Some(Self::Deflate),
            "ZstdCompressor" => Some(Self::Zstd),
            _ => None,
        }
    }

    /// Whether the block filled `plain` exactly.
    pub fn expand(self, block: &[u8], plain: &mut [u8]) -> bool {
        let written = match self {
            // Cassandra repeats the plain length before the block.
            Self::Lz4 => (block.get(4..))
                .and_then(|block| lz4_flex::block::decompress_into(block, plain).ok()),
            Self::Snappy => snap::raw::Decoder::new().decompress(block, plain).ok(),
            Self::Deflate => {
                decompress_slice_iter_to_slice(plain, [block].into_iter(), true, false).ok()
            }
            Self::Zstd => {
                let mut decoder = FrameDecoder::new();
                decoder.set_max_window_size(plain.len().max(LEAST_WINDOW) as u64);
                decoder.decode_all(block, plain).ok()
            }
        };
        written == Some(plain.len())
    }
}
