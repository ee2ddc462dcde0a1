//! Content hashes.

use sha2::{Digest, Sha256};

/// SHA-256 in lower-case hex.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}
