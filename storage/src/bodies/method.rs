//! The two ways in which the parts of bodies are compressed.

use std::cell::RefCell;

use lz4_flex::block as lz4;
use zstd::zstd_safe::{self, CCtx, CDict, DCtx};

use crate::batch::RECORD_LIMIT;
use crate::{Error, Table};

const ZSTD_LEVEL: i32 = 1;

thread_local! {
    static COMPRESSOR: RefCell<CCtx<'static>> = RefCell::new(CCtx::create());
    static DECOMPRESSOR: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
}

#[derive(Clone, Copy)]
pub(super) enum Method {
    /// A zstd frame, for heads, which are most of a store.
    Zstd,
    /// The size in four bytes and an LZ4 block, for tails, which are most of what is written. That
    /// takes half the time of zstd at its fast levels, for a tenth more bytes.
    Lz4,
}

/// Text that parts are likely to repeat.
pub(super) struct Primer {
    pub(super) content: Vec<u8>,
    prepared: Option<CDict<'static>>,
}

impl Method {
    pub(super) fn of(table: u8) -> Self {
        if table == Table::Statuses as u8 { Self::Lz4 } else { Self::Zstd }
    }

    /// LZ4 reads all of a dictionary for each part.
    pub(super) fn dictionary_size(self) -> usize {
        match self {
            Self::Zstd => 16 << 10,
            Self::Lz4 => 2 << 10,
        }
    }

    pub(super) fn prime(self, content: Vec<u8>) -> Option<Primer> {
        let prepared = match self {
            Self::Zstd => Some(CDict::try_create(&content, ZSTD_LEVEL)?),
            Self::Lz4 => None,
        };
        Some(Primer { content, prepared })
    }

    /// Gives the length of the result. `None` if `out` is too short.
    pub(super) fn compress(
        self,
        part: &[u8],
        primer: Option<&Primer>,
        out: &mut [u8],
    ) -> Option<usize> {
        match self {
            Self::Zstd => COMPRESSOR.with_borrow_mut(|context| {
                match primer.and_then(|it| it.prepared.as_ref()) {
                    Some(prepared) => context.compress_using_cdict(out, part, prepared).ok(),
                    None => context.compress(out, part, ZSTD_LEVEL).ok(),
                }
            }),
            Self::Lz4 => {
                let (size, block) = out.split_first_chunk_mut()?;
                *size = u32::try_from(part.len()).ok()?.to_le_bytes();
                let dictionary = primer.map_or(&[][..], |it| &it.content);
                Some(size.len() + lz4::compress_into_with_dict(part, block, dictionary).ok()?)
            }
        }
    }

    /// Room that is enough to compress a part of this size.
    pub(super) fn bound(self, size: usize) -> usize {
        match self {
            Self::Zstd => zstd_safe::compress_bound(size),
            Self::Lz4 => size_of::<u32>() + lz4::get_maximum_output_size(size),
        }
    }

    pub(super) fn decompress(self, stored: &[u8], dictionary: &[u8]) -> Result<Vec<u8>, Error> {
        let damaged = |cause| Error::Damaged(format!("cannot decompress a body: {cause}"));
        let mut part = vec![0; self.size(stored).ok_or_else(|| damaged("its header is invalid"))?];
        let size = match self {
            Self::Zstd => DECOMPRESSOR
                .with_borrow_mut(|it| it.decompress_using_dict(&mut part[..], stored, dictionary))
                .map_err(zstd_safe::get_error_name),
            Self::Lz4 => lz4::decompress_into_with_dict(&stored[4..], &mut part, dictionary)
                .map_err(|_| "its block is malformed"),
        };
        if size.map_err(damaged)? == part.len() {
            Ok(part)
        } else {
            Err(damaged("it is cut short"))
        }
    }

    /// The size that a compressed part claims, if it could have that.
    fn size(self, stored: &[u8]) -> Option<usize> {
        let (size, max_ratio) = match self {
            // A block of four bytes stands for at most 128 KiB.
            Self::Zstd => (zstd_safe::get_frame_content_size(stored).ok()??, (128 << 10) / 4),
            Self::Lz4 => (u32::from_le_bytes(*stored.first_chunk()?).into(), 255),
        };
        let largest = stored.len().saturating_mul(max_ratio).min(RECORD_LIMIT);
        usize::try_from(size).ok().filter(|&size| size <= largest)
    }
}
