//! Git's binary patches. They also carry text that is not UTF-8 through a diff that has to be.

use std::io::{Read, Write};

use sha1::{Digest, Sha1};

use super::MAX_PATCH_BYTES;
use super::mismatch::Mismatch;

const DIGITS: &[u8; 85] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
/// Each line starts with the number of bytes on it, from 1.
const LENGTHS: &[u8; 52] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const MAX_UNPACKED: usize = 4 * MAX_PATCH_BYTES;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum BinaryPatch {
    Literal(Vec<u8>),
    Delta(Vec<u8>),
}

impl BinaryPatch {
    /// Reads the block after "GIT binary patch". `unpacked` is the diff's total.
    pub fn read(lines: &[&[u8]], unpacked: &mut usize) -> Result<Self, &'static str> {
        const DAMAGED: &str = "this binary patch is damaged";
        let header = String::from_utf8_lossy(lines.first().ok_or(DAMAGED)?);
        let (kind, size) = header.trim_end().split_once(' ').ok_or(DAMAGED)?;
        let size: usize = size.parse().map_err(|_| DAMAGED)?;
        *unpacked = unpacked.saturating_add(size);
        if *unpacked > MAX_UNPACKED {
            return Err("the binary files of this patch unpack to more than 64 MB");
        }
        let rows = lines[1..].iter().map(|line| line.trim_ascii_end()).take_while(|row| !row.is_empty());
        let rows: Vec<Vec<u8>> = rows.map(decode_row).collect::<Option<_>>().ok_or(DAMAGED)?;
        let mut bytes = Vec::new();
        let inflated = flate2::read::ZlibDecoder::new(&rows.concat()[..]).take(size as u64 + 1).read_to_end(&mut bytes);
        match (kind, inflated.ok() == Some(size)) {
            ("literal", true) => Ok(Self::Literal(bytes)),
            ("delta", true) => Ok(Self::Delta(bytes)),
            _ => Err(DAMAGED),
        }
    }

    pub fn apply(&self, old: &[u8]) -> Result<Vec<u8>, Mismatch> {
        match self {
            Self::Literal(bytes) => Ok(bytes.clone()),
            Self::Delta(delta) => apply_delta(old, delta)
                .ok_or_else(|| Mismatch::Absent("was made from another version of the file.".to_owned())),
        }
    }
}

fn decode_row(row: &[u8]) -> Option<Vec<u8>> {
    let (length, digits) = row.split_first()?;
    let length = LENGTHS.iter().position(|known| known == length)? + 1;
    let mut bytes = Vec::new();
    for group in digits.chunks(5) {
        let word = group
            .iter()
            .try_fold(0u32, |word, digit| word.checked_mul(85)?.checked_add(memchr::memchr(*digit, DIGITS)? as u32))?;
        bytes.extend(word.to_be_bytes());
    }
    bytes.get(..length).map(<[u8]>::to_vec)
}

/// Two sizes, then instructions that copy from `old` or insert bytes.
fn apply_delta(old: &[u8], delta: &[u8]) -> Option<Vec<u8>> {
    let mut delta = delta.iter().map(|byte| usize::from(*byte));
    let mut size = || {
        let mut size = 0;
        for shift in [0, 7, 14, 21] {
            let byte = delta.next()?;
            size += (byte % 128) << shift;
            if byte < 128 {
                return Some(size);
            }
        }
        None
    };
    let (old_size, new_size) = (size()?, size()?);
    let mut new = Vec::new();
    while let Some(instruction) = delta.next() {
        if instruction < 128 {
            new.extend(delta.by_ref().take(instruction).map(|byte| byte as u8));
        } else {
            // Each set bit announces one byte of the offset (four bits) or of the length (three).
            let mut field = |bits: std::ops::Range<usize>| {
                let mut present = bits.enumerate().filter(|(_, bit)| (instruction >> bit) & 1 == 1);
                present.try_fold(0, |value, (place, _)| Some(value + (delta.next()? << (8 * place))))
            };
            let (offset, length) = (field(0..4)?, field(4..7)?);
            new.extend_from_slice(old.get(offset..)?.get(..if length == 0 { 0x10000 } else { length })?);
        }
        if new.len() > MAX_UNPACKED {
            return None;
        }
    }
    (old_size == old.len() && new_size == new.len()).then_some(new)
}

/// The `index` line, without which git refuses a binary patch, and the patch.
pub fn render(before: Option<&[u8]>, after: Option<&[u8]>) -> String {
    let id = |bytes: Option<&[u8]>| match bytes {
        Some(bytes) => hex::encode(Sha1::digest([format!("blob {}\0", bytes.len()).as_bytes(), bytes].concat())),
        None => "0".repeat(40),
    };
    let bytes = after.unwrap_or_default();
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    let packed = encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("writing to memory cannot fail");
    let mut text = format!("index {}..{}\nGIT binary patch\nliteral {}\n", id(before), id(after), bytes.len());
    for row in packed.chunks(LENGTHS.len()) {
        text.push(char::from(LENGTHS[row.len() - 1]));
        for group in row.chunks(4) {
            let word = u32::from_be_bytes(std::array::from_fn(|place| group.get(place).copied().unwrap_or(0)));
            text.extend((0..5).rev().map(|place| char::from(DIGITS[(word / 85u32.pow(place) % 85) as usize])));
        }
        text.push('\n');
    }
    text + "\n"
}
