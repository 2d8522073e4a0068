//! The envelope of all that the store holds. Its first byte is its version:
//! 0 is followed by the plain bytes, and 1 by a nonce and their XChaCha20-Poly1305 ciphertext.

use chacha20poly1305::aead::{Aead, Generate, KeyInit, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use sha2::{Digest, Sha256};

use crate::error::{Error, Reason, Result};

const PLAIN: u8 = 0;
const ENCRYPTED: u8 = 1;
const NONCE_BYTES: usize = 24;

#[derive(Default)]
pub struct Seal {
    cipher: Option<XChaCha20Poly1305>,
    /// It follows from the key and does not give it away. Without a key it is all zeroes.
    pub signing_secret: [u8; 32],
}

impl Seal {
    pub fn with_key(key: &str, salt: &[u8]) -> Result<Self> {
        // Written out, because the crate's defaults may change and stored data may not.
        let cost = argon2::Params::new(19 * 1024, 2, 1, Some(32)).expect("valid parameters");
        let mut derived = [0; 32];
        let hashed = argon2::Argon2::new(argon2::Algorithm::Argon2id, argon2::Version::V0x13, cost).hash_password_into(
            key.as_bytes(),
            salt,
            &mut derived,
        );
        hashed.map_err(|error| Error::invalid(format!("BROWSERD_STATE_KEY cannot be used: {error}")))?;
        let signing_secret = Sha256::new().chain_update("signing").chain_update(derived).finalize().into();
        Ok(Self { cipher: Some(XChaCha20Poly1305::new(&derived.into())), signing_secret })
    }

    /// `place` ties the bytes to their row, so that they open nowhere else.
    pub fn close(&self, place: &str, bytes: &[u8]) -> Vec<u8> {
        let Some(cipher) = &self.cipher else { return [&[PLAIN], bytes].concat() };
        let nonce = XNonce::generate();
        let sealed = cipher
            .encrypt(&nonce, Payload { msg: bytes, aad: place.as_bytes() })
            .expect("the bytes are far below the cipher's limit");
        [&[ENCRYPTED][..], &nonce, &sealed].concat()
    }

    /// Whether it is encrypted just if this seal encrypts.
    pub fn could_have_closed(&self, envelope: &[u8]) -> bool {
        envelope.first() == Some(if self.cipher.is_some() { &ENCRYPTED } else { &PLAIN })
    }

    pub fn open(&self, place: &str, envelope: &[u8]) -> Result<Vec<u8>> {
        let wrong_key = |problem: &str| {
            Error::new(
                Reason::WrongStateKey,
                format!("{problem}. Nothing is lost: restart the daemon with the right one"),
            )
        };
        match (envelope.split_first(), &self.cipher) {
            (Some((&PLAIN, bytes)), _) => Ok(bytes.into()),
            (Some((&ENCRYPTED, _)), None) => {
                Err(wrong_key("it is encrypted, and the daemon has no BROWSERD_STATE_KEY"))
            }
            (Some((&ENCRYPTED, rest)), Some(cipher)) => rest
                .split_first_chunk::<NONCE_BYTES>()
                .and_then(|(nonce, sealed)| {
                    cipher.decrypt(&(*nonce).into(), Payload { msg: sealed, aad: place.as_bytes() }).ok()
                })
                .ok_or_else(|| wrong_key("it was encrypted with another BROWSERD_STATE_KEY")),
            _ => Err(Error::new(Reason::StoreFailed, "it is damaged, or was written by a newer browserd")),
        }
    }
}
